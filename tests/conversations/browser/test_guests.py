"""A guest in the widget, on a bad connection too."""

from datetime import timedelta

import pytest
from django.core import mail
from django.utils import timezone
from playwright.sync_api import expect

from chatsite.tenants.models import Customer, EmailCode, Tenant
from chatsite.tenants.scope import all_tenants
from conversations.models import HandoffSettings
from tests.support.clients.api import eventually
from tests.support.clients.browser import ask_for_code, enter_code, say, start_chat
from tests.support.fakes.storefront import stored


def lose_the_next_answer(page):
    def lose(route):
        route.fetch()
        route.abort()

    page.route("**/api/guests/code*", lose, times=1)


def test_the_code_field_and_the_conversation_outlast_lost_answers_and_reloads(page, store):
    chat = start_chat(page, store, "Hello")
    lose_the_next_answer(page)
    ask_for_code(chat, "alice@demo.example")
    expect(chat.get_by_label("Enter the code")).to_be_visible()
    page.reload()
    expect(chat.get_by_label("Enter the code that we sent to alice@demo.example")).to_be_visible()
    lose_the_next_answer(page)
    enter_code(chat)
    expect(chat.locator(".fault")).to_contain_text("safe to try again")
    page.reload()
    expect(chat.locator(".question")).to_contain_text("Hello")
    say(chat, "Where is ORD-1001?")
    expect(chat.locator(".markdown").last).to_contain_text("shipped")
    assert len(mail.outbox) == 1


def test_too_many_codes_says_how_long_to_wait(page, store, shop):
    for _ in range(3):
        sent_at = timezone.now() - timedelta(minutes=48)
        EmailCode.objects.create(tenant=shop.tenant, address="kim@example.com", created_at=sent_at)
    chat = store.visit(page)
    page.evaluate("Chatsite.open()")
    ask_for_code(chat, "kim@example.com")
    expect(chat.locator(".fault")).to_contain_text("in 12 minutes")


def test_a_guest_who_signs_in_keeps_the_conversation(page, store, shop):
    chat = start_chat(page, store, "Hello")
    store.token = shop.token()
    store.visit(page)
    expect(chat.locator(".question")).to_contain_text("Hello")
    say(chat, "Where is ORD-1001?")
    expect(chat.locator(".markdown").last).to_contain_text("shipped")
    assert "csg_" not in str(stored(page))


def test_a_guest_whose_token_has_ended_is_told_and_keeps_the_text(page, store):
    chat = start_chat(page, store, "Hello")

    def end_the_guest(route):
        with all_tenants():  # Playwright runs this outside the test's context.
            Customer.objects.filter(is_guest=True).delete()
        route.continue_()

    page.route("**/api/chat", end_the_guest)
    say(chat, "A long message")
    expect(chat.get_by_text("Your message is kept")).to_be_visible()
    expect(chat.get_by_label("Your message")).to_have_value("A long message")


def test_without_mail_nothing_speaks_of_it(page, store, shop, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"
    Tenant.objects.update(is_demo=False)
    shop.set(HandoffSettings, opening_hours=f"{timezone.now() + timedelta(days=3):%a} 9-10")
    chat = start_chat(page, store, "Hello")
    assert "mail" not in chat.locator("main").inner_text()
    chat.get_by_role("button", name="Talk to a person").click()
    expect(chat.locator("#handoff")).to_contain_text("Our team is away.")
    assert "mail" not in chat.locator("main").inner_text()


def open_until_it_fails(page):
    page.get_by_role("button", name="Chat with us").click()
    eventually(lambda: page.clock.run_for(1000) or page.get_by_role("button", name="Try again").is_visible())


def test_a_server_that_goes_down_under_a_closed_widget_leaves_a_note_that_closes(page, store):
    page.set_viewport_size({"width": 375, "height": 667})
    chat = store.visit(page)
    page.route("**/*.panel.js*", lambda route: route.abort())
    page.get_by_role("button", name="Chat with us").click()
    expect(page.get_by_text("The chat can't be reached")).to_be_visible()
    page.get_by_role("link", name="Basket").click(trial=True)
    page.get_by_role("button", name="Close the chat").click()
    page.unroute("**/*.panel.js*")
    page.get_by_role("button", name="Chat with us").click()
    expect(chat.locator("#welcome")).to_be_visible()


@pytest.mark.parametrize("broken", ["**/widget/demo/*", "**/chat.js"])
def test_on_a_phone_a_chat_that_is_down_leaves_the_shop_usable(page, store, broken):
    page.set_viewport_size({"width": 375, "height": 667})
    page.clock.install()
    page.route(broken, lambda route: route.abort())
    chat = store.visit(page)
    open_until_it_fails(page)
    expect(page.get_by_text("The chat can't be reached")).to_be_visible()
    page.get_by_role("link", name="Basket").click(trial=True)
    page.reload()
    open_until_it_fails(page)
    page.unroute(broken)
    page.get_by_role("button", name="Try again").click()
    expect(chat.locator("#welcome")).to_be_visible()


def test_it_can_be_closed_while_it_loads(page, store):
    held = []
    page.route("**/widget/demo/*", lambda route: held.append(route))
    chat = store.visit(page)
    page.get_by_role("button", name="Chat with us").click()
    page.get_by_role("button", name="Close the chat").click()
    expect(page.get_by_role("button", name="Chat with us")).to_be_focused()
    eventually(lambda: page.evaluate("true") and held).pop().continue_()
    chat.locator("#message[style]").wait_for(state="attached")
    expect(page.locator("iframe")).to_be_hidden()
