"""An action is sent to a shop's backend once, whatever becomes of the call."""

import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from orders.models import Connector, OrderRequest
from tests.support.clients.api import at_once, eventually
from tests.support.clients.pages import Page
from tests.support.clients.staff import admin_client, staff_user
from tests.support.records.orders import ACTIONS, CANCEL, REQUESTS, RETURN, confirm

pytestmark = pytest.mark.usefixtures("recent_delivery")


@pytest.mark.parametrize(
    ("kind", "status", "told"),
    [
        ("return", 202, "had already been requested"),
        ("cancel", 202, "had already been requested"),
        ("address", 202, "had already been requested"),
        ("return", 500, "isn't known yet"),
        ("address", 500, "isn't known yet"),
        ("return", 200, "had already been requested"),
    ],
)
def test_an_action_confirmed_three_times_is_sent_once(shop, actions, kind, status, told):
    actions.answer = lambda: (status, {})
    client, text = shop.client(ACTIONS[kind][0]), ACTIONS[kind][1]
    cards = [client.ask(text).approval for _ in range(3)]
    receipts = [client.decide(card, True).all("receipt")[0]["text"] for card in cards]
    assert len(actions) == 1
    assert told in receipts[1] and told in receipts[2] and told in client.ask(text).text


@pytest.mark.postgresql
@pytest.mark.parametrize("status", [200, 202, 500])
def test_two_conversations_that_confirm_at_once_send_one_call(alice, backend, actions, status):
    actions.answer = lambda: (status, {})
    cards = [alice.ask(CANCEL).approval for _ in range(2)]
    in_step, answer = threading.Barrier(2), backend.answer

    def answer_both_together(call):
        if call["action"] == "get_order":
            in_step.wait(10)
        return answer(call)

    backend.answer = answer_both_together
    at_once(2, lambda number: alice.decide(cards[number], True))
    assert len(actions) == 1


@pytest.mark.postgresql
def test_a_call_is_on_record_before_it_is_sent_so_a_crash_cannot_double_it(shop, bob, actions):
    released = threading.Event()
    actions.answer = lambda: (released.wait(10), (200, {}))[1]
    shop.set(Connector, timeout_seconds=20)
    card = bob.ask(RETURN).approval
    (confirming := threading.Thread(target=bob.decide, args=[card, True])).start()
    eventually(lambda: actions)
    # Nothing is written after this point by a process that dies.
    request, staff = OrderRequest.objects.get(), admin_client(shop.base_url, staff_user("sam", shop))
    assert "isn't known yet" in bob.ask(RETURN).text
    staff.post(
        REQUESTS, data={"action": "reject", "_selected_action": request.pk, "confirmed": "yes", "answer": "Too late."}
    )
    assert "Being sent" in staff.get(REQUESTS).text and OrderRequest.objects.get().closed_at is None

    OrderRequest.objects.update(answer_due_at=timezone.now() - timedelta(seconds=1))
    assert OrderRequest.objects.get().state == "unknown"
    released.set()
    confirming.join()
    assert len(actions) == 1


@pytest.mark.parametrize("status", [409, 401])
def test_a_refused_action_can_be_asked_for_again(bob, actions, status):
    actions.answer = lambda: (status, {})
    confirm(bob, RETURN), confirm(bob, RETURN)
    assert len(actions) == 2 and not OrderRequest.objects.exists()


def test_an_error_after_a_broken_connection_does_not_prove_that_nothing_was_done(bob, actions):
    def hang_up_and_then_turn_away():
        if len(actions) == 1:
            raise ConnectionError
        return 429, {}

    actions.answer = hang_up_and_then_turn_away
    assert "not known" in confirm(bob, RETURN).all("receipt")[0]["text"]
    assert OrderRequest.objects.get().status == "unknown"


@pytest.mark.postgresql
@pytest.mark.parametrize(("status", "shown", "told"), [(202, "With the shop", "requested"), (500, "unknown", "known")])
def test_staff_see_and_close_what_is_pending_or_unknown(shop, bob, actions, status, shown, told):
    actions.answer = lambda: (status, {})
    conversation, staff = confirm(bob, RETURN).conversation, admin_client(shop.base_url, staff_user("sam", shop))
    assert shown in staff.get(REQUESTS).text.partition('id="result_list"')[2]
    assert told in bob.ask("Where is ORD-2001?").text
    Page(staff, REQUESTS).reject(OrderRequest.objects.get())
    assert "couldn't carry out" in bob.get(f"/api/conversations/{conversation}/messages").json()["results"][-1]["text"]
    confirm(bob, RETURN)
    assert len(actions) == 2


@pytest.mark.postgresql
def test_a_request_is_closed_once_the_shops_order_shows_it_done(alice, backend, actions):
    conversation = confirm(alice, CANCEL).conversation
    backend.orders[1]["status"] = "cancelled"
    assert "waiting" not in alice.ask("Where is ORD-1002?").text
    assert OrderRequest.objects.get().status == "done"
    assert alice.get(f"/api/conversations/{conversation}/messages").json()["results"][-1]["notice"] == "done"


@pytest.mark.postgresql
def test_a_newer_address_replaces_one_that_is_pending_unless_the_shop_refuses_it(alice, actions):
    first, second = (f"Change the address of ORD-1002 to {number} Mill Street, Leeds LS1 4AB" for number in (1, 2))
    confirm(alice, first), confirm(alice, second)
    actions.answer = lambda: (409, {})
    confirm(alice, first)
    assert len(actions) == 3 and OrderRequest.objects.get(closed_at=None).details == "2 Mill Street, Leeds LS1 4AB"
