"""Faults that can be staged inside one process. benchmarks/faults.py stages the rest."""

import json
import logging
import socket
import time
from contextlib import contextmanager

import pytest
from django.db import OperationalError, transaction

from agents import registry
from agents.core import ProviderError, tool
from agents.models import ModelCall
from chatsite.runtime import database, logs
from chatsite.server import limits, streaming
from conversations.engine.runs import admission, upkeep
from conversations.models import Message, Run
from tests.support.clients.api import Answer, assert_problem, eventually, until
from tests.support.fakes.models import Gate, calls, says


@pytest.mark.postgresql
def test_a_commit_that_fails_after_it_worked_is_not_repeated(alice, model, monkeypatch):
    failures = []

    class Unsure:
        @staticmethod
        @contextmanager
        def atomic():
            with transaction.atomic():
                yield
            if not failures and Run.objects.filter(status="completed"):
                failures.append(OperationalError("The connection broke."))
                raise failures[0]

    monkeypatch.setattr(database, "transaction", Unsure)
    assert alice.ask().outcome == "stop" and failures
    assert (Message.objects.count(), ModelCall.objects.count()) == (2, 1)


@pytest.mark.postgresql
def test_work_that_is_overdue_is_refused_and_rolled_back(alice, model, monkeypatch):
    alice.ask()
    reserve, finished = upkeep.storage.token_limit.reserve, []
    monkeypatch.setattr(database, "DEADLINE_SECONDS", 0.3)
    monkeypatch.setattr(
        upkeep.storage.token_limit, "reserve", lambda *a: (time.sleep(0.6), finished.append(reserve(*a)))
    )
    assert_problem(alice.send_message("Late"), 503, "unavailable")
    monkeypatch.undo()
    eventually(lambda: finished)
    assert alice.ask().outcome == "stop" and not Message.objects.filter(text="Late")


def test_lasting_strain_turns_new_turns_away_and_lets_running_ones_finish(alice, model, monkeypatch):
    model.will(says("Still ", gate := Gate(), "here."), says("Yes."))
    with alice.asking() as events, monkeypatch.context() as strain:
        first = [next(events), until(events, "delta")]
        strain.setattr(admission, "WARY_SECONDS", 0.5)
        strain.setattr(database, "backlog_seconds", lambda: 5)
        assert alice.ask("A burst is let in").outcome == "stop"
        strain.setattr(admission, "STRAINED_SECONDS", 1.5)
        eventually(admission.gauge.is_overloaded)
        assert_problem(refused := alice.send_message(), 503, "overloaded")
        gate.open()
        assert refused.headers["Retry-After"] and Answer([*first, *events]).text == "Still here."
    eventually(lambda: time.monotonic() > admission.gauge._wary_until)
    assert alice.ask().outcome == "stop"


def test_a_body_that_stalls_is_given_up(alice, monkeypatch):
    monkeypatch.setattr(limits, "STALL_SECONDS", 0.1)
    for path in (b"/api/chat", b"/api/orders"):
        with socket.create_connection((alice.base_url.host, alice.base_url.port), 5) as client:
            client.sendall(b"POST %b HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{" % path)
            assert client.recv(99).startswith(b"HTTP/1.1 408")


def test_logs_carry_the_trace_id_and_no_content(alice, model, caplog, monkeypatch):
    @tool
    def crash(text: str) -> None:
        """Fails."""
        raise ValueError(text)

    registry.register_tool(crash)
    monkeypatch.setattr(caplog.handler, "formatter", logs.Formatter(as_json=True))
    model.will(calls("crash", text="wombat"), ["Dear numbat "], [ProviderError("HTTP 400: cannot take 'a quokka'")])
    first = alice.ask("I am a Quokka")
    alice.ask("Again", first.conversation)
    eventually(lambda: caplog.text.count("Turn ended") == 2)
    lines = list(map(json.loads, caplog.text.splitlines()))
    assert {line["trace_id"] for line in lines} == set(Run.objects.values_list("trace_id", flat=True))
    assert "ValueError" in caplog.text and "HTTP 400: cannot take" in caplog.text
    assert not [word for word in ("quokka", "wombat", "numbat") if word in caplog.text.lower()]
    assert [logging.getLevelName(line["level"]) for line in lines if "ValueError" in str(line)] == [logging.ERROR]


def test_a_run_that_was_given_up_writes_no_more(alice, model):
    model.will([gate := Gate(), *calls("list_my_orders")], says("Late."))
    with alice.asking() as events:
        first = next(events)
        Run.objects.update(status="interrupted")
        gate.open()
        assert Answer([first, *events]).outcome == "interrupted"
    assert [message.role for message in Message.objects.all()] == ["user"]


def test_a_client_that_stops_reading_is_dropped(shop, alice, model, monkeypatch, caplog):
    monkeypatch.setattr(streaming, "STALL_SECONDS", 0.1)
    shop.configure(max_output_tokens=2_000_000, checks_facts=False)
    model.will([*["x" * 100_000, 0.001] * 190, Gate()])
    with alice.asking():
        eventually(lambda: "without completing response" in caplog.text and not upkeep.live)
