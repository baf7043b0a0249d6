"""No text may hold the event loop. These count steps; `benchmarks/stalls.py` measures time."""

import asyncio
import json
import logging
import threading
from contextlib import suppress
from datetime import date

import pytest

from agents import registry
from agents.core import Agent, Finish, Limits, Message, ModelSpec, ProviderError, TextDelta, ToolCall, tool
from agents.facts import checker
from agents.facts.evidence import conversation as evidence
from agents.facts.gate import Gate
from agents.facts.reading import prose, sentences, splitting
from agents.providers.framing import Decoder
from agents.providers.think_tags import ThinkTags
from chatsite.lib import offload
from chatsite.runtime import logs
from conversations import models
from conversations.evals.anonymous import Anonymiser
from tests.support.clients.api import Client, assert_problem
from tests.support.fakes.models import call, calls, says

FALSE = "Order ORD-9999 has shipped."


def test_a_guests_run_of_at_signs_is_read_at_once(shop, model):
    """The pattern for addresses was cubic, so this would have taken a day."""
    shop.configure(max_message_characters=100_000)
    model.will(says(FALSE))
    answer = shop.client("alice").ask("@" * 100_000)
    assert answer.outcome == "stop" and "has shipped" not in answer.text


@pytest.mark.parametrize("piece", ["@", "a@", "a"])
def test_patterns_for_addresses_are_linear(piece):
    text = piece * 1_000_000 + "/"
    assert not list(sentences.addresses_in(text)) and text == Anonymiser().text(text)


def test_a_long_text_is_cut_between_its_figures():
    text = "We refund $1 234,50 by 5 May 2027. " * 400
    assert set(splitting.sentences_in(text)) == {text[:35]}
    pieces = list(splitting.sentences_in(endless := text.replace(". ", " and ")))
    assert "".join(pieces) == endless and max(map(len, pieces)) < sentences.LONGEST_SENTENCE + 20


def test_a_slow_check_leaves_the_event_loop_and_keeps_its_verdict(alice, model, monkeypatch):
    threads = set()
    monkeypatch.setattr(offload, "BRIEF_SECONDS", -1)
    monkeypatch.setattr(
        checker, "_CHECKS", (("", lambda _: threads.add(threading.current_thread().name) or ()), *checker._CHECKS)
    )
    model.will(calls("get_order_status", order_number="ORD-1001"), says("ORD-1001 has ", "shipped. ", FALSE))
    text = alice.ask().text
    assert text.startswith("ORD-1001 has shipped. ") and "ORD-9999 has" not in text
    assert threads and all(name.startswith("long-text") for name in threads)


def test_a_check_that_is_abandoned_anywhere_leaves_no_trace(monkeypatch):
    results = [json.dumps({"order_number": f"ORD-100{n}", "status": s}) for n, s in enumerate(("shipped", "cancelled"))]
    messages = [Message("tool", result, tool="get_order_status") for result in results]
    known = evidence.Evidence("", messages, registry.tools.values(), "en")
    reply = "It was cancelled. ORD-1000 has shipped, as I said. It was cancelled. "
    for checkpoints in range(1, 10_000):
        gate = Gate(checker.Checker(lambda: known, "en", date(2027, 1, 2)).check, has_results=True)
        clock = iter([0] * checkpoints)
        monkeypatch.setattr(offload, "perf_counter", lambda clock=clock: next(clock, 1))
        was_whole = False
        with suppress(offload.TakesLong):
            was_whole = gate.add(reply) and not offload.briefly(gate.check)
        gate.check()
        assert gate.release() == "It was cancelled. ORD-1000 has shipped, as I said. "
        assert gate.fault.kind == "statement" and gate.withheld == "It was cancelled."
        if was_whole:
            break
    assert checkpoints > 5


def test_one_tenants_long_texts_wait_for_each_other_and_not_anothers():
    async def race():
        release, started = threading.Event(), []

        def read_slowly():
            started.append(1)
            release.wait(30)

        noisy = [asyncio.create_task(offload.in_thread(1, read_slowly)) for _ in range(10)]
        await asyncio.sleep(0)
        noisy[0].cancel()
        assert await offload.in_thread(2, len, "quiet") == 5
        assert len(started) <= 1
        release.set()
        await asyncio.gather(*noisy[1:])

    asyncio.run(race())


def test_reading_one_conversation_never_locks_out_another(monkeypatch):
    reading, release, read = threading.Event(), threading.Event(), prose.Prose

    def slowly(texts, words):
        if "slow" in texts:
            reading.set()
            release.wait(5)
            reading.clear()
        return read(texts, words)

    monkeypatch.setattr(evidence, "Prose", slowly)
    slow, quick = (evidence.Evidence("", [Message("user", text)], [], "en") for text in ("slow", "5"))
    threading.Thread(target=lambda: slow.said).start()
    reading.wait(5)
    assert quick.said.codes == {"5"} and reading.is_set()
    release.set()


class ArrivedModel:
    """Its whole reply is there, so it never waits."""

    def __init__(self, updates):
        self.updates, self.requests = updates, []

    async def stream(self, request):
        self.requests.append(request)
        for update in [*self.updates, Finish()]:
            yield update


def run_beside_another_task(agent):
    """The agent's updates, each with the number of steps that the other task had by then."""

    async def run():
        steps = []

        async def other():
            while True:
                steps.append(await asyncio.sleep(0))

        task = asyncio.create_task(other())
        updates = [(update, len(steps)) async for update in agent.run([Message("user", "Hi")])]
        task.cancel()
        return updates

    return asyncio.run(run())


