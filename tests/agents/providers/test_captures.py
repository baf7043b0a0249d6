"""Replies recorded from real Ollama and llama.cpp servers, and the parsers under any split of the bytes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.core import TextDelta
from agents.models import ToolAudit
from agents.providers.framing import END_OF_STREAM, Events
from agents.providers.think_tags import ThinkTags
from tests.support.fakes.captures import CAPTURES, split
from tests.support.fakes.models import Response

SERVERS = ["ollama-native", "ollama-openai", "llama-server"]
seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)


@pytest.fixture
def replay(request, server):
    upstream = request.getfixturevalue("ollama_server" if server == "ollama-native" else "openai_server")

    def recorded(name):
        body = (CAPTURES / server / f"{name}.response.txt").read_bytes()
        status = int((CAPTURES / server / f"{name}.headers.txt").read_text().split()[1])
        return Response([body[start : start + 97] for start in range(0, len(body), 97)], status)

    return lambda *names: upstream.will(*map(recorded, names))


@pytest.mark.parametrize("server", SERVERS)
@pytest.mark.parametrize(("name", "tool"), [("tool_call", "get_order_status"), ("tool_call_no_args", "list_my_orders")])
def test_a_call_runs_and_is_answered(alice, replay, name, tool):
    replay(name, "after_tool")
    answer = alice.ask()
    assert (answer.tools, answer.text, answer.outcome) == ([tool], "Your order ORD-1001 is shipped.", "stop")
    assert answer.ending["usage"]["inputTokens"] > 1200
    assert ToolAudit.objects.get().outcome == "ok"


@pytest.mark.parametrize("server", SERVERS)
def test_text_reasoning_and_a_cut_reply(alice, replay):
    replay("text", "thinking", "length")
    assert alice.ask("One").text == "Hello! How can I help you today?"
    thought = alice.ask("Two").text
    assert "Paris" in thought and "user asks" not in thought
    assert alice.ask("Three").outcome == "length"


@pytest.mark.parametrize("server", SERVERS)
def test_a_call_cut_by_the_token_limit_does_not_run(alice, replay):
    replay("length_in_tool_call", "text")
    assert alice.ask().text == "Hello! How can I help you today?"
    assert not ToolAudit.objects.filter(outcome="ok").exists()


@pytest.mark.parametrize(
    ("server", "name", "logged"),
    [
        *((server, "unknown_model", "not found") for server in SERVERS[:2]),
        *((server, "tools_unsupported", "does not support tools") for server in SERVERS[:2]),
        *((server, "empty_reply", "empty") for server in SERVERS[:2]),
        ("ollama-native", "thinking_unsupported", "does not support thinking"),
        ("llama-server", "unknown_model_router", "not found"),
    ],
)
def test_a_failure_is_an_error_event_with_its_cause_in_the_log(alice, replay, name, logged, caplog):
    replay(name)
    assert alice.ask().outcome == "provider_error"
    assert logged in caplog.text


@seeded
@given(
    st.lists(st.lists(st.sampled_from([b"{}", "é\u2028".encode(), b"data: x"]), min_size=1, max_size=3), max_size=5),
    st.sampled_from([b"\n", b"\r\n", b"\r"]),
    st.lists(st.integers(0, 400)),
)
def test_any_split_of_the_bytes_gives_the_same_events(events, newline, cuts):
    whole = b"".join(
        b": comment%b%b%b" % (newline, b"".join(b"data:" + line + newline for line in event), newline)
        for event in events
    )
    parser = Events()
    found = [event for piece in [*split(whole, cuts), END_OF_STREAM] for event in parser.feed(piece)]
    assert found == [b"\n".join(event) for event in events]


@seeded
@given(
    st.lists(st.sampled_from(["a < b", "<th", "<think>x < y</think>", "<thinking></thinking>", "ok "])),
    st.lists(st.integers(0, 400)),
)
def test_any_split_of_the_text_gives_the_same_answer(parts, cuts):
    tags = ThinkTags(thinking=False)
    updates = [update for piece in split("".join(parts), cuts) for update in tags.feed(piece)] + tags.flush()
    answer = "".join(update.text for update in updates if isinstance(update, TextDelta))
    assert answer == "".join(part for part in parts if not part.startswith("<think"))
