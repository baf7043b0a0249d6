import pytest
from django.core.cache import caches

from agents import registry
from agents.core import (
    ChatOptions,
    ChatRequest,
    Finish,
    Message,
    ModelSpec,
    ProviderError,
    RunContext,
    TextDelta,
    ToolCall,
)
from agents.core.messages import ToolResult
from agents.middleware.cache import cache_key
from agents.models import ModelCall, ToolAudit
from orders.models import Order
from orders.tools.lookups import list_my_orders
from tests.support.clients.api import eventually, until
from tests.support.fakes.models import Gate, calls, says

pytestmark = pytest.mark.postgresql


def echo_orders(request):
    last = request.messages[-1]
    return says("You have ", last.text) if last.role == "tool" else calls("list_my_orders")


def test_a_repeated_question_is_served_whole_and_costs_nothing(alice, model):
    first, second = alice.ask(), alice.ask()
    assert second.all("delta") == [{"text": first.text}]
    assert second.ending["usage"] == {"inputTokens": 0, "outputTokens": 0}
    assert len(model.requests) == ModelCall.objects.count() == 1


def test_another_question_or_tenant_misses(alice, outsider, model):
    alice.ask("One"), alice.ask("Two"), outsider.ask("One")
    assert len(model.requests) == 3


def test_tools_still_run_for_each_customer(alice, bob, model):
    model.will(echo_orders)
    hers, his = alice.ask("List my orders"), bob.ask("List my orders")
    assert "ORD-1001" in hers.text and "ORD-2001" not in hers.text
    assert "ORD-2001" in his.text and "ORD-1001" not in his.text
    assert len(model.requests) == 3  # Bob's first call, which asks for the tool, was a hit.


def test_a_cache_outside_the_loop_would_leak(alice, bob, model):
    """The order that this product does not use, to show that the test above can fail."""
    answers = {}

    async def cache_whole_runs(request, inner):
        if (question := request.messages[-1].text) not in answers:
            answers[question] = [update async for update in inner.stream(request)]
        for update in answers[question]:
            yield update

    registry.agent_middleware.register(cache_whole_runs)
    model.will(echo_orders)
    alice.ask("List my orders")
    assert "ORD-1001" in bob.ask("List my orders").text


def test_a_hit_follows_the_data(alice, model):
    model.will(echo_orders)
    alice.ask(), alice.ask()
    assert (len(model.requests), ToolAudit.objects.count()) == (2, 2)
    Order.objects.update(status="refunded")
    assert "refunded" in alice.ask().text


@pytest.mark.parametrize(
    "reply",
    [["Cut", Finish("length")], ["No finish"], ["Half", ProviderError("died")], ["Bad", Finish("content_filter")]],
)
def test_a_reply_that_was_not_whole_is_not_served_again(alice, model, reply):
    model.will(reply, says("Whole."))
    alice.ask()
    assert alice.ask().text == "Whole."


def test_a_reply_that_the_customer_left_is_not_served_again(alice, model):
    model.will(says("Half", Gate()), says("Whole."))
    with alice.asking() as events:
        until(events, "delta")
    eventually(lambda: not model.open_streams)
    assert alice.ask().text == "Whole."


def test_a_reply_that_middleware_altered_is_not_served_again(alice, model):
    @registry.agent_middleware.register
    async def censor(request, inner):
        async for update in inner.stream(request):
            yield TextDelta("***") if update == TextDelta("there.") else update

    assert alice.ask().text == alice.ask().text == "Hello ***"
    assert len(model.requests) == 2


def test_a_fallbacks_reply_is_not_served_as_the_first_models(alice, model, settings):
    settings.AI_FALLBACK_MODELS = ["spare"]
    model.will([ProviderError("down")], says("From the spare."), says("From the first."))
    assert [alice.ask().text, alice.ask().text] == ["From the spare.", "From the first."]


def test_entries_expire(alice, model, settings):
    settings.CHAT_CACHE_SECONDS = 1
    alice.ask()
    key = cache_key(model.requests[0])
    assert caches["replies"].get(key)
    eventually(lambda: not caches["replies"].get(key), seconds=3)


def test_the_key_covers_everything_but_call_ids():
    def turn(call):
        return (Message("user", "Hi"), Message("assistant", calls=(call,)), ToolResult(call, "{}").message())

    spec = ModelSpec("openai", "a", "http://a")
    base = ChatRequest(turn(ToolCall("t")), spec, context=RunContext(tenant_id=1, customer_id=1))
    changed = [
        base.replace(context=RunContext(tenant_id=2, customer_id=1)),
        base.replace(context=RunContext(tenant_id=1, customer_id=2)),
        base.replace(model=ModelSpec("ollama", "a", "http://a")),
        base.replace(model=ModelSpec("openai", "b", "http://a")),
        base.replace(model=ModelSpec("openai", "a", "http://b")),
        base.replace(model=ModelSpec("openai", "a", "http://a", options={"seed": 1})),
        base.replace(options=ChatOptions(temperature=1)),
        base.replace(tools=(list_my_orders,)),
        base.replace(messages=(Message("system", "Be terse."), *base.messages)),
        base.replace(messages=turn(ToolCall("t", '{"a": 1}'))),
    ]
    assert len({cache_key(request) for request in [base, *changed]}) == len(changed) + 1
    assert cache_key(base.replace(messages=turn(ToolCall("t")))) == cache_key(base)
