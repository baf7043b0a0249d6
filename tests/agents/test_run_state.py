"""What a run may change, and what it does not depend on."""

import dataclasses

import pytest

from agents.core import RunContext, Usage
from agents.middleware import window
from tests.support.fakes.models import chunk, sse, sse_text


def test_whom_a_run_acts_for_cannot_be_changed():
    with pytest.raises(dataclasses.FrozenInstanceError):
        RunContext(customer_id=1).customer_id = 2


def test_a_tools_copy_of_the_context_shares_the_runs_state():
    context = RunContext()
    dataclasses.replace(context, idempotency_key="call").state.usage += Usage(3, 4)
    assert (context.state.usage.total, RunContext().state.usage.total) == (7, 0)


class Forgetful(set):
    def add(self, source):
        pass


def test_an_empty_reply_gets_room_to_reason_whatever_the_process_remembers(alice, openai_server, monkeypatch):
    monkeypatch.setattr(window, "_seen_reasoning", Forgetful())
    openai_server.will(lambda body: sse_text("Thought.") if body["max_tokens"] > 600 else sse(chunk("length")))
    assert alice.ask().text == "Thought."
    assert [body["max_tokens"] for body in openai_server.bodies] == [600, 2648]


def test_room_to_reason_is_given_only_once(alice, openai_server):
    openai_server.will(sse(chunk("length")))
    assert alice.ask().outcome == "provider_error"
    assert [body["max_tokens"] for body in openai_server.bodies] == [600, 2648]
