"""A document is imported whole, or the reason is given. The pages are model-written."""

import io
import json

import docx
import pytest

from agents.knowledge.importing.documents import Unreadable, read_document
from chatsite.lib.article_text import cut_into_passages

URL = "https://shop.example/pages/returns"
RULE = "Send anything back within 60 days."
OWN = f"<h1>Returns</h1><p>{RULE}</p>"


def read(text, kind=".html", *url):
    return read_document(text.encode(), kind, "Name", *url)


def json_ld(answers, wrap=lambda faq: faq):
    questions = [
        {"@type": "Question", "name": name, "acceptedAnswer": {"text": text}} for name, text in answers.items()
    ]
    faq = wrap({"@type": "FAQPage", "mainEntity": questions})
    return f'<script type="application/ld+json">{json.dumps(faq)}</script>'


@pytest.mark.parametrize(
    "markup",
    [
        '<h3><button aria-controls="p">Norway?</button></h3><div id="p" hidden>No.</div>',
        '<h3>Norway?</h3><div hidden="until-found">No.</div>',
        '<button aria-expanded="false">Norway?</button><div hidden>No.</div>',
        '<a data-toggle="collapse" href="#p">Norway?</a><div id="p" hidden>No.</div>',
        "<details><summary>Norway?</summary>No.</details>",
        '<details><summary><h3>Norway?</h3><svg><title>Open</title></svg></summary><p class="answer" hidden>No.</p>',
    ],
)
def test_an_accordion_keeps_its_answer_under_its_question(markup):
    assert read(f"<main><h1>FAQ</h1>{markup}</main>").body == "### Norway?\n\nNo."


@pytest.mark.parametrize(
    ("tab", "panel"), [('aria-controls="{}"', 'id="{}"'), ('id="{}"', 'aria-labelledby="{}"'), ("", "")]
)
def test_each_tab_panel_is_kept_under_its_label(tab, panel):
    days = {"Europe": "3 days", "Canada": "9 days"}
    tabs = "".join(f'<button role="tab" {tab.format(name)}>{name}</button>' for name in days)
    panels = "".join(f'<div role="tabpanel" hidden {panel.format(name)}>{text}</div>' for name, text in days.items())
    assert read(f"<nav>{tabs}</nav>{panels}").body == "## Europe\n\n3 days\n\n## Canada\n\n9 days"


def test_hidden_text_that_nothing_opens_stays_hidden_and_is_reported():
    item = "<div class='faq-item' {}><button aria-expanded='false'>Norway?</button><p hidden>{}</p></div>"
    document = read(f"<main>{OWN}{item.format('', 'No.')}{item.format('hidden', 'A secret plan. ' * 9)}</main>")
    assert "No." in document.body and "secret" not in repr(document)
    assert "hides" in document.skipped[0]
    assert "secret" not in read(f"<a href='#old'>Old</a>{OWN}<section id=old hidden>secret</section>").body


@pytest.mark.parametrize(
    "markup",
    [
        f"<main>{OWN}<article><h3><a href='/blog/linen'>Folding linen</a></h3><p>How to.</p></article></main>",
        f"<body><form><header><nav>Menu</nav>Acme</header>{OWN}<input id=q><label for=q>Search</label></form></body>",
        f"<body><div>Sale!</div><article>{OWN}</article><aside>Our story</aside><footer>© Acme</footer></body>",
        f"<main>{OWN}<aside><a href='/a'>Shipping</a></aside><div class='article-votes'>Helpful?</div></main>",
        f"<body><main></main><table><tr><td>{OWN}</td></tr></table></body>",
    ],
)
def test_only_the_pages_own_text_is_read(markup):
    assert read(markup)[:2] == ("Returns", RULE)


@pytest.mark.parametrize(
    "part",
    ["<aside>{}</aside>", "<article><h3>Sales</h3>{}</article>", "<form><p>{}</p></form>", "<footer>{}</footer>"],
)
@pytest.mark.parametrize("wrapper", ["main", "article"])
def test_no_part_of_the_pages_own_text_is_lost(wrapper, part):
    body = read(f"<body><{wrapper}>{OWN}{part.format('Except swimwear.')}</{wrapper}></body>").body
    assert body.startswith(RULE) and body.endswith("\n\nExcept swimwear.")


