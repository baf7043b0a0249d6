"""Runs that outlive their connections, and requests that are repeated."""

import pytest

from conversations.engine.runs import upkeep
from conversations.models import Message, Run
from conversations.protocols import native
from tests.support.clients.api import Answer, assert_problem, at_once, eventually, read_events, until
from tests.support.fakes.models import Gate, says

pytestmark = pytest.mark.postgresql


@pytest.fixture
def gate(model):
    model.will(says("One ", "two ", gate := Gate(), "three."))
    return gate


def start_and_hang_up(client):
    with client.asking(resumable=True) as events:
        return next(events).data["runId"], until(events, "delta")


def test_an_answer_is_picked_up_where_it_left_off(alice, gate):
    run, seen = start_and_hang_up(alice)
    with alice.stream("GET", f"/api/runs/{run}/events", headers={"Last-Event-ID": seen.id}) as response:
        events = read_events(response)
        assert next(events).data == {"text": "two "}
        gate.open()
        assert [event.type for event in events] == ["delta", "done"]
    stored = list(read_events(alice.get(f"/api/runs/{run}/events", headers={"Last-Event-ID": seen.id})))
    assert [event.data.get("text") for event in stored] == ["two ", "three.", None]
    assert Answer(read_events(alice.get(f"/api/runs/{run}/events"))).text == "One two three."


def test_stop_is_its_own_route(alice, bob, outsider, gate, model):
    run, _ = start_and_hang_up(alice)
    eventually(lambda: gate.arrivals)
    for stranger in (bob, outsider):
        assert_problem(stranger.post(f"/api/runs/{run}/stop"), 404)
        assert_problem(stranger.get(f"/api/runs/{run}/events"), 404)
    assert [alice.post(f"/api/runs/{run}/stop").json() for _ in range(2)] == [{"finishReason": "stopped"}] * 2
    assert (model.open_streams, Message.objects.latest("id").text) == (0, "One two ")


def test_a_run_that_nobody_watches_stops(alice, gate, monkeypatch):
    monkeypatch.setattr(native, "RESUMABLE_SECONDS", 0.2)
    start_and_hang_up(alice)
    eventually(lambda: Run.objects.get().status == "stopped")


def test_a_repeated_key_starts_no_second_turn(alice, bob, model):
    alice.headers["Idempotency-Key"] = bob.headers["Idempotency-Key"] = "k1"
    answers = [*at_once(8, lambda _: alice.ask("Hi")), alice.ask("Hi")]
    assert len({(answer.run, answer.text) for answer in answers}) == len(model.requests) == 1
    assert_problem(alice.send_message("Something else"), 422, "idempotency_key_reused")
    assert bob.ask("Hi").run != answers[0].run


def test_a_run_whose_process_died_reads_as_interrupted(alice, model):
    answer = alice.ask()
    eventually(lambda: not upkeep.live)
    Run.objects.update(status="running", events="", lease_ends_at=Run.objects.get().started_at)
    events = read_events(alice.get(f"/api/runs/{answer.run}/events", headers={"Last-Event-ID": "3"}))
    assert [event.data["code"] for event in events] == ["interrupted"]
