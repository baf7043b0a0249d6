"""An order's card claims no more than is known."""

import pytest

from orders.tools import cards
from tests.support.records.shopping import MUGS, SHIRT_M, ago

EBOOK = {"name": "E-book", "requires_shipping": False}
SENT = {"carrier": "UPS", "tracking_number": "1Z1", "shipped_at": ago(5), "items": [{"sku": "MUG", "quantity": 3}]}
ARRIVED = SENT | {"delivered_at": ago(2)}
OTHER = {"carrier": "DHL", "tracking_number": "JD1", "shipped_at": ago(4), "items": [{"sku": "SH-M"}]}


@pytest.fixture
def card(ann):
    def of(*items, **fields):
        ann.has_order(*items or (MUGS, SHIRT_M), placed_at=ago(9), **fields)
        return cards.of_order(ann.looks_up())[0]

    return of


def steps(card):
    """Each step after the first, as its name, its state and any date."""
    assert card["progress"][0] == {"step": "placed", "state": "done", "date": ago(9)}
    return [" ".join(step.values()) for step in card["progress"][1:]]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"status": "awaiting_payment"}, ["paid upcoming", "shipped upcoming", "delivered upcoming"]),
        (
            {"status": "processing", "estimated_delivery": ago(-3)},
            ["shipped upcoming", f"delivered upcoming {ago(-3)}"],
        ),
        ({"status": "partially_shipped", "shipments": [SENT]}, ["shipped partial", "delivered upcoming"]),
        ({"status": "partially_shipped", "shipments": [ARRIVED]}, ["shipped partial", "delivered partial"]),
        ({"status": "processing", "shipments": [SENT]}, ["shipped partial", "delivered upcoming"]),
        (
            {"status": "awaiting_payment", "shipments": [ARRIVED | {"items": []}]},
            ["paid upcoming", f"shipped done {ago(5)}", f"delivered done {ago(2)}"],
        ),
        ({"status": "shipped", "shipments": [ARRIVED]}, ["shipped partial", "delivered partial"]),
        (
            {"status": "shipped", "shipments": [ARRIVED], "refunds": [{"amount": "20", "items": [{"sku": "SH-M"}]}]},
            [f"shipped done {ago(5)}", f"delivered done {ago(2)}"],
        ),
        ({"status": "shipped"}, ["shipped done", "delivered unknown"]),
        ({"status": "shipped", "shipments": [SENT, OTHER]}, [f"shipped done {ago(4)}", "delivered unknown"]),
        ({"status": "shipped", "shipments": [ARRIVED, OTHER]}, [f"shipped done {ago(4)}", "delivered partial"]),
        ({"status": "delivered"}, ["shipped done", "delivered done"]),
        ({"status": "delivered", "shipments": [ARRIVED]}, [f"shipped done {ago(5)}", f"delivered done {ago(2)}"]),
        ({"status": "completed"}, ["completed done"]),
        ({"status": "cancelled", "estimated_delivery": ago(-3)}, ["cancelled ended"]),
        ({"status": "refunded"}, ["refunded ended"]),
        ({"status": "refunded", "shipments": [SENT]}, [f"shipped done {ago(5)}", "refunded ended"]),
        (
            {"status": "returned", "shipments": [ARRIVED]},
            [f"shipped done {ago(5)}", f"delivered done {ago(2)}", "returned ended"],
        ),
    ],
)
def test_progress(card, fields, expected):
    assert steps(card(**fields)) == expected


def test_what_needs_no_parcel_is_not_waiting_for_one(card):
    assert steps(card(EBOOK, status="processing")) == ["completed upcoming"]


def test_a_label_is_not_a_shipment_and_an_estimate_not_a_parcel(card):
    assert card(status="processing", estimated_delivery=ago(-3))["shipments"] == []
    (parcel,) = card(status="processing", carrier="UPS", tracking_number="1Z1")["shipments"]
    assert (parcel["status"], parcel["trackingNumber"]) == ("not_shipped", "1Z1")


def test_nothing_is_expected_of_a_cancelled_order(card):
    planned = [{"carrier": carrier, "estimated_delivery": ago(-3)} for carrier in ("UPS", "DHL")]
    shown = card(status="cancelled", shipments=planned)["shipments"]
    assert shown == [{"status": "not_shipped", "carrier": carrier} for carrier in ("UPS", "DHL")]


def test_it_has_the_money_and_nothing_that_the_customer_typed(card):
    refund = {"amount": "8.00", "refunded_at": ago(1), "items": [{"sku": "MUG"}]}
    shown = card(total="49.00", shipping_cost="5.00", refunds=[refund], delivery_note="TYPED", shipping_address="TYPED")
    assert (shown["total"], shown["shippingCost"], shown["refunded"]) == ("49.00", "5.00", "8.00")
    assert shown["refunds"] == [{"amount": "8.00", "refundedAt": ago(1), "items": [{"name": "Mug", "quantity": 1}]}]
    assert (shown["items"][0]["refunded"], shown["items"][1]["options"]) == (1, {"size": "M"})
    assert shown["returnBy"] == ago(-27) and "TYPED" not in str(shown)
