"""A request from the customer's confirmation to its ending, on both screens."""

import json

import pytest
from playwright.sync_api import expect

from orders.models import Connector, Order, OrderRequest
from tests.support.clients.browser import accessibility_faults, open_section, start_chat
from tests.support.clients.handoffs import support_client
from tests.support.clients.pages import Page
from tests.support.fakes.models import Response
from tests.support.records.orders import CANCEL, REQUESTS, confirm, page_of

REASON = "It is **packed** <b>already</b>."


def test_the_widgets_card_follows_its_request_live_and_after_a_reload(page, shop, store):
    Order.objects.update(is_copy=True)
    store.token = shop.token()
    chat = start_chat(page, store, CANCEL)
    chat.get_by_role("button", name="Confirm").click()
    card = chat.locator('[id^="approval-"]')
    expect(card).to_contain_text("waiting")
    expect(chat.locator(".rating")).to_be_visible()
    Page(support_client(shop), page_of(OrderRequest.objects.get())).send(
        decision="rejected", answer=REASON, confirmed="yes"
    )
    for _ in range(2):
        expect(card.get_by_role("heading")).to_have_text("Rejected")
        expect(card).to_contain_text(REASON)
        expect(card).not_to_contain_text("waiting")
        expect(chat.locator(".ending")).to_contain_text("Cancellation of order ORD-1002")
        page.reload()
        page.evaluate("Chatsite.open()")


def test_staff_reject_a_request_on_a_phone(console, alice):
    Order.objects.update(is_copy=True)
    confirm(alice, CANCEL)
    open_section(console, "Requests")
    console.set_viewport_size({"width": 375, "height": 700})
    console.get_by_role("link", name="Cancellation of order ORD-1002").click()
    console.get_by_label("Message to the customer").fill(REASON)
    assert console.evaluate("document.documentElement.scrollWidth") == 375
    assert not accessibility_faults(console, within=".request")
    console.get_by_role("button", name="Reject…").click()
    expect(console.locator("blockquote")).to_contain_text(REASON)
    console.get_by_role("button", name="Yes, reject it").click()
    expect(console.get_by_text("The request is rejected")).to_be_visible()
    assert OrderRequest.objects.get().answer == REASON


def test_a_connectors_order_is_filled_in_on_the_list_and_the_page(console, shop, upstream, settings):
    settings.ALLOWED_PRIVATE_HOSTS = ["127.0.0.1"]
    shop.set(Connector, url=upstream.url)
    shipped = json.dumps({"order": {"number": "A-1", "customer_id": "alice", "status": "shipped"}}).encode()
    upstream.will(Response([shipped]), Response([shipped]), Response([], 500))
    own = {"tenant": shop.tenant, "customer": shop.customers["alice"]}
    OrderRequest.objects.create(**own, kind="cancel", order_number="A-1")
    open_section(console, "Requests")
    expect(console.get_by_text("The order is now “Shipped”.")).to_be_visible()
    console.get_by_role("link", name="Cancellation of order A-1").click()
    expect(console.get_by_text("live from your shop's system")).to_be_visible()
    expect(console.get_by_text("The order is now “Shipped”.")).to_be_visible()
    console.reload()
    expect(console.get_by_text("gave no usable answer")).to_be_visible()


@pytest.mark.parametrize("from_the_list", [False, True])
def test_a_connectors_order_that_ships_meanwhile_stops_done_once(console, shop, upstream, settings, from_the_list):
    def order_is(status):
        upstream.will(
            Response([json.dumps({"order": {"number": "A-1", "customer_id": "alice", "status": status}}).encode()])
        )

    settings.ALLOWED_PRIVATE_HOSTS = ["127.0.0.1"]
    shop.set(Connector, url=upstream.url)
    own = {"tenant": shop.tenant, "customer": shop.customers["alice"]}
    request = OrderRequest.objects.create(**own, kind="cancel", order_number="A-1", order_status="processing")
    order_is("processing")
    with console.expect_response("**/order/"):
        console.goto(REQUESTS if from_the_list else page_of(request))
    if from_the_list:
        console.locator("input.action-select").check()
        console.locator("select[name=action]").select_option("mark_done")
    done = console.locator("button[name=index], button[value=done]")
    order_is("shipped")
    done.click()
    expect(console.get_by_role("alert").filter(has_text="Nothing was done")).to_be_in_viewport()
    expect(console.get_by_text("The order is now “Shipped”.").first).to_be_visible()
    assert OrderRequest.objects.get().status == "open"
    order_is("shipped")
    done.click()
    expect(console.get_by_text("Requests closed: 1" if from_the_list else "is marked as done")).to_be_visible()
