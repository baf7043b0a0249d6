"""What a card tells the customer, and text as it was written."""

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from agents.core import ProviderError
from chatsite.tenants.access.signin import signin_path
from conversations.models import Approval, Message
from tests.support.clients.browser import accessibility_faults, say
from tests.support.clients.handoffs import act
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.models import calls, says
from tests.support.records.written import CASES, DIRECTIONS

CANCEL = calls("cancel_order", order_number="ORD-1002")


@pytest.fixture
def chat(page, shop):
    """Signed in, with no page loaded yet, since most of these tests need another address."""
    page.request.get(signin_path(shop.customers["alice"]))
    return page


def test_a_yes_leads_back_to_the_button(chat):
    chat.goto("/?lang=de")
    say(chat, "Cancel ORD-1002")
    expect(chat.locator(".card")).to_contain_text("Eine weitere Nachricht schließt sie.")
    expect(chat.locator("#send")).to_be_visible()
    say(chat, "Ja, bitte!")
    expect(chat.locator(".card.pending")).to_be_focused()
    for _ in ("live", "stored"):
        expect(chat.locator(".answer").last).to_contain_text("Bitte drücken Sie auf „Bestätigen“.")
        chat.reload()
    chat.get_by_role("button", name="Bestätigen").click()
    expect(chat.locator(".card.completed")).to_be_visible()


@pytest.mark.parametrize(
    ("cause", "why"),
    [
        ("message", "vous avez envoyé un nouveau message"),
        ("staff", "notre équipe est intervenue"),
        ("person", "vous avez demandé à parler"),
        ("time", "pas été confirmée à temps"),
        ("decline", "a été refusée"),
    ],
)
def test_a_closed_card_says_why(chat, shop, site, model, cause, why):
    chat.clock.install()
    chat.goto("/?lang=fr")
    model.will(CANCEL, says("Bien."))
    say(chat, "Cancel ORD-1002")
    expect(decline := chat.get_by_role("button", name="Refuser")).to_be_enabled()
    if cause == "message":
        say(chat, "Oui, mais où est ORD-1001 ?")
    elif cause == "staff":
        act(admin_client(site, staff_user("sam", shop)), Approval.objects.get().conversation_id, "claim")
    elif cause == "time":
        Approval.objects.update(expires_at=timezone.now())
        chat.clock.fast_forward(10_000)
    else:
        (chat.locator("#person") if cause == "person" else decline).click()
    expect(chat.locator(".card .receipt")).to_contain_text(why)
    chat.reload()
    expect(chat.locator(".card .receipt")).to_contain_text(why)
    chat.goto(f"/approvals/{Approval.objects.get().pk}?lang=fr")
    expect(chat.locator(".card .receipt")).to_contain_text(why)


def test_a_model_that_fails_after_confirm_leaves_a_receipt_and_no_error(chat, model):
    chat.goto("/")
    model.will(CANCEL, [ProviderError("down")])
    say(chat, "Cancel ORD-1002")
    chat.get_by_role("button", name="Confirm").click()
    expect(chat.locator(".note")).to_have_text("The assistant couldn't add its reply.")
    expect(chat.locator(".card.completed .receipt")).to_have_text("Order ORD-1002 has been cancelled.")
    expect(chat.locator(".error")).to_have_count(0)
    assert not accessibility_faults(chat)


def test_text_shows_as_written(chat, alice, model):
    conversation = alice.ask().conversation
    reply = "\n\n".join([*(text for text, _, _ in CASES), "3. Januar\n7. Januar"])
    Message.objects.filter(role="assistant").update(text=reply)  # The fact check would withhold some of it.
    chat.goto(f"/#{conversation}")
    expect(chat.locator(".rating")).to_be_visible()
    assert chat.locator(".markdown > p").all_text_contents() == [shown for _, shown, _ in CASES]
    assert chat.locator(".markdown strong").all_text_contents() == [text for *_, bold in CASES for text in bold]
    assert chat.locator(".markdown li").evaluate_all("items => items.map(item => item.value)") == [3, 7]


def test_a_link_ends_where_unspaced_text_begins(chat, model, shop):
    shop.configure(checks_facts=False)  # No result holds these links and names.
    chat.goto("/")
    reply = "返品はhttps://shop.example.com/returnsから申請できます。 https://shop.example.com/pages/返品 へ"
    model.will(says(reply))
    say(chat, "Hello")
    expect(chat.locator(".markdown")).to_have_text(reply)
    links = ["https://shop.example.com/returns", "https://shop.example.com/pages/返品"]
    assert chat.locator(".markdown a").all_text_contents() == links


def test_direction_follows_the_dominant_script(chat, model, shop):
    shop.configure(checks_facts=False)  # No result holds these links and names.
    chat.goto("/")
    for count, (text, direction) in enumerate(DIRECTIONS, 1):
        model.will(says(text))
        say(chat, text)
        expect(chat.locator(".rating")).to_have_count(count)
        for said in (".question div", ".markdown"):
            expect(chat.locator(said).last).to_have_css("direction", direction)


def test_a_long_answer_is_not_drawn_anew_for_every_piece(chat):
    chat.goto("/")
    chat.clock.install()
    chat.clock.pause_at(chat.evaluate("Date.now()") / 1000 + 60)
    chat.evaluate(
        """async () => {
          const { Answer } = await import(new URL("thread.js", document.querySelector("[src*='chat.js']").src));
          const answer = (window.answer = new Answer());
          window.drawn = 0;
          new MutationObserver(() => drawn++).observe(answer.node, { childList: true, subtree: true });
          answer.addText("word ".repeat(4000));
          setInterval(() => answer.addText("more "), 20);
        }"""
    )
    chat.clock.run_for(1000)
    assert chat.evaluate("drawn") < 10
    assert "more" in chat.evaluate("answer.node.textContent")
