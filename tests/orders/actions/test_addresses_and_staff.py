import pytest

from orders.models import Order, OrderRequest
from orders.tools.actions.ask_staff import MOST_OPEN
from tests.support.records.shopping import MUGS

OLD = {"name": "Ann Lee", "line1": "1 Old Road", "line2": "Flat 4", "city": "Reno", "region": "NV", "country": "US"}
NEW = {"line1": "2 New Street", "city": "Salem", "postcode": "97301"}


def test_a_new_address_keeps_only_the_recipient_and_the_country(ann):
    ann.has_order(MUGS, status="processing", address=OLD, is_copy=False)
    assert ann.summary("change_shipping_address", address=NEW).endswith(": Ann Lee, 2 New Street, Salem 97301, US")
    ann.confirms("change_shipping_address", address=NEW)
    assert ann.looks_up()["address"] == Order.objects.get().address == {"name": "Ann Lee", **NEW, "country": "US"}


@pytest.mark.parametrize(
    ("given", "ending"),
    [
        ({"country": "United Kingdom"}, "97301, GB"),
        ({"country": "usa", "line2": None}, "97301, US"),
        ({"country": "HK", "postcode": ""}, "Salem, HK"),
        ({"country": "Narnia"}, None),
        ({"country": "XX"}, None),
        ({"postcode": " "}, None),
        ({"city": None}, None),
    ],
)
def test_an_address_must_be_whole(ann, given, ending):
    ann.has_order(MUGS, status="processing")
    result = ann.call("change_shipping_address", address=NEW | given)
    assert result["summary"].endswith(ending) if ending else result["error"] == "address_incomplete"


def test_an_order_with_a_parcel_on_its_way_is_not_cancelled_whatever_its_status(ann):
    ann.has_order(MUGS, status="processing", shipments=[{"shipped_at": "2027-01-02", "items": [{"sku": "MUG"}]}])
    assert ann.call("cancel_order")["error"] == "not_cancellable"


@pytest.mark.postgresql
@pytest.mark.parametrize("about", [{}, {"order_number": "a 1"}])
def test_anything_else_is_filed_for_staff_once(ann, about):
    ann.has_order(MUGS, is_copy=False)
    asked = {"summary": "Please send\nan invoice.", **about}
    assert ann.summary("ask_staff", **asked).endswith(": Please send an invoice.")
    assert ann.confirms("ask_staff", **asked)["outcome"] == "requested"
    assert ann.call("ask_staff", **asked)["error"] == "already_requested"
    assert OrderRequest.objects.get().order_number == ("A-1" if about else "")
    ann.hears_back("rejected", "We mailed it yesterday.")
    (request,) = (ann.looks_up() if about else ann.call("list_my_orders"))["requests"]
    assert (request["state"], request["answer"]) == ("rejected", "We mailed it yesterday.")


def test_staff_are_not_asked_about_a_strangers_order_nor_without_end(ann):
    ann.has_order(MUGS, customer_id="bob")
    assert ann.call("ask_staff", summary="Refund it", order_number="A-1")["error"] == "order_not_found"
    for number in range(MOST_OPEN):
        ann.confirms("ask_staff", summary=f"Wish {number}")
    assert ann.call("ask_staff", summary="One more")["error"] == "too_many_requests"
    ann.under_rules(takes_requests=False)
    assert ann.call("ask_staff", summary="One more")["error"] == "no_requests"
