from datetime import UTC, datetime
from decimal import Decimal

import pytest

from agents.core import context
from orders.models import Order, OrderRequest
from tests.support.records.shopping import MUGS, SHIRT_L, SHIRT_M, Shopper, ago

ONE_MUG = [{"item": "mug", "quantity": 1}]


@pytest.mark.postgresql
def test_one_of_three_is_returned_and_the_rest_can_be_later(ann):
    ann.has_order(MUGS)
    assert (
        ann.summary("start_return", items=ONE_MUG)
        == "Start a return for order A-1 (1 × Mug).\nExpected refund: 8.00 USD."
    )
    assert ann.confirms("start_return", items=ONE_MUG)["outcome"] == "requested"
    assert [(item.sku, item.quantity) for item in OrderRequest.objects.get().items] == [("MUG", 1)]
    assert "at most 2 × Mug" in ann.call("start_return", items=[{"item": "MUG", "quantity": 3}])["message"]
    assert "(2 × Mug)" in ann.summary("start_return")
    ann.confirms("start_return")
    assert ann.call("start_return", items=ONE_MUG)["error"] == "already_requested"
    ann.hears_back("rejected")
    assert "(1 × Mug)" in ann.summary("start_return")


@pytest.mark.parametrize("skus", [("SH-M", "SH-L"), ("", ""), ("SH", "SH")])
@pytest.mark.parametrize("name", ["Shirt (L)", "shirt size L", "L shirts"])
def test_one_of_two_sizes_with_the_same_name_is_returned(ann, skus, name):
    ann.has_order(SHIRT_M | {"sku": skus[0]}, SHIRT_L | {"sku": skus[1]})
    unclear = ann.call("start_return", items=[{"item": "Shirt"}])
    assert unclear["error"] == "item_unclear" and "Shirt (M)" in unclear["message"]
    assert ann.confirms("start_return", items=[{"item": name}])["about"] == "1 × Shirt (L)"
    assert "(1 × Shirt (M))" in ann.summary("start_return")


def test_lines_that_are_alike_count_as_one_item(ann):
    ann.has_order(SHIRT_M, MUGS, SHIRT_M)
    assert "(2 × Shirt (M))" in ann.summary("start_return", items=[{"item": "SH-M"}, {"item": "SH-M"}])
    ann.confirms("start_return", items=[{"item": "SH-M", "quantity": 1}])
    ann.hears_back()
    assert "(1 × Shirt (M))" in ann.summary("start_return", items=[{"item": "SH-M"}])


@pytest.mark.parametrize(
    ("item", "order"),
    [
        ({"shipped_quantity": 0}, {}),
        ({}, {"shipments": [{"tracking_number": "T1", "items": [{"sku": "MUG", "quantity": 3}]}]}),
        ({"requires_shipping": False}, {}),
        ({"refunded_quantity": 1}, {}),
        ({}, {"refunds": [{"amount": "20.00", "items": [{"sku": "SH-M", "quantity": 1}]}]}),
    ],
)
def test_what_was_never_sent_or_is_refunded_is_not_offered(ann, item, order):
    ann.has_order(MUGS, SHIRT_M | item, **order)
    assert "(3 × Mug)" in ann.summary("start_return")
    assert ann.call("start_return", items=[{"item": "SH-M"}])["error"] == "not_returnable"
    mugs, shirt = ann.looks_up()["items"]
    assert "start_return" in mugs["can"] and "start_return" in shirt["cannot"]


def test_a_refund_for_our_own_return_is_not_counted_twice_but_another_is(ann):
    refund = {"amount": "8.00", "items": [{"sku": "MUG", "quantity": 1}]}
    ann.has_order(MUGS, refunds=[refund])
    ann.confirms("start_return", items=ONE_MUG)
    assert "(1 × Mug)" in ann.summary("start_return")
    ann.has_order(refunds=[refund, refund])
    assert "(1 × Mug)" in ann.summary("start_return")


@pytest.mark.postgresql
def test_a_return_that_is_done_updates_the_order(ann):
    ann.has_order(MUGS)
    ann.confirms("start_return", items=ONE_MUG), ann.confirms("start_return")
    ann.hears_back()
    order = Order.objects.get()
    assert (order.status, order.items.get().returned_quantity) == ("delivered", 1)
    ann.has_order(MUGS)
    assert ann.looks_up()["items"][0]["returned"] == 1
    ann.hears_back()
    assert (Order.objects.get().status, order.items.get().returned_quantity) == ("returned", 3)


def test_a_request_of_an_unknown_kind_cannot_be_marked_done(ann):
    ann.has_order(MUGS)
    ann.confirms("start_return")
    OrderRequest.objects.update(kind="teleport")
    with pytest.raises(KeyError):
        ann.hears_back()
    assert OrderRequest.objects.get().status == "open"


