"""The widget on a shop's own site, which is `localhost` while the chat is at 127.0.0.1."""

import re
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from django.core import mail
from playwright.sync_api import expect

from chatsite.tenants.models import Storefront
from chatsite.tenants.scope import tenant_scope
from conversations.models import Handoff
from orders.demo import add_demo_articles
from tests.support.clients.api import eventually
from tests.support.clients.browser import release, say, still_loading
from tests.support.clients.handoffs import act, ask_for_person
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.models import Gate, Response, calls, says

NO_POLLING = "window.setInterval = () => {}"  # What then arrives came by WebSocket.


@pytest.fixture
def visit(page, shop, upstream, site):
    origin = f"http://localhost:{upstream.server_port}"
    shop.set(Storefront, allowed_origins=origin, allows_guests=True, colour="#ffcc00", greeting="Hi from Demo")

    def visit(attributes="", lang="en"):
        html = f"""<!doctype html><html lang="{lang}"><title>Shop</title><style>button {{ display: none }}</style>
            <main><h1>Shop</h1></main><script src="{site}/widget/demo.js" {attributes}></script>"""
        upstream.will(Response([html.encode()], headers={"content-type": "text/html"}))
        page.goto(origin)
        return page.frame_locator("iframe")

    return visit


def open_inbox(page, shop, site):
    session = admin_client(site, staff_user("sam", shop, first_name="Sam")).headers["Cookie"].split(";")[0]
    page.context.add_cookies([{"name": "sessionid", "value": session.partition("=")[2], "url": site}])
    page.goto("/admin/conversations/handoff/")


def serious_faults(frame):
    frame.evaluate(AXE_SCRIPT)
    found = frame.evaluate("axe.run(document, {iframes: false})")["violations"]
    return [(fault["id"], fault["nodes"][0]["html"]) for fault in found if fault["impact"] in ("serious", "critical")]


def test_a_guest_verifies_asks_reloads_and_is_helped_by_a_person(page, visit, shop, site, model):
    with tenant_scope(shop.tenant.pk):
        add_demo_articles()
    page.add_init_script(NO_POLLING)
    chat = visit()
    assert not serious_faults(page)
    page.get_by_role("button", name="Chat with us").click()
    expect(chat.get_by_text("Hi from Demo")).to_be_visible()
    model.will(calls("search_help_center", query="return policy"), says("Unused items can be returned."))
    say(chat, "What is your return policy?")
    expect(chat.locator(".markdown a").first).to_contain_text("Return")

    chat.get_by_role("button", name="Verify your e-mail").click()
    chat.get_by_label("The e-mail address of your order").fill("alice@demo.example")
    chat.get_by_role("button", name="Send a code").click()
    chat.get_by_label("Enter the code").fill(re.search(r"\d{6}", eventually(lambda: mail.outbox)[0].body)[0])
    assert not serious_faults(page.frames[1])
    chat.get_by_role("button", name="Confirm").click()
    expect(chat.locator(".event")).to_contain_text("is verified")

    model.will(
        calls("get_order_status", order_number="ORD-1001"),
        says("It has shipped. ", "Thanks ", gate := Gate(), "for waiting."),
    )
    say(chat, "Where is ORD-1001?")
    expect(chat.locator(".markdown").last).to_have_text("It has shipped. Thanks")
    page.reload()
    expect(chat.get_by_role("button", name="Stop")).to_be_visible()
    gate.open()
    expect(chat.locator(".markdown").last).to_have_text("It has shipped. Thanks for waiting.")
    assert page.context.cookies() == []

    with page.context.browser.new_context(base_url=site) as office:
        office.add_init_script(NO_POLLING)
        open_inbox(inbox := office.new_page(), shop, site)
        chat.get_by_role("button", name="Talk to a person").click()
        expect(chat.get_by_text("Waiting for a person.")).to_be_visible()
        inbox.get_by_role("link", name="Needs a reply").click()
        expect(inbox.get_by_role("complementary", name="Customer")).to_contain_text("ORD-1002")
        inbox.get_by_label("Your reply or note").fill("Sam here, <b>hello</b>")
        inbox.get_by_role("button", name="Reply").click()
        expect(chat.locator(".staff")).to_contain_text("Sam here, <b>hello</b>")
        say(chat, "Thank you, Sam")
        expect(inbox.get_by_role("group", name="Messages")).to_contain_text("Thank you, Sam")
        assert not serious_faults(page.frames[1])
        assert not serious_faults(inbox)
        inbox.get_by_role("button", name="Hand back").click()
        expect(chat.locator(".event").last).to_have_text("You are back with the AI assistant.")
    model.will(says("Me again."))
    say(chat, "Hello")
    expect(chat.locator(".markdown").last).to_have_text("Me again.")


