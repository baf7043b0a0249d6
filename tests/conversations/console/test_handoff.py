import base64
import hmac
from datetime import datetime, timedelta

import pytest
from django.core import mail
from django.utils import timezone
from websockets.exceptions import InvalidStatus

from agents.core import ProviderError
from chatsite.tenants.models import Job, Membership, Role, Storefront
from conversations.models import Handoff, HandoffSettings, Message, hours
from orders.models import Order
from tests.support.clients.api import Answer, assert_problem, assert_valid_history, at_once, eventually, until
from tests.support.clients.handoffs import INBOX, act, ask_for_person, seen, socket
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.models import Gate, Response, calls, says


@pytest.mark.postgresql
def test_from_the_tool_to_staff_and_back(alice, sam, model):
    model.will(calls("transfer_to_human"), says("Hello again."))
    answer = alice.ask("A person, please")
    conversation = answer.conversation
    assert (answer.outcome, answer.all("handoff")[0]["status"]) == ("handoff", "waiting")
    assert alice.ask("Anyone?", conversation).outcome == "handoff" and len(model.requests) == 1
    assert "Anyone?" in sam.get(f"{INBOX}?open={conversation}").text
    assert "ORD-1001" in sam.get(f"{INBOX}orders/?open={conversation}").text
    for action, text in [("note", "Seems cross"), ("reply", "Here I am"), ("returned", "")]:
        assert act(sam, conversation, action, text).status_code == 204
    assert seen(alice, conversation) == ["A person, please", "waiting", "Anyone?", "joined", "Here I am", "returned"]
    assert alice.ask("Thanks", conversation).text == "Hello again."
    assert_valid_history(sent := model.requests[-1].messages)
    assert "Here I am" in repr(sent) and "Seems cross" not in repr(sent) and "transfer_to_human" not in repr(sent)
    (notice,) = eventually(lambda: mail.outbox)
    assert notice.to == ["sam@example.com"] and conversation in notice.body and "please" not in notice.body


@pytest.mark.postgresql
def test_the_agent_stops_before_a_person_speaks(alice, sam, model):
    model.will(says("Let me ", gate := Gate(), "think."))
    with alice.asking() as events:
        started = next(events)
        until(events, "delta")
        assert act(sam, conversation := started.data["conversationId"], "reply", "Sam here").status_code == 204
        gate.open()
        assert Answer([started, *events]).outcome == "stopped"
    assert seen(alice, conversation) == ["Hello", "Let me ", "joined", "Sam here"]


def test_the_button_withdraws_an_approval_and_the_customer_can_go_back(alice, bob, sam):
    answer = alice.ask("Cancel ORD-1002")
    assert_problem(bob.post("/api/handoffs", json={"conversationId": answer.conversation}), 404)
    at_once(3, lambda _: ask_for_person(alice, answer.conversation))
    assert_problem(alice.post(f"/api/approvals/{answer.approval}", json={"approve": True}), 409)
    assert Order.objects.get(number="ORD-1002").status == "processing" and Handoff.objects.count() == 1
    assert alice.delete(handoff := f"/api/conversations/{answer.conversation}/handoff").status_code == 204
    assert alice.ask("Hello", answer.conversation).outcome == "stop"
    act(sam, answer.conversation, "claim")
    assert_problem(alice.delete(handoff), 409)


def test_staff_are_reached_while_the_agent_is_off(shop, alice):
    shop.configure(is_active=False)
    assert_problem(alice.send_message(), 503, "agent_off")
    assert alice.ask("Hello?", ask_for_person(alice)).outcome == "handoff"


@pytest.mark.postgresql
def test_one_of_two_claims_wins(shop, alice, sam):
    conversation, pat = ask_for_person(alice), admin_client(shop.base_url, staff_user("pat", shop))
    assert sorted(at_once(2, lambda n: act((sam, pat)[n], conversation, "claim").status_code)) == [204, 409]
    assert [act(pat, conversation, "take").status_code, act(sam, conversation, "reply", "Hi").status_code] == [204, 409]


def test_only_its_own_support_staff_can_act(shop, other_shop, alice):
    conversation = alice.ask("Secret words").conversation
    ask_for_person(alice, conversation)
    reader = admin_client(shop.base_url, staff_user("reader", shop, role=Role.READ_ONLY))
    rival = admin_client(shop.base_url, staff_user("rival", other_shop))
    assert "Secret words" in reader.get(INBOX).text and act(reader, conversation, "claim").status_code == 403
    assert "Secret words" not in act(rival, conversation, "reply", "Hi").text
    assert rival.get(f"{INBOX}orders/?open={conversation}").status_code == 404
    assert not Message.objects.filter(role="staff")


def test_a_stuck_agent_calls_staff_and_may_still_recover(alice, model):
    model.will([ProviderError("down")], [ProviderError("down")], says("Back."))
    first = alice.ask()
    assert not first.all("handoff") and alice.ask("Again", first.conversation).types[-2:] == ["handoff", "error"]
    assert alice.ask("Once more", first.conversation).text == "Back." and Handoff.objects.get().reason == "stuck"


