"""Order and product cards, as the customer and staff see them."""

import re
from datetime import date, timedelta
from urllib.parse import urlsplit

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from agents import registry
from agents.core import ProviderError, tool
from agents.models import AgentConfig
from chatsite.tenants.access.signin import signin_path
from conversations.models import Conversation
from orders.models import ShopRules
from tests.support.clients.browser import accessibility_faults, say
from tests.support.fakes.models import Gate, calls, says
from tests.support.records.products import product, sell, variant
from tests.support.records.shopping import MUGS, SHIRT_M, add_catalogue, add_order, ago

MARKUP = "<img src=x onerror=alert(1)> **bold**"
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
LOOK_UP = calls("get_order_status", order_number="A-1")


def ask(page, model, *replies):
    answered = page.locator(".rating").count()
    model.will(*replies, says("Here you are."))
    say(page, f"Question {answered}")
    expect(page.locator(".rating")).to_have_count(answered + 1)


def fits(page):
    return page.locator("#scroll").evaluate("part => part.scrollWidth <= part.clientWidth")


def test_a_large_order_stays_tidy_and_text_and_is_there_after_a_reload(chat, shop, model):
    items = [{"name": f"{MARKUP} {'w' * 150}", "sku": f"S{number}", "price": "1.00"} for number in range(60)]
    parcel = {"carrier": MARKUP, "tracking_number": "9" * 100, "tracking_url": "https://post.example/9"}
    add_order(shop.tenant, *items, customer_id="alice", total="60.00", shipments=[parcel])
    chat.set_viewport_size({"width": 360, "height": 640})
    ask(chat, model, LOOK_UP, LOOK_UP)
    for _ in ("live", "stored"):
        expect(chat.locator(".order .item:visible")).to_have_count(3)
        expect(chat.locator(".order .parcel")).to_contain_text(MARKUP)
        expect(chat.get_by_role("link", name="Track")).to_have_attribute("href", parcel["tracking_url"])
        assert chat.locator(".data-card").count() == 1 and not chat.locator("#thread img").count()
        chat.locator(".more summary").press("Enter")
        expect(chat.locator(".order .item:visible")).to_have_count(50)
        expect(chat.locator(".more")).to_contain_text("10 more not shown here")
        assert fits(chat)
        chat.reload()


def test_a_long_answer_leaves_its_card_in_view_but_a_confirmation_comes_first(chat, model):
    chat.set_viewport_size({"width": 360, "height": 740})
    look_up, long_text = calls("get_order_status", order_number="ORD-1002"), ["Some words.\n\n"] * 8
    model.will(look_up, says(*long_text))
    say(chat, "Where is ORD-1002?")
    expect(chat.locator(".rating")).to_be_visible()
    expect(chat.locator(".order")).to_be_in_viewport(ratio=1)
    expect(chat.locator(".markdown p").first).to_be_in_viewport()

    model.will(look_up, [*long_text, *calls("cancel_order", order_number="ORD-1002")])
    say(chat, "Cancel it")
    expect(chat.get_by_role("button", name="Confirm")).to_be_in_viewport()


def test_look_ups_made_together_are_one_line_and_an_only_variant_is_no_list(chat, shop, model):
    sell(shop.tenant, product("Vest", variant("V", size="M")), product("Hat", variant("H", None, False)))
    ask(chat, model, [*calls("get_product", product="V"), *calls("get_product", product="H")])
    expect(chat.locator(".product .offer")).to_have_text(["M Available", "Not available"])
    assert (chat.locator(".tool").count(), chat.locator(".variant").count()) == (1, 0)


def test_a_day_for_exchanges_that_has_passed_is_not_offered(chat, shop, model):
    shop.set(ShopRules, return_days=30, exchange_days=7)
    add_order(shop.tenant, MUGS, customer_id="alice", delivered_at=ago(10))
    ask(chat, model, LOOK_UP)
    expect(chat.locator(".order")).to_contain_text("Returns until")
    expect(chat.locator(".order")).not_to_contain_text("Exchanges until")


