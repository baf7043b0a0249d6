"""What a shop's backend answers is bounded, and the owner is told which value is at fault."""

import threading

import pytest

from tests.support.clients.api import eventually
from tests.support.records.orders import RETURN, confirm, standing

pytestmark = pytest.mark.usefixtures("recent_delivery")

ORDER = {"number": "ORD-1001", "customer_id": "alice", "status": "shipped"}
TOO_MUCH = "x" * 3_000_000


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"total": "99999999999.9999"}, "order.total"),
        ({"delivered_at": "9999-12-31"}, "order.delivered_at"),
        ({"status": "private"}, "order.status"),
        ({"number": "private - at `$.private`"}, "order.number"),
        ({"items": [{"name": "private", "price": "1e11"}]}, "order.items[0].price"),
    ],
)
def test_a_value_that_is_refused_is_named_and_not_quoted(alice, backend, fields, place):
    backend.answer = lambda call: (200, {"order": ORDER | fields})
    assert "isn't answering" in alice.ask("Where is ORD-1001?").text
    eventually(standing)
    assert place in standing() and "private" not in standing()


def test_a_huge_answer_is_not_decoded(alice, backend):
    backend.answer, backend.handle_error = lambda call: (200, {"order": ORDER, "log": TOO_MUCH}), lambda *_: None
    assert "isn't answering" in alice.ask("Where is ORD-1001?").text
    eventually(lambda: "larger than 2 MB" in standing())


def test_an_action_is_judged_by_its_status_however_long_the_answer(bob, actions):
    actions.answer = lambda: (200, {"log": TOO_MUCH})
    assert confirm(bob, RETURN).all("receipt")[0]["status"] == "completed"


def test_a_long_list_is_decoded_off_the_event_loop(alice, backend, monkeypatch):
    threads = set()
    monkeypatch.setattr("orders.data.orders.check_text", lambda *_: threads.add(threading.current_thread().name))
    backend.answer = lambda call: (200, {"orders": [ORDER | {"number": f"N-{n}"} for n in range(500)]})
    assert "500 orders" in alice.ask("List my orders").text
    assert threads and all(name.startswith("long-text") for name in threads)
