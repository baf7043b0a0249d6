"""Long articles are saved in short transactions, and indexed outside the serving process."""

import threading
from importlib import import_module

import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from semantic_text_splitter import MarkdownSplitter

from agents.knowledge.search import index
from agents.models import Article, Passage
from chatsite.runtime import database
from tests.support.clients.commands import manage
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.models import calls, says

ROWS = [f"| part{n} | zone {n % 9} | {n % 97}.50 |" for n in range(10_000)]
HEADER = "| Part | Zone | Price |\n|---|---|---|\n"
TABLE = HEADER + "\n".join(ROWS)


def test_the_admin_cuts_an_article_in_pieces_and_before_its_transaction(shop, site, monkeypatch):
    given = []

    class Watched:
        def __init__(self, size):
            self._splitter = MarkdownSplitter(size)

        def chunks(self, text):
            given.append((len(text), connection.in_atomic_block))
            return self._splitter.chunks(text)

    monkeypatch.setattr("semantic_text_splitter.MarkdownSplitter", Watched)
    form = {"tenant": shop.tenant.pk, "title": "Parts", "body": TABLE, "is_published": "on"}
    staff = admin_client(site, staff_user("sam", shop))
    assert staff.post("/admin/agents/article/add/", data=form).status_code == 302
    assert all(length < len(TABLE) / 10 and not in_transaction for length, in_transaction in given)
    passages = Passage.objects.order_by("pk").values_list("text", flat=True)
    assert all(passage.startswith(HEADER) for passage in passages)
    assert HEADER + "\n".join(passage.removeprefix(HEADER) for passage in passages) == TABLE
    selected = {"action": "delete_selected", "_selected_action": Article.objects.get().pk}
    assert "part5" not in staff.post("/admin/agents/article/", data=selected).text
    staff.post("/admin/agents/article/", data=selected | {"post": "yes"})
    assert not Passage.objects.exists()


@pytest.mark.postgresql
def test_each_long_article_is_imported_in_a_transaction_of_its_own(shop, tmp_path, monkeypatch):
    stored, write = [], database.write

    async def counting(work, *arguments):
        result = await write(work, *arguments)
        stored.append(await database.read(Article.objects.count))
        return result

    for name in "abc":
        (tmp_path / f"{name}.md").write_text(TABLE)
    with monkeypatch.context() as patch:
        patch.setattr(database, "write", counting)
        manage("import_knowledge", tmp_path, "--tenant", "demo")
    assert {1, 2, 3} <= set(stored)


def test_a_large_help_centre_is_indexed_elsewhere_and_found_while_it_changes(shop, alice, model, monkeypatch):
    def answer():
        model.will(calls("search_help_center", query="part4321"), says("Ok"))
        alice.ask()
        return model.tool_result()["passages"][0]["text"]

    indexed_here = threading.Event()
    monkeypatch.setattr("bm25s.BM25.index", lambda *arguments, **options: indexed_here.set())
    monkeypatch.setattr(index, "REBUILD_WAIT_SECONDS", 0)
    monkeypatch.setattr(index, "REPLACEMENT_WAIT_SECONDS", 50)
    article = Article.objects.create(tenant=shop.tenant, title="Parts", body=TABLE)
    assert ROWS[4321] in answer()
    article.body = TABLE.replace("zone", "area")
    article.save()
    assert ROWS[4321].replace("zone", "area") in answer()
    assert not indexed_here.is_set()


def test_upgrading_gives_stored_passages_their_tables_header(shop):
    body = HEADER + "\n".join(ROWS[:200])
    Article(tenant=shop.tenant, title="Parts", body=body).save(passages=MarkdownSplitter(1200).chunks(body))
    migration = import_module("agents.migrations.0007_give_passages_their_table_headers")
    migration.give_passages_their_table_headers(MigrationLoader(connection).project_state().apps, None)
    texts = Passage.objects.values_list("text", flat=True)
    assert len(texts) > 1 and all(text.startswith(HEADER) for text in texts)
