"""Pages and tables as shops have them: nothing of their own is lost, and nothing else is published."""

import pytest
from django.core.management import CommandError

from agents.knowledge.importing.documents import Unreadable, read_document
from agents.models import Article
from tests.support.clients.commands import manage

RULE = "Send anything back within 60 days."
OWN = f"<h1>Returns</h1><p>{RULE}</p>"


def body(text, kind=".html"):
    return read_document(text.encode(), kind, "Name").body


def load(source):
    return manage("import_knowledge", source, "--tenant", "demo")


@pytest.mark.parametrize(
    "part",
    [
        "<p hidden><button role=tab aria-controls=b>Sale</button></p><div id=b role=tabpanel hidden>secret</div>",
        "<button role=tab id=b hidden>Sale</button><div aria-labelledby=b role=tabpanel hidden>secret</div>",
        "<h3 hidden>Sale?</h3><div class=faq-answer hidden>secret</div>",
        "<div class='faq-item collapsed' hidden><button aria-expanded=false>Sale</button><p>secret</p></div>",
        "<div class=question-answer hidden><h3>Sale?</h3><p>secret</p></div>",
        '<div hidden><h3>Sale?</h3>secret</div><script type="application/ld+json">'
        '{"@type": "FAQPage", "mainEntity": [{"name": "Sale?", "acceptedAnswer": {"text": "secret"}}]}</script>',
        "<form><p style='display: none'>Thanks! Your code is secret.</p></form>",
        "<aside style='color:red;DISPLAY:none'>secret</aside>",
    ],
)
def test_what_no_visitor_can_open_stays_out(part):
    assert body(f"<main>{OWN}{part}</main>") == RULE


@pytest.mark.parametrize(
    "part",
    [
        "<div id=comments><ol class=commentlist><li class=comment>They give you 90 days.</li></ol></div>",
        "<div id=cookie-law-info-bar>We use cookies.</div>",
        "<div id=onetrust-consent-sdk><h2>Privacy Preference Center</h2></div>",
        "<div class=pum style='display:none'>Use the code STAFF50.</div>",
        "<section class=related><h3>Related</h3><a href=/a>How long does delivery take?</a></section>",
    ],
)
@pytest.mark.parametrize("wrapper", ["main", "div"])
def test_what_follows_an_article_stays_out(wrapper, part):
    assert body(f"<body><{wrapper}><article>{OWN}</article>{part}</{wrapper}></body>") == RULE


@pytest.mark.parametrize(
    "markup",
    [
        f"<h1>Page not found</h1><p>Your link has expired.</p><ol><li>Sign in.</li><li>{RULE}</li></ol>",
        f"<h1>Access denied</h1><p>{f'{RULE} ' * 15}</p>",
        f"<title>Access denied - Invoices - Acme</title>{OWN}",
        f"<title>Trail | 500 | Acme</title>{OWN}",
        f"{OWN}<div id=login-popup><form><input type=password></form></div>",
        f"<main><h1>FAQ</h1><p>Ask us.</p><article><h2><a href=/faq/1>Returns?</a></h2>{RULE}</article></main>",
        f"<main><h1>Help</h1><article><h2><a href=/returns>Returns</a></h2>{RULE}</article></main>",
        f"<main><h1>Privacy</h1><section id=comments><div id=cookie-notice>{RULE}</div></section></main>",
        f"<h1>The checkout button does nothing</h1><p>It requires JavaScript. {RULE}</p><script></script>",
        f"<div><button>Returns</button><div hidden>{RULE}</div></div>",
        f"<h1>FAQ</h1><button class=accordion>Returns</button><div hidden>{RULE}</div>",
        f"<div role=tab><h3>Returns?</h3><div role=tabpanel>{RULE}</div></div>",
        f"<form><h1>FAQ</h1><b>Returns</b><div style='display:none'>{RULE}</div></form>",
        f"<button aria-controls=a>A</button><div id=a hidden><button aria-controls=b>B</button><p id=b hidden>{RULE}",
    ],
)
def test_an_articles_text_is_kept(markup):
    assert RULE in body(markup)


@pytest.mark.parametrize(
    "part",
    [
        "<button>Print</button><div hidden>secret</div>",
        "<ul><li><button role=tab aria-controls=a>Now</button></li><li hidden><button role=tab aria-controls=b>Sale"
        "</button></li></ul><div id=a role=tabpanel>3 days</div><div id=b role=tabpanel hidden>secret</div>",
    ],
)
def test_hidden_text_is_not_opened_by_a_button_for_something_else(part):
    assert "secret" not in body(f"<main>{OWN}{part}</main>")


def test_an_error_page_with_a_friendly_heading_is_reported():
    with pytest.raises(Unreadable, match="error page"):
        body("<title>Page not found | Acme</title><h1>Oh dear</h1><ol><li><a href=/>Home</a></li></ol>")


@pytest.mark.parametrize(
    "text",
    [
        "Question,Answer,Published\nCash?,No.,x\nGold?,secret,",
        "Question,Answer,Published\nCash?,No.,\nGold?,secret,no",
        "Frage;Antwort;Veröffentlicht\nCash?;No.;ja\nGold?;secret;nein",
        "Frage;Antwort;Entwurf\nCash?;No.;nein\nGold?;secret;ja",
        "Title,Body,Status\nCash?,No.,live\nGold?,secret,draft",
    ],
)
def test_only_a_tables_public_rows_are_read(text):
    assert body(text, ".csv") == "### Cash?\n\nNo."


@pytest.mark.parametrize(
    "data",
    [b"sku,qty\nA,1", b"", "Artikel;Größe\nA;1".encode("cp1252"), b"title,body,rating\nGreat,They refund anything,5"],
)
def test_an_unrelated_table_in_a_folder_is_skipped(shop, tmp_path, data):
    (tmp_path / "returns.md").write_text(RULE)
    (tmp_path / "other.csv").write_bytes(data)
    assert "other.csv: It is not a table of questions" in load(tmp_path)
    (tmp_path / "returns.md").unlink()
    for source in (tmp_path, tmp_path / "other.csv"):
        with pytest.raises(CommandError, match="Nothing was changed"):
            load(source)
    assert [article.body for article in Article.objects.exclude(source="")] == [RULE]


def test_an_faq_table_that_can_no_longer_be_read_fails(shop, tmp_path):
    (tmp_path / "faq.csv").write_text("Question,Answer\nCash?,No.")
    load(tmp_path)
    for data, reason in ((b"Ask,Say\nCash?,No.", "not a table"), (b"Question,Answer\nCaf\xe9?,No.", "not UTF-8")):
        (tmp_path / "faq.csv").write_bytes(data)
        with pytest.raises(CommandError, match=reason):
            load(tmp_path)
    assert Article.objects.filter(title="Faq").exists()
