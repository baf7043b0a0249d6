"""What an author did not mean to publish reaches no customer."""

import io
from importlib import import_module

import docx
import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from agents.knowledge.importing.documents import read_document
from agents.models import Article, Passage
from tests.support.clients.api import Client
from tests.support.clients.commands import found, manage

TEXT = "We take returns for 365 days."
DRAFTS = [
    "---\ntitle: Returns\ndraft: true\n---",
    "\ufeff\r\n--- \r\nDraft: 'Yes' # until spring\r\n...  ",
    "---\ntitle: Returns: the new policy\ndraft: true\n---",
    "---\npublished: false\n---",
    "---\nisPublished: no\n---",
    "---\nstatus: In review\n---",
    "---\nvisibility: [internal]\n---",
    "---\nparams:\n  private: true\n---",
    "---\npublishDate: 2999-01-01T09:00:00Z\n---",
    "---\nexpiryDate: 2020-01-01\n---",
    "---\ndraft: true",
    "---\n\nstatus: In review\n\n---",
    "---\n\nNot yet\nprivate: true\n---",
    "<!-- Copyright -->\n---\ndraft: true\n---",
    '+++\ntitle = "Returns"\ndraft = true\n+++',
    "+++\ntitle = Returns\ndraft = true\n+++",
    "---toml\ndraft = true\n---",
    '{\n  "title": "Returns",\n  "draft": true\n}',
    '{\n  "title": "Returns",\n  "draft": true,\n}',
    '---json\n{"published": false}\n---',
    ';;;\n"draft": true\n;;;',
    "Title: Returns\nStatus: draft",
]
PUBLIC = [
    "---\ntitle: Returns\ndraft: false\ndate: 2020-01-01\n---",
    "---\ntitle: >-\n  Returns\nstatus: published\nsummary: |\n  draft: true\n---",
    '+++\ntitle = "Returns"\npublished = 2020-01-01\n[menu]\nhidden = true\n+++',
    '{"title": "Returns", "draft": false}',
]


def read(text, kind=".md"):
    return read_document(text.encode(), kind, "Name")


@pytest.mark.parametrize("kind", [".md", ".html"])
@pytest.mark.parametrize("front", DRAFTS)
def test_front_matter_that_marks_a_draft(front, kind):
    document = read(f"{front}\n\n{TEXT}", kind)
    assert document.body == TEXT and document.is_draft


@pytest.mark.parametrize("front", PUBLIC)
def test_front_matter_of_a_public_page(front):
    assert read(f"{front}\n\n{TEXT}")[:3] == ("Returns", TEXT, False)


@pytest.mark.parametrize(
    "start",
    [
        "Title: Help\nNote: read this first.",
        "Status: all is well",
        "{name}, hi",
        "---\nWelcome!\n---",
        "---\nPhone: 555 1234\nHours: 9 to 5",
        "---\nReturns are free.\nNote: keep the receipt.\n\n---",
        "---\n\n## Hours\n\nMonday: 9 to 5\n\n---",
        "---\n\nYour page shows\n\nStatus: shipped\n\n---",
    ],
)
def test_text_that_only_looks_like_front_matter_is_kept(start):
    assert read(f"{start}\n\n{TEXT}")[:3] == ("Name", f"{start}\n\n{TEXT}", False)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (".md", f"<!-- secret -->\n# Returns <!-- secret -->\n{TEXT}<!-- a\n\n# secret\n```\n -->"),
        (".md", f"It`s so. <!-- secret --> {TEXT}\n```\nopen <!-- secret --!>"),
        (".md", f"Yes <!-- secret\n\n{TEXT}\n\n<!-- left open\n\nsecret"),
        (".md", f"[//]: # (secret)\n{{/* secret */}}{TEXT}{{% comment %}}secret{{% endcomment %}}"),
        (".md", f"````\n```html\n```\n````\n{TEXT} <!-- secret -->\n```\ncode\n```"),
        (".md", f"- ```\n  code\n  ```\n\n{TEXT} <!-- secret -->\n\n```\ncode\n```"),
        (".md", f"1. Note:\n\n    {TEXT} <!-- secret -->"),
        (".md", f"{TEXT} Paste:\n\n    code\n\n<!-- secret -->"),
        (".txt", f"{TEXT} <!-- secret -->"),
        (".html", f"<title>A <!-- secret --></title><p>{TEXT}</p><pre><!-- secret --></pre>"),
        (".html", f"<p>{TEXT} <!-- left <b>open</b></p><p>secret</p>"),
    ],
)
def test_comments_are_dropped(kind, text):
    document = read(text, kind)
    assert TEXT in document.body and "secret" not in repr(document)


def test_a_comment_that_was_pasted_into_a_word_document_is_dropped():
    document = docx.Document()
    document.add_paragraph(f"{TEXT} <!-- secret -->")
    document.save(file := io.BytesIO())
    assert read_document(file.getvalue(), ".docx", "Name").body == TEXT


@pytest.mark.parametrize(
    "text",
    [
        "Paste it after `<!-- widget -->`:\n\n```html\n<!-- widget -->\n```",
        "1. Paste:\n\n    ```html\n    <!-- widget -->\n    ```",
        "> ```\n> <!-- widget -->\n> ```",
        "Find this line:\n\n    <head>\n\n    <!--\n\nPaste it there.",
        "Type \\<!-- to begin.",
    ],
)
def test_a_comment_that_is_quoted_as_code_stays(text):
    assert read(text).body == text


def test_a_draft_is_withdrawn_and_comes_back_unless_staff_withdrew_it(shop, site, tmp_path):
    def imported(front, text=TEXT):
        (tmp_path / "returns.md").write_text(f"---\n{front}\n---\n{text}")
        output = manage("import_knowledge", tmp_path, "--tenant", "demo")
        page = Client(site).get(f"/help/{Article.objects.get().public_id}")
        return page.status_code, found("returns"), "not published" in output

    assert imported("draft: false") == (200, ["Returns"], False)
    assert imported("draft: true") == (404, [], True)
    assert imported("draft: false") == (200, ["Returns"], False)
    assert imported("draft: false", f"<!-- {TEXT} -->") == (404, [], True)
    Article.objects.update(is_published=False, is_held_as_draft=False)
    assert imported("draft: true") == (404, [], True)
    assert imported("draft: false") == (404, [], False)


def test_a_comment_typed_in_the_admin_reaches_no_customer(shop, alice, site):
    article = Article.objects.create(tenant=shop.tenant, title="Returns", body=f"{TEXT} <!-- secret -->")
    for shown in (Client(site).get(f"/help/{article.public_id}").text, alice.ask("What is your return policy?").text):
        assert TEXT in shown and "secret" not in shown


def test_upgrading_hides_what_earlier_imports_published(shop):
    body = f"+++\ndraft = true\n+++\n{TEXT} <!-- secret -->"
    Article.objects.create(tenant=shop.tenant, title="Returns", body=body, source="/returns.md")
    Passage.objects.update(text=body)
    apps = MigrationLoader(connection).project_state().apps
    import_module("agents.migrations.0003_hide_comments_and_drafts").hide_comments_and_drafts(apps, None)
    assert Article.objects.values_list("body", "is_published").get() == (body, False)
    assert "secret" not in Passage.objects.get().text