def test_signing_out_or_switching_user_clears_it(page, visit, shop):
    chat = visit(f'data-token="{shop.token("alice")}"')
    page.evaluate("Chatsite.open()")
    say(chat, "Where is ORD-1001?")
    expect(chat.locator(".rating")).to_be_visible()
    visit(alice := f'data-token="{shop.token("alice", jti="another")}"')
    expect(chat.locator(".question")).to_have_count(1)
    for leave in (
        visit,
        lambda: page.evaluate("Chatsite.signOut()"),
        lambda: page.evaluate(f"Chatsite.identify('{shop.token('bob')}')"),
    ):
        visit(alice)
        say(chat, "Mine")
        expect(chat.locator(".question").last).to_contain_text("Mine")
        leave()
        expect(chat.locator("#welcome")).to_be_visible()
        expect(chat.locator(".question, #history-list li")).to_have_count(0)


def test_an_expired_token_is_renewed(page, visit, shop):
    chat = visit()
    page.evaluate(
        "tokens => { Chatsite.identify(async () => tokens.length > 1 ? tokens.shift() : tokens[0]); Chatsite.open() }",
        [shop.token(exp=1), shop.token()],
    )
    expect(chat.get_by_role("button", name="Talk to a person")).to_be_visible()
    say(chat, "Where is ORD-1001?")
    expect(chat.locator(".markdown")).to_contain_text("shipped")


@pytest.mark.parametrize("outcome", ["return new Promise(() => {})", "return Promise.reject()", "throw new Error()"])
def test_a_token_that_never_comes_leaves_a_guest_who_can_chat_and_close(page, visit, outcome):
    page.clock.install()
    chat = visit()
    page.evaluate(f"Chatsite.identify(() => {{ window.asked = true; {outcome} }}); Chatsite.open()")
    eventually(lambda: page.evaluate("window.asked"))
    page.clock.fast_forward(10_000)
    say(chat, "Hello")
    expect(chat.locator(".rating")).to_be_visible()
    chat.get_by_role("button", name="Close the chat").click()
    expect(page.get_by_role("button", name="Chat with us")).to_be_visible()


def test_it_is_small_and_speaks_the_pages_language(page, visit, site):
    sizes = {}
    page.on("requestfinished", lambda request: request.url.startswith(site) and sizes.update({request.url: request}))

    def transferred():
        return sum(request.sizes()["responseBodySize"] for request in list(sizes.values()))

    chat = visit(lang="de-AT")
    assert [urlsplit(url).path for url in sizes] == ["/widget/demo.js"] and 0 < transferred() < 5000
    assert len(sizes[f"{site}/widget/demo.js"].response().body()) < 5120
    page.get_by_role("button", name="Mit uns chatten").click()
    expect(chat.get_by_role("button", name="E-Mail bestätigen")).to_be_visible()
    assert 30_000 < transferred() < 60_000


def test_the_list_of_conversations_is_loaded_when_its_drawer_opens_and_again_if_that_fails(page, store):
    attempts = []
    page.route(
        "**/history_list.js*", lambda route: (attempts.append(1), route.continue_() if attempts[1:] else route.abort())
    )
    chat = store.visit(page)
    page.evaluate("Chatsite.open()")
    say(chat, "Hello")
    expect(chat.locator(".rating")).to_be_visible()
    assert not attempts
    chat.locator("#history-toggle").click()
    expect(chat.locator("#history-list [aria-current]")).to_contain_text("Hello")
    assert len(attempts) == 2


def test_another_origin_gets_no_widget(browser, shop, upstream, site):
    shop.set(Storefront, allowed_origins="https://shop.example", allows_guests=True)
    embed = f'<script src="{site}/widget/demo.js"></script><iframe src="{site}/widget/demo/?preview"></iframe>'
    with browser.new_context() as context:
        for hiding in ("", '<meta name="referrer" content="no-referrer">'):
            upstream.will(Response([f"{hiding}<body>{embed}".encode()], headers={"content-type": "text/html"}))
            (page := context.new_page()).goto(f"http://localhost:{upstream.server_port}")
            assert (
                page.locator("chatsite-widget").count()
                == page.frame_locator("iframe").locator("#composer").count()
                == 0
            )


