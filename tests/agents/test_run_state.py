"""What a run may change, and what it does not depend on."""

import dataclasses

import pytest

from agents.core import RunContext, Usage
from agents.core.updates import ReasoningDelta
from agents.models import ModelCall
from chatsite.tenants.models import changes
from tests.support.fakes.models import calls, chunk, says, sse, sse_text


def test_whom_a_run_acts_for_cannot_be_changed():
    with pytest.raises(dataclasses.FrozenInstanceError):
        RunContext(customer_id=1).customer_id = 2


def test_a_tools_copy_of_the_context_shares_the_runs_state():
    context = RunContext()
    dataclasses.replace(context, idempotency_key="call").state.usage += Usage(3, 4)
    assert (context.state.usage.total, RunContext().state.usage.total) == (7, 0)


def test_an_empty_reply_gets_room_to_reason(alice, openai_server):
    openai_server.will(lambda body: sse_text("Thought.") if body["max_tokens"] > 600 else sse(chunk("length")))
    assert alice.ask().text == "Thought."
    assert [body["max_tokens"] for body in openai_server.bodies] == [600, 2648]


def test_room_to_reason_is_given_only_once(alice, openai_server):
    openai_server.will(sse(chunk("length")))
    assert alice.ask().outcome == "provider_error"
    assert [body["max_tokens"] for body in openai_server.bodies] == [600, 2648]


@pytest.mark.parametrize(
    "reply",
    [sse(chunk("length")), sse(chunk(reasoning_content="Hm."), chunk("stop", {"completion_tokens": 9}, content="Hi."))],
    ids=["empty at the limit", "reasoning that is not counted apart"],
)
def test_room_to_reason_follows_the_tenants_ledger(alice, outsider, openai_server, reply):
    def limit_for(client, text):
        client.ask(text)
        return openai_server.bodies[-1]["max_tokens"]

    openai_server.will(reply, sse_text("Hi."))
    alice.ask()
    assert (limit_for(alice, "Again"), limit_for(outsider, "Again")) == (2648, 600)
    ModelCall.objects.update(reasoning_tokens=0)
    changes.announce("settings")
    assert limit_for(alice, "Once more") == 600


def test_a_model_that_reasons_has_room_for_the_rest_of_the_turn(alice, model):
    model.will([ReasoningDelta("Hm."), *calls("list_my_orders")], says("Hi."))
    alice.ask()
    assert [request.options.max_output_tokens for request in model.requests] == [600, 2648]
