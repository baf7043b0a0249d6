"""Staff hear of a request at once, and are not flooded."""

import re

import pytest
from django.db import transaction
from django.utils import timezone

from chatsite.tenants.models import Job, OutgoingMail, Tenant
from chatsite.tenants.scope import tenant_scope
from conversations.models import HandoffSettings
from conversations.requests.announcements import SINGLE_MAILS, announce
from orders.models import OrderRequest
from tests.support.clients.api import eventually
from tests.support.clients.pages import Page
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.models import Response
from tests.support.records.orders import ACTIONS, CANCEL, REQUESTS, confirm, mails_to, page_of

pytestmark = pytest.mark.postgresql


def leave_request(shop):
    with tenant_scope(shop.tenant.pk):
        own = {"tenant_id": shop.tenant.pk, "customer": shop.customers["bob"]}
        announce(OrderRequest.objects.create(**own, kind="cancel", order_number="ORD-2001"))


def test_staff_get_a_mail_and_a_webhook_with_a_link_and_none_of_the_customers_words(
    shop, other_shop, alice, sam, upstream, settings
):
    settings.ALLOWED_PRIVATE_HOSTS = ["127.0.0.1"]
    staff_user("rival", other_shop, email="rival@example.com")
    shop.set(HandoffSettings, webhook_url=upstream.url)
    upstream.will(Response([]))
    conversation = confirm(alice, ACTIONS["address"][1]).conversation

    (call,), (letter,) = eventually(lambda: upstream.received), mails_to("sam@example.com")
    data, link = call.body["data"], page_of(OrderRequest.objects.get())
    assert call.body["type"] == "request.opened" and call.headers["webhook-signature"].startswith("v1,")
    assert (data["action"], data["status"], data["orderNumber"]) == ("address", "open", "ORD-1002")
    assert data["conversationId"] == conversation and data["url"].endswith(link)
    assert "ORD-1002" in letter.body and link in letter.body
    assert "Alder" not in letter.body + call.data.decode() and not mails_to("rival@example.com")


def test_many_requests_share_one_later_mail(shop, sam):
    for _ in range(SINGLE_MAILS + 7):
        leave_request(shop)
    assert len(mails_to("sam@example.com")) == SINGLE_MAILS
    waiting = Job.objects.filter(name="mail_waiting_requests")
    waiting.update(due_at=timezone.now())
    eventually(lambda: not waiting.exists())
    (digest,) = mails_to("sam@example.com")[SINGLE_MAILS:]
    assert "7 more requests" in digest.body and f"{SINGLE_MAILS + 7}." in digest.body


def test_nobody_hears_of_a_request_that_was_rolled_back_or_made_in_a_sandbox(shop, sam):
    shop.set(HandoffSettings, webhook_url="https://hooks.example/")
    with transaction.atomic():
        leave_request(shop)
        assert OutgoingMail.objects.exists()
        transaction.set_rollback(True)
    Tenant.objects.update(is_sandbox=True)
    leave_request(shop)
    assert not mails_to("sam@example.com") and not Job.objects.filter(name="post_request_webhook")


def test_the_menu_and_the_dashboard_count_what_waits_for_this_team(other_shop, alice, bob, sam):
    def counts(client):
        page = client.get("/admin/").text
        return re.findall(r">(\d+) waiting<", page), re.findall(r"(\d+) requests? \w+ waiting", page)

    assert counts(sam) == ([], [])
    confirm(alice, CANCEL), confirm(bob, ACTIONS["return"][1])
    assert counts(sam) == (["2"], ["2"])
    assert counts(admin_client(other_shop.base_url, staff_user("rival", other_shop))) == ([], [])
    Page(sam, REQUESTS).act("mark_done", OrderRequest.objects.first())
    assert counts(sam) == (["1"], ["1"])
    assert "1 result" in Page(sam, f"{REQUESTS}?needs=staff").text
