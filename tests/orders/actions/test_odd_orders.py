"""Orders as shops really have them, and arguments as models really give them."""

import json
import threading
from decimal import Decimal

import pytest

from orders.calculations import situation
from orders.models import Order, OrderRequest, Variant
from tests.support.records.shopping import MUGS, SHIRT_L, SHIRT_M, ago

ONE_MUG = [{"item": "MUG", "quantity": 1}]
TO_S = [{"item": "SH-M", "new_sku": "SH-S"}]


@pytest.mark.parametrize(
    "twin", [{"price": "5.00", "refunded_quantity": 1}, {"final_sale": True}, {"price": "0", "shipped_quantity": 0}]
)
def test_a_unit_goes_back_once_though_another_line_has_its_sku(ann, twin):
    ann.has_order(SHIRT_M | twin, SHIRT_M)
    assert ann.confirms("start_return")["amounts"] == {"refund": "20.00"}
    assert "error" in ann.call("start_return")
    ann.hears_back()
    assert [item.returned_quantity for item in Order.objects.get().items.order_by("pk")] == [None, 1]


@pytest.mark.postgresql
def test_of_a_return_and_an_exchange_confirmed_at_once_one_gets_the_unit(ann):
    ann.has_order(SHIRT_M)
    wanted = {"start_return": None, "exchange_items": TO_S}
    confirmed = [ann.invocation(tool, ann.summary(tool, items=items), items=items) for tool, items in wanted.items()]
    outcomes = [result.get("outcome") for result in ann.runs_at_once(*confirmed * 2)]
    assert outcomes.count("requested") == OrderRequest.objects.count() == 1


def test_the_unit_that_is_changed_is_the_one_that_has_not_shipped(ann):
    ann.has_order(SHIRT_M | {"shipped_quantity": 1}, SHIRT_M | {"shipped_quantity": 0}, status="partially_shipped")
    ann.confirms("change_order_items", items=[{"item": "SH-M", "new_sku": "SH-L"}])
    ann.hears_back()
    assert [(item["sku"], item["shipped"]) for item in ann.looks_up()["items"]] == [("SH-M", 1), ("SH-L", 0)]


@pytest.mark.parametrize("known_before_it_is_done", [{}, {"returned_quantity": 2}])
def test_a_return_is_counted_once_beside_an_earlier_one_of_the_shops(ann, known_before_it_is_done):
    ann.has_order(MUGS | {"returned_quantity": 1})
    ann.confirms("start_return", items=ONE_MUG)
    ann.has_order(MUGS | known_before_it_is_done)
    ann.hears_back()
    result = ann.looks_up()
    assert (result["status"], result["items"][0]["returned"]) == ("delivered", 2)


def test_returns_that_wait_share_what_is_left_of_the_payment(ann):
    goodwill = {"amount": "12.00"}
    ann.has_order(MUGS, total="24.00", refunds=[goodwill])
    refunds = [ann.confirms("start_return", items=ONE_MUG)["amounts"]["refund"] for _ in range(2)]
    assert refunds == ["8.00", "4.00"]
    ann.hears_back("rejected")
    assert "refund: 8.00 USD" in ann.summary("start_return")


def test_a_refund_without_items_for_our_own_return_is_counted_once(ann):
    ann.has_order(MUGS, total="24.00")
    ann.confirms("start_return", items=ONE_MUG)
    ann.has_order(refunds=[{"amount": "8.00"}])
    assert ann.summary("start_return").endswith("refund: 16.00 USD.")


@pytest.mark.parametrize(
    ("order", "terms"),
    [
        ({"total": "5.00", "shipping_cost": "5.00"}, "Expected refund: 0.00 USD"),
        ({"total": "29.40", "shipping_cost": "0", "tax": "2.40"}, "The shop will work out the refund."),
        ({"total": "25.00", "tax": "4.00"}, "Expected refund: 8.00 USD."),
    ],
)
def test_a_total_that_its_parts_do_not_explain_gives_no_wrong_refund(ann, order, terms):
    ann.has_order(MUGS, **order)
    assert terms in ann.summary("start_return", items=ONE_MUG)


def test_a_swap_gives_back_no_money_that_was_not_paid(ann):
    ann.has_order(MUGS, SHIRT_M | {"discount": "20.00"}, total="24.00")
    assert ann.summary("exchange_items", items=TO_S).endswith("There is no price difference.")
    ann.has_order(MUGS, SHIRT_M | {"discount": "0"}, total="44.00", status="awaiting_payment")
    assert ann.summary("change_order_items", items=TO_S).endswith("2.00 USD less to pay.")


