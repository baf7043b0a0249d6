import pytest
from playwright.sync_api import expect

from agents.core import Finish, ProviderError
from chatsite.tenants.access.signin import signin_path
from conversations.models import Message, Run
from tests.support.clients.api import eventually
from tests.support.clients.browser import accessibility_faults, say, still_loading
from tests.support.fakes.models import Gate, calls, says


def finished(page):
    expect(page.get_by_role("button", name="Send")).to_be_visible()


def test_the_owner_gets_the_order_and_no_one_else_does(chat, shop):
    expect(chat.get_by_text("You are chatting with an AI")).to_be_visible()
    say(chat, "Where is ORD-1001?")
    expect(chat.locator(".answer")).to_contain_text("ORD-1001 was shipped on 8 January 2027")
    expect(chat.locator(".answer .tool")).to_have_text("Looking up your order")
    expect(chat.locator(".answer .note")).to_contain_text("First token")
    expect(chat.get_by_role("status")).to_contain_text("shipped")

    hers = chat.url
    chat.goto(signin_path(shop.customers["bob"]))
    chat.goto(hers)
    expect(chat.get_by_text("How can we help?")).to_be_visible()
    say(chat, "Where is ORD-1001?")
    expect(chat.locator(".answer")).to_contain_text("no order with that number")


def test_figures_appear_only_in_the_demo_shop(page, other_shop, model):
    page.goto(signin_path(other_shop.customers["alice"]))
    say(page, "Hello")
    expect(page.get_by_role("status")).to_contain_text("Hello there.")
    expect(page.locator(".note")).to_have_count(0)


def test_stop_keeps_the_text_and_frees_the_composer(chat, model):
    model.will(says("Half ", Gate()), says("Whole."))
    say(chat, "Hello")
    expect(chat.locator(".markdown")).to_have_text("Half")
    chat.get_by_role("button", name="Stop").click()
    expect(chat.locator(".note")).to_contain_text("was stopped")
    eventually(lambda: Run.objects.filter(status="stopped").exists())
    chat.reload()
    expect(chat.locator(".answer")).to_contain_text("Half This answer was stopped")
    say(chat, "Go on")
    expect(chat.locator(".markdown").last).to_have_text("Whole.")


def test_a_failed_answer_can_be_retried(chat, model):
    model.will([ProviderError("down")], says("Better."))
    say(chat, "Hello")
    expect(chat.locator(".note.error")).to_contain_text("couldn't finish")
    chat.get_by_role("button", name="Try again").click()
    expect(chat.locator(".markdown")).to_have_text("Better.")
    assert model.dialogue() == [("user", "Hello")]


def test_a_refused_or_unsent_message_is_explained_and_not_lost(chat, shop, model):
    shop.configure(is_active=False)
    say(chat, "Hello")
    expect(chat.locator(".note.error")).to_contain_text("switched off")
    shop.configure(is_active=True)
    chat.context.set_offline(True)
    chat.get_by_role("button", name="Try again").click()
    expect(chat.locator(".note.error")).to_contain_text("Check your connection")
    chat.context.set_offline(False)
    expect(chat.locator(".markdown")).to_have_text("Hello there.")
    expect(chat.locator(".question")).to_have_count(1)


def test_a_message_typed_while_the_page_loads_is_kept(chat, model):
    with still_loading(chat, "chat.js"):
        chat.reload(wait_until="commit")
        chat.get_by_label("Your message").fill("Hello")
        chat.get_by_role("button", name="Send").click(force=True)
    chat.get_by_role("button", name="Send").click()
    expect(chat.locator(".markdown")).to_have_text("Hello there.")
    assert model.dialogue() == [("user", "Hello")]


def test_a_dropped_connection_is_picked_up_with_nothing_lost_or_repeated(chat, model):
    def cut_short(route):
        route.fulfill(body="".join(route.fetch().text().partition("\nid: 2\n\n")[:2]))

    chat.route("**/api/chat", cut_short)
    model.will(says("One ", "two ", "three."))
    say(chat, "Hello")
    finished(chat)
    expect(chat.locator(".markdown")).to_have_text("One two three.")


def test_a_reload_in_mid_answer_goes_on(chat, model):
    model.will(["Looking. ", *calls("list_my_orders")], says("Thanks ", gate := Gate(), "for waiting."))
    say(chat, "Hello")
    expect(chat.locator(".markdown")).to_have_text(["Looking.", "Thanks"])
    chat.reload()
    expect(chat.get_by_role("button", name="Stop")).to_be_visible()
    gate.open()
    expect(chat.locator(".markdown")).to_have_text(["Looking.", "Thanks for waiting."])
    expect(chat.locator(".question")).to_have_count(1)


def test_a_card_is_confirmed_after_a_reload_and_becomes_a_receipt(chat):
    say(chat, "Cancel ORD-1002")
    expect(chat.locator(".card")).to_contain_text("1 × Hand Coffee Grinder")
    chat.reload()
    expect(chat.locator(".card")).to_be_visible()
    assert not accessibility_faults(chat)
    chat.get_by_role("button", name="Confirm").dblclick()
    for _ in ("streamed", "from history"):
        expect(chat.locator(".card.completed .receipt")).to_have_text("Order ORD-1002 has been cancelled.")
        finished(chat)
        assert chat.locator("#thread").inner_text().count("has been cancelled") == 1
        chat.reload()


