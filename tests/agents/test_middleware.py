"""The three kinds of middleware, and retry and fallback."""

import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from pydantic import BaseModel

from agents import registry
from agents.core import (
    Agent,
    ChatRequest,
    Finish,
    Message,
    ModelSpec,
    ProviderError,
    Refusal,
    TextDelta,
    ToolCall,
    complete_as,
    tool,
)
from agents.core.errors import ContentFiltered
from agents.core.history import recent_turns, repair
from agents.models import ModelCall, ToolAudit
from agents.providers.scripted import ScriptedChat
from tests.support.clients.api import assert_valid_history
from tests.support.fakes.models import FakeModel, Gate, call, calls, says


def run(agent, text="What time is it?"):
    async def collect():
        return [update async for update in agent.run([Message("user", text)])]

    return "".join(update.text for update in asyncio.run(collect()) if isinstance(update, TextDelta))


def noting(log, name):
    async def around_stream(request, inner):
        log.append(f"{name} in")
        async for update in inner.stream(request):
            yield update
        log.append(f"{name} out")

    return around_stream


def test_the_three_kinds_nest_in_order_and_leave_the_first_agent_alone():
    log = []

    @tool
    def get_time() -> str:
        """Tells the time."""
        log.append("tool")
        return "14:32"

    async def around_tool(invocation, call_next):
        log.append("function in")
        result = await call_next(invocation)
        log.append(f"function out {result.value}")
        return result

    fake = FakeModel()
    fake.will(lambda request: says("14:32") if request.messages[-1].role == "tool" else calls("get_time"))
    plain = Agent(client=fake, model=ModelSpec("fake"), tools=(get_time,))
    wrapped = plain.with_middleware(agent=[noting(log, "outer"), noting(log, "run")], chat=[noting(log, "chat")])
    assert run(wrapped.with_middleware(tool=[around_tool])) == "14:32"
    assert log == [
        *("outer in", "run in", "chat in", "chat out"),
        *("function in", "tool", "function out 14:32"),
        *("chat in", "chat out", "run out", "outer out"),
    ]
    log.clear()
    assert (run(plain), log) == ("14:32", ["tool"])


@pytest.mark.parametrize("layers", [registry.agent_middleware, registry.chat_middleware])
def test_stream_middleware_can_answer_by_itself(alice, model, layers):
    @layers.register
    async def closed(request, inner):
        yield TextDelta("We are closed.")
        yield Finish()

    assert alice.ask().text == "We are closed."
    assert not model.requests


def test_middleware_can_change_what_goes_in(alice, model):
    registry.agent_middleware.register(lambda request, inner: inner.stream(request.replace(instructions="Rhyme.")))
    registry.chat_middleware.register(lambda request, inner: inner.stream(request.replace(tools=request.tools[:1])))
    registry.tool_middleware.register(lambda invocation, go: go(invocation.with_arguments(order_number="ORD-1002")))
    model.will(calls("get_order_status", order_number="ORD-1001"), says("ok"))
    alice.ask()
    assert (model.requests[0].messages[0].text, len(model.requests[0].tools)) == ("Rhyme.", 1)
    assert model.tool_result()["order_number"] == "ORD-1002"
    assert "ORD-1002" in ToolAudit.objects.get().arguments


def test_a_refusal_by_tool_middleware_is_audited(alice, model):
    @registry.tool_middleware.register
    async def deny(invocation, call_next):
        raise Refusal("maintenance", "Orders are offline.")

    model.will(calls("list_my_orders"), says("ok"))
    alice.ask()
    assert model.tool_result() == {"error": "maintenance", "message": "Orders are offline."}
    assert ToolAudit.objects.values_list("outcome", "reason").get() == ("refused", "maintenance")


def test_ending_the_loop_from_tool_middleware_leaves_a_valid_history(alice, model):
    @registry.tool_middleware.register
    async def stop_here(invocation, call_next):
        return replace(await call_next(invocation), ends_turn=True)

    model.will([call("list_my_orders"), call("get_order_status", order_number="ORD-1001")], says("ok"))
    answer = alice.ask()
    assert (answer.outcome, len(model.requests)) == ("stop", 1)
    alice.ask("Go on", answer.conversation)
    assert_valid_history(model.requests[-1].messages)
    assert model.tool_result()["error"] == "not_run"


def test_middleware_that_crashes_gives_an_error_event(alice, model):
    registry.agent_middleware.register(lambda request, inner: 1 / 0)
    assert alice.ask().outcome == "internal_error"


