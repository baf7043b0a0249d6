"""The rules of confirmed actions, through the native routes."""

from datetime import timedelta

import pytest
from django.utils import timezone

from agents import registry
from agents.core import Finish, ProviderError, RunContext, tool
from agents.models import ToolAudit
from conversations.engine.runs import upkeep
from conversations.models import Approval, Run
from orders.models import Order
from tests.support.clients.api import Client, assert_problem, assert_valid_history, eventually, read_events, until
from tests.support.fakes.models import Gate, call, calls, says
from tests.support.records.shops import status_of

pytestmark = pytest.mark.postgresql

CANCEL = calls("cancel_order", order_number="ord 1002")


@pytest.fixture
def asked(alice, model):
    model.will(CANCEL, says("Noted."))
    return alice.ask("Cancel ORD-1002")


def test_the_summary_is_written_from_the_order(asked, alice):
    assert asked.types == ["conversation", "tool", "approval", "done"]
    assert asked.outcome == "approval_required"
    assert asked.all("approval")[0]["summary"] == "Cancel order ORD-1002 (1 × Hand Coffee Grinder, total 89.00 USD)."
    answer = alice.decide(asked.approval, True, arguments={"order_number": "ORD-1001"})
    assert answer.types == ["conversation", "tool", "receipt", "delta", "done"]
    assert answer.all("receipt")[0]["text"] == "Order **ORD-1002** has been cancelled."
    assert (status_of("ORD-1002"), status_of("ORD-1001")) == ("cancelled", "shipped")
    assert_problem(alice.post(f"/api/approvals/{asked.approval}", json={"approve": True}), 409, "already_decided")


@pytest.mark.parametrize(("number", "code"), [("ORD-1001", "not_cancellable"), ("ORD-2001", "order_not_found")])
def test_what_would_be_refused_is_not_put_to_the_customer(alice, model, number, code):
    model.will(calls("cancel_order", order_number=number), says("Sorry."))
    assert not alice.ask().all("approval")
    assert model.tool_result()["error"] == code


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"status": "shipped"}, "not_cancellable"),
        ({"total": 5}, "details_changed"),
        ({"customer": None}, "order_not_found"),
    ],
)
def test_the_rules_are_checked_again(asked, alice, model, change, code):
    Order.objects.filter(number="ORD-1002").update(email="", **change)
    assert alice.decide(asked.approval, True).all("receipt")[0]["status"] == "refused"
    assert model.tool_result()["error"] == code
    assert status_of() != "cancelled"


def test_a_tool_that_was_withdrawn_does_not_run(asked, alice, shop):
    shop.configure(offers_all_tools=False, tools=["get_order_status"])
    assert alice.decide(asked.approval, True).all("receipt")[0]["status"] == "refused"
    assert status_of() == "processing"


def test_approvals_expire(asked, alice, model):
    Approval.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert_problem(alice.post(f"/api/approvals/{asked.approval}", json={"approve": True}), 409, "approval_expired")
    alice.ask("Hello?", asked.conversation)
    assert (model.tool_result()["error"], status_of()) == ("expired", "processing")


@pytest.mark.parametrize("body", [{}, {"approve": "true"}, {"approve": 1}, {"approve": None}])
def test_only_a_boolean_decides(asked, alice, body):
    assert_problem(alice.post(f"/api/approvals/{asked.approval}", json=body), 400)


@pytest.fixture
def ran(site):
    runs = []

    @tool(read_only=True)
    def free() -> str:
        """Free."""
        runs.append("free")
        return "done"

    @tool(confirm=lambda context, name: f"Do {name}.")
    def gated(context: RunContext, name: str) -> str:
        """Gated."""
        runs.append(name)
        return context.idempotency_key

    for each in (free, gated):
        registry.register_tool(each)
    return runs


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_each_call_of_a_batch_is_decided_by_itself(alice, model, ran, order):
    model.will(
        [call("gated", name="a"), call("free"), call("gated", name="b"), call("gated", name="a"), Finish()], says("Ok")
    )
    ids = [approval["approvalId"] for approval in alice.ask().all("approval")]
    assert (len(ids), ran) == (2, ["free"])
    first = alice.decide(ids[order[0]], order[0] == 0)
    assert (first.outcome, first.approval, len(model.requests)) == ("approval_required", ids[order[1]], 1)
    assert alice.decide(ids[order[1]], order[1] == 0).text == "Ok"
    assert ran == ["free", "a"]
    assert_valid_history(model.requests[-1].messages)
    asking, result = model.requests[-1].messages[2:4]
    assert result.text == f'"{first.conversation}-{asking.calls[0].id}"'


def test_a_confirmed_action_outlives_its_connection(alice, model):
    gate = Gate()

    @registry.register_tool
    @tool(confirm=lambda: "Go?")
    async def slow() -> str:
        """Slow."""
        await gate.wait()
        return "done"

    model.will(calls("slow"), says("Ok"))
    with alice.stream("POST", f"/api/approvals/{alice.ask().approval}", json={"approve": True}) as response:
        until(read_events(response), "tool")
    eventually(lambda: any(run._stop_reason for run in upkeep.live.values()))
    gate.open()
    eventually(lambda: Run.objects.latest("started_at").status == "stopped")
    assert (Approval.objects.get().status, ToolAudit.objects.latest("id").outcome) == ("completed", "ok")


def test_a_crash_in_the_tool_is_an_unknown_outcome(alice, model):
    @registry.register_tool
    @tool(confirm=lambda: "Go?")
    def broken() -> str:
        """Broken."""
        raise RuntimeError("secret")

    model.will(calls("broken"), says("Sorry"))
    assert "not known" in alice.decide(alice.ask().approval, True).all("receipt")[0]["text"]


def test_a_model_failure_after_the_action_says_that_it_was_done(asked, alice, model):
    model.will([ProviderError("down")])
    assert "has been cancelled" in alice.decide(asked.approval, True).ending["message"]


def test_the_page_needs_a_sign_in_and_a_post(asked, alice, shop, site):
    path = f"/approvals/{asked.approval}"
    assert Client(site).get(path).status_code == alice.get(path).status_code == 401
    assert shop.browser("bob").get(path).status_code == 404
    browser = shop.browser("alice")
    assert "Hand Coffee Grinder" in browser.get(path, params={"decision": "approve"}).text
    del browser.headers["X-CSRFToken"]
    assert browser.post(path, data={"decision": "approve"}).status_code == 403
    assert status_of() == "processing"
