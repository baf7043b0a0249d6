from decimal import Decimal

import pytest

from orders.models import Order, OrderRequest, Variant
from tests.support.records.shopping import MUGS, SHIRT_M, Shopper, ago


def to(new_sku, item="SH-M", **more):
    return {"items": [{"item": item, "new_sku": new_sku, **more}]}


def contents():
    return list(Order.objects.get().items.order_by("pk").values_list("sku", "quantity", "options"))


@pytest.mark.parametrize(
    ("new_sku", "fee", "terms"),
    [
        ("SH-L", 0, "There is no price difference."),
        ("SH-XL", 0, "Price difference: 10.00 USD to pay."),
        ("SH-S", 0, "Price difference: 4.00 USD back to you."),
        ("SH-S", 5, "Price difference: 4.00 USD back to you. With the shop's fee of 5.00 USD: 1.00 USD to pay."),
        ("SH-L", 5, "There is no price difference. The shop's fee is 5.00 USD."),
    ],
)
def test_an_exchange_shows_what_it_costs(ann, new_sku, fee, terms):
    ann.under_rules(exchange_fee=Decimal(fee))
    ann.has_order(SHIRT_M | {"quantity": 2})
    assert ann.summary("exchange_items", **to(new_sku)).splitlines() == [
        f"Start an exchange for order A-1: 2 × Shirt (M) → Shirt ({new_sku[3:]}).",
        terms,
    ]


def test_prices_in_two_currencies_are_not_compared(ann):
    ann.has_order(SHIRT_M, currency="EUR")
    assert ann.summary("exchange_items", **to("SH-XL")).endswith("The shop will work out any price difference.")


@pytest.mark.parametrize(("tool", "status"), [("exchange_items", "delivered"), ("change_order_items", "processing")])
def test_only_an_available_variant_of_the_same_product_will_do(ann, tool, status):
    Variant.objects.filter(tenant=Shopper("other").tenant, sku="SH-S").update(sku="SH-THEIRS")
    ann.has_order(SHIRT_M, MUGS, status=status, delivered_at=ago(1) if status == "delivered" else None)
    errors = [ann.call(tool, **to(sku))["error"] for sku in ("MUG", "SH-THEIRS", "SH-M", "SH-XXL")]
    assert errors == ["not_a_variant", "not_a_variant", "same_variant", "out_of_stock"]
    assert ann.call(tool, **to("SH-L", "MUG"))["error"] == "no_other_variant"
    shirt, mugs = ann.looks_up()["items"]
    assert tool in shirt["can"] and mugs["cannot"][tool] == "no other variant available"


@pytest.mark.parametrize(
    ("change", "error"), [({"available": False}, "out_of_stock"), ({"price": Decimal(21)}, "details_changed")]
)
def test_stock_and_price_are_checked_again_when_it_runs(ann, change, error):
    ann.has_order(SHIRT_M)
    shown = ann.summary("exchange_items", **to("SH-L"))
    Variant.objects.filter(sku="SH-L").update(**change)
    assert ann.call("exchange_items", shown, **to("SH-L"))["error"] == error and not OrderRequest.objects.exists()


@pytest.mark.parametrize(
    ("order", "rules", "why_not"),
    [
        ({"status": "processing"}, {}, "not shipped yet"),
        ({"status": "shipped", "shipped_at": ago(9), "estimated_delivery": ago(-1)}, {}, "not delivered yet"),
        ({"status": "shipped", "shipped_at": ago(2)}, {}, "not delivered yet"),
        ({"status": "shipped", "shipped_at": ago(9)}, {}, None),
        ({}, {"return_days": 0}, "not offered in this chat"),
        ({}, {"return_days": 0, "exchange_days": 3}, None),
        ({}, {"exchange_days": 2}, f"ran out on {ago(1)}"),
        ({}, {"final_sale_skus": "SH-*"}, "final sale"),
    ],
)
def test_the_look_up_and_the_tool_follow_the_same_exchange_rule(ann, order, rules, why_not):
    ann.under_rules(**rules)
    ann.has_order(SHIRT_M, **order)
    assert ann.looks_up()["cannot"].get("exchange_items") == why_not
    assert ("summary" in ann.call("exchange_items", **to("SH-L"))) == (why_not is None)


@pytest.mark.postgresql
def test_a_unit_is_exchanged_or_returned_only_once(ann):
    ann.has_order(SHIRT_M | {"quantity": 2})
    ann.confirms("exchange_items", **to("SH-L", quantity=1))
    assert ann.confirms("start_return")["about"] == "1 × Shirt (M)"
    assert ann.call("exchange_items", **to("SH-XL"))["error"] == "already_requested"
    ann.hears_back(), ann.hears_back()
    assert Order.objects.get().status == "delivered"


def test_an_item_named_twice_becomes_two_variants(ann):
    ann.has_order(SHIRT_M, SHIRT_M)
    summary = ann.summary("exchange_items", items=to("SH-L")["items"] + to("SH-S")["items"])
    assert "1 × Shirt (M) → Shirt (L); 1 × Shirt (M) → Shirt (S)" in summary


@pytest.mark.postgresql
def test_a_change_at_the_same_price_is_made_at_once_on_an_original(ann):
    ann.has_order(SHIRT_M | {"quantity": 3}, status="processing", is_copy=False)
    assert ann.confirms("change_order_items", **to("SH-L", quantity=1))["outcome"] == "done"
    assert contents() == [("SH-M", 2, {"size": "M"}), ("SH-L", 1, {"size": "L"})]


@pytest.mark.parametrize("is_copy", [True, False])
def test_a_change_that_moves_money_waits_for_staff(ann, is_copy):
    ann.has_order(SHIRT_M, status="processing", total="25.00", is_copy=is_copy)
    assert ann.confirms("change_order_items", **to("SH-XL"))["outcome"] == "requested"
    assert contents()[0][0] == "SH-M" and ann.call("change_order_items", **to("SH-L"))["error"] == "already_requested"
    ann.hears_back()
    assert (contents(), Order.objects.get().total) == ([("SH-XL", 1, {"size": "XL"})], 30)


def test_only_the_unsent_part_of_an_order_can_be_changed(ann):
    parcel = {"shipped_at": ago(1), "items": [{"sku": "SH-M", "quantity": 2}]}
    ann.has_order(SHIRT_M | {"quantity": 3}, status="partially_shipped", shipments=[parcel])
    assert "1 × Shirt (M) →" in ann.summary("change_order_items", **to("SH-L"))
    ann.under_rules(change_items_until="paid")
    assert ann.call("change_order_items", **to("SH-L"))["error"] == "items_locked"
