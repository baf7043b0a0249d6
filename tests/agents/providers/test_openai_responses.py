import pytest

from tests.support.fakes.models import refusal, sse
from tests.support.fakes.responses_api import CALL, COMPLETED, event, text

REASONING = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}


@pytest.fixture
def server(openai_server, settings):
    settings.AI_PROVIDER = "openai-responses"
    return openai_server


def test_a_tool_turn_replays_its_reasoning_and_stores_nothing(alice, server):
    thought = event("reasoning_summary_text.delta", delta="Secret")
    done = [event("output_item.done", item=item) for item in (REASONING, CALL)]
    server.will(
        sse(thought, *done, COMPLETED, done=False), sse(text("It "), text("has shipped."), COMPLETED, done=False)
    )
    answer = alice.ask("Where is ORD-1001?")
    assert (answer.text, answer.ending["usage"]) == ("It has shipped.", {"inputTokens": 20, "outputTokens": 10})
    alice.ask("Thanks", answer.conversation)
    for body in server.bodies[1:]:
        _, _, reasoning, call, result, *_ = body["input"]
        assert (reasoning, call["call_id"], body["store"]) == (REASONING, result["call_id"], False)
    assert (server.received[0].path, server.bodies[0]["max_output_tokens"]) == ("/v1/responses", 600 + 2048)
    assert "get_order_status" in [tool["name"] for tool in server.bodies[0]["tools"]]


@pytest.mark.parametrize(
    ("last", "outcome"),
    [
        ([], "unconfirmed"),
        ([event("incomplete", response={"incomplete_details": {"reason": "max_output_tokens"}})], "length"),
        ([event("failed", response={"error": {"code": "server_error", "message": "No"}})], "provider_error"),
        ([{"type": "error", "code": "rate_limit_exceeded", "message": "No"}], "provider_error"),
        ([{"error": {"message": "No"}}], "provider_error"),
    ],
)
def test_endings(alice, server, last, outcome):
    server.will(sse(text("Half"), *last))
    answer = alice.ask()
    assert (answer.text, answer.outcome) == ("Half", outcome)


def test_a_refused_temperature_is_left_out(alice, server):
    server.will(refusal(400, "Unsupported parameter: 'temperature'"), sse(text("Hi"), COMPLETED))
    assert alice.ask().text == "Hi"
    assert ["temperature" in body for body in server.bodies] == [True, False]
