"""A full disk gives a refusal that says what was written."""

import re
import tempfile
from contextlib import contextmanager

import pytest
from django.core.management import CommandError
from django.db import connection
from django.db.backends.signals import connection_created

from agents.models import Article
from chatsite.runtime import database
from orders.models import Order
from tests.support.clients.api import assert_problem
from tests.support.clients.commands import manage
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.files import full_file

on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite's size can be capped.")

ORDERS = "number,status,delivery_note\n" + "".join(f"B-{n},shipped,{'x' * 500}\n" for n in range(2000))
SMALL = "number,status\nB-1,shipped\n"


def upload(shop, content):
    staff = admin_client(shop.base_url, staff_user("sam", shop))
    form = {"tenant": shop.tenant.pk, "step": "import"}
    return staff.post("/admin/orders/order/import/", data=form, files={"file": ("orders.csv", content)})


@contextmanager
def room_in_database(pages):
    """On this thread's connection, the writer's, and any that a page opens."""

    def cap(connection=connection, **signal):
        connection.cursor().execute(f"PRAGMA max_page_count = {most}")

    connection.cursor().execute("VACUUM")
    most = connection.cursor().execute("PRAGMA page_count").fetchone()[0] + pages

    async def cap_writer():
        await database.write(cap)

    def cap_all():
        cap()
        database.wait_for(cap_writer)

    cap_all()
    connection_created.connect(cap)
    try:
        yield
    finally:
        connection_created.disconnect(cap)
        most = 2**30
        cap_all()


def test_no_room_for_the_checked_orders(load, other_shop, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", full_file)
    message = "The disk for temporary files is full. Nothing was imported."
    with pytest.raises(CommandError, match=message):
        load(SMALL)
    assert message in upload(other_shop, SMALL).text and not Order.objects.exists()


@pytest.mark.parametrize("place", ["tempfile.SpooledTemporaryFile", "django.core.files.temp.NamedTemporaryFile"])
@pytest.mark.parametrize("content", [SMALL, ORDERS], ids=["small", "large"])
def test_no_room_for_an_upload(other_shop, monkeypatch, place, content):
    monkeypatch.setattr(place, full_file)
    detail = assert_problem(upload(other_shop, content), 507, "disk_full")
    assert detail == "The disk for temporary files is full. The upload was not received, so nothing was changed."


@on_sqlite
@pytest.mark.parametrize("in_admin", [False, True])
def test_no_room_for_all_the_orders(load, other_shop, in_admin):
    with room_in_database(150):
        if in_admin:
            message = upload(other_shop, ORDERS).text
        else:
            with pytest.raises(CommandError) as refusal:
                load(ORDERS)
            message = str(refusal.value)
    written = re.search(r"s disk is full\. The first ([\d,]+) of 2,000 orders were imported", message)[1]
    assert 0 < Order.objects.count() == int(written.replace(",", "")) < 2000


@on_sqlite
def test_no_room_for_all_the_articles(shop, tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.md").write_text("Some words. " * 20_000)
    with room_in_database(200):
        with pytest.raises(CommandError, match=r"disk is full\. Articles so far: 1 added, .* Nothing else was changed"):
            manage("import_knowledge", tmp_path, "--tenant", "demo")
        form = {"tenant": shop.tenant.pk, "title": "More", "body": "Some words. " * 50_000}
        page = admin_client(shop.base_url, staff_user("sam", shop)).post("/admin/agents/article/add/", data=form)
    assert page.status_code == 507 and "disk is full" in page.text and Article.objects.count() == 1
