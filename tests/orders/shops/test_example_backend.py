"""Today's example backend, and that of release 0.1.0, each started from an export as the docs say."""

import runpy
import threading

import pytest

from orders.models import Connector, Order, OrderRequest
from tests.support.clients.commands import manage
from tests.support.processes.site import ROOT
from tests.support.records.shopping import MUGS, SHIRT_M, ago

TODAYS, RELEASED = "docs/examples/shop.py", "tests/data/upgrades/0.1.0-example-shop.txt"
ADDRESS = {"line1": "2 New Street", "city": "Salem", "postcode": "97301", "country": "US"}
WHOLE = {
    "address": ADDRESS | {"line1": "1 Old Road"},
    "shipments": [{"carrier": "UPS", "tracking_number": "1Z999", "items": [{"sku": "MUG", "quantity": 3}]}, {}],
    "refunds": [{"amount": "2.00", "refunded_at": ago(1)}],
    "shipping_cost": "5.00",
    "payment_method": "Visa ending 4242",
}
SWAP = {"items": [{"item": "SH-M", "new_sku": "SH-L", "quantity": 1}]}


@pytest.fixture
def move_orders_to(ann, settings, tmp_path):
    settings.ALLOWED_PRIVATE_HOSTS, servers = ["127.0.0.1"], []

    def start(path):
        example, connector = runpy.run_path(str(ROOT / path)), Connector.objects.create(tenant=ann.tenant)
        (tmp_path / "orders.csv").write_text(manage("export_orders", "--tenant", "acme"))
        Order.objects.all().delete()
        servers.append(server := example["Shop"](0, example["read_orders"](tmp_path / "orders.csv"), connector.secret))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        connector.url = f"http://127.0.0.1:{server.server_port}/"
        connector.save()
        return server.orders[0]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def test_it_gives_the_whole_order_and_takes_back_some_units_at_a_time(ann, move_orders_to):
    ann.has_order(MUGS, SHIRT_M, **WHOLE)
    stored = ann.looks_up()
    order = move_orders_to(TODAYS)
    assert ann.looks_up() == stored
    for quantity in (1, 2):
        assert ann.confirms("start_return", items=[{"item": "Mug", "quantity": quantity}])["outcome"] == "done"
    assert ann.confirms("exchange_items", **SWAP)["outcome"] == "done"
    assert [(item["quantity"], item.get("new_sku")) for item in order["return"]] == [(1, None), (2, None), (1, "SH-L")]


def test_it_tells_apart_numbers_with_the_same_digits(ann, move_orders_to):
    ann.has_order(MUGS)
    ann.has_order(SHIRT_M, number="B-1")
    move_orders_to(TODAYS)
    assert ann.call("get_order_status", order_number="b 1")["order_number"] == "B-1"


def test_it_lists_only_the_newest_orders():
    orders = [{"number": f"A-{day}", "customer_id": "ann", "placed_at": f"2027-01-0{day}"} for day in (2, 3, 1)]
    with runpy.run_path(str(ROOT / TODAYS))["Shop"](0, orders, "") as shop:
        _, answer = shop.answer({"action": "list_orders", "customer": {"id": "ann"}, "limit": 2})
    assert answer == {"orders": [orders[1], orders[0]], "order_count": 3}


def test_it_changes_an_address_and_some_units(ann, move_orders_to):
    ann.has_order(SHIRT_M | {"quantity": 2}, status="processing")
    move_orders_to(TODAYS)
    ann.confirms("change_shipping_address", address=ADDRESS)
    assert ann.confirms("change_order_items", **SWAP)["outcome"] == "done"
    result = ann.looks_up()
    assert result["address"] == ADDRESS
    assert [(item["sku"], item["quantity"]) for item in result["items"]] == [("SH-M", 1), ("SH-L", 1)]


def test_the_released_one_takes_a_return_and_leaves_an_exchange_to_staff(ann, move_orders_to):
    ann.has_order(MUGS | {"shipped_quantity": 3}, SHIRT_M, **WHOLE)
    order = move_orders_to(RELEASED)
    assert ann.confirms("exchange_items", **SWAP)["outcome"] == "requested"
    assert OrderRequest.objects.get().status == "open" and "return" not in order
    assert ann.confirms("start_return", items=[{"item": "Mug", "quantity": 1}])["outcome"] == "done"
    assert order["return"] == [{"name": "Mug", "sku": "MUG", "quantity": 1}]


def test_the_released_one_changes_an_address_and_cancels(ann, move_orders_to):
    ann.has_order(SHIRT_M, status="processing")
    order = move_orders_to(RELEASED)
    assert ann.confirms("change_order_items", **SWAP)["outcome"] == "requested"
    ann.confirms("change_shipping_address", address=ADDRESS)
    ann.confirms("cancel_order")
    assert (order["shipping_address"], order["status"]) == ("2 New Street, Salem 97301, US", "cancelled")
