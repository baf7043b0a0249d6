"""Double taps and stray keys stop nothing and double nothing."""

import pytest
from playwright.sync_api import expect

from chatsite.lib.rates import Rate
from conversations.engine.runs import upkeep
from conversations.models import Run
from conversations.protocols import native
from tests.support.clients.api import eventually
from tests.support.clients.browser import release, say
from tests.support.fakes.models import Gate, says


@pytest.fixture
def gate(model):
    model.will(says("One ", gate := Gate(), "two."))
    return gate


def assert_answer_ends_whole(chat, gate):
    expect(chat.locator(".markdown")).to_have_text("One")
    gate.open()
    expect(chat.locator(".rating")).to_be_visible()
    expect(chat.locator(".markdown")).to_have_text(["One two."])
    assert Run.objects.get().status == "completed"


def test_a_double_tap_on_send_does_not_stop_the_answer(chat, gate):
    chat.clock.install()
    chat.get_by_label("Your message").fill("Hello")
    expect(send := chat.get_by_role("button", name="Send")).to_be_enabled()
    box = send.bounding_box()
    chat.clock.pause_at(chat.evaluate("Date.now()") / 1000 + 60)
    for _ in range(2):
        chat.mouse.click(box["x"] + 20, box["y"] + 20)
        chat.clock.run_for(300)
    chat.clock.resume()
    assert_answer_ends_whole(chat, gate)


def test_escape_in_an_ime_does_not_stop_the_answer(chat, gate):
    say(chat, "Hello")
    for composing in ({"isComposing": True}, {"keyCode": 229}):
        chat.get_by_label("Your message").dispatch_event("keydown", {"key": "Escape", **composing})
    assert_answer_ends_whole(chat, gate)


def test_an_answer_goes_on_while_another_conversation_is_open(chat, gate, monkeypatch):
    monkeypatch.setattr(native, "RESUMABLE_SECONDS", 0.01)
    say(chat, "Hello")
    expect(chat.locator(".markdown")).to_have_text("One")
    chat.get_by_role("button", name="New conversation").click()
    eventually(lambda: not any(run._watchers for run in list(upkeep.live.values())))
    chat.get_by_role("link", name="Hello").click()
    assert_answer_ends_whole(chat, gate)


def test_a_message_on_its_way_is_not_lost_to_another_conversation(chat, model):
    held = []
    chat.route("**/api/chat", lambda route: held.append(route))
    say(chat, "Hello")
    chat.get_by_role("button", name="New conversation").click()
    release(chat, held)
    expect(link := chat.get_by_role("link", name="Hello")).to_be_visible()
    expect(chat.locator(".question")).to_have_count(0)
    link.click()
    expect(chat.locator(".markdown")).to_have_text(["Hello there."])


def test_two_taps_load_earlier_messages_and_conversations_once(chat, alice, model, settings):
    settings.CHAT_RATE_LIMIT = Rate(100, 60)
    for number in range(31):
        conversation = alice.ask(f"Topic {number}").conversation
    for number in range(26):
        alice.ask(f"Question {number}", conversation)
    chat.goto(f"/?again#{conversation}")
    held = []
    chat.route("**/*cursor=*", lambda route: held.append(route))
    for name in ("Show earlier messages", "Show more"):
        for _ in range(2):
            chat.get_by_role("button", name=name).click()
    eventually(lambda: chat.evaluate("true") and len(held) == 4)
    for route in held:
        route.fulfill(response=route.fetch())
    expect(chat.get_by_role("button", name="Show more")).to_be_hidden()
    expect(chat.locator(".question div")).to_have_text(["Topic 30", *(f"Question {number}" for number in range(26))])
    expect(chat.locator("#history-list li")).to_have_count(31)


def test_a_conversation_that_was_left_does_not_look_for_news_again(chat):
    """The look would be made for the new conversation, fail for want of an id, and reopen the page."""
    looks = chat.evaluate("""async () => {
      const { listen } = await import("/static/chat/pings.js");
      const looks = [];
      const pings = listen("/ws/none", () => new Promise((end) => looks.push(end)), { polls: () => false });
      pings.check();
      pings.check();
      pings.close();
      looks[0]();
      await new Promise((resume) => setTimeout(resume));
      return looks.length;
    }""")
    assert looks == 1
