"""Reading what OpenAI-compatible servers really send."""

import json

import pytest

from agents.models import ModelCall, ToolAudit
from conversations.models import Message, Run
from tests.support.clients.api import eventually, until
from tests.support.fakes.models import Response, chunk, fragment, refusal, sse, sse_call, sse_text

FIRST, SECOND = '{"order_number": "ORD-1001"}', '{"order_number": "ORD-1002"}'
STATUS, LIST = "get_order_status", "list_my_orders"
AZURE_OPENING = {"id": "", "model": "", "choices": [], "prompt_filter_results": []}
AZURE_CLOSING = {"id": "", "model": "", "choices": [{"index": 0, "finish_reason": None, "content_filter_results": {}}]}


def usage(prompt, completion):
    return {"prompt_tokens": prompt, "completion_tokens": completion}


@pytest.mark.parametrize(
    "response",
    [
        sse(AZURE_OPENING, chunk(content="a < b"), AZURE_OPENING, chunk("stop"), AZURE_CLOSING),
        sse(chunk(content="a < b", tool_calls=[]), chunk("stop", tool_calls=[])),
        sse(b": waiting\n\n", b"data:\n\n", b"event: ping\n\n", chunk(content="a < b"), chunk("stop")),
        sse(chunk(reasoning_content="hidden", reasoning="hidden"), chunk(content="a < b"), chunk("stop")),
        sse(
            chunk(content=[{"type": "thinking", "thinking": [{"text": "hidden"}]}, {"type": "text", "text": "a < b"}]),
            chunk("stop"),
        ),
        sse(*(chunk(content=piece) for piece in ("<th", "ink>hidden</", "think>\n\na ", "<", " b")), chunk("stop")),
        sse(f"data: {json.dumps(chunk('stop', content='a < b'))}".encode(), done=False),
        sse(f"data:{json.dumps(chunk('eos', content='a < b'))}\r\n\r\n".encode()),
    ],
    ids=["azure", "empty calls", "comments", "reasoning fields", "typed parts", "think tags", "unterminated", "crlf"],
)
def test_every_shape_of_text_gives_the_same_answer(alice, openai_server, response):
    openai_server.will(response)
    answer = alice.ask()
    assert (answer.text, answer.outcome) == ("a < b", "stop")


def test_a_model_can_be_marked_as_starting_inside_its_thinking(alice, openai_server, settings):
    settings.AI_PROFILE = {"starts_in_thinking": True}
    openai_server.will(sse_text("hidden", "</think>", "Answer"))
    assert alice.ask().text == "Answer"


def test_half_a_surrogate_pair_does_not_fail_the_turn(alice, openai_server):
    openai_server.will(sse_text("Hi ", "\ud83d", "\0", "😀"))
    assert alice.ask().text == "Hi \ufffd\ufffd😀"


ONE, TWO = [(STATUS, FIRST)], [(STATUS, FIRST), (STATUS, SECOND)]
CALL_SHAPES = {
    "fragments": (
        [fragment(STATUS, "", index=0, id="a"), fragment(None, FIRST[:9], index=0), fragment(None, FIRST[9:], index=0)],
        ONE,
    ),
    "no index": (
        [fragment(STATUS, FIRST[:9], id="a"), fragment(None, FIRST[9:]), fragment(STATUS, SECOND, id="b")],
        TWO,
    ),
    "no index or id": ([fragment(STATUS, FIRST, id=""), fragment(STATUS, SECOND, id="")], TWO),
    "all index 0": ([fragment(STATUS, FIRST, index=0, id="a"), fragment(STATUS, SECOND, index=0, id="b")], TWO),
    "indexes 1 and 3": (
        [
            fragment(STATUS, "", index=1, id="a"),
            fragment(STATUS, SECOND, index=3, id="b"),
            fragment("", FIRST, index=1),
        ],
        TWO,
    ),
    "one id twice": ([fragment(STATUS, FIRST, index=0, id="a"), fragment(STATUS, SECOND, index=1, id="a")], TWO),
    "name repeated": (
        [
            fragment(STATUS, FIRST[:9], index=0, id="a"),
            fragment(STATUS, FIRST[9:], index=0, id="a"),
            fragment(STATUS, "", index=0, id="a"),
        ],
        ONE,
    ),
    "name split": ([fragment("get_order", None, index=0, id="a"), fragment("_status", FIRST, index=0, id="")], ONE),
    "id apart": (
        [fragment(STATUS, None, index=0), fragment(None, None, index=0, id="a"), fragment("", FIRST, index=0)],
        ONE,
    ),
    "object arguments": ([fragment(STATUS, json.loads(FIRST), index=0, id="a")], ONE),
    **{
        f"arguments {empty!r}": ([fragment(LIST, empty, index=0, id="a")], [(LIST, "{}")])
        for empty in ("", " ", None, "null")
    },
}


@pytest.mark.parametrize(("fragments", "expected"), CALL_SHAPES.values(), ids=CALL_SHAPES)
def test_every_shape_of_call_runs_as_meant(alice, openai_server, fragments, expected):
    openai_server.will(sse(*fragments, chunk("stop")), sse_text("ok"))
    alice.ask()
    assert list(ToolAudit.objects.order_by("id").values_list("tool", "arguments", "outcome")) == [
        (*c, "ok") for c in expected
    ]


