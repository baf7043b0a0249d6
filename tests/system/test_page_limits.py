"""Pages cannot take the connections and threads that chats, and other people's pages, need."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from django.db import connection
from django.db.backends.signals import connection_created

from agents.models import Article
from chatsite.lib.rates import Rate
from tests.support.clients.api import Client, at_once, eventually
from tests.support.clients.staff import admin_client, staff_user


@pytest.fixture
def slow_articles(site):
    """Stands in for a database that is slow to count the admin's articles, and lists the queries that it holds up."""
    held, release, watched = [], threading.Event(), set()

    def execute(run, sql, *arguments):
        if sql.startswith("SELECT COUNT(*)") and "agents_article" in sql and not release.is_set():
            held.append(sql)
            release.wait(60)
        return run(sql, *arguments)

    def watch(connection, **signal):
        if connection not in watched:
            watched.add(connection)
            connection.execute_wrappers.append(execute)

    connection_created.connect(watch)
    yield held, release
    release.set()
    connection_created.disconnect(watch)
    for each in watched:
        each.execute_wrappers.remove(execute)


@pytest.mark.postgresql
def test_slow_pages_leave_room_for_chats_and_other_pages(shop, other_shop, outsider, site, slow_articles):
    held, release = slow_articles
    busy = admin_client(site, staff_user("sam", shop))
    other = admin_client(site, staff_user("kim", other_shop))
    with ThreadPoolExecutor(30) as pool:
        pages = [pool.submit(busy.get, "/admin/agents/article/") for _ in range(30)]
        try:
            eventually(lambda: len(held) >= 3)
            assert outsider.ask("Hello").text
            assert outsider.get("/api/conversations").status_code == 200
            assert other.get("/admin/orders/order/").status_code == 200
            assert len(held) == 3
        finally:
            release.set()
    assert {page.result().status_code for page in pages} == {200}


@pytest.mark.postgresql
def test_a_help_page_is_rendered_once_for_each_version(shop, site):
    article = Article.objects.create(tenant=shop.tenant, title="Returns", body="Within **30** days.")
    address = f"/help/{article.public_id}"
    pages = at_once(30, lambda number: Client(site).get(address))
    assert all("<strong>30</strong>" in page.text for page in pages)
    visitor = Client(site)
    Article.objects.update(body="Changed behind its back.")
    assert visitor.get(address).text == pages[0].text
    assert visitor.get(address, headers={"If-None-Match": pages[0].headers["ETag"]}).status_code == 304
    article.body = "Within 45 days."
    article.save()
    assert "45 days" in visitor.get(address, headers={"If-None-Match": pages[0].headers["ETag"]}).text


def test_help_pages_are_limited_for_each_shop(shop, other_shop, site, monkeypatch):
    monkeypatch.setattr("agents.knowledge.pages.VIEWS_FROM_ONE_ADDRESS", Rate(2, 86_400))
    ours, theirs = (Article.objects.create(tenant=each.tenant, title="A", body="B") for each in (shop, other_shop))
    visitor = Client(site)
    pages = [visitor.get(f"/help/{article.public_id}") for article in (ours, ours, ours, theirs)]
    assert [page.status_code for page in pages] == [200, 200, 429, 200] and pages[2].headers["Retry-After"]


def test_a_page_that_would_be_huge_is_shown_as_text(shop, site):
    body = f"<b>Hi</b> {'[a] ' * 3000}\n\n[a]: https://example.com/{'a' * 3000}"
    page = Client(site).get(f"/help/{Article.objects.create(tenant=shop.tenant, title='A', body=body).public_id}")
    assert "<pre>&lt;b&gt;Hi" in page.text and len(page.text) < 2 * len(body)


@pytest.mark.postgresql(only=True)
def test_a_reader_who_stalls_holds_no_connection(shop, site):
    body = f"{'[a] ' * 2500}\n\n[a]: https://example.com/{'a' * 3000}"
    article = Article.objects.create(tenant=shop.tenant, title="A", body=body)
    readers = []
    for _ in range(connection.pool.max_size + 2):
        readers.append(reader := socket.create_connection(("127.0.0.1", urlsplit(site).port), timeout=30))
        reader.sendall(f"GET /help/{article.public_id} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        assert reader.recv(12) == b"HTTP/1.1 200"
    for reader in readers:
        reader.close()
