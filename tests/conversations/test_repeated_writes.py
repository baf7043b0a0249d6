"""A customer's write that is sent again, because its response was lost, happens once and gets its true outcome."""

import pytest

from agents import registry
from agents.core import ProviderError, tool
from chatsite.lib.rates import Rate
from conversations.models import Conversation, Handoff, Run
from conversations.protocols import native
from tests.support.clients.api import assert_problem, at_once, eventually, read_events, until
from tests.support.fakes.models import Gate, calls, says

pytestmark = pytest.mark.postgresql


def test_a_repeat_is_answered_even_past_the_request_limit(alice, model, settings):
    settings.CHAT_RATE_LIMIT = Rate(1, 86400)
    alice.headers["Idempotency-Key"] = "first"
    assert alice.ask().run == alice.ask().run
    alice.headers["Idempotency-Key"] = "second"
    assert_problem(alice.send_message(), 429)


def test_a_background_run_needs_no_watcher(alice, model, monkeypatch):
    monkeypatch.setattr(native, "RESUMABLE_SECONDS", 0.01)
    model.will(says("One ", 0.2, "two."))
    with alice.asking(background=True) as events:
        assert until(events, "delta").id
    eventually(lambda: Run.objects.get().status != "running")
    assert Run.objects.get().status == "completed"


def test_asking_for_a_person_under_one_key_happens_once(alice, bob, outsider, settings):
    for client in (alice, bob, outsider):
        client.headers["Idempotency-Key"] = "k"
    answers = at_once(4, lambda _: alice.post("/api/handoffs", json={}).json())
    assert answers == [{"conversationId": str(Conversation.objects.get().pk)}] * 4

    alice.delete(f"/api/conversations/{answers[0]['conversationId']}/handoff")
    settings.CHAT_RATE_LIMIT = Rate(1, 86400)
    for _ in range(2):
        assert alice.post("/api/handoffs", json={}).json() == answers[0]
    assert Handoff.objects.get().closed_at
    assert_problem(alice.post("/api/handoffs", json={"conversationId": str(Conversation().pk)}), 422)
    assert answers[0] not in [client.post("/api/handoffs", json={}).json() for client in (bob, outsider)]


def test_a_second_decision_is_told_of_the_first_while_that_is_under_way(alice, shop, model, request):
    gate = Gate()
    request.addfinalizer(gate.open)  # Nothing else can end a confirmed action.

    @registry.register_tool
    @tool(confirm=lambda: "Go?")
    async def slow() -> str:
        """Slow."""
        await gate.wait()
        return "done"

    model.will(calls("slow"), says("Ok"))
    approval, browser = alice.ask().approval, shop.browser("alice")
    with alice.stream("POST", f"/api/approvals/{approval}", json={"approve": True}) as response:
        until(events := read_events(response), "tool")
        assert_problem(alice.post(f"/api/approvals/{approval}", json={"approve": True}), 409, "already_decided")
        page = browser.post(f"/approvals/{approval}", data={"decision": "approve"}, follow_redirects=True)
        assert "not yet known" in page.text and page.headers["Refresh"]
        gate.open()
        until(events, "done")
    page = browser.post(f"/approvals/{approval}", data={"decision": "decline"}, follow_redirects=True)
    assert "Confirmed" in page.text and gate.arrivals == 1


def test_an_error_after_the_action_holds_no_markdown(alice, model):
    model.will(calls("cancel_order", order_number="ORD-1002"), [ProviderError("down")])
    message = alice.decide(alice.ask().approval, True).ending["message"]
    assert message == "Order ORD-1002 has been cancelled. The assistant couldn't add its reply."