def test_two_glued_objects_never_run_as_one_call(alice, openai_server):
    openai_server.will(
        sse(fragment(STATUS, FIRST, index=0, id="a"), fragment(None, SECOND, index=0), chunk("stop")), sse_text("ok")
    )
    alice.ask()
    assert ToolAudit.objects.get().outcome == "invalid"


def test_text_that_looks_like_a_call_never_runs(alice, openai_server):
    openai_server.will(sse_text(f'<tool_call>{{"name": "{STATUS}", "arguments": {FIRST}}}</tool_call>'))
    assert alice.ask().tools == []
    assert not ToolAudit.objects.exists()


@pytest.mark.parametrize(
    "chunks",
    [
        [chunk(content="Hi"), chunk("stop"), {"choices": [], "usage": usage(7, 2)}],
        [chunk(content="H", usage=usage(7, 1)), chunk("stop", content="i", usage=usage(7, 2))],
        [chunk(content="Hi", usage=usage(7, 2)), chunk("stop", usage={})],
    ],
)
def test_usage_is_the_last_reported_and_is_summed_across_calls_only(alice, openai_server, chunks):
    openai_server.will(sse(fragment(LIST, "{}", index=0), chunk("tool_calls", usage(100, 10))), sse(*chunks))
    assert alice.ask().ending["usage"] == {"inputTokens": 107, "outputTokens": 12}


@pytest.mark.parametrize(
    "ending",
    [
        {"error": {"code": 502, "message": "upstream died"}},
        {"error": "plain text"},
        {"choices": [{"delta": {}, "error": {"code": "server_error", "message": "died"}}]},
        chunk("error"),
        b"data: {not json\n\n",
        b"data: [1, 2]\n\n",
        b"data: " + b"x" * 3_000_000,
        None,
    ],
    ids=lambda ending: str(ending)[:30],
)
def test_a_fault_after_text_ends_the_turn_and_keeps_the_text(alice, openai_server, ending):
    broken = (
        sse(chunk(content="Half"), ending)
        if ending
        else Response(sse(chunk(content="Half"), 0.1, done=False).pieces, complete=False)
    )
    openai_server.will(broken, sse_text("Whole"))
    answer = alice.ask()
    assert (answer.text, answer.outcome) == ("Half", "provider_error")
    assert (Message.objects.get(role="assistant").text, Run.objects.get().status) == ("Half", "failed")
    assert alice.ask().text == "Whole"


def test_a_stream_with_no_finish_reason_is_shown_as_unconfirmed(alice, openai_server):
    openai_server.will(sse(chunk(content="Half"), done=False))
    assert alice.ask().outcome == "unconfirmed"


@pytest.mark.parametrize(
    ("response", "requests"),
    [
        (refusal(400, "Failed to call a function", code="tool_use_failed"), 2),
        (sse({"error": {"code": "tool_use_failed", "message": "Failed"}}), 2),
        (refusal(503, "Overloaded"), 3),
        (refusal(429, "Slow down"), 3),
        (Response([b"<html>Bad gateway</html>"], 502), 3),
        (Response([b"{}"], 429, {"retry-after": "60"}), 1),
        (refusal(429, "No credit", code="insufficient_quota"), 1),
        (refusal(401, "Incorrect API key: sk-operator-secret"), 1),
        (Response([b'[{"error": {"code": 400, "message": "Bad"}}]'], 400), 1),
        (Response([b""], 307, {"location": "/elsewhere"}), 1),
    ],
)
def test_only_what_may_pass_is_retried_and_only_so_often(alice, openai_server, response, requests, caplog):
    openai_server.will(response)
    assert alice.ask().outcome == "provider_error"
    assert len(openai_server.received) == requests
    assert "sk-operator-secret" not in caplog.text
    assert "unexpected error" not in caplog.text


def test_a_server_that_is_not_there_gives_an_error_event(alice, openai_server, caplog):
    openai_server.shutdown()
    openai_server.server_close()
    assert alice.ask().outcome == "provider_error"
    assert "Cannot connect to 127.0.0.1" in caplog.text


def test_a_200_without_chunks_points_at_the_base_url(alice, openai_server, caplog):
    openai_server.will(Response([b'{"error": "Unexpected endpoint or method."}']))
    assert alice.ask().outcome == "provider_error"
    assert "base URL" in caplog.text


def test_comments_and_empty_chunks_do_not_hold_off_the_timeout(alice, openai_server, settings):
    settings.CHAT_TIMEOUT_SECONDS = 0.3
    openai_server.will(sse(*[b": processing\n\n", chunk(content=""), 0.02] * 50, chunk("stop", content="Late")))
    assert alice.ask().outcome == "timeout"


def test_a_slow_tool_call_does_hold_it_off(alice, openai_server, settings):
    settings.CHAT_TIMEOUT_SECONDS = 1.5
    slow = [step for character in FIRST for step in (fragment(None, character, index=0), 2 / len(FIRST))]
    openai_server.will(sse(fragment(STATUS, "", index=0), *slow, chunk("tool_calls")), sse_text("ok"))
    assert alice.ask().outcome == "stop"


def test_stopping_closes_the_upstream_connection(alice, openai_server):
    openai_server.will(sse(*[chunk(content="a "), 0.02] * 1000))
    for _ in range(10):
        with alice.asking() as events:
            until(events, "delta")
    eventually(lambda: not openai_server.open_streams, seconds=5)
    openai_server.will(sse_call(), sse_text("ok"))
    assert alice.ask().text == "ok"
    assert ModelCall.objects.filter(outcome="stopped", estimated=True).count() == 10
