"""What staff are warned of when an order moves on, and what proves that a request was carried out."""

import pytest

from orders.models import OrderRequest, Variant
from orders.requests import developments
from tests.support.records.shopping import MUGS, SHIRT_L, SHIRT_M, ago

TO_XL = [{"item": "SH-M", "new_sku": "SH-XL"}]
SHIRT_XL = {"name": "Shirt", "sku": "SH-XL", "price": "25.00", "options": {"size": "XL"}}
ONE_MUG = [{"item": "MUG", "quantity": 1}]


def review():
    """Of the newest request."""
    request = OrderRequest.objects.latest("pk")
    return developments.review([request])[request.pk]


def mugs_refunded(count):
    return {"refunds": [{"amount": 8 * count, "items": [{"sku": "MUG", "quantity": count}]}]}


@pytest.mark.parametrize(
    ("then", "now", "warnings", "looks_done"),
    [
        ("processing", "processing", [], False),
        ("awaiting_payment", "processing", ["The order has been paid since."], False),
        ("processing", "shipped", ["The order is now “Shipped”. It was “Processing” when this was asked."], False),
        ("processing", "cancelled", [], True),
    ],
)
def test_a_cancellation_follows_the_orders_status(ann, then, now, warnings, looks_done):
    ann.has_order(MUGS, status=then)
    ann.confirms("cancel_order")
    ann.has_order(MUGS, status=now)
    assert (list(review().warnings), review().looks_done) == (warnings, looks_done)
    ann.hears_back("rejected")
    assert not review().warnings and not review().looks_done


def test_a_request_that_kept_no_status_is_marked_all_the_same(ann):
    ann.has_order(MUGS, status="processing")
    ann.confirms("cancel_order")
    OrderRequest.objects.update(order_status="")
    assert not review().warnings
    ann.has_order(MUGS, status="shipped")
    assert review().warnings == ["The order is now “Shipped”."]


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({"available": False}, "Shirt (XL) has sold out since."),
        ({"is_listed": False}, "Shirt (XL) is no longer in the catalogue."),
        ({"price": 30}, "Shirt (XL) now costs 30.00 USD. The customer agreed to 25.00."),
    ],
)
def test_an_exchange_follows_the_catalogue(ann, change, warning):
    ann.has_order(SHIRT_M)
    ann.confirms("exchange_items", items=TO_XL)
    assert not review().warnings
    Variant.objects.filter(sku="SH-XL").update(**change)
    assert review().warnings == [warning]


def test_a_change_of_items_follows_its_own_line(ann):
    ann.has_order(SHIRT_M, MUGS, status="processing")
    ann.confirms("change_order_items", items=TO_XL)
    for shirts, warnings in [(0, []), (1, ["Shirt (M) has shipped since."])]:
        items = SHIRT_M | {"shipped_quantity": shirts}, MUGS | {"shipped_quantity": 1}
        ann.has_order(*items, status="partially_shipped")
        assert list(review().warnings) == warnings


def test_a_change_that_an_import_has_brought_is_recognised_and_not_made_twice(ann):
    ann.has_order(SHIRT_M | {"quantity": 2}, status="processing")
    ann.confirms("change_order_items", items=[TO_XL[0] | {"quantity": 1}])
    ann.has_order(SHIRT_M | {"quantity": 1}, SHIRT_XL, status="processing")
    assert review().looks_done
    ann.hears_back()
    assert [(item["sku"], item["quantity"]) for item in ann.looks_up()["items"]] == [("SH-M", 1), ("SH-XL", 1)]


def test_an_item_that_was_only_removed_is_no_change_of_items(ann):
    ann.has_order(SHIRT_M, SHIRT_L, status="processing")
    ann.confirms("change_order_items", items=[{"item": "SH-M", "new_sku": "SH-L"}])
    ann.has_order(SHIRT_L, status="processing")
    assert not review().looks_done and review().warnings == ["The order no longer has 1 × Shirt (M)."]


def test_one_change_does_not_answer_two_requests(ann):
    ann.has_order(SHIRT_M | {"quantity": 2}, status="processing")
    for _ in range(2):
        ann.confirms("change_order_items", items=[TO_XL[0] | {"quantity": 1}])
    ann.hears_back()
    assert not review().looks_done
    ann.hears_back()
    assert {item["sku"] for item in ann.looks_up()["items"]} == {"SH-XL"}


def test_a_refund_proves_a_return_only_once_it_covers_every_request_for_the_item(ann):
    ann.has_order(MUGS, **mugs_refunded(1))
    ann.confirms("start_return", items=ONE_MUG)
    assert not review().looks_done and not review().warnings
    ann.confirms("start_return", items=ONE_MUG)
    ann.has_order(MUGS, **mugs_refunded(2))
    assert not review().looks_done and review().warnings == ["1 × Mug: refunded or returned since."]
    ann.has_order(MUGS, **mugs_refunded(3))
    assert review().looks_done


def test_an_earlier_return_or_a_delivery_is_no_news_for_a_return(ann):
    ann.has_order(MUGS, status="shipped", shipped_at=ago(2))
    for _ in range(2):
        ann.confirms("start_return", items=ONE_MUG)
    ann.hears_back()
    ann.has_order(MUGS, **mugs_refunded(1))
    assert not review().looks_done and not review().warnings
