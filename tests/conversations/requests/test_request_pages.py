"""Working a request from its own page, and from the list."""

import pytest

from agents.models import ToolAudit
from chatsite.tenants.models import Role
from conversations.models import RequestEnding
from orders.models import Order, OrderRequest
from tests.support.clients.admin import REFUSED, stored, url
from tests.support.clients.api import at_once
from tests.support.clients.pages import Page
from tests.support.clients.staff import admin_client, staff_user
from tests.support.records.orders import ACTIONS, CANCEL, REQUESTS, RETURN, confirm, page_of
from tests.support.records.shops import status_of

pytestmark = pytest.mark.postgresql


@pytest.fixture
def asked(alice):
    confirm(alice, CANCEL)
    return OrderRequest.objects.get()


def ship(shop):
    order = {"number": "ORD-1002", "status": "shipped"}
    assert shop.client(None).post("/api/orders", json={"orders": [order]}).is_success


def test_the_page_has_what_was_asked_the_order_the_transcript_and_the_other_requests(alice, bob, sam, asked):
    confirm(alice, ACTIONS["address"][1])
    text = Page(sam, page_of(OrderRequest.objects.get(kind="address"))).text
    for part in ("New address 9 Alder Close", "The order now Processing", "Change the address of", "Cancellation of"):
        assert part in text
    terms = confirm(bob, RETURN).all("receipt") and OrderRequest.objects.get(kind="return").data["refund"]
    assert f"They were shown Expected refund: {terms['items']}" in Page(sam, page_of(OrderRequest.objects.last())).text


def test_a_request_for_help_does_not_promise_to_update_its_order(sam, asked):
    Order.objects.update(is_copy=False)
    assert "updates the order here" in Page(sam, page_of(asked)).text
    OrderRequest.objects.update(kind="ask_staff", data={"summary": "An invoice, please."})
    assert "updates the order here" not in (text := Page(sam, page_of(asked)).text) and "changes no order" in text


def test_statuses_read_as_words(alice, sam, asked):
    alice.decide(alice.ask(ACTIONS["address"][1]).approval, False)
    Page(sam, page_of(asked)).send(decision="done")
    declined = ToolAudit.objects.get(outcome="declined")
    for path, label in [
        (page_of(asked), "Done"),
        (url(ToolAudit, declined.pk, "change"), declined.get_outcome_display()),
    ]:
        assert f" {label} " in (text := Page(sam, path).text) and f"'{label}')" not in text


def test_done_takes_one_step_and_a_double_click_counts_once(sam, asked):
    page = Page(sam, page_of(asked))
    assert "is marked as done" in page.send(decision="done", answer="All sorted.\r\nBye").text
    assert "not carried out a second time" in page.send(decision="done", answer="All sorted.\r\nBye").text
    assert stored(asked, "status", "closed_by", "answer") == ("done", "sam", "All sorted.\nBye")
    assert status_of() == "cancelled" and RequestEnding.objects.count() == 1


def test_rejecting_needs_a_message_and_a_confirmation(sam, asked):
    page = Page(sam, page_of(asked))
    assert "Tell the customer why" in page.send(decision="rejected", answer="  ").text
    assert "at most 1000" in page.send(decision="rejected", answer="x" * 1001).text
    for _ in range(2):  # The second time is after the browser's Back button.
        asking = page.send(decision="rejected", answer="It is <b>packed</b>.")
        assert "Reject this request?" in asking.text and "<b>packed" not in asking.response.text
    assert asking.send(back="yes").fields["answer"] == ["It is <b>packed</b>."]
    assert stored(asked, "status") == ("open",)
    asking.send(confirmed="yes")
    assert stored(asked, "status", "answer") == ("rejected", "It is <b>packed</b>.") and status_of() == "processing"