def test_models_are_retried_and_then_tried_in_order(alice, shop, model):
    for position, name in ((3, "third"), (1, "first"), (2, "second")):
        shop.add_model("fake", name, position=position)
    shop.add_model("fake", "unused", position=0, in_use=False)
    outage = [ProviderError("503", retries=2)]
    model.will(outage, outage, outage, [ProviderError("401")], says("Third here."))
    answer = alice.ask()
    assert [request.model.model for request in model.requests] == ["first"] * 3 + ["second", "third"]
    assert (answer.text, answer.ending["usage"]["inputTokens"]) == ("Third here.", 10)
    assert ModelCall.objects.count() == 5


def test_a_silent_model_is_not_asked_again_but_its_fallback_is(alice, model, settings):
    settings.CHAT_TIMEOUT_SECONDS, settings.AI_FALLBACK_MODELS = 1, ["spare"]
    model.will(says(Gate()), says("Spare here."))
    assert alice.ask().text == "Spare here."
    assert [request.model.model for request in model.requests] == ["fake-1", "spare"]


def test_nothing_is_retried_after_the_first_token(alice, model, settings):
    settings.AI_FALLBACK_MODELS = ["spare"]
    model.will(["Half", ProviderError("died", retries=2)], says("Again"))
    answer = alice.ask()
    assert (answer.text, answer.outcome, len(model.requests)) == ("Half", "provider_error", 1)


def test_a_retry_repeats_one_model_call_and_no_tool(alice, model):
    model.will(calls("list_my_orders"), [ProviderError("503", retries=2)], says("ok"))
    assert alice.ask().tools == ["list_my_orders"]
    assert ToolAudit.objects.count() == 1


def test_a_filtered_message_is_not_retried_and_is_left_out_of_later_prompts(alice, model, settings):
    settings.AI_FALLBACK_MODELS = ["spare"]
    model.will([ContentFiltered("refused")], says("ok"))
    answer = alice.ask("Something vile")
    assert (answer.outcome, len(model.requests)) == ("content_filter", 1)
    alice.ask("Something nice", answer.conversation)
    assert model.dialogue() == [("user", "Something nice")]


def test_a_tenants_own_model_never_falls_back_to_the_operators(alice, outsider, shop, model):
    shop.add_model("fake", "own")
    model.will([ProviderError("down")])
    alice.ask(), outsider.ask()
    assert [request.model.model for request in model.requests] == ["own", "fake-1"]


def test_an_agents_own_model_goes_first(alice, shop, model):
    shop.add_model("fake", "usual")
    shop.configure(model_id=shop.add_model("fake", "special", in_use=False, position=9).pk)
    alice.ask()
    assert [spec.model for spec in (model.requests[0].model, *model.requests[0].fallbacks)] == ["special", "usual"]


class Verdict(BaseModel):
    reason: str
    passed: bool


def test_structured_output_is_parsed_or_refused():
    spec = ModelSpec("scripted", options={"seconds_per_word": 0})
    request = ChatRequest((Message("user", "Judge this."),), spec)
    assert asyncio.run(complete_as(Verdict, ScriptedChat(spec), request)) == Verdict(reason="scripted", passed=False)
    with pytest.raises(ProviderError, match="not a valid Verdict"):
        asyncio.run(complete_as(Verdict, FakeModel(), request))


@st.composite
def interrupted_conversations(draw):
    """Turns of up to two tool rounds, each cut at any point."""
    messages = [Message("system", "Rules")]
    for number in range(draw(st.integers(0, 6))):
        turn = [Message("user", f"Question {number}")]
        for _ in range(draw(st.integers(0, 2))):
            batch = tuple(ToolCall("t") for _ in range(draw(st.integers(1, 3))))
            turn.append(Message("assistant", draw(st.sampled_from(["", "Hm."])), batch))
            turn += [Message("tool", "{}", call_id=each.id, tool="t") for each in batch]
        turn.append(Message("assistant", draw(st.sampled_from(["", "Answer."]))))
        messages += turn[: draw(st.integers(1, len(turn)))]
    return [*messages, Message("user", "Last")]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(interrupted_conversations(), st.integers(1, 40))
def test_any_history_at_any_window_is_valid(messages, room):
    trimmed = recent_turns(messages, room)
    assert len(trimmed) - 1 <= room
    sent = repair(trimmed)
    assert_valid_history(sent)
    assert sent[0].text == "Rules" and sent[-1].text.endswith("Last")
    assert all(message in sent for message in trimmed if message.role == "tool")