def test_a_new_message_declines_the_card(chat):
    say(chat, "Cancel ORD-1002")
    expect(chat.get_by_role("button", name="Confirm")).to_be_enabled()
    say(chat, "Where is ORD-1001?")
    expect(chat.locator(".card.declined")).to_contain_text("nothing was changed")


def test_an_answer_is_rated_and_a_conversation_deleted(chat, model):
    say(chat, "Hello")
    chat.get_by_role("button", name="This answer helped").click()
    eventually(lambda: Run.objects.filter(rating="up").exists())
    chat.on("dialog", lambda dialog: dialog.accept())
    chat.get_by_role("button", name="Delete “Hello”").click()
    expect(chat.get_by_text("None yet.")).to_be_visible()
    assert not Message.objects.exists()


def test_the_api_browser_loads_from_the_site_alone(page):
    page.goto("/api/docs")
    expect(page.get_by_text("/api/runs/{run_id}/events")).to_be_visible()


def test_a_cut_reply_says_so(chat, model):
    model.will(["Long", Finish("length")])
    say(chat, "Hello")
    expect(chat.locator(".note").first).to_contain_text("length limit")


def test_markdown_is_rendered_and_loads_nothing(chat, model, shop):
    shop.configure(checks_facts=False)  # No result holds these links and names.
    remote = "http://127.0.0.1:9/leak"
    model.will(
        says(
            f"**Bold** [site](https://example.com/a) [bad](javascript:alert(1)) ![a]({remote}) ",
            "![b][r] ![c](/api/leak)\n\n",
            f'<img src="{remote}" onerror="window.hacked=1"><script>window.hacked=1</script>\n\n',
            f'<style>@import "{remote}";</style><svg><image href="{remote}"/></svg>\n\n[r]: {remote}\n\n',
            "| a | b |\n|---|---|\n| 1 | 2 |",
        )
    )
    say(chat, "<b>Hello</b>")
    for _ in ("streamed", "from history"):
        expect(chat.locator(".markdown td")).to_have_count(2)
        expect(chat.locator(".markdown strong")).to_have_text("Bold")
        expect(chat.locator(".markdown a[href]")).to_have_attribute("href", "https://example.com/a")
        expect(chat.locator(":is(.markdown, .question) :is(img, script, style, svg, b), #history b")).to_have_count(0)
        assert chat.evaluate("window.hacked") is None
        finished(chat)
        chat.reload()


def test_past_conversations_can_be_reopened_and_continued(chat, model):
    for text in ("First topic", "Second topic"):
        chat.get_by_role("button", name="New conversation").click()
        say(chat, text)
        expect(chat.locator(".note")).to_be_visible()
    chat.get_by_role("link", name="First topic").click()
    expect(chat.locator(".question")).to_have_text(["You said: First topic"])
    say(chat, "More")
    expect(chat.locator(".note")).to_be_visible()
    assert [text for _, text in model.dialogue()] == ["First topic", "Hello there.", "More"]


def test_a_long_conversation_loads_in_pages(chat, alice, shop, model):
    shop.tenant.rate_limit = "100/m"
    shop.tenant.save()
    conversation = None
    for number in range(30):
        conversation = alice.ask(f"Question {number}", conversation).conversation
    chat.goto(f"/#{conversation}")
    expect(chat.locator(".question").last).to_be_in_viewport()
    chat.get_by_role("button", name="Show earlier messages").click()
    expect(chat.locator(".question div")).to_have_text([f"Question {number}" for number in range(30)])


def test_enter_sends_except_in_an_ime_with_shift_or_past_the_limit(chat, model):
    box = chat.get_by_label("Your message")
    box.fill("にほん")
    box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    box.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    box.press("Shift+Enter")
    expect(box).to_have_value("にほん\n")
    say(chat, "x" * 2003)
    expect(chat.get_by_role("alert")).to_contain_text("too long by 3")
    assert not Message.objects.exists()


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_is_accessible_and_fits(chat, model, scheme, width):
    chat.emulate_media(color_scheme=scheme)
    chat.set_viewport_size({"width": width, "height": 700})
    assert accessibility_faults(chat) == []
    model.will(calls("list_my_orders"), ["[Link](https://example.com) " + "W" * 200, ProviderError("down")])
    say(chat, "Hello " + "w" * 200)
    expect(chat.locator(".note.error")).to_be_visible()
    assert accessibility_faults(chat) == []
    assert chat.evaluate(
        "['html', '#scroll'].map(q => document.querySelector(q)).every(e => e.scrollWidth <= e.clientWidth)"
    )
    if width == 360:
        chat.get_by_role("button", name="Past conversations").press("Enter")
        expect(chat.get_by_role("button", name="New conversation")).to_be_focused()
        chat.keyboard.press("Escape")
        expect(chat.get_by_role("button", name="Past conversations")).to_be_focused()
