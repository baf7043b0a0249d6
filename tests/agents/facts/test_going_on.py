"""What follows a withheld sentence: the second draft, and how it is joined to the first."""

import re

import pytest

from agents import registry
from agents.core import Finish, Message, ProviderError, tool
from agents.core.history import repair
from agents.middleware.fact_check import GO_ON
from agents.models import WithheldStatement
from agents.providers.scripted.dialogue import read_turns
from tests.support.clients.api import assert_valid_history
from tests.support.fakes.models import call, calls, says

LOOKUP = calls("get_order_status", order_number="ORD-1001")
SHIPPED = "Order ORD-1001 has shipped, and no delivery is recorded yet."


def words(text):
    return says(*re.findall(r"\s*\S+|\s+", text))


def test_a_second_draft_that_hands_over_is_not_contradicted(alice, model):
    model.will(words("I've transferred you to our team."), calls("transfer_to_human"))
    answer = alice.ask("I want to complain about my parcel")
    assert answer.outcome == "handoff" and answer.text == ""


def test_what_was_true_before_a_tool_ran_is_not_said_after_it(alice, model):
    @tool
    def pause_subscription() -> dict:
        """Changes something without a confirmation."""
        return {"ok": True}

    registry.register_tool(pause_subscription)
    model.will(words("I've paused your subscription."), calls("pause_subscription"), words("We'll send you a voucher."))
    assert alice.ask().text.startswith("I can't promise that.")


def test_code_says_the_fact_if_the_second_call_fails(alice, model):
    model.will(LOOKUP, words("Thanks for asking. It was delivered."), [ProviderError("It is down.")])
    answer = alice.ask("Where is ORD-1001?")
    assert (answer.text, answer.outcome) == (f"Thanks for asking. {SHIPPED}", "stop")
    assert [row.remedy for row in WithheldStatement.objects.all()] == ["retried"]


def test_a_second_draft_that_is_cut_off_ends_as_such(alice, model):
    model.will(LOOKUP, words("It was delivered."), ["It has shipped and", Finish("length")])
    assert alice.ask("Where is ORD-1001?").outcome == "length"


def test_the_note_does_not_push_the_question_out_of_the_history(alice, model, shop):
    shop.configure(max_history_messages=2)
    model.will(LOOKUP, words("It was delivered."), words("It has shipped."))
    alice.ask("Where is ORD-1001?")
    assert model.dialogue()[0] == ("user", "Where is ORD-1001?") and model.tool_result()["status"] == "shipped"
    assert_valid_history(model.requests[-1].messages)


@pytest.mark.parametrize(
    ("first", "again", "whole"),
    [
        ("I found it. It was delivered.", "- Carrier: UPS", "I found it. \n\n- Carrier: UPS"),
        ("- Carrier: UPS\n- It was delivered.", "- It has shipped.", "- Carrier: UPS\n- It has shipped."),
        ("- Carrier: UPS\n- It was delivered.", "It was delivered.", f"- Carrier: UPS\n\n{SHIPPED}"),
        ("Hello!\n\nIt was delivered.", ["It has shipped.\n\nBye.\n"], "Hello!\n\nIt has shipped.\n\nBye.\n"),
    ],
)
def test_lists_and_paragraphs_keep_their_shape(alice, model, first, again, whole):
    model.will(LOOKUP, words(first), words(again) if isinstance(again, str) else says(*again))
    assert alice.ask("Where is ORD-1001?").text == whole


@pytest.mark.parametrize("is_in_the_first_draft", [True, False])
def test_half_a_sentence_does_not_run_into_the_answer_from_a_tool(alice, model, is_in_the_first_draft):
    lie = ["Sorry, ", "ORD-1001 was cancelled."]
    lookup = [call("get_order_status", order_number="ORD-1001"), Finish()]
    model.will(*([lie + lookup] if is_in_the_first_draft else [says(*lie), lookup]), words("It has shipped."))
    assert alice.ask("Where is ORD-1001?").text == "Sorry, …\n\nIt has shipped."


def test_the_scripted_provider_does_not_take_the_note_for_a_question():
    note = Message("user", GO_ON.format(sentence="I've cancelled ORD-1002.", reason="", truth=""), is_note=True)
    question = Message("user", "Hello")
    for messages in ([question, note], [question, Message("assistant", "Hi."), note]):
        assert read_turns(repair(messages))[-1].text == "Hello"
