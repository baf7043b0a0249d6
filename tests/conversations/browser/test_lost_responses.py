"""Staff whose request arrives, but whose browser never hears the answer."""

import pytest
from playwright.sync_api import expect

from agents.models import Article
from chatsite.tenants.models import Tenant
from conversations.models import Handoff, Message, Run
from orders.models import Order
from tests.support.clients.browser import open_section
from tests.support.clients.handoffs import INBOX, act, ask_for_person, seen
from tests.support.clients.staff import admin_client, staff_user


@pytest.fixture
def staff_page(console):
    expect(console.locator("#nav-sidebar")).to_be_visible()
    return console


class Outage:
    """Until it ends, each POST reaches the server and its response is lost."""

    def __init__(self, page, pattern):
        self.lasts = True
        page.route(pattern, self._handle)

    def _handle(self, route):
        if self.lasts and route.request.method == "POST":
            route.fetch(max_redirects=0)
            route.abort("connectionreset")
        else:
            route.continue_()


def test_a_reply_and_a_note_are_reported_as_not_yet_known_and_stored_once(staff_page, alice):
    page, conversation = staff_page, ask_for_person(alice)
    page.goto(f"{INBOX}?open={conversation}")
    outage, box = Outage(page, "**/handoff/?open=*"), page.get_by_label("Your reply or note")
    for button, role in (("Reply", "staff"), ("Add note", "note")):
        outage.lasts = True
        box.fill("Here I am")
        page.get_by_role("button", name=button, exact=True).click()
        expect(page.locator("#fault")).to_contain_text("not yet known")
        box.press("Control+Enter")
        expect(box).to_have_value("Here I am")
        outage.lasts = False
        expect(box).to_have_value("")
        expect(page.locator("#fault")).to_be_empty()
        assert Message.objects.filter(role=role).count() == 1


def test_a_tab_that_has_lost_touch_does_not_undo_a_colleagues_work(staff_page, shop, alice):
    page, conversation = staff_page, ask_for_person(alice)
    page.route("**/*&live", lambda route: route.abort())
    page.goto(f"{INBOX}?open={conversation}")
    act(admin_client(shop.base_url, staff_user("pat", shop)), conversation, "closed")
    page.get_by_label("Your reply or note").fill("Here I am")
    page.get_by_role("button", name="Reply", exact=True).click()
    expect(page.locator("#fault")).to_contain_text("closed or handed back")
    expect(page.get_by_label("Your reply or note")).to_have_value("Here I am")
    assert seen(alice, conversation) == ["waiting", "closed"] and Handoff.objects.count() == 1


def test_a_trial_message_is_played_once(staff_page, model):
    page = staff_page
    open_section(page, "Agents")
    page.locator("#result_list").get_by_role("link", name="Support").click()
    outage = Outage(page, "**/try/*/")
    for count, text in enumerate(["Hello", "Again"], 1):
        outage.lasts = True
        page.get_by_label("A message to try").fill(text)
        page.get_by_role("button", name="Send").click()
        expect(page.locator("#trial-fault")).to_contain_text("not yet known")
        outage.lasts = False
        expect(page.locator("#tried .said.assistant")).to_have_count(count)
        assert len(model.requests) == Run.objects.count() == count
    assert Tenant.objects.filter(is_sandbox=True).count() == 1


def test_a_form_that_is_sent_again_adds_one_article(staff_page):
    page = staff_page
    page.goto("/admin/agents/article/add/")
    page.locator("#id_title").fill("Returns")
    page.locator("#id_body").fill("Within 30 days.")
    outage = Outage(page, "**/article/add/")
    with page.expect_event("requestfailed", lambda request: request.method == "POST") as lost:
        page.get_by_role("button", name="Save", exact=True).click()
    assert "ERR_CONNECTION_RESET" in lost.value.failure
    expect(page).to_have_url("chrome-error://chromewebdata/")
    outage.lasts = False
    page.reload()
    expect(page.get_by_text("not carried out a second time")).to_be_visible()
    assert Article.objects.count() == 1


def test_an_open_order_form_keeps_the_customers_cancellation_and_what_was_typed(staff_page, alice):
    page, order = staff_page, Order.objects.get(number="ORD-1002")
    page.goto(f"/admin/orders/order/{order.pk}/change/")
    page.locator("#id_carrier").fill("DHL")
    alice.decide(alice.ask("Cancel ORD-1002").approval, True)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Status is now “Cancelled”.")).to_be_visible()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("was changed successfully")).to_be_visible()
    assert Order.objects.values_list("status", "carrier").get(pk=order.pk) == ("cancelled", "DHL")


def test_a_form_that_the_back_button_fills_in_again_is_still_the_old_form(staff_page, alice):
    page, order = staff_page, Order.objects.get(number="ORD-1002")
    page.goto(f"/admin/orders/order/{order.pk}/change/")
    page.locator("#id_carrier").fill("DHL")
    open_section(page, "Customers")
    alice.decide(alice.ask("Cancel ORD-1002").approval, True)
    page.go_back()
    expect(page.locator("#id_carrier")).to_have_value("DHL")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Status is now “Cancelled”.")).to_be_visible()
    assert Order.objects.get(pk=order.pk).status == "cancelled"


def test_going_back_to_an_add_form_and_saving_it_again_adds_one_article(staff_page):
    page, save = staff_page, staff_page.get_by_role("button", name="Save", exact=True)
    page.goto("/admin/agents/article/add/")
    page.locator("#id_title").fill("Returns")
    page.locator("#id_body").fill("Within 30 days.")
    save.click()
    expect(page.get_by_text("was added successfully")).to_be_visible()
    page.go_back()
    expect(page.locator("#id_title")).to_have_value("Returns")
    save.click()
    expect(page.get_by_text("not carried out a second time")).to_be_visible()
    assert Article.objects.count() == 1
