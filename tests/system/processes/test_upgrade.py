"""Work that was under way in release 0.1.0 goes on after the upgrade."""

import json
import runpy
import sqlite3
import threading
from contextlib import closing, contextmanager
from datetime import date

import psycopg
import pytest

from tests.support.clients.api import Client
from tests.support.fakes.models import sse_call, sse_text
from tests.support.processes.site import ROOT, Site

DUMP = ROOT / "tests/data/upgrades/0.1.0-open-work.sql"
FACTS = json.loads(DUMP.with_suffix(".json").read_text())
NEW_ADDRESS = "2 New Street, Elko 89801"
ITEMS = [
    {"name": "Mug", "sku": "MUG", "quantity": 3, "price": "8.00"},
    {"name": "Shirt", "sku": "SH-M", "price": "20.00"},
    {"name": "Shirt", "sku": "SH-L", "price": "20.00"},
    {"name": "Tea towel", "quantity": 2, "price": "4.50"},
]
REPEATS = [
    ("cancel_order", ("A-1", "K-1"), {}),
    ("start_return", ("A-5", "A-6", "K-3", "K-4"), {"items": [{"item": "MUG", "quantity": 1}]}),
]
MIGRATE_TO = """
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
MigrationExecutor(connection).migrate({targets!r})
"""
BRING_UP_TO_DATE = """
from datetime import timedelta
from django.utils import timezone
Approval.objects.filter(status="pending").update(expires_at=timezone.now() + timedelta(hours=1))
for name in ("shipped_at", "delivered_at"):
    Order.objects.exclude(**{{name: None}}).update(**{{name: timezone.localdate()}})
Connector.objects.update(url="http://127.0.0.1:{port}/")
"""
CLOSE_AS_STAFF = """
import json
from django.db import transaction
from chatsite.tenants.scope import tenant_scope
from orders.requests import records
for request in OrderRequest.objects.filter(closed_at=None).order_by("pk"):
    with tenant_scope(request.tenant_id), transaction.atomic():
        records.close_by_staff(request, "done", "sam")
orders = {
    order.number: [order.status, order.shipping_address, [row.returned_quantity for row in order.items.order_by("pk")]]
    for order in Order.objects.all()
}
print(json.dumps([orders, list(OrderRequest.objects.exclude(status="done").values_list("order_number", "status"))]))
"""
ENDINGS = """
import json
fields = ("order_number", "state", "notice__author", "approval__summary")
print(json.dumps(list(RequestEnding.objects.order_by("order_number").values_list(*fields))))
"""


def as_the_release_left_it(folder):
    site = Site(folder, ALLOWED_PRIVATE_HOSTS="127.0.0.1", CHAT_CACHE_SECONDS="0")
    site.env |= {"SECRET_KEY": FACTS["secret_key"], "CHAT_RATE_LIMIT": "1000/m"}
    (folder / "data").mkdir()
    is_postgresql = "DATABASE_URL" in site.env
    with closing(sqlite3.connect(":memory:" if is_postgresql else folder / "data/chatsite.sqlite3")) as old:
        old.executescript(DUMP.read_text())
        if is_postgresql:
            copy_to_postgresql(old, site)
    return site


def copy_to_postgresql(old, site):
    """Build the release's tables with its migrations, and fill them with the same rows."""
    site.shell(
        MIGRATE_TO.format(targets=list(old.execute("SELECT app, max(name) FROM django_migrations GROUP BY app")))
    )
    tables = {name for (name,) in old.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    tables -= {"sqlite_sequence", "django_migrations"}
    with psycopg.connect(site.env["DATABASE_URL"], options="-c timezone=UTC") as new, new.cursor() as cursor:
        cursor.execute(f"TRUNCATE {', '.join(tables)}")
        for table in tables:
            rows = old.execute(f"SELECT * FROM {table}")
            columns = ", ".join(f'"{column[0]}"' for column in rows.description)
            with cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        for table, last in old.execute("SELECT name, seq FROM sqlite_sequence WHERE seq > 0"):
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last])


@contextmanager
def backend():
    """The shop behind the connector. None of the calls whose outcome is unknown has reached its orders."""
    delivered = {"status": "delivered", "delivered_at": date.today().isoformat()}
    usual = {"customer_id": "ann", "status": "processing", "items": ITEMS, "total": "73.00", "currency": "USD"}
    orders = [{"number": f"K-{n}", **usual, **(delivered if n in (3, 4, 7) else {})} for n in range(1, 10)]
    example = runpy.run_path(str(ROOT / "docs/examples/shop.py"))
    with example["Shop"](0, json.loads(json.dumps(orders)), FACTS["connector_secret"]) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.postgresql
def test_pending_confirmations_run_and_requests_still_count(tmp_path, upstream):
    site = as_the_release_left_it(tmp_path)
    site.manage("migrate")
    endings = json.loads(site.shell(ENDINGS))
    assert [number for number, *_ in endings] == ["A-2", "A-3", "A-4", "A-6", "K-4", "K-8", "K-9"]
    for number, state, notice, card in endings:
        assert (state, notice) == (("replaced", None) if number == "A-3" else ("done", number))
        assert number in card and ("Wrong Way" in card) == (number == "A-3")
    site.use_model_server(upstream)
    upstream.will(sse_text("Noted."))
    with backend() as shop:
        site.shell(BRING_UP_TO_DATE.format(port=shop.server_port))
        with site.serving() as server:
            keys = {"A": FACTS["api_keys"]["acme"], "K": FACTS["api_keys"]["linked"]}
            ann = {letter: Client(server.base_url, key, **{"X-Customer-Id": "ann"}) for letter, key in keys.items()}
            for number, approval in FACTS["approvals"].items():
                answer = ann[number[0]].decide(approval, True)
                assert answer.all("receipt")[0]["status"] == "completed", (number, answer.text)
            for tool, numbers, arguments in REPEATS:
                for number in numbers:
                    upstream.will(sse_call(tool, json.dumps({"order_number": number, **arguments})), sse_text("No."))
                    assert not ann[number[0]].ask().approval, number
                    assert "already_requested" in upstream.bodies[-1]["messages"][-1]["content"], number
    sent = {order["number"]: order for order in shop.orders}
    assert (sent["K-5"]["status"], sent["K-6"]["shipping_address"]) == ("cancelled", NEW_ADDRESS)

    orders, not_done = json.loads(site.shell(CLOSE_AS_STAFF))
    assert not_done == [["A-3", "replaced"]]
    assert {orders[number][0] for number in ("A-1", "A-2", "A-7", "A-12")} == {"cancelled"}
    assert {orders[number][1] for number in ("A-3", "A-4", "A-8")} == {NEW_ADDRESS}
    assert {orders[number][0] for number in ("A-10", "A-11")} == {"returned"}
    assert [orders[number][2] for number in ("A-5", "A-9")] == [[3, None, None, None], [None, 1, 1, 2]]
