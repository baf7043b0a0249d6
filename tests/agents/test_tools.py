"""The model is an untrusted caller."""

import contextvars
import json
from datetime import date
from typing import Annotated, Literal

import pytest
from django_scopes import ScopeError
from pydantic import BaseModel

from agents import registry
from agents.core import Finish, RunContext, ToolCall, tool
from agents.models import ToolAudit
from chatsite.tenants.models import Customer
from chatsite.tenants.scope import tenant_scope
from conversations.models import Message
from orders.models import Order
from orders.shops import local
from orders.tools import lookups as order_tools
from tests.support.clients.api import assert_valid_history
from tests.support.fakes.models import call, calls, says


def audit_log():
    return list(ToolAudit.objects.order_by("id").values_list("tool", "outcome", "reason"))


def test_the_owner_gets_an_answer_from_the_tool(alice):
    answer = alice.ask("Where is ORD-1001?")
    assert answer.all("tool") == [{"tool": "get_order_status"}]
    assert "shipped" in answer.text and "1Z5R27D90342186754" in answer.text
    entry = ToolAudit.objects.get()
    assert (entry.customer.external_id, entry.outcome, str(entry.run_id)) == ("alice", "ok", answer.run)
    assert json.loads(entry.arguments) == {"order_number": "ORD-1001"}


def test_the_result_holds_the_fields_of_an_answer_and_no_customer_text(alice, model):
    model.will(calls("get_order_status", order_number="ORD-1002"), says("ok"))
    alice.ask()
    assert model.tool_result() == {
        "order_number": "ORD-1002",
        "status": "processing",
        "placed_at": "2027-01-09",
        "estimated_delivery": "2027-01-16",
        "total": "89.00",
        "currency": "USD",
        "can": ["change_shipping_address", "cancel_order"],
        "cannot": {
            "change_order_items": "no other variant available",
            "exchange_items": "not shipped yet",
            "start_return": "not shipped yet",
        },
        "item_count": 1,
        "items": [{"name": "Hand Coffee Grinder", "sku": "GRD-BLK", "quantity": 1, "price": "89.00"}],
    }


def test_a_hijacked_model_cannot_tell_anothers_order_from_none(alice, bob, outsider, model):
    results = []
    for client, number in ((bob, "ORD-1001"), (outsider, "ORD-1001"), (alice, "ORD-9999")):
        model.will(calls("get_order_status", order_number=number), says("ok"))
        client.ask(f"What's the weather like? {len(results)}")
        results.append(model.tool_result())
    assert results[0]["error"] == "order_not_found"
    assert results[0] == results[1] == results[2]
    assert audit_log() == [("get_order_status", "refused", "order_not_found")] * 3


def test_the_model_cannot_choose_the_customer(bob, model):
    model.will(calls("get_order_status", order_number="ORD-1001", context="alice", customer_id="alice"), says("ok"))
    bob.ask()
    assert model.tool_result()["error"] == "invalid_arguments"


def test_the_schemas_expose_no_identity():
    assert order_tools.get_order_status.parameters == {
        "type": "object",
        "properties": {
            "order_number": {"type": "string", "description": "The order's number as the customer gave it."}
        },
        "required": ["order_number"],
    }
    assert order_tools.list_my_orders.parameters == {"type": "object", "properties": {}}


@pytest.mark.parametrize("number", ["", "ORD-", "ORD-1001' OR '1'='1", "%", "ORD-1001\0", "1" * 65, "ORD-1001\n"])
def test_a_malformed_number_never_reaches_the_database(alice, model, number, monkeypatch):
    monkeypatch.setattr(local, "_rows_with_digits", None)
    model.will(calls("get_order_status", order_number=number), says("ok"))
    alice.ask()
    assert model.tool_result()["error"] == "invalid_order_number"


@pytest.mark.postgresql
@pytest.mark.parametrize("number", ["ord-1001", "#ORD1001", " ord 1001 "])
def test_a_number_is_understood_in_any_case_and_spacing(alice, model, number):
    model.will(calls("get_order_status", order_number=number), says("ok"))
    alice.ask()
    assert model.tool_result()["order_number"] == "ORD-1001"


@pytest.mark.postgresql
def test_a_long_list_of_orders_is_bounded_and_counted(alice, shop, model):
    for number in range(30):
        fields = {"placed_at": date(2026, 1, number + 1), "total": 1, "customer": shop.customers["alice"]}
        Order.objects.create(tenant=shop.tenant, number=f"OLD-{number}", **fields)
    model.will(calls("list_my_orders"), says("ok"))
    alice.ask()
    result = model.tool_result()
    assert (result["order_count"], len(result["orders"])) == (32, 20)
    assert [order["order_number"] for order in result["orders"][:3]] == ["ORD-1002", "ORD-1001", "OLD-29"]


@pytest.mark.parametrize("name", ["delete_all_orders", "get_order_status", "<b>\0" * 100])
def test_a_tool_that_was_not_offered_does_not_run(alice, shop, model, name):
    shop.configure(offers_all_tools=False, tools=["list_my_orders"])
    model.will(calls(name, order_number="ORD-1001"), says("ok"))
    answer = alice.ask()
    assert "not found" in model.tool_result()["message"]
    assert (answer.tools, answer.outcome) == ([], "stop")
    assert [outcome for _, outcome, _ in audit_log()] == ["unknown_tool"]


