import json

import pytest

from orders.models import Connector, OrderRequest
from tests.support.fakes.models import Response
from tests.support.records.shopping import SHIRT_M, ago

ORDER = {"number": "A-1", "customer_id": "ann", "currency": "USD", "items": [SHIRT_M]}
SWAP = {"items": [{"item": "SH-M", "new_sku": "SH-L"}]}
DELIVERED, PROCESSING = {"status": "delivered", "delivered_at": ago(1)}, {"status": "processing"}


@pytest.fixture
def backend_says(ann, upstream, settings):
    """Every call is answered with 200 and this order, as a careless backend would."""
    settings.ALLOWED_PRIVATE_HOSTS = ["127.0.0.1"]
    Connector.objects.create(tenant=ann.tenant, url=upstream.url)

    def answer_with(order, **more):
        upstream.will(*(Response([json.dumps({"order": ORDER | order, **more}).encode()]) for _ in range(6)))

    return answer_with


@pytest.mark.parametrize(
    ("tool", "order", "arguments", "listed"),
    [
        ("exchange_items", DELIVERED, SWAP, []),
        ("change_order_items", PROCESSING, SWAP, ["exchange_items"]),
        ("ask_staff", PROCESSING, {"summary": "An invoice", "order_number": "A-1"}, ["ask_staff"]),
    ],
)
def test_an_action_that_the_backend_does_not_list_goes_to_staff(
    ann, backend_says, upstream, tool, order, arguments, listed
):
    backend_says(order, actions=listed)
    assert ann.confirms(tool, **arguments)["outcome"] == "requested"
    assert {call.body["action"] for call in upstream.received} == {"get_order"}
    assert OrderRequest.objects.get().status == "open"


def test_a_listed_action_is_sent(ann, backend_says, upstream):
    backend_says(DELIVERED, actions=["exchange_items"])
    assert ann.confirms("exchange_items", **SWAP)["outcome"] == "done"
    sent = upstream.received[-1].body
    assert (sent["action"], sent["items"]) == (
        "exchange_items",
        [{"name": "Shirt", "sku": "SH-M", "quantity": 1, "options": {"size": "M"}, "new_sku": "SH-L"}],
    )
    assert ann.call("exchange_items", **SWAP)["error"] == "already_requested"


def test_an_address_is_sent_on_one_line_and_in_fields(ann, backend_says, upstream):
    backend_says(PROCESSING)
    address = {"line1": "2 New Street", "city": "Salem", "region": "OR", "postcode": "97301", "country": "US"}
    ann.confirms("change_shipping_address", address=address)
    sent = upstream.received[-1].body
    assert (sent["address"], sent["address_fields"]) == ("2 New Street, Salem, OR 97301, US", address)


def test_a_return_that_the_backend_started_has_not_come_back_yet(ann, backend_says):
    backend_says(DELIVERED)
    assert ann.confirms("start_return")["outcome"] == "done"
    assert "returned" not in ann.looks_up()["items"][0]


def test_a_request_is_known_however_the_backend_spells_the_number(ann, backend_says):
    backend_says(DELIVERED)
    ann.confirms("start_return")
    OrderRequest.objects.update(order_number="#a1")
    assert ann.call("start_return")["error"] == "already_requested"