def test_a_protocol_with_only_text_hears_of_it_in_the_answer(alice, sam):
    history = []

    def say(text):
        history.append({"role": "user", "content": text})
        reply = alice.post("/v1/chat/completions", json={"model": "support", "messages": history}).json()
        history.append(reply["choices"][0]["message"])
        return history[-1]["content"]

    assert "passed to our team" in say("I want a person")
    act(sam, Handoff.objects.get().conversation_id, "reply", "How can I help?")
    assert say("Hello?") == "Sam: How can I help?\n\nYour message has gone to our team."
    assert say("Well?") == "Your message has gone to our team."


def test_out_of_hours_the_reply_is_mailed(shop, alice, sam):
    shop.set(HandoffSettings, opening_hours=f"{timezone.now() + timedelta(3):%a} 9-10", notify_emails="a@example.com")
    assert seen(alice, conversation := ask_for_person(alice)) == ["away"]
    assert_problem(alice.patch(handoff := f"/api/conversations/{conversation}/handoff", json={"email": "x\ny"}), 400)
    alice.patch(handoff, json={"email": "home@example.com"})
    act(sam, conversation, "reply", "It has been found.")
    eventually(lambda: len(mail.outbox) == 2)
    assert {message.to[0]: "found" in message.body for message in mail.outbox} == {
        "a@example.com": False,
        "home@example.com": True,
    }


@pytest.mark.parametrize(
    ("text", "moment", "is_open"),
    [
        ("", "2027-01-03 03:00", True),
        ("Mon-Fri 9:00-17:30", "2027-01-08 17:29", True),
        ("Mon-Fri 9:00-17:30", "2027-01-08 17:30", False),
        ("monday – friday: 9–17\r\nSat 10.30-14", "2027-01-09 10:30", True),
        ("Sat-Sun 22-6", "2027-01-04 05:00", True),
        ("Sun 0-24", "2027-01-03 23:59", True),
    ],
)
def test_opening_hours(text, moment, is_open):
    assert hours.includes(text, datetime.fromisoformat(moment)) == is_open


@pytest.mark.parametrize("text", ["Mon 9-5", "weekdays", "Mon 9-25"])
def test_hours_that_are_not_understood(text):
    with pytest.raises(ValueError, match=text):
        hours.parse(text)


def test_the_webhook_is_signed_and_retried(shop, alice, upstream, settings):
    settings.ALLOWED_PRIVATE_HOSTS = ["127.0.0.1"]
    secret = shop.set(HandoffSettings, webhook_url=upstream.url).secret
    upstream.will(Response([], 500), Response([]))
    conversation = ask_for_person(alice)
    eventually(
        lambda: Job.objects.filter(name="post_handoff_webhook", attempts=1, lease="").update(due_at=timezone.now())
    )
    eventually(lambda: len(upstream.received) == 2 and not Job.objects.filter(is_periodic=False))
    first, call = upstream.received
    signed = "{webhook-id}.{webhook-timestamp}.".format(**call.headers).encode() + call.data
    signature = base64.b64encode(hmac.digest(base64.b64decode(secret[6:]), signed, "sha256")).decode()
    assert (
        call.headers["webhook-signature"] == f"v1,{signature}" and call.body["data"]["conversationId"] == conversation
    )
    assert first.headers["webhook-id"] == call.headers["webhook-id"]


@pytest.mark.postgresql
def test_pings_reach_only_those_who_may_listen(shop, other_shop, alice, bob, sam, site):
    shop.set(Storefront, allowed_origins="https://Shop.example:443/")
    path = f"/ws/conversations/{(conversation := alice.ask().conversation)}"
    rival, session = admin_client(site, staff_user("rival", other_shop)), shop.browser("alice")
    session.headers["Cookie"] = f"sessionid={session.cookies['sessionid']}"
    refused = [(alice, path, "https://evil.example"), (bob, path, site), (session, path, "https://shop.example")]
    for attempt in [*refused, (sam, "/ws/inbox", "https://shop.example"), (session, "/ws/inbox", site)]:
        with pytest.raises(InvalidStatus, match="403"):
            socket(*attempt)
    with (
        socket(alice, path, "https://shop.example") as own,
        socket(sam, "/ws/inbox", site) as inbox,
        socket(rival, "/ws/inbox", site) as other,
    ):
        act(sam, conversation, "claim")
        assert own.recv(5) == inbox.recv(5) == '{"type":"changed"}'
        with pytest.raises(TimeoutError):
            other.recv(0.1)


def test_a_claim_ends_with_the_right_to_answer(alice, sam):
    act(sam, conversation := ask_for_person(alice), "reply", "Hi")
    Membership.objects.get().delete()
    assert Handoff.objects.values_list("claimed_by", "needs_reply").get() == (None, True)
    assert alice.delete(f"/api/conversations/{conversation}/handoff").status_code == 204


def test_a_reply_after_closing_is_mailed_too(alice, sam):
    alice.patch(
        f"/api/conversations/{(conversation := ask_for_person(alice))}/handoff", json={"email": "h@example.com"}
    )
    act(sam, conversation, "closed"), act(sam, conversation, "reply", "One more thing")
    eventually(lambda: [message for message in mail.outbox if message.to == ["h@example.com"]])
