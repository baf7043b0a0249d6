"""The widget follows the shop's sign-in, in every tab."""

import pytest
from playwright.sync_api import expect

from chatsite.tenants.access.signin import signin_path
from chatsite.tenants.models import Storefront
from orders.models import Order
from tests.support.clients.api import eventually
from tests.support.clients.browser import say, start_chat, verify
from tests.support.fakes.storefront import WAYS, stored

# A tab that is frozen, or in the back-forward cache, gets none of these.
ASLEEP = """for (const name of ["storage", "focus", "visibilitychange"]) {
  addEventListener(name, (event) => event.stopImmediatePropagation(), true);
}"""


def assert_cleared(chat):
    expect(chat.locator("#welcome")).to_be_visible()
    expect(chat.locator(".question, .card, #history-list li")).to_have_count(0)


@pytest.mark.parametrize("way", WAYS)
def test_signing_out_clears_every_tab_and_the_storage(page, store, shop, way):
    store.way, store.token = way, shop.token()
    store.visit(unopened := page.context.new_page())
    chat = start_chat(page, store, "Cancel ORD-1002")
    chat.get_by_label("Your message").fill("My new address is")
    store.token = ""
    store.visit(page.context.new_page())
    assert_cleared(chat)
    expect(chat.get_by_text("You have been signed out")).to_be_visible()
    expect(chat.get_by_label("Your message")).to_have_value("")
    unopened.evaluate("Chatsite.open()")
    expect(unopened.frame_locator("iframe").get_by_role("button", name="Verify your e-mail")).to_be_visible()
    assert stored(page) == stored(unopened) == []


@pytest.mark.parametrize("way", ["data-token", "data-token-url"])
def test_a_tab_that_slept_through_a_switch_cannot_confirm(page, store, shop, way):
    store.way, store.token = way, shop.token()
    page.add_init_script(ASLEEP)
    chat = start_chat(page, store, "Cancel ORD-1002")
    expect(chat.get_by_role("button", name="Confirm")).to_be_enabled()  # A turn still under way would see the switch.
    store.token = shop.token("bob")
    # A token URL is asked again, so it needs no other tab to bring the news.
    store.visit(page.context.new_page(), "/plain" if way == "data-token-url" else "/")
    chat.get_by_role("button", name="Confirm").click()
    assert_cleared(chat)
    assert Order.objects.get(number="ORD-1002").status == "processing"
    assert "alice" not in str(stored(page))


@pytest.mark.parametrize("way", ["data-token", "string"])
def test_going_back_to_a_cached_page_signs_nobody_in_again(page, store, shop, way):
    store.way, store.token = way, shop.token()
    chat = start_chat(page, store)
    store.token = ""
    store.visit(page, "/signed-out")
    page.go_back()
    assert shop.token()[:20] in page.content()
    expect(chat.get_by_role("button", name="Verify your e-mail")).to_be_visible()
    assert stored(page) == []


def test_a_page_restored_from_the_back_forward_cache_is_cleared(page, store, shop):
    store.way, store.token = "data-token", shop.token()
    page.add_init_script(ASLEEP)
    chat = start_chat(page, store)
    store.token = ""
    store.visit(page.context.new_page())
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', { persisted: true }))")
    assert_cleared(chat)


def test_a_verified_guest_does_not_outlast_a_sign_in_and_out(page, store, shop):
    chat = start_chat(page, store, "Hello")
    verify(chat, "alice@demo.example")
    chat.get_by_role("button", name="Close the chat").click()
    store.token = shop.token("bob")
    store.visit(page)
    eventually(lambda: "csg_" not in str(stored(page)))
    page.evaluate("Chatsite.open()")
    assert_cleared(chat)
    store.token = ""
    store.visit(page)
    expect(chat.get_by_role("button", name="Verify your e-mail")).to_be_visible()
    assert stored(page) == []


