"""The owner hears of a connector that fails, and of an action that may or may not have happened."""

import pytest
from django.core import mail

from orders.models import Connector, OrderRequest
from tests.support.clients.api import eventually
from tests.support.clients.staff import admin_client, staff_user
from tests.support.records.orders import REQUESTS, RETURN, confirm, standing

pytestmark = pytest.mark.usefixtures("recent_delivery")


@pytest.fixture
def owner(shop):
    return admin_client(shop.base_url, staff_user("olive", shop, email="olive@example.com"))


@pytest.mark.parametrize(
    ("question", "answer", "cause"),
    [
        ("Where is ORD-1001?", (401, {}), "status 401"),
        ("Where is ORD-1001?", (200, {"private": "words"}), "not the JSON"),
        ("Where is ORD-1001?", (200, {"order": {"number": "ORD-1001", "status": "shipped"}}), "neither customer_id"),
        ("List my orders", (404, {}), "status 404"),
    ],
)
def test_a_connector_that_misanswers_is_reported_until_it_works(owner, alice, backend, question, answer, cause):
    real, backend.answer = backend.answer, lambda call: answer
    assert "isn't answering" in alice.ask(question).text
    eventually(lambda: cause in standing())
    assert cause in owner.get("/admin/").text and "private" not in standing()
    backend.answer = real
    alice.ask(question)
    eventually(lambda: not standing())


def test_a_dead_connector_is_reported_until_it_is_deleted(owner, alice, backend):
    backend.shutdown(), backend.server_close()
    alice.ask("Where is ORD-1001?")
    eventually(lambda: "could not be sent" in standing())
    Connector.objects.all().delete()
    eventually(lambda: not standing())


def test_an_unknown_outcome_is_reported_until_staff_have_checked(owner, bob, actions):
    actions.answer = lambda: (500, {})
    confirm(bob, RETURN)
    assert "no clear answer to 1 action" in owner.get("/admin/").text
    eventually(lambda: any("no clear answer" in each.body for each in mail.outbox))
    owner.post(REQUESTS, data={"action": "mark_done", "_selected_action": OrderRequest.objects.get().pk})
    assert "no clear answer" not in owner.get("/admin/").text