def test_a_card_stays_when_its_answer_fails(chat, model):
    model.will(calls("get_order_status", order_number="ORD-1001"), [ProviderError("down")])
    say(chat, "Where is ORD-1001?")
    for _ in ("live", "stored"):
        expect(chat.locator(".note.error .retry")).to_be_visible()
        expect(chat.locator(".order")).to_have_count(1)
        assert not chat.locator(".markdown").count()
        chat.reload()


def test_a_card_is_shown_once_in_each_tab_when_its_turn_is_resumed_and_stopped(chat, model):
    model.will(calls("get_order_status", order_number="ORD-1001"), says(Gate()))
    say(chat, "Where is ORD-1001?")
    expect(chat.locator(".order")).to_be_visible()
    other = chat.context.new_page()
    other.goto(chat.url)
    chat.reload()
    expect(other.locator(".order")).to_be_visible()
    chat.get_by_role("button", name="Stop").click()
    expect(other.locator(".note")).to_contain_text("was stopped")
    other.reload()
    for tab in (chat, other):
        expect(tab.locator(".note")).to_contain_text("was stopped")
        expect(tab.locator(".order")).to_have_count(1)


def test_dates_and_amounts_are_the_viewers_and_no_day_moves(browser, site, shop, model):
    day = date(2024, 3, 1)
    add_order(shop.tenant, MUGS, customer_id="alice", delivered_at=day, total="1234.50", currency="EUR")
    model.will(LOOK_UP, says("Hier."))
    viewer = {"locale": "de-DE", "timezone_id": "America/Los_Angeles", "color_scheme": "dark"}
    with browser.new_context(base_url=site, **viewer) as context:
        page = context.new_page()
        page.goto(signin_path(shop.customers["alice"]))
        page.locator("#message[style]").fill("Wo ist A-1?")
        page.keyboard.press("Enter")
        expect(page.locator(".progress li").last).to_have_text("Zugestellt 1. März 2024")
        expect(page.locator(".sum")).to_have_text("Gesamt 1.234,50 €")
        expect(page.locator(".order")).to_contain_text("Rückgabefrist abgelaufen am 31. März 2024")
        assert accessibility_faults(page) == []


def test_an_earlier_card_is_not_taken_for_the_present(chat, shop, model):
    add_catalogue(shop.tenant)
    add_order(shop.tenant, SHIRT_M, customer_id="alice")
    warning, orders = chat.get_by_text("may have changed since"), chat.locator(".order")
    model.will(LOOK_UP, calls("exchange_items", order_number="A-1", items=[{"item": "SH-M", "new_sku": "SH-XL"}]))
    say(chat, "Exchange it")
    expect(chat.locator(".card .terms")).to_have_text("Price difference: 5.00 USD to pay.")
    expect(orders).to_contain_text("As of")
    expect(warning).to_be_hidden()

    model.will(LOOK_UP, says("Noted."))
    chat.get_by_role("button", name="Confirm").click()
    for _ in ("live", "stored"):
        expect(orders.nth(1).locator(".request")).to_contain_text("Requested")
        expect(warning.first).to_be_visible()
        expect(warning.last).to_be_hidden()
        assert [order.get_attribute("open") for order in orders.all()] == [None, ""]
        expect(chat.locator(".rating")).to_be_visible()
        chat.reload()
    chat.clock.set_fixed_time(timezone.now() + timedelta(hours=1))
    chat.reload()
    expect(warning.nth(1)).to_be_visible()