@pytest.mark.parametrize(
    ("order", "rules", "terms"),
    [
        ({"total": "49.00", "shipping_cost": "5.00"}, {}, "8.00 USD."),
        ({"total": "48.40", "tax": "4.40"}, {}, "8.80 USD (8.00 for the items, plus 0.80 of tax)."),
        ({"total": "44.00", "tax": "7.33"}, {}, "8.00 USD."),
        ({"total": "33.00", "discount": "11.00"}, {}, "6.00 USD (8.00 for the items, less 2.00 of discount)."),
        ({"total": "33.00"}, {}, "6.00 USD (8.00 for the items, less 2.00 of discount)."),
        ({"total": "44.00", "discount": "11.00"}, {}, "8.00 USD."),
        (
            {"total": "41.30", "discount": "-11.00", "tax": "3.30", "shipping_cost": "5.00"},
            {"return_fee": Decimal("1.50"), "restocking_percent": 10},
            "4.50 USD (8.00 for the items, less 2.00 of discount, plus 0.60 of tax, less a restocking fee of 0.60, "
            "less a return fee of 1.50).",
        ),
        ({}, {"return_fee": Decimal(9)}, "0.00 USD (8.00 for the items, less a return fee of 9.00)."),
        (
            {},
            {"return_fee": Decimal(3), "fee_currency": "EUR"},
            "8.00 USD. The shop takes a return fee of 3.00 EUR off",
        ),
        (
            {"total": "44.00", "refunds": [{"amount": "40"}]},
            {},
            "4.00 USD (8.00 for the items, limited to what is left",
        ),
        ({"total": "40", "discount": "4", "currency": "JPY"}, {}, "7 JPY (8 for the items, less 1 of discount)."),
    ],
)
def test_the_refund_is_worked_out(ann, order, rules, terms):
    ann.under_rules(**rules)
    ann.has_order(MUGS, SHIRT_M, **order)
    assert ann.summary("start_return", items=ONE_MUG).splitlines()[1].startswith(f"Expected refund: {terms}")


def test_a_lines_own_discount_stays_with_it(ann):
    ann.has_order(MUGS, SHIRT_M | {"discount": "5.00"}, total="39.00", discount="5.00")
    assert ann.summary("start_return", items=ONE_MUG).endswith("8.00 USD.")
    assert "refund: 15.00 USD" in ann.summary("start_return", items=["SH-M"])


def test_shipping_is_refunded_only_with_the_whole_order(ann):
    ann.under_rules(refunds_shipping=True)
    ann.has_order(MUGS, total="29.00", shipping_cost="5.00")
    assert ann.summary("start_return", items=ONE_MUG).endswith("8.00 USD.")
    assert "29.00 USD (24.00 for the items, plus 5.00 for shipping)" in ann.summary("start_return")


def test_no_refund_is_made_up_without_a_price(ann):
    ann.under_rules(return_fee=Decimal("4.95"))
    ann.has_order({"name": "Mug"})
    assert ann.summary("start_return").endswith(
        "The shop will work out the refund. The shop takes a return fee of 4.95 USD off the refund."
    )


def test_a_fee_that_appears_after_the_customer_was_asked_stops_the_return(ann):
    ann.has_order(MUGS)
    shown = ann.summary("start_return")
    ann.under_rules(return_fee=Decimal(2))
    assert ann.call("start_return", shown)["error"] == "details_changed" and not OrderRequest.objects.exists()


@pytest.mark.parametrize("typed", ["SALE-*, MUG", "sale-*;mug", "SALE-*\r\n MU? ", "X,MUG,"])
def test_final_sale_skus_are_understood_however_they_are_listed(ann, typed):
    ann.under_rules(final_sale_skus=typed)
    ann.has_order(MUGS, SHIRT_M)
    assert ann.call("start_return", items=ONE_MUG)["error"] == "final_sale"
    assert "(1 × Shirt (M))" in ann.summary("start_return")


@pytest.mark.parametrize(("zone", "days_left"), [("America/Los_Angeles", 0), ("UTC", None)])
def test_the_last_day_ends_in_the_shops_time_zone(ann, monkeypatch, zone, days_left):
    class Clock(datetime):
        @classmethod
        def now(cls, tz):
            return datetime(2027, 2, 1, 0, 30, tzinfo=UTC).astimezone(tz)

    monkeypatch.setattr(context, "datetime", Clock)
    shopper = Shopper("zoned", time_zone=zone)
    shopper.has_order(MUGS, delivered_at="2027-01-01")
    result = shopper.looks_up()
    assert (result["return_by"], result.get("return_days_left")) == ("2027-01-31", days_left)
    assert ("summary" in shopper.call("start_return")) == (days_left == 0)


def test_each_parcel_has_its_own_window(ann):
    parcels = [
        {"delivered_at": ago(31), "items": [{"sku": "MUG", "quantity": 3}]},
        {"delivered_at": ago(10), "items": [{"sku": "SH-M"}]},
    ]
    ann.has_order(MUGS, SHIRT_M, status="delivered", shipments=parcels)
    result = ann.looks_up()
    assert [each["return_by"] for each in (result, *result["items"])] == [ago(-20), ago(1), ago(-20)]
    assert "Mug of order A-1 ran out" in ann.call("start_return", items=ONE_MUG)["message"]
    assert "(1 × Shirt (M))" in ann.summary("start_return")