def test_signing_out_in_one_tab_signs_out_the_other_for_good(page, visit, shop):
    chat, tabs = visit(), [page, page.context.new_page()]
    tabs[1].goto(page.url)
    for tab in tabs:
        tab.evaluate(
            "token => { window.asked = 0; Chatsite.identify(async () => ++asked && token); Chatsite.open() }",
            shop.token(),
        )
        expect(tab.frame_locator("iframe").locator("#person")).to_be_visible()
    say(chat, "Where is ORD-1001?")
    expect(chat.locator(".rating")).to_be_visible()
    tabs[1].evaluate("Chatsite.signOut()")
    expect(chat.get_by_role("button", name="Verify your e-mail")).to_be_visible()
    page.wait_for_timeout(500)
    assert page.evaluate("asked") <= 3 and "alice" not in page.evaluate("localStorage['chatsite:demo']")


def test_a_tab_that_has_not_heard_of_a_sign_out_cannot_undo_it(page, visit, shop):
    page.add_init_script("addEventListener('storage', (event) => event.stopImmediatePropagation())")
    chat, other = visit(), page.context.new_page()
    page.evaluate("Chatsite.open()")
    say(chat, "Hello")
    expect(chat.locator(".rating")).to_be_visible()
    guest = page.evaluate("JSON.parse(localStorage['chatsite:demo']).guest")
    other.goto(page.url)
    other.evaluate("Chatsite.signOut()")
    say(chat, "Hello again")
    expect(chat.locator("#thread").get_by_text("Hello", exact=True)).to_have_count(0)
    assert guest not in page.evaluate("JSON.stringify(localStorage)")


def test_the_inbox_keeps_what_is_typed_while_a_reply_is_on_its_way(page, shop, site, alice):
    ask_for_person(alice)
    open_inbox(page, shop, site)
    page.get_by_role("link", name="Needs a reply").click()
    held = []
    page.route("**/*", lambda route: held.append(route) if route.request.method == "POST" else route.continue_())
    (box := page.get_by_label("Your reply or note")).fill("First.")
    page.get_by_role("button", name="Reply").click()
    expect(page.get_by_role("button", name="Reply")).to_have_css("pointer-events", "none")
    box.fill("First.Second")
    release(page, held)
    expect(box).to_have_value("Second")


def test_a_reply_typed_while_the_inbox_loads_is_sent_once(page, shop, site, alice):
    ask_for_person(alice)
    open_inbox(page, shop, site)
    with still_loading(page, "inbox.js"):
        page.goto(f"{page.url}?open={Handoff.objects.get().conversation_id}", wait_until="commit")
        (box := page.get_by_label("Your reply or note")).fill("Here I am")
        for name in ("Reply", "Add note", "Claim", "Hand back", "Close"):
            page.locator("#talk").get_by_role("button", name=name).click(force=True)
    page.get_by_role("button", name="Reply").click()
    expect(box).to_have_value("")
    expect(page.locator("#log").get_by_text("Here I am")).to_have_count(1)
    expect(page.get_by_text("You have it.")).to_be_visible()
    expect(page.get_by_role("button", name="Hand back")).to_be_enabled()


def test_a_reply_that_came_while_the_customer_was_away_is_marked_until_read(page, visit, shop, site):
    chat = visit(signed_in := f'data-token="{shop.token()}"')
    page.evaluate("Chatsite.open()")
    chat.get_by_role("button", name="Talk to a person").click()
    expect(chat.get_by_text("Waiting for a person.")).to_be_visible()
    chat.get_by_role("button", name="Close the chat").click()
    expect(page.get_by_role("button", name="Chat with us")).to_be_visible()
    visit()  # A page that failed to get its token.
    expect(chat.locator("#verify")).to_contain_text("Verify")
    act(admin_client(site, staff_user("sam", shop)), Handoff.objects.get().conversation_id, "reply", "Here I am")
    visit(signed_in)
    page.locator("button.unread").click()
    expect(chat.locator(".staff")).to_contain_text("Here I am")
    chat.get_by_role("button", name="Close the chat").click()
    expect(page.get_by_role("button", name="Chat with us")).to_have_class("")