def test_images_come_only_from_the_catalogue(page, store, shop, other_shop, model):
    asked = []

    def serve(route):
        asked.append((urlsplit(route.request.url).path, route.request.headers.get("referer")))
        route.fulfill(body="" if "gone" in route.request.url else PICTURE, content_type="image/svg+xml")

    sizes = [variant(f"V-{size}", f"{10 + size}.00", size != 70, size=str(size)) for size in range(100)]
    vest = product("Quilted Vest", *sizes, image_url=f"{store.url}/images/vest", url=f"{store.url}/vest")
    sell(shop.tenant, vest, product("Quilted Hat", image_url=f"{store.url}/images/gone"))
    sell(other_shop.tenant, product("Quilted Bag", image_url="https://other.example/bag"))
    page.route("**/images/*", serve)
    chat = store.visit(page)
    with page.expect_response("**/widget/demo/*") as frame:
        page.evaluate("Chatsite.open()")
    assert f"img-src 'self' {store.url};" in f"{frame.value.headers['content-security-policy']};"

    in_text = says(f"Here: ![vest]({store.url}/images/from-the-model)")
    model.will(calls("search_products", query="quilted"), calls("get_product", product="V-70"), in_text)
    say(chat, "Do you have anything quilted?")
    expect(chat.locator(".rating")).to_be_visible()
    chat.locator(".product .picture").scroll_into_view_if_needed()
    expect(chat.locator(".product .picture.loaded")).to_be_visible()
    expect(chat.locator(".hit")).to_have_text("Quilted Hat$10.00 Available")
    chat.locator(".hit").scroll_into_view_if_needed()
    expect(chat.locator(".hit img")).to_have_count(0)
    expect(chat.locator(".variant:visible")).to_have_count(4)
    expect(chat.locator(".variant").first).to_have_text("70Not available $80.00")
    expect(chat.get_by_role("link", name="View product")).to_have_attribute("href", vest["url"])
    assert set(asked) == {("/images/vest", None), ("/images/gone", None)}
    assert fits(chat) and accessibility_faults(page) == []


def test_an_apps_faulty_cards_leave_the_others_and_give_no_script_link(chat, model):
    cards = [
        {"kind": "order", "items": "none"},
        {"kind": "points"},
        {"kind": "product", "name": "Voucher", "url": "javascript:alert(1)", "imageUrl": "data:image/png,"},
    ]

    @registry.register_tool
    @tool(read_only=True, cards=lambda result: cards)
    def offers() -> dict:
        """Get the offers."""
        return {}

    ask(chat, model, calls("offers"))
    expect(chat.locator(".data-card")).to_contain_text("Voucher")
    assert not chat.locator(".data-card :is(a, img)").count()


def test_the_cards_code_is_loaded_for_the_first_card_and_again_if_that_fails(page, shop, model):
    attempts = []
    page.route(
        "**/*.cards.js*", lambda route: (attempts.append(1), route.continue_() if attempts[1:] else route.abort())
    )
    page.goto(signin_path(shop.customers["alice"]))
    ask(page, model)
    assert not attempts
    ask(page, model, calls("get_order_status", order_number="ORD-1001"))
    expect(page.locator(".order")).to_contain_text("Order ORD-1001")
    assert len(attempts) == 2


@pytest.mark.parametrize("path", ["conversation/{}/change/", "handoff/?open={}"])
def test_staff_see_the_card(console, alice, path):
    alice.ask("Where is ORD-1001?")
    console.goto(f"/admin/conversations/{path.format(Conversation.objects.get().pk)}")
    expect(console.locator("shown-cards .order")).to_contain_text("Pour-Over Coffee Kettle")


def test_a_trial_shows_the_card(console, model):
    console.goto(f"/admin/agents/agentconfig/{AgentConfig.objects.get().pk}/change/")
    console.get_by_role("button", name="Send").click()
    number = re.search(r"Test orders: (\S+)", console.locator("#tried .hint").inner_text())[1]
    model.will(calls("get_order_status", order_number=number), says("Here it is."))
    console.get_by_role("button", name="Send").click()
    expect(console.locator("shown-cards .order")).to_contain_text(f"Order {number}")