def test_a_token_that_cannot_be_fetched_is_no_sign_out(page, store, shop):
    store.token = shop.token()
    chat, other = start_chat(page, store), page.context.new_page()
    for store.token_answer in [(502, ""), (200, "<h1>Back soon</h1>")]:
        elsewhere = store.visit(other)
        other.evaluate("Chatsite.open()")
        expect(elsewhere.get_by_text("couldn't check your sign-in")).to_be_visible()
    say(elsewhere, "Written as a guest")
    expect(elsewhere.locator(".rating")).to_be_visible()
    say(chat, "And ORD-1002?")
    expect(chat.locator(".rating")).to_have_count(2)
    store.token_answer = None
    elsewhere.get_by_role("button", name="Try again").click()
    expect(elsewhere.get_by_role("button", name="Try again")).to_be_hidden()
    expect(elsewhere.locator(".question")).to_contain_text("Written as a guest")
    elsewhere.locator("#history-toggle").click()
    expect(elsewhere.locator("#history-list li")).to_have_count(2)


def assert_goes_on(chat):
    expect(chat.get_by_label("Your message")).to_have_value("And ORD-1002?")
    chat.get_by_label("Your message").press("Enter")
    expect(chat.locator(".rating")).to_have_count(2)


@pytest.mark.parametrize(("way", "then"), [("data-token", "data-token"), ("data-token-url", "no token")])
def test_another_token_of_the_customer_or_a_bare_tag_is_no_sign_out(page, store, shop, way, then):
    store.way, store.token = way, shop.token()
    chat = start_chat(page, store)
    chat.get_by_label("Your message").fill("And ORD-1002?")
    store.way, store.token = then, shop.token(jti="another")
    store.visit(page.context.new_page())
    assert_goes_on(chat)


def test_a_conversation_comes_back_after_a_static_page_without_the_token(page, store, shop):
    store.way, store.token = "data-token", shop.token()
    chat = start_chat(page, store)
    store.way = "no token"
    store.visit(page, "/about")
    assert_cleared(chat)
    assert stored(page) == []
    store.way = "data-token"
    store.visit(page)
    expect(chat.locator(".question")).to_contain_text("Where is ORD-1001?")


def test_a_sign_in_that_ran_out_is_said_and_the_text_is_kept(page, store, shop):
    shop.set(Storefront, allows_guests=False)
    store.token = shop.token()
    page.add_init_script(ASLEEP)
    chat = start_chat(page, store)
    store.token = ""
    say(chat, "A long message")
    expect(chat.get_by_text("Your message is kept")).to_be_visible()
    expect(chat.get_by_label("Your message")).to_have_value("A long message")
    chat.get_by_label("Your message").press("Enter")
    assert chat.get_by_label("Your message").bounding_box()["height"] > 30
    assert_cleared(chat)


def test_a_message_outlasts_the_reload_that_an_expired_token_needs(page, store, shop):
    store.way, store.token = "data-token", shop.token(exp=1)
    chat = store.visit(page)
    page.evaluate("Chatsite.open()")
    say(chat, "A long message")
    expect(chat.locator(".note")).to_contain_text("Your sign-in has run out")
    expect(chat.get_by_label("Your message")).to_have_value("A long message")
    store.token = shop.token()
    page.reload()
    expect(chat.get_by_label("Your message")).to_have_value("A long message")
    chat.get_by_role("button", name="Send").click()
    expect(chat.locator(".rating")).to_be_visible()
    assert "A long message" not in str(stored(page))


@pytest.mark.parametrize("switches", [False, True])
def test_the_full_page_follows_its_session_in_a_second_tab(chat, shop, switches):
    say(chat, "Cancel ORD-1002")
    expect(chat.locator(".card")).to_be_visible()
    (other := chat.context.new_page()).goto(signin_path(shop.customers["bob"]) if switches else "/")
    if not switches:
        other.get_by_role("button", name="Sign out").click()
    expect(chat.get_by_text("bob@demo.example" if switches else "Sign in to chat")).to_be_visible()
    expect(chat.get_by_text("ORD-1002")).to_have_count(0)


def test_a_page_that_is_being_left_does_not_cut_the_navigation_short(chat, site):
    held = []
    chat.route("**/healthz", lambda route: held.append(route))
    chat.evaluate("""setTimeout(() => {
      location.assign("/healthz");
      document.cookie = `csrftoken=${"x".repeat(32)}; path=/`;
      document.dispatchEvent(new Event("visibilitychange"));
    })""")
    eventually(lambda: chat.context.cookies() and held)
    held.pop().continue_()
    expect(chat).to_have_url(f"{site}/healthz")
