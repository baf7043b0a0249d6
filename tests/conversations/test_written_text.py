"""Text reaches the customer and the staff as it was written."""

import re

import pytest
from bs4 import BeautifulSoup

from agents.models import Article
from chatsite.lib.markdown import render_markdown
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.models import calls, says
from tests.support.records.written import CASES, DIRECTIONS


@pytest.mark.parametrize(("text", "shown", "bold"), CASES)
def test_only_marks_are_taken_for_marks(text, shown, bold):
    page = BeautifulSoup(render_markdown(text), "html.parser")
    assert page.p.text == shown
    assert [strong.text for strong in page("strong")] == bold


def test_line_breaks_and_numbers_are_kept():
    assert render_markdown("Ann Lee\n1 High St") == "<p>Ann Lee<br>\n1 High St</p>\n"
    assert re.findall(r'<li value="(\d)', render_markdown("3. Januar\n7. Januar")) == ["3", "7"]


def test_the_transcript_follows_the_dominant_script(alice, shop, site, model):
    shop.configure(checks_facts=False)  # No result holds these links and names.
    conversation = None
    for text, _ in DIRECTIONS:
        model.will(says(text))
        conversation = alice.ask(text, conversation).conversation
    staff = admin_client(site, staff_user("sam", shop))
    page = BeautifulSoup(staff.get(f"/admin/conversations/handoff/?open={conversation}").text, "html.parser")
    for role in ("user", "assistant"):
        assert [said["dir"] for said in page.select(f".said.{role} > div")] == [way for _, way in DIRECTIONS]


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("返品はhttps://shop.example.com/returnsから申請できます。到着後にお願いします。", None),
        ("[返品](https://shop.example.com/pages/返品)をご覧ください。", None),
        ("返品はhttps://evil.example/xから申請できます。", "Bye."),
        ("[返品](https://shop.example.com。悪.example)です", "Bye."),
        ("https://shop.example.com。悪.example", "Bye."),
    ],
)
def test_an_address_ends_where_unspaced_text_begins(alice, shop, model, reply, shown):
    body = "返品の申請はhttps://shop.example.com/returnsから。 https://shop.example.com/pages/返品 https://shop.example.com"
    Article.objects.create(tenant=shop.tenant, title="返品について", body=body)
    model.will(calls("search_help_center", query="返品の申請"), says(*re.findall(".{1,3}", reply)), says("Bye."))
    assert alice.ask().text.partition("\n\n")[0] == (shown or reply)