@pytest.mark.parametrize(
    "wrap", [lambda faq: faq, lambda faq: [faq], lambda faq: {"@graph": [{"@type": "Thing"}, faq]}]
)
def test_a_script_page_is_read_from_its_json_ld(wrap):
    markup = "<title>Help</title><div id=app>Loading…</div>" + json_ld({"Guarantee?": "<b>Three</b> years."}, wrap)
    assert read(markup)[:2] == ("Help", "## Guarantee?\n\n**Three** years.")


def test_json_ld_adds_only_what_the_page_does_not_answer():
    stated = json_ld({"Guarantee?": "Two years.", "Norway?": "No."})
    assert read(f"<h2>Guarantee?</h2><p>Three years.</p>{stated}").body == (
        "## Guarantee?\n\nThree years.\n\n## Norway?\n\nNo."
    )
    assert "Two years." in read(f"<h2>Guarantee?</h2><h2>Norway?</h2><p>Write to us.</p>{stated}").body


@pytest.mark.parametrize(
    ("markup", "reason"),
    [
        ("<title>Help</title><div id=app>Loading…</div><script src=a.js></script>", "scripts fill it in"),
        ("<p>Please enable JavaScript to continue.</p><script></script>", "scripts fill it in"),
        ("<a href='/'>Acme</a><div id=root></div><script></script>", "scripts fill it in"),
        ("<header><form action='/password'><input type=password></form></header><main>Opening soon</main>", "password"),
        ("<h1>Sign in</h1><p>Welcome back.</p><form><input type=password></form>", "password"),
        ("<title>404 Not Found – Acme</title><main><p>Continue shopping</p></main>", "error page"),
        ("<h1>🚫 404 – Page Not Found</h1>" + "<p>Cat bed, from $54.99</p>" * 30, "error page"),
        ("<h1>Seite nicht gefunden</h1><p>Zur Startseite</p>", "error page"),
        ("<body class=error404><h1>Oh dear</h1><p>Try a search.</p></body>", "error page"),
    ],
)
def test_a_page_without_content_is_reported(markup, reason):
    with pytest.raises(Unreadable, match=reason):
        read(markup)
    assert read(f"---\ndraft: true\n---\n{markup}").is_draft


@pytest.mark.parametrize(
    "markup",
    [
        f"<h1>Order not found</h1><p>{RULE}</p>",
        f"<h1>Error</h1><p>{RULE}</p>",
        f"<h1>Loading</h1><p>Loading the van takes a day.</p><p>{RULE}</p><script></script>",
        f"<header><form><input type=password></form></header><main>{OWN}</main>",
        f"{OWN}<div id=app></div><script type='application/ld+json'>{{broken</script>",
    ],
)
def test_a_short_article_is_not_taken_for_a_page_without_content(markup):
    assert RULE in read(markup).body


@pytest.mark.parametrize(
    "text",
    [
        'question,answer\nGift cards?,"Yes, from 10 €."\n',
        "\ufeffOur FAQ;\r\n\r\nAntwort;Frage\r\nYes, from 10 €.;Gift cards?\r\n;\r\n",
        "Questions\tAnswers\nGift cards?\t<p>Yes, from 10 €.</p><!-- secret -->",
        'Gift cards?,"Yes, from 10 €."',
    ],
)
def test_an_faq_table_is_read(text):
    document = read(text, ".csv")
    assert (document.body, document.skipped) == ("### Gift cards?\n\nYes, from 10 €.", ())


def test_what_an_faq_table_leaves_out_is_named():
    rows = ["Category,Question,Status,Notes,Answer", "Pay,Cash?,live,secret,No.", "Pay,Gold?,draft,,secret"]
    document = read("\n".join([*rows, "Pay,Cheques?,,,", "Pay,Cards?,,,Yes, most."]), ".csv")
    assert document.body == "## Pay\n\n### Cash?\n\nNo." and "secret" not in repr(document)
    assert [report.rpartition(": ")[2] for report in document.skipped] == ["3.", "4.", "5.", "Status, Notes."]
    assert read(f"{rows[0]}\n{rows[2]}", ".csv").is_draft


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("order,email\n1,a@example.com", "not a table of questions"),
        ('question,answer\nCash?,"No\nCards?,Yes', "Row 2"),
        ("question,answer\n", "no question with an answer"),
    ],
)
def test_a_table_that_is_no_faq_is_reported(text, reason):
    with pytest.raises(Unreadable, match=reason):
        read(text, ".csv")


