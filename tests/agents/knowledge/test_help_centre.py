import json
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import docx
import pytest
from django.core.management import CommandError
from fpdf import FPDF

from agents.models import Article, KnowledgeGap, Passage
from tests.support.clients.api import Client
from tests.support.clients.commands import found, manage
from tests.support.fakes.models import Response, calls, says

RETURNS = "# Returns\n\nYou can return goods within 45 days. A label costs $4.95."
PAGE = """<html><title>Shop</title><body><nav>Menu</nav>
<main><h1>Delivery</h1><p>We ship to <b>Norway</b>.</p><script>x()</script></main></body></html>"""


@pytest.fixture
def folder(shop, tmp_path):
    (tmp_path / "returns.md").write_bytes(b"\xef\xbb\xbf" + RETURNS.replace("\n", "\r\n").encode())
    (tmp_path / "delivery.html").write_text(PAGE)
    (tmp_path / "~$lock.docx").write_text("x")
    document, pdf = docx.Document(), FPDF()
    document.add_heading("Warranty", 0)
    document.add_paragraph("Kettles are covered for two years.")
    document.save(tmp_path / "warranty.docx")
    pdf.add_page()
    pdf.set_font("helvetica")
    pdf.multi_cell(0, 9, "Payment\nWe accept PayPal.")
    pdf.output(tmp_path / "payment.PDF")
    manage("import_knowledge", tmp_path, "--tenant", "demo")
    return tmp_path


@pytest.mark.postgresql
def test_each_kind_of_file_is_imported_and_found_by_its_tenant_alone(folder, other_shop):
    assert Article.objects.get(title="Delivery").body == "We ship to **Norway**."
    questions = ["can I send it back", "do you post to norwya", "kettle guarantee", "PayPal?"]
    assert [found(question)[0] for question in questions] == ["Returns", "Delivery", "Warranty", "Payment"]
    assert found("PayPal?", "other") == found("?!") == found("\n") == []


@pytest.mark.postgresql
def test_importing_again_updates_and_removes_and_a_broken_file_loses_nothing(folder, shop):
    Article.objects.create(tenant=shop.tenant, title="By hand", body="Kept")
    (folder / "returns.md").write_text("# Returns\nNow with zebras.")
    (folder / "delivery.html").unlink()
    (folder / "warranty.docx").write_text("broken")
    with pytest.raises(CommandError, match=r"warranty\.docx: It cannot be read"):
        manage("import_knowledge", folder, "--tenant", "demo")
    assert sorted(Article.objects.values_list("title", flat=True)) == ["By hand", "Payment", "Returns", "Warranty"]
    assert (found("zebra"), found("Norway")) == (["Returns"], [])


def test_a_sitemap_is_fetched_through_the_guard(shop, tmp_path, settings):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}"
        (tmp_path / "a").mkdir()
        (tmp_path / "a/index.html").write_text(PAGE)
        (tmp_path / "b.md").write_text(RETURNS)
        (tmp_path / "index.xml").write_text(
            f"<sitemapindex><sitemap><loc>{base}/map.xml</loc></sitemap></sitemapindex>"
        )
        (tmp_path / "map.xml").write_text(
            f'<urlset xmlns="urn:x"><url><loc>{base}/a</loc></url><url><loc>{base}/b.md</loc></url></urlset>'
        )
        run = partial(manage, "import_knowledge", f"{base}/index.xml", "--tenant", "demo")
        with pytest.raises(CommandError, match="private address"):
            run()
        settings.ALLOWED_PRIVATE_HOSTS = ["127.0.0.1"]
        assert "2 added" in run() and Article.objects.get(title="Delivery").link == f"{base}/a"
        (tmp_path / "b.md").unlink()
        assert "1 unchanged, 1 removed" in run()
        server.shutdown()


def test_an_answer_cites_its_article_which_can_be_read(folder, alice, site):
    answer = alice.ask("What is your return policy?")
    assert "45 days" in answer.text and answer.tools == ["search_help_center"]
    path = re.search(r"Source: \[Returns\]\(http://[^/]+(.*?)\)$", answer.text)[1]
    assert "45 days" in Client(site).get(path).text
    Article.objects.update(is_published=False)
    assert Client(site).get(path).status_code == 404


@pytest.mark.parametrize("link", ["[this](https://evil.example/x)", "[that](//evil.example)", "www.evil.example"])
def test_other_links_are_withheld_and_the_articles_figures_pass(folder, alice, model, link):
    reply = f"A return label costs $4.95. See {link} now."
    model.will(calls("search_help_center", query="return label"), says(*re.findall(".{1,3}", reply)), says("Bye."))
    text, _, sources = alice.ask().text.partition("\n\n")
    assert text == "A return label costs $4.95. Bye."
    assert sources == f"Source: [Returns]({Article.objects.get(title='Returns').link})"
    model.will(calls("search_help_center", query="return label"), says("A label costs $9.95."))
    assert "9.95" not in alice.ask("Again").text


def test_a_follow_up_links_only_to_the_articles_found_before(folder, alice, model):
    link = Article.objects.get(title="Returns").link
    follow_up = says(f"See [this]({link}). ", "Or see [that](https://evil.example/x).")
    model.will(calls("search_help_center", query="return label"), says("A label costs $4.95."), follow_up, says("Bye."))
    assert alice.ask("Where can I read more?", alice.ask().conversation).text == f"See [this]({link}). Bye."


@pytest.mark.parametrize(
    ("reply", "is_cited"),
    [
        ("You have 45 days to return goods.", True),
        ("Sie können die Ware innerhalb von 45 Tagen zurückgeben.", True),
        ("You cannot return goods.", False),
        ("We love hearing from customers, so write any time.", False),
    ],
)
def test_a_source_is_cited_only_for_a_reply_that_it_supports(folder, alice, model, reply, is_cited):
    model.will(calls("search_help_center", query="return label"), says(reply))
    text = alice.ask().text
    assert text.startswith(reply) and ("[Returns](" in text) == is_cited


@pytest.mark.postgresql
def test_a_question_without_an_article_is_a_gap(folder, alice):
    assert "couldn't find" in alice.ask("Do you sell unicycles?").text
    assert KnowledgeGap.objects.get().question == "Do you sell unicycles?"


@pytest.mark.postgresql
def test_an_embedding_model_finds_by_meaning(folder, openai_server, settings):
    def embeddings(body):
        vectors = [[1.0, 0.0] if re.search("Norway|Oslo", text) else [0.0, 1.0] for text in body["input"]]
        data = [{"index": index, "object": "embedding", "embedding": vector} for index, vector in enumerate(vectors)]
        return Response([json.dumps({"data": data}).encode()], headers={"content-type": "application/json"})

    assert found("Oslo") == []
    settings.AI_EMBEDDING_MODEL = "embedder"
    openai_server.will(embeddings)
    Article.objects.first().save()
    assert found("Oslo") == ["Delivery"] and not Passage.objects.filter(embedded_by="")