def test_tax_that_only_the_catalogues_prices_include_is_no_price_difference(ann):
    ann.has_order(SHIRT_M | {"price": "16.67"}, tax="3.33", total="20.00")
    summary = ann.summary("exchange_items", items=[{"item": "SH-M", "new_sku": "SH-L"}])
    assert summary.endswith("The shop will work out any price difference.")


@pytest.mark.postgresql
@pytest.mark.parametrize(("ordered", "new"), [("sh-m", "SH-L"), (" SH-M ", " sh-l")])
def test_skus_link_to_the_catalogue_whatever_their_case(ann, ordered, new):
    ann.has_order(SHIRT_M | {"sku": ordered})
    assert "exchange_items" in ann.looks_up()["can"]
    assert "Shirt (M) → Shirt (L)" in ann.summary("exchange_items", items=[{"item": "SH-M", "new_sku": new}])


def test_of_two_skus_that_differ_in_case_the_exact_one_is_meant(ann):
    Variant.objects.filter(sku="SH-XL").update(sku="sh-l", price=Decimal(30))
    ann.has_order(SHIRT_M)
    assert "10.00 USD to pay" in ann.summary("exchange_items", items=[{"item": "SH-M", "new_sku": "sh-l"}])


def test_a_line_that_was_taken_out_of_the_order_is_not_mentioned(ann):
    ann.has_order(SHIRT_M | {"quantity": 0}, SHIRT_L, status="processing")
    assert "(1 × Shirt (L))" in ann.summary("cancel_order")
    ann.has_order(status="delivered", delivered_at=ago(1))
    assert [item["sku"] for item in ann.looks_up()["items"]] == ["SH-L"]
    assert "(1 × Shirt (L))" in ann.summary("start_return", items=["shirt"])


@pytest.mark.parametrize(
    ("item", "order"), [({"shipped_quantity": 1}, {}), ({}, {"shipments": [{"shipped_at": ago(1)}]})]
)
def test_an_order_of_which_something_has_left_cannot_be_cancelled(ann, item, order):
    ann.has_order(MUGS | item, status="processing", **order)
    assert ann.looks_up()["cannot"]["cancel_order"] == "partly shipped"
    assert ann.call("cancel_order")["error"] == "not_cancellable"


@pytest.mark.parametrize("other", [{"carrier": "UPS"}, {"shipped_at": ago(40)}])
def test_a_parcel_with_no_delivery_does_not_shorten_the_window_of_one_that_came(ann, other):
    parcels = [{"shipped_at": ago(40), "delivered_at": ago(2)}, other]
    ann.has_order(MUGS, status="partially_shipped", placed_at=ago(45), shipments=parcels)
    assert ann.looks_up()["return_by"] == ago(-28)


def test_the_rest_of_an_order_has_shipped_once_its_status_says_so(ann):
    first = {"shipped_at": ago(4), "items": [{"sku": "MUG", "quantity": 3}]}
    ann.has_order(MUGS, SHIRT_M, status="partially_shipped", shipments=[first])
    ann.has_order(status="delivered", delivered_at=ago(1))
    assert "(3 × Mug, 1 × Shirt (M))" in ann.summary("start_return")


def test_a_shop_with_exchanges_only_gives_their_last_day(ann):
    ann.under_rules(return_days=0, exchange_days=14)
    ann.has_order(SHIRT_M)
    result = ann.looks_up()
    assert result["exchange_by"] == ago(-11) and "return_by" not in result


@pytest.mark.parametrize(
    "arguments",
    [
        {"items": ONE_MUG, "reason": None},
        {"items": ONE_MUG[0]},
        {"items": json.dumps(ONE_MUG)},
        {"items": [{"sku": "MUG", "name": "Mug", "quantity": "1"}]},
    ],
)
def test_arguments_that_models_often_give_are_understood(ann, arguments):
    ann.has_order(MUGS, SHIRT_M)
    assert "(1 × Mug)" in ann.summary("start_return", **arguments)


@pytest.mark.parametrize(("name", "typed"), [("Café crème", "CAFE\u0301"), ("Tシャツ", "Ｔシャツ"), ("Чашка", "чашка")])
def test_names_in_other_scripts_are_found(ann, name, typed):
    ann.has_order(MUGS, {"name": name})
    assert f"(1 × {name})" in ann.summary("start_return", items=[typed])


def test_a_huge_order_is_judged_whole_and_off_the_event_loop(ann, monkeypatch):
    threads, lines_of = [], situation.lines_of
    monkeypatch.setattr(
        situation, "lines_of", lambda *given: threads.append(threading.current_thread()) or lines_of(*given)
    )
    ann.has_order(*({"name": f"Part {count}", "final_sale": True} for count in range(999)), MUGS)
    result = ann.looks_up()
    assert "start_return" not in result["cannot"] and result["return_by"] == ago(-27)
    assert [thread.name.startswith("long-text") for thread in threads] == [True]