def test_mdx_keeps_the_text_of_its_components():
    text = """---
title: Delivery
---
import Tabs from '@theme/Tabs';
import {
  Rates } from './rates';

{/* <Secret /> */}
<Tabs>
  <TabItem value="eu" label="Europe">
    Three days. See <Link to="/rates">the rates</Link>.
  </TabItem>
</Tabs>

<Rates zones={[{name: "a > b"}]} />

import duties are yours. Type `<Tabs>`.
"""
    document = read(text, ".mdx", URL)
    assert document.body == (
        "### Europe\n\nThree days. See [the rates](https://shop.example/rates)."
        "\n\nimport duties are yours. Type `<Tabs>`."
    )
    assert "Three days." in read(text.replace("\n", " \n"), ".mdx").body
    assert document.title == "Delivery" and document.skipped[0].endswith(": <Rates>.")


@pytest.mark.parametrize("line", ["| {} | {} |\n", "{} | {}\r\n"])
def test_each_passage_of_a_long_table_has_its_own_header(line):
    def table(name):
        header = line.format(name, "USD") + line.format("---", "---")
        return header + "".join(line.format(f"{name}{number}", number) for number in range(300))

    passages = cut_into_passages(f"{table('Land')}\n{table('Sea')}\n" + "Prose. " * 400)
    for name in ("Land", "Sea"):
        with_rows = [passage for passage in passages if any(f"{name}{digit}" in passage for digit in range(10))]
        assert len(with_rows) > 2 and all(passage.count(f"{name} | USD") == 1 for passage in with_rows)
    assert "|" not in passages[-1]


def test_merged_cells_are_repeated_under_one_header():
    markup = """<table><tr><th rowspan=2>Zone</th><th colspan=2>Price</th></tr><tr><th>Slow</th><th>Fast</th></tr>
    <tr><td rowspan=2>EU</td><td>4</td><td>9 | 10</td></tr><tr><td colspan=2>Free</td></tr></table>"""
    assert read(markup).body.splitlines() == [
        "| Zone | Price Slow | Price Fast |",
        "| --- | --- | --- |",
        r"| EU | 4 | 9 \| 10 |",
        "| EU | Free | Free |",
    ]


def test_the_first_row_of_a_word_table_is_its_header():
    document = docx.Document()
    for number, row in enumerate(document.add_table(200, 2).rows):
        row.cells[0].text, row.cells[1].text = (f"Zone {number}", "5") if number else ("Zone", "USD")
    document.save(file := io.BytesIO())
    passages = read_document(file.getvalue(), ".docx", "Name").passages
    assert len(passages) > 1 and all(passage.startswith("| Zone | USD |") for passage in passages)


@pytest.mark.parametrize(
    ("head", "url", "href", "address"),
    [
        ("", URL, "/apps/returns", "https://shop.example/apps/returns"),
        ("", URL, "form (1).pdf", "https://shop.example/pages/form%20%281%29.pdf"),
        ("", URL, "mailto:a@shop.example", "mailto:a@shop.example"),
        ("<base href='/de/'>", URL, "a", "https://shop.example/de/a"),
        (f"<link rel=canonical href='{URL}'>", "", "a", "https://shop.example/pages/a"),
        ("", "", "//cdn.example/a", "https://cdn.example/a"),
    ],
)
def test_a_pages_links_are_absolute(head, url, href, address):
    assert read(f"{head}<p><a href='{href}'>Portal</a></p>", ".html", url).body == f"[Portal]({address})"


def test_links_in_markdown_are_absolute_unless_they_are_code():
    body = read('[a](../a "A") `[b](b)` [c][1]\n\n[1]: /c', ".md", URL).body
    assert body == '[a](https://shop.example/a "A") `[b](b)` [c][1]\n\n[1]: https://shop.example/c'


@pytest.mark.parametrize(
    ("kind", "text"), [(".html", "Use <a href='/apps/a'>this</a>."), (".md", "Use [this](/apps/a).")]
)
def test_a_link_that_cannot_be_made_absolute_is_named(kind, text):
    document = read(text, kind)
    assert document.body == "Use this." and "/apps/a" in document.skipped[0]


@pytest.mark.parametrize("front", ["--- \ntitle: Gift cards\n--- ", "---\ntitle: >-\n  Gift\n  cards\n---"])
def test_front_matter_gives_the_title(front):
    assert read(f"{front}\n\n{RULE}", ".md")[:2] == ("Gift cards", RULE)
