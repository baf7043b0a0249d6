"""Requests whose order is in the shop's own backend."""

import threading

import pytest
from django.utils import timezone

from chatsite.tenants.models import Job
from orders.models import Connector, OrderRequest
from tests.support.clients.api import eventually
from tests.support.clients.handoffs import support_client
from tests.support.clients.pages import Page
from tests.support.records.orders import CANCEL, REQUESTS, confirm, mails_to, page_of

pytestmark = pytest.mark.postgresql


@pytest.fixture
def sam(shop):
    return support_client(shop)


def live_order(sam):
    return Page(sam, f"{REQUESTS}{OrderRequest.objects.get().pk}/order/").text


def card(client, conversation):
    messages = client.get(f"/api/conversations/{conversation}/messages").json()["results"]
    return next(message["approval"] for message in messages if message["approval"])


@pytest.mark.parametrize(("status", "mails"), [(200, 0), (202, 0), (409, 0), (500, 1)])
def test_staff_are_called_only_if_the_outcome_is_unknown(alice, sam, actions, status, mails):
    actions.answer = lambda: (status, {})
    confirm(alice, CANCEL)
    (timer := Job.objects.filter(name="look_for_connector_answer")).update(due_at=timezone.now())
    eventually(lambda: not timer.exists())
    assert ["no clear answer" in each.body for each in mails_to("sam@example.com")] == [True] * mails


def test_staff_are_called_even_if_the_caller_never_records_an_answer(shop, alice, sam, actions):
    released = threading.Event()
    actions.answer = lambda: (released.wait(10), (500, {}))[1]
    shop.set(Connector, timeout_seconds=20)
    (confirming := threading.Thread(target=confirm, args=[alice, CANCEL])).start()
    eventually(lambda: actions)
    Job.objects.filter(name="look_for_connector_answer").update(due_at=timezone.now())
    eventually(lambda: mails_to("sam@example.com"))
    released.set()
    confirming.join()
    assert len(mails_to("sam@example.com")) == 1


def test_a_card_of_unknown_outcome_stays_so_until_staff_find_out(alice, sam, actions):
    actions.answer = lambda: (500, {})
    conversation = confirm(alice, CANCEL).conversation
    assert "not known" in card(alice, conversation)["text"]
    Page(sam, page_of(OrderRequest.objects.get())).send(decision="done")
    assert card(alice, conversation)["text"] == "Our team has carried out this request."


def test_staff_see_the_live_order_and_looking_closes_nothing(alice, sam, backend, actions):
    confirm(alice, CANCEL)
    for status, mark in [("shipped", "The order is now “Shipped”."), ("cancelled", "already shows this as done")]:
        backend.orders[1]["status"] = status
        assert mark in live_order(sam) and "live from your shop's system" in live_order(sam)
    del backend.orders[1]
    assert "no longer has order ORD-1002" in live_order(sam)
    backend.answer = lambda call: (500, {})
    assert "no usable answer" in live_order(sam)
    assert "Mark as done" in Page(sam, page_of(OrderRequest.objects.get(closed_at=None))).text


def test_what_the_shops_order_shows_as_done_reaches_the_card_and_the_mailbox_once(alice, backend, actions):
    conversation = confirm(alice, CANCEL).conversation
    backend.orders[1]["status"] = "cancelled"
    alice.ask("Where is ORD-1002?"), alice.ask("Where is ORD-1002?", conversation)
    assert card(alice, conversation)["ending"]["state"] == "done" and len(mails_to("alice@demo.example")) == 1