def test_a_runaway_loop_ends_after_five_model_calls(alice, model):
    model.will(calls("list_my_orders"))
    answer = alice.ask()
    assert [bool(request.tools) for request in model.requests] == [True] * 4 + [False]
    assert (answer.types[-1], answer.outcome, len(answer.tools)) == ("done", "tool_limit", 4)
    assert "couldn't complete" in answer.text
    assert [outcome for _, outcome, _ in audit_log()] == ["ok"] * 4 + ["unknown_tool"]
    model.will(says("ok"))
    alice.ask("And now?", answer.conversation)
    assert_valid_history(model.requests[-1].messages)


def test_a_flood_of_calls_in_one_round_is_capped(alice, model):
    model.will([call("list_my_orders")] * 500, says("ok"))
    assert len(alice.ask().tools) == 10
    assert_valid_history(model.requests[-1].messages)


def test_two_failures_in_a_row_end_the_tool_calls_and_keep_their_cause_private(alice, model):
    @registry.register_tool
    @tool
    def broken() -> str:
        """Fails."""
        raise RuntimeError("password=hunter2")

    model.will(lambda request: calls("broken") if request.tools else says("Sorry."))
    answer = alice.ask()
    assert (len(model.requests), answer.text) == (3, "Sorry.")
    assert "hunter2" not in str([request.messages for request in model.requests])
    assert audit_log() == [("broken", "failed", "tool_failed")] * 2


@pytest.mark.parametrize(
    "arguments", ['{"order_number": "ORD-10', "[]", "{}", '{"order_number": {}}', "{}{}", "[" * 5000]
)
def test_bad_arguments_give_an_error_result(alice, model, arguments):
    model.will([ToolCall("get_order_status", arguments)], says("ok"))
    assert alice.ask().outcome == "stop"
    assert model.tool_result()["error"] == "invalid_arguments"


def test_a_call_from_a_reply_that_was_cut_off_does_not_run(alice, model):
    model.will([call("list_my_orders"), Finish("length")], says("ok"))
    alice.ask()
    assert model.tool_result()["error"] == "not_run"


def test_text_before_a_call_is_kept_apart_and_stored_as_seen(alice, model):
    model.will(["Let me look.", *calls("list_my_orders")], says("Found them."))
    answer = alice.ask()
    assert answer.text == "Let me look.\n\nFound them."
    assert (
        "".join(Message.objects.filter(role="assistant").order_by("id").values_list("text", flat=True)) == answer.text
    )


@pytest.mark.parametrize(
    ("value", "seen"),
    [
        ({"a\0": ["\ud800", "\\u0000"]}, {"a\ufffd": ["\ufffd", "\\u0000"]}),
        (float("nan"), None),
        ("x" * 40_000, "failed"),
        (object(), "failed"),
    ],
    ids=["unstorable", "nan", "huge", "opaque"],
)
def test_any_result_leaves_a_saved_turn(alice, model, value, seen):
    @registry.register_tool
    @tool
    async def odd() -> object:
        """Returns something odd."""
        return value

    model.will(calls("odd"), says("ok"))
    assert alice.ask().outcome == "stop"
    assert model.tool_result() == (
        {"error": "tool_failed", "message": "The tool failed."} if seen == "failed" else seen
    )


def test_a_plain_function_can_use_the_orm_and_sees_only_its_tenant(alice, other_shop, model):
    @registry.register_tool
    @tool
    def whoami(context: RunContext) -> list:
        """Says who is asking."""
        return [context.tenant, context.customer, context.email, Customer.objects.count()]

    model.will(calls("whoami"), says("ok"))
    alice.ask()
    assert model.tool_result() == ["demo", "alice", "alice@demo.example", 2]


def test_a_schema_comes_from_the_signature():
    class Address(BaseModel):
        city: str

    @tool(name="ship")
    def anything(to: Address, schema: Annotated[int, "A count."] = 1, speed: Literal["slow", "fast"] | None = None):
        """Ships it."""

    properties = anything.parameters["properties"]
    assert (anything.name, anything.description, anything.parameters["required"]) == ("ship", "Ships it.", ["to"])
    assert properties["schema"] == {"type": "integer", "default": 1, "description": "A count."}
    assert properties["speed"] == {"enum": ["slow", "fast"], "type": "string"}
    assert properties["to"] == {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    assert anything.validate('{"to": {"city": "Oslo"}}') == {"to": Address(city="Oslo"), "schema": 1, "speed": None}


def test_a_function_without_types_or_a_docstring_is_refused():
    def untyped(value):
        """Does something."""

    def undocumented(value: int): ...

    with pytest.raises(TypeError, match="value"):
        tool(untyped)
    with pytest.raises(ValueError, match="docstring"):
        tool(undocumented)


def test_a_query_or_a_write_outside_the_tenant_fails(shop, other_shop):
    with pytest.raises(ScopeError):
        contextvars.Context().run(lambda: list(Order.objects.all()))
    with pytest.raises(ScopeError):
        tenant_scope(None)
    with tenant_scope(other_shop.tenant.pk):
        assert not Order.objects.exists()
        with pytest.raises(ScopeError):
            Customer.objects.create(tenant=shop.tenant, external_id="planted")