def test_rejecting_from_the_list_needs_both_too_and_spares_what_came_since(alice, bob, sam, asked):
    confirm(alice, ACTIONS["address"][1])
    asking = Page(sam, REQUESTS).act("reject", asked, select_across="1")
    confirm(bob, RETURN)
    assert "Reject these requests?" in asking.text and "Tell the customer why" in (again := asking.send()).text
    assert not RequestEnding.objects.exists()
    assert "Requests closed: 2." in again.send(answer="Too late.").text
    assert OrderRequest.objects.get(closed_at=None).kind == "return"


def test_a_colleagues_decision_stands_and_the_late_message_is_kept(shop, sam, asked):
    late = Page(sam, page_of(asked)).send(decision="rejected", answer="My careful words")
    Page(admin_client(shop.base_url, staff_user("pat", shop)), page_of(asked)).send(decision="done")
    text = late.send(confirmed="yes").text
    assert f"{REFUSED}. It has been closed by pat" in text and "My careful words" in text
    assert stored(asked, "status", "answer") == ("done", "")


def test_of_several_staff_at_once_only_one_decides(shop, asked):
    pages = [Page(admin_client(shop.base_url, staff_user(f"s{n}", shop)), page_of(asked)) for n in range(4)]
    decisions = ["done", "rejected"] * 2
    shown = at_once(4, lambda n: pages[n].send(decision=decisions[n], answer="Hello", confirmed="yes").text)
    assert sum(REFUSED in text for text in shown) == 3
    assert (status_of() == "cancelled") == (RequestEnding.objects.get().state == "done")


def test_an_order_that_ships_meanwhile_is_marked_and_stops_a_decision_made_before(shop, sam, asked):
    page, listing = Page(sam, page_of(asked)), Page(sam, REQUESTS)
    ship(shop)
    mark = "The order is now “Shipped”. It was “Processing”"
    assert mark not in listing.text and mark in Page(sam, REQUESTS).text
    assert "all the same?" in (asking := listing.act("mark_done", asked)).text and mark in asking.text
    again = page.send(decision="done", answer="Stopped it")
    assert REFUSED in again.text and mark in again.text and status_of() == "shipped"
    again.send(decision="done")
    assert stored(asked, "status", "answer") == ("done", "Stopped it")


def test_a_viewer_only_reads_and_another_tenant_sees_nothing(shop, other_shop, asked):
    viewer = admin_client(shop.base_url, staff_user("val", shop, role=Role.READ_ONLY))
    rival = admin_client(shop.base_url, staff_user("rival", other_shop))
    assert "Cancellation of" in (text := Page(viewer, page_of(asked)).text) and "Mark as done" not in text
    assert rival.get(page_of(asked)).is_redirect and rival.get(f"{REQUESTS}{asked.pk}/order/").status_code == 404
    for client in (viewer, rival):
        assert client.post(page_of(asked), data={"decision": "done"}).status_code == 403
    assert stored(asked, "status") == ("open",)


def test_the_operator_closes_a_request_whose_order_is_gone(shop, other_shop, asked):
    Order.objects.filter(number="ORD-1002").delete()
    page = Page(admin_client(shop.base_url, staff_user("root", is_superuser=True)), page_of(asked))
    assert "Order ORD-1002 is no longer stored here." in page.text
    assert "is marked as done" in page.send(decision="done").text


def test_a_form_for_an_erased_request_shows_what_was_typed(shop, sam, asked):
    page = Page(sam, page_of(asked))
    assert shop.client(None).delete("/api/customers/alice").is_success
    assert "has been deleted" in (text := page.send(decision="done", answer="My words").text) and "My words" in text


def test_a_request_of_a_kind_that_is_no_longer_installed_is_shown_but_not_closed(sam, asked):
    OrderRequest.objects.update(kind="engrave")
    assert "Engrave ORD-1002" in Page(sam, REQUESTS).text
    assert "is not installed" in sam.post(page_of(asked), data={"decision": "done"}).text
    assert stored(asked, "status") == ("open",)
