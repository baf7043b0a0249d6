"""Pages in a right-to-left language, and right-to-left text in an English page."""

import pytest
from playwright.sync_api import expect

from agents.models import Article
from conversations import strings
from conversations.models import Approval, Message
from tests.support.clients.browser import say
from tests.support.fakes.models import calls, says
from tests.support.records.shopping import add_order

ARABIC = {"launcher": "تحدث معنا", "data_order": "الطلب {number}", "card_pending": "يرجى التأكيد"}
CODES = ["#1001", "2024-0012", "1Z 999 AA1 01", "+44 20 7946 0958", "$89.00"]
SENTENCE = " وأيضا الرقم ".join(["هذا هو", *CODES, "هنا."])
NUMBER = "2024-0012"

# Where each character of `text` is drawn: its line, and its place from the left.
POSITIONS = """(root, text) => {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), range = new Range(), places = [];
  while (walker.nextNode()) {
    for (let index = 0; index < walker.currentNode.length; index++) {
      range.setStart(walker.currentNode, index);
      range.setEnd(walker.currentNode, index + 1);
      const { top, left } = range.getBoundingClientRect();
      places.push([Math.round(top), left]);
    }
  }
  const start = root.textContent.indexOf(text);
  return start < 0 ? null : places.slice(start, start + text.length);
}"""


@pytest.fixture
def arabic(monkeypatch):
    """A shop's own language file, with gaps."""
    monkeypatch.setitem(strings.catalogues(), "ar", ARABIC)


def out_of_order(element, *texts):
    """Those of the texts that do not read from left to right."""
    drawn = {text: element.evaluate(POSITIONS, text) for text in texts}
    return [text for text, places in drawn.items() if places != sorted(places)]


def left_of(element):
    return element.bounding_box()["x"]


def test_the_widget_and_its_cards_are_mirrored(page, store, shop, model, arabic):
    parcel = {"carrier": "أرامكس", "tracking_number": "12-34-56", "tracking_url": "https://post.example/1"}
    add_order(shop.tenant, {"name": "كوب"}, number=NUMBER, customer_id="alice", total="8.00", shipments=[parcel])
    store.attributes, store.token = 'lang="ar" dir="rtl"', shop.token("alice")
    page.set_viewport_size({"width": 360, "height": 740})
    chat = store.visit(page)
    assert left_of(launcher := page.get_by_role("button", name="تحدث معنا")) == 20
    launcher.click()
    expect(chat.locator("#message[style]")).to_have_css("direction", "rtl")
    model.will(calls("get_order_status", order_number=NUMBER), says("تفضل."))
    say(chat, "أين طلبي؟")
    expect(order := chat.locator(".order")).to_be_visible()
    assert not out_of_order(order, NUMBER, "12-34-56", "US$", "8.00")
    assert not out_of_order(chat.locator("#disclosure"), "which can make mistakes.")
    assert left_of(order.locator("> summary .chevron")) < left_of(order.locator("h2"))
    assert left_of(chat.locator("#send")) < left_of(chat.locator("#message"))
    chat.locator("#history-toggle").click()
    drawer = chat.locator("#history").bounding_box()
    assert drawer["x"] > 0 and drawer["x"] + drawer["width"] == 360


def test_codes_keep_their_order_in_messages_and_articles(chat, shop, alice):
    conversation = alice.ask().conversation
    Message.objects.update(text=SENTENCE)  # The fact check would withhold it.
    chat.goto(f"/#{conversation}")
    expect(chat.locator(".markdown bdi")).to_have_text(CODES)
    for said in (chat.locator(".question div"), chat.locator(".markdown")):
        assert said.text_content() == SENTENCE and not out_of_order(said, *CODES)

    article = Article.objects.create(tenant=shop.tenant, title="الإرجاع <b>", body=SENTENCE)
    chat.goto(f"/help/{article.public_id}")
    expect(chat.locator("html")).to_have_attribute("dir", "rtl")
    expect(chat.locator("h1")).to_have_text(article.title)
    expect(chat.locator(".markdown bdi")).to_have_text(CODES)
    assert not out_of_order(chat.locator(".markdown"), *CODES)


@pytest.mark.parametrize(("language", "direction"), [("en", "ltr"), ("ar", "rtl")])
def test_names_do_not_turn_an_english_confirmation_round(chat, shop, model, arabic, language, direction):
    names = ["ספל קפה גדול עם ידית", "קומקום"]
    items = [{"name": name, "quantity": 2, "price": "4.00"} for name in names]
    add_order(shop.tenant, *items, customer_id="alice", status="processing", total="16.00")
    chat.goto(f"/?lang={language}")
    model.will(calls("cancel_order", order_number="A-1"))
    say(chat, "Cancel A-1")
    expect(chat.locator(".card")).to_be_visible()
    for _ in ("in the chat", "on its own page"):
        expect(chat.locator(".card")).to_have_css("direction", direction)
        expect(summary := chat.locator(".card > p").first).to_have_css("direction", "ltr")
        expect(summary.locator("bdi")).to_have_text(names)
        assert not out_of_order(summary, ", 2 ×")
        chat.goto(f"/approvals/{Approval.objects.get().pk}?lang={language}")


def test_a_quantity_stays_with_its_item_in_an_arabic_confirmation(chat, shop, model, arabic, monkeypatch):
    monkeypatch.setitem(ARABIC, "orders.cancel.proposal", "إلغاء الطلب {order}{contents}.")
    monkeypatch.setitem(ARABIC, "orders.in_brackets", " ({parts})")
    add_order(shop.tenant, {"name": "M&M"}, {"name": "كوب", "quantity": 7}, customer_id="alice", status="processing")
    chat.set_viewport_size({"width": 1200, "height": 700})
    model.will(calls("cancel_order", order_number="A-1"))
    say(chat, "أريد إلغاء الطلب")
    expect(chat.locator("html")).to_have_attribute("dir", "rtl")
    for _ in ("in the chat", "on its own page"):
        expect((summary := chat.locator(".card > p").first).locator("bdi")).to_have_text(["A-1", "M&M"])
        assert summary.evaluate(POSITIONS, "7") < summary.evaluate(POSITIONS, "M&M")
        chat.goto(f"/approvals/{Approval.objects.get().pk}")


def test_a_typed_address_and_a_code_in_a_card_keep_their_order(chat, shop, model, arabic):
    add_order(shop.tenant, {"name": f"كوب الشاي {NUMBER}"}, customer_id="alice")
    chat.goto("/?lang=ar")
    model.will(calls("get_order_status", order_number="A-1"), calls("transfer_to_human"))
    say(chat, "أين طلبي؟")
    chat.get_by_role("button", name="Get the reply by e-mail").click()
    expect(chat.locator("#handoff input")).to_have_css("direction", "ltr")
    expect(chat.locator(".order .name bdi bdi")).to_have_text(NUMBER)
    assert not out_of_order(chat.locator(".order"), NUMBER)