@pytest.mark.parametrize("pieces", [["a" * 100_000], ["a"] * 100_000], ids=["in one chunk", "by character"])
def test_deltas_are_few_and_short_however_a_reply_is_cut(pieces):
    updates = run_beside_another_task(Agent(client=ArrivedModel(list(map(TextDelta, pieces))), model=ModelSpec("m")))
    texts = [update.text for update, _ in updates[:-1]]
    assert "".join(texts) == "".join(pieces) and len(texts) < 3000 and max(map(len, texts)) <= 1000
    assert updates[-1][1] >= len(pieces) // 1000


def test_a_long_reply_that_breaks_off_keeps_all_that_arrived(alice, model):
    model.will([*["so "] * 1020, ProviderError("The connection was lost.")])
    answer = alice.ask()
    assert answer.types[-1] == "error" and answer.text.count("so") == 1020


def test_a_turn_ends_once_its_results_are_too_long():
    @tool(read_only=True)
    async def read_all():
        """Gives a long result."""
        return "a" * 30_000

    model = ArrivedModel([ToolCall("read_all")] * 10)
    run_beside_another_task(Agent(client=model, model=ModelSpec("m"), tools=(read_all,), limits=Limits(20)))
    assert [bool(request.tools) for request in model.requests] == [True, False]


def test_only_the_latest_of_a_very_long_history_is_read(shop, alice, model):
    shop.configure(max_history_messages=500)
    conversation = alice.ask().conversation

    def add(count, size):
        texts = [(role, f"{number} " + "a" * size) for number in range(count) for role in ("user", "assistant")]
        fields = {"tenant": shop.tenant, "conversation_id": conversation}
        models.Message.objects.bulk_create(models.Message(role=role, text=text, **fields) for role, text in texts)
        alice.ask("And?", conversation)
        return [text.partition(" ")[0] for role, text in model.dialogue() if role == "user"]

    assert add(100, 10) == ["Hello", *map(str, range(100)), "And?"]
    assert add(5, 90_000) == ["3", "4", "And?"]


def test_a_body_of_countless_values_is_refused_and_one_of_commas_is_not(alice, model):
    messages = [
        {"role": "user", "content": '\\",[{' * 60_000},
        {"role": "assistant"},
        {"role": "user", "content": "Hi"},
    ]
    body = {"model": "support", "messages": messages}
    assert alice.post("/v1/chat/completions", json=body).status_code == 200
    flood = alice.post("/api/chat", json={"message": "\\", "other": [[]] * 60_000})
    assert "50,000 JSON values" in assert_problem(flood, 400)


def test_a_long_resent_history_still_continues_its_conversation(alice, model):
    messages = [{"role": role, "content": "a b"} for role in ("user", "assistant") * 3000 + ("user",)]
    first = alice.post("/v1/chat/completions", json={"model": "support", "messages": messages}).json()
    messages += [first["choices"][0]["message"], {"role": "user", "content": "More"}]
    alice.post("/v1/chat/completions", json={"model": "support", "messages": messages}).raise_for_status()
    assert models.Conversation.objects.get().runs.count() == 2


def test_an_id_that_each_event_would_repeat_is_short(alice, model):
    params = {"name": "ask_support", "arguments": {"message": "Hi"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    for hostile in ({"id": "a" * 501}, {"params": params | {"_meta": {"progressToken": "a" * 501}}}):
        assert "500" in alice.post("/mcp", json=request | hostile).json()["error"]["message"]


def test_a_providers_chunk_of_countless_values_or_tags_is_refused():
    with pytest.raises(ProviderError, match="values"):
        Decoder(list)(json.dumps([[]] * 20_000).encode())
    with pytest.raises(ProviderError, match="think tags"):
        ThinkTags(thinking=False).feed("<think>a</think>b" * 10_000)


def test_huge_arguments_are_not_validated(alice, model):
    model.will([call("get_order_status", **dict.fromkeys(map(str, range(5000)))), Finish("tool_calls")], says("No."))
    alice.ask()
    assert "32,000 characters" in model.tool_result()["message"]


def test_an_error_in_a_very_long_conversation_is_logged_without_its_text():
    record = logging.makeLogRecord(
        {"name": "test", "msg": "Failed: %s", "args": (ProviderError("HTTP 400: near zebra"),)}
    )
    with logs.about(logs.Subject(private_texts=lambda: ["zebra " * 100_000])):
        line = logs.Formatter(as_json=False).format(record)
    assert "HTTP 400" in line and "zebra" not in line and "near" not in line


@pytest.mark.parametrize("path", ["/api/chat", "/api/conversations"])
def test_headers_that_are_slow_to_parse_never_reach_a_parser(site, path, monkeypatch):
    unquoted = []
    monkeypatch.setattr("django.core.handlers.asgi.parse_cookie", lambda cookie: unquoted.append(cookie) or {})
    with Client(site) as stranger:
        for headers in ({"Content-Type": 'a;"' + ";" * 2000}, {"Cookie": "a=" + "a" * 40_000}):
            assert_problem(stranger.post(path, headers=headers), 431)
        stranger.request("POST" if "chat" in path else "GET", path, headers={"Cookie": 'a=1; b="' + "\\" * 9000 + '"'})
    assert unquoted and set(unquoted) == {"a=1"}
