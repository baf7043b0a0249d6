"""What staff still owe a customer survives the deletion of whatever it hangs on. Only erasure removes it."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from chatsite.tenants import privacy
from chatsite.tenants.models import Tenant
from conversations.engine import deleting
from conversations.models import Conversation, Handoff, Message
from orders.models import Order, OrderRequest
from tests.support.clients.api import assert_problem
from tests.support.clients.handoffs import INBOX, act, ask_for_person, seen
from tests.support.clients.pages import Page
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.models import says

pytestmark = pytest.mark.postgresql

REQUESTS = "/admin/orders/orderrequest/"


@pytest.fixture
def asked(alice):
    """The turn in which Alice confirmed a cancellation that is left for staff."""
    Order.objects.update(is_copy=True)
    return alice.decide(alice.ask("Cancel ORD-1002").approval, True)


def listed(client):
    return {each["id"]: each["title"] for each in client.get("/api/conversations").json()["results"]}


def delete(client, conversation):
    assert client.delete(f"/api/conversations/{conversation}").status_code == 204


def grow_old(days):
    Conversation.objects.update(updated_at=timezone.now() - timedelta(days))


def test_staff_keep_a_deleted_conversation_and_their_reply_arrives_without_the_rest(alice, sam, model):
    first = alice.ask("Something private")
    conversation = ask_for_person(alice, first.conversation)
    act(sam, conversation, "claim"), act(sam, conversation, "note", "Seems cross")
    delete(alice, conversation)
    assert not listed(alice)
    assert_problem(alice.get(f"/api/conversations/{conversation}/messages"), 404)
    assert_problem(alice.send_message("More", conversation), 404)
    page = sam.get(f"{INBOX}?open={conversation}").text
    assert "Seems cross" in page and "Something private" in page and "The customer deleted" in page

    act(sam, conversation, "reply", "Here I am"), act(sam, conversation, "returned")
    assert listed(alice) == {conversation: "Here I am"} and seen(alice, conversation) == ["Here I am", "returned"]
    assert_problem(alice.put(f"/api/runs/{first.run}/rating", json={"rating": "up"}), 404)
    assert_problem(alice.get(f"/api/runs/{first.run}/events"), 404)
    model.will(says("Hello again."))
    alice.ask("Thanks", conversation)
    assert "private" not in repr(model.requests[-1].messages)


def test_a_request_keeps_its_link_and_the_customer_learns_the_result(alice, sam, asked):
    delete(alice, asked.conversation)
    link = f"/admin/conversations/conversation/{asked.conversation}/change/"
    assert link in sam.get(REQUESTS).text and "Cancel ORD-1002" in sam.get(link).text and not listed(alice)
    Page(sam, REQUESTS).act("mark_done", OrderRequest.objects.get())
    assert seen(alice, asked.conversation) == ["done"]
    delete(alice, asked.conversation)
    assert not Conversation.objects.exists()


def test_the_result_reaches_a_customer_whose_conversation_is_gone_already(alice, sam, asked):
    Conversation.objects.all().delete()
    Page(sam, REQUESTS).reject(OrderRequest.objects.get())
    assert [seen(alice, conversation) for conversation in listed(alice)] == [["rejected"]]


def test_a_card_of_a_deleted_conversation_cannot_be_confirmed(alice, asked):
    card = alice.ask("Change the address of ORD-1002 to 1 Mill Street, Leeds", asked.conversation).approval
    delete(alice, asked.conversation)
    assert_problem(alice.post(f"/api/approvals/{card}", json={"approve": True}), 404)


def test_a_request_outlives_its_order_and_still_counts_when_that_comes_back(shop, alice, asked):
    owner, order = admin_client(shop.base_url, staff_user("olive", shop)), Order.objects.get(number="ORD-1002")
    assert "deleted successfully" in Page(owner, f"/admin/orders/order/{order.pk}/delete/").send().text
    Order.objects.create(tenant=shop.tenant, number="ORD-1002", customer=order.customer, is_copy=True)
    assert "already been requested" in alice.ask("Cancel ORD-1002").text
    Page(owner, REQUESTS).act("mark_done", OrderRequest.objects.get())
    assert seen(alice, asked.conversation)[-1] == "done" and Order.objects.get(number="ORD-1002").status == "cancelled"


def test_retention_waits_for_open_work(shop, alice, asked):
    Tenant.objects.update(retention_days=1)
    alice.ask("Hello")
    grow_old(2)
    privacy.enforce_retention(Tenant.objects.get())
    assert list(listed(alice)) == [asked.conversation]


def test_a_deleted_conversation_goes_for_good_some_time_after_the_work_has_ended(alice, sam):
    finished, unfinished = ask_for_person(alice), ask_for_person(alice)
    delete(alice, finished), delete(alice, unfinished)
    act(sam, finished, "closed")
    deleting.remove_deleted.run()
    assert Conversation.objects.count() == 2 and not listed(alice)
    grow_old(31)
    deleting.remove_deleted.run()
    assert str(Conversation.objects.get().pk) == unfinished


def test_erasure_removes_what_deleting_kept(shop, alice, sam, asked):
    act(sam, asked.conversation, "note", "Seems cross")
    delete(alice, asked.conversation)
    Order.objects.filter(number="ORD-1002").delete()
    assert shop.client(None).delete("/api/customers/alice").is_success
    assert not (Conversation.objects.exists() or Message.objects.exists() or OrderRequest.objects.exists())


@pytest.mark.parametrize("is_operator", [False, True])
def test_the_conversations_of_a_deleted_account_go_back_into_the_queue(shop, alice, is_operator):
    user = staff_user("pat", *[shop] * (not is_operator), is_superuser=is_operator)
    act(admin_client(shop.base_url, user), ask_for_person(alice), "reply", "One moment")
    User.objects.all().delete()
    assert Handoff.objects.values_list("claimed_by", "needs_reply").get() == (None, True)
