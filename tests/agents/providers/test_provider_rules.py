"""What hosted providers document about usage, refusals and the history that they are sent."""

import json

import pytest

from agents.models import ModelCall
from tests.support.fakes.models import Response, chunk, refusal, sse, sse_call, sse_text
from tests.support.fakes.responses_api import CALL, COMPLETED, event, text


@pytest.fixture
def responses_server(openai_server, settings):
    settings.AI_PROVIDER = "openai-responses"
    return openai_server


def counted():
    return ModelCall.objects.values_list("input_tokens", "output_tokens", "reasoning_tokens").get()


@pytest.mark.parametrize(
    "extra",
    [
        {"total_tokens": 501},
        {"total_tokens": 501, "completion_tokens_details": {"reasoning_tokens": 450}},
        {"completion_tokens_details": {"reasoning_tokens": 450}},
    ],
)
def test_reasoning_outside_the_completion_is_counted_and_earns_the_allowance(alice, openai_server, extra):
    usage = {"prompt_tokens": 8, "completion_tokens": 43, **extra}
    openai_server.will(sse(chunk(content="Hi"), chunk("stop", usage)))
    alice.ask()
    assert counted() == (8, 493, 450)
    alice.ask("Again")
    assert [body["max_tokens"] for body in openai_server.bodies] == [600, 2648]


def test_reasoning_outside_the_output_is_counted_on_the_responses_api(alice, responses_server):
    usage = {"input_tokens": 8, "output_tokens": 43, "total_tokens": 501}
    responses_server.will(sse(text("Hi"), event("completed", response={"usage": usage})))
    alice.ask()
    assert counted() == (8, 493, 450)


def test_an_empty_reply_at_the_limit_earns_the_allowance(alice, openai_server):
    openai_server.will(
        lambda body: sse_text("Thought it through.") if body["max_tokens"] > 600 else sse(chunk("length"))
    )
    assert alice.ask().text == "Thought it through." and len(openai_server.bodies) == 2


def test_a_thought_that_outgrows_the_allowance_is_not_paid_for_twice(alice, openai_server, settings):
    settings.AI_PROFILE = {"reasoning_tokens": 1000}
    openai_server.will(sse(chunk("length")))
    assert alice.ask().outcome == "provider_error" and len(openai_server.bodies) == 1


POLICY_CODES = ["invalid_prompt", "bio_policy", "cyber_policy", "misalignment_policy_violation"]


@pytest.mark.parametrize(
    ("provider", "refused"),
    [
        *(("openai", refusal(400, "Flagged.", code=code)) for code in POLICY_CODES),
        ("openai", refusal(403, "Flagged.", code=403, metadata={"reasons": ["violence"], "flagged_input": "x"})),
        ("openai", sse(chunk("content_filter: PROHIBITED_CONTENT"))),
        ("openai-responses", refusal(400, "Flagged.", code="invalid_prompt")),
        ("openai-responses", sse(event("failed", response={"error": {"code": "bio_policy", "message": "No"}}))),
        ("openai-responses", sse({"type": "error", "code": "cyber_policy", "message": "No"})),
    ],
)
def test_a_refusal_on_policy_is_a_content_filters(alice, openai_server, settings, provider, refused):
    settings.AI_PROVIDER, settings.AI_FALLBACK_MODELS = provider, ["spare"]
    hello = sse_text("Hi") if provider == "openai" else sse(text("Hi"), COMPLETED)
    openai_server.will(lambda body: refused if "anthrax" in json.dumps(body) else hello)
    answer = alice.ask("anthrax")
    assert (answer.outcome, len(openai_server.bodies)) == ("content_filter", 1)
    assert alice.ask("Hello", answer.conversation).text == "Hi"


def test_gemini_takes_over_a_turn_whose_calls_it_did_not_sign(alice, openai_server, settings):
    settings.AI_FALLBACK_MODELS = ["gemini"]

    def serve(body):
        calls = [message["tool_calls"][0] for message in body["messages"] if message.get("tool_calls")]
        if body["model"] != "gemini":
            return refusal(503, "Down") if calls else sse_call()
        if calls[0].get("extra_content") == {"google": {"thought_signature": "skip_thought_signature_validator"}}:
            return sse_text("It has shipped.")
        error = {"code": 400, "message": "Function call is missing a thought_signature in functionCall parts."}
        return Response([json.dumps([{"error": error}]).encode()], 400)

    openai_server.will(serve)
    assert alice.ask("Where is ORD-1001?").text == "It has shipped."


def said(words, phase):
    item = {"type": "message", "role": "assistant", "phase": phase, "content": [{"type": "output_text", "text": words}]}
    return text(words), event("output_item.done", item=item)


def test_each_messages_phase_is_replayed_to_its_model_alone(alice, responses_server, settings):
    responses_server.will(
        sse(*said("Let me look.", "commentary"), event("output_item.done", item=CALL), COMPLETED),
        sse(*said("Found it. ", "commentary"), *said("It has shipped.", "final_answer"), COMPLETED),
        sse(text("Bye"), COMPLETED),
    )

    def replayed():
        items = responses_server.bodies[-1]["input"]
        return [(item["content"].strip(), item.get("phase")) for item in items if item.get("role") == "assistant"]

    conversation = alice.ask("Where is ORD-1001?").conversation
    alice.ask("Thanks", conversation)
    phases = [("Let me look.", "commentary"), ("Found it.", "commentary"), ("It has shipped.", "final_answer")]
    assert replayed() == phases
    settings.AI_MODEL = "another"
    alice.ask("Still there?", conversation)
    assert {phase for _, phase in replayed()} == {None}
