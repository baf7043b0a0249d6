import runpy
import threading
from contextlib import nullcontext

import pytest

from chatsite.tenants.scope import all_tenants
from orders.models import Connector, Order
from tests.support.clients.commands import manage
from tests.support.processes.site import ROOT
from tests.support.records.orders import days_ago
from tests.support.records.shopping import Shopper


@pytest.fixture
def recent_delivery(shop):
    Order.objects.filter(number="ORD-2001").update(delivered_at=days_ago(3))


@pytest.fixture
def backend(shop, settings, tmp_path):
    """The example shop, which has the only copy of the orders."""
    example = runpy.run_path(str(ROOT / "docs/examples/shop.py"))
    (tmp_path / "orders.csv").write_text(manage("export_orders", "--tenant", "demo"))
    Order.objects.all().delete()
    connector = Connector.objects.create(tenant=shop.tenant, timeout_seconds=1)
    with example["Shop"](0, example["read_orders"](tmp_path / "orders.csv"), connector.secret) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        settings.ALLOWED_PRIVATE_HOSTS = ["127.0.0.1"]
        connector.url = f"http://127.0.0.1:{server.server_port}/"
        connector.save()
        yield server
        server.shutdown()


@pytest.fixture
def actions(backend):
    """The calls that would change an order. Each is answered by `actions.answer`, and changes nothing."""

    class Calls(list):
        def answer(self):
            return 202, {}

    calls, look_up = Calls(), backend.answer

    def answer(call):
        if call["action"] in ("get_order", "list_orders"):
            return look_up(call)
        calls.append(call)
        return calls.answer()

    backend.answer, backend.handle_error = answer, lambda *_: None
    backend.lock = nullcontext()  # It would answer one call at a time.
    return calls


@pytest.fixture
def ann(transactional_db):
    with all_tenants():
        yield Shopper()
