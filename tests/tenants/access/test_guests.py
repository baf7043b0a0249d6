"""Codes that are safe to repeat, a guest who signs in, and what guests are offered without mail."""

from datetime import timedelta

import pytest
from django.core import mail
from django.db.models import F
from django.utils import timezone

from chatsite.tenants.models import Customer, EmailCode, Storefront
from conversations.models import Conversation, Handoff, HandoffSettings, Message
from orders.models import Order
from tests.support.clients.api import Client, assert_problem, at_once, eventually, until
from tests.support.clients.guests import mailed_code, verified
from tests.support.clients.handoffs import ask_for_person
from tests.support.fakes.models import Gate, calls, says

CODE = "/api/guests/code"


@pytest.fixture
def guest(shop):
    shop.set(Storefront, allows_guests=True)
    return shop.guest()


@pytest.fixture
def without_mail(settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"


def age_codes(**time):
    EmailCode.objects.update(created_at=F("created_at") - timedelta(**time))


def signed_in(shop, name="alice", **claims):
    return Client(shop.base_url, shop.token(name, **claims))


def merge(account, guest):
    return account.post("/api/guests/merge", json={"guestToken": guest.key})


def can_read(client, conversation):
    return client.get(f"/api/conversations/{conversation}/messages").status_code == 200


def test_the_server_says_whether_a_code_is_outstanding(shop, guest):
    assert guest.get(CODE).json() == {"email": None, "expiresIn": 0}
    mailed_code(guest, "Kim@example.com")
    age_codes(minutes=4)
    state = guest.get(CODE).json()
    assert state["email"] == "kim@example.com" and 300 < state["expiresIn"] <= 360
    assert shop.guest().get(CODE).json()["email"] is None
    age_codes(minutes=6)
    assert guest.get(CODE).json()["email"] is None


@pytest.mark.postgresql
def test_a_repeated_request_sends_one_code(shop, guest):
    statuses = at_once(5, lambda _: guest.post(CODE, json={"email": "kim@example.com"}).status_code)
    assert statuses == [204] * 5 and EmailCode.objects.count() == 1
    eventually(lambda: mail.outbox)


@pytest.mark.postgresql
def test_a_later_code_does_not_end_an_earlier_one_or_add_to_its_tries(shop, guest):
    first = mailed_code(guest, "kim@example.com")
    age_codes(minutes=2)
    mailed_code(guest, "kim@example.com")
    assert_problem(guest.put(CODE, json={"code": "1"}), 400, "wrong_code")
    assert list(EmailCode.objects.values_list("tries", flat=True)) == [1, 1]
    assert guest.put(CODE, json={"code": first}).json()["email"] == "kim@example.com"


def test_a_code_for_another_address_ends_the_earlier_one(shop, guest):
    first = mailed_code(guest, "alice@demo.example")
    mailed_code(guest, "kim@example.com")
    assert_problem(guest.put(CODE, json={"code": first}), 400, "wrong_code")


@pytest.mark.postgresql
def test_entering_a_code_can_be_repeated_by_its_guest_alone(shop, guest):
    conversation = guest.ask("Hello").conversation
    code = mailed_code(guest, "alice@demo.example")
    answers = at_once(3, lambda _: guest.put(CODE, json={"code": code})) + [
        guest.put(CODE, json={"code": code}) for _ in range(6)
    ]
    assert [answer.status_code for answer in answers] == [200] * 9
    assert can_read(Client(shop.base_url, answers[-1].json()["token"]), conversation)
    assert not can_read(guest, conversation)
    assert_problem(shop.guest().put(CODE, json={"code": code}), 400, "code_expired")
    assert [guest.put(CODE, json={"code": "1"}).status_code for _ in range(6)] == [400] * 5 + [401]
    assert_problem(guest.put(CODE, json={"code": code}), 401)


@pytest.mark.parametrize(("minutes_ago", "wait"), [([50, 20, 5], 10), ([1000, *range(100, 800, 100)], 440)])
def test_a_refusal_gives_the_true_time_to_wait(shop, guest, minutes_ago, wait):
    for minutes in minutes_ago:
        sent_at = timezone.now() - timedelta(minutes=minutes)
        EmailCode.objects.create(tenant=shop.tenant, address="kim@example.com", created_at=sent_at)
    refusal = guest.post(CODE, json={"email": "kim@example.com"})
    assert_problem(refusal, 429, "too_many_codes")
    seconds = int(refusal.headers["Retry-After"])
    assert wait * 60 - 60 < seconds <= wait * 60
    age_codes(seconds=seconds)
    mailed_code(guest, "kim@example.com")


def test_the_hint_to_sign_in_is_the_same_whether_or_not_the_order_exists(shop, guest, bob):
    owner = Customer.objects.create(tenant=shop.tenant, external_id="kim")
    kim = verified(guest, "kim@example.com")
    questions = ("Where is ORD-7?", "Cancel ORD-7", "Show me my orders")
    before = [kim.ask(question).text for question in questions]
    Order.objects.create(tenant=shop.tenant, number="ORD-7", customer=owner, email="kim@example.com")
    assert [kim.ask(question).text for question in questions] == before
    assert all("sign in to the shop" in answer for answer in before)
    assert "sign in" not in bob.ask("Where is ORD-7?").text


@pytest.mark.postgresql
def test_a_guest_who_signs_in_keeps_the_conversation_and_the_place_in_the_queue(shop, other_shop, guest):
    conversation = guest.ask("Hello").conversation
    ask_for_person(guest, conversation)
    assert merge(signed_in(other_shop), guest).status_code == 204 and can_read(guest, conversation)
    for client in (shop.guest(), shop.client("bob", delegate=True)):
        assert_problem(merge(client, guest), 403, "forbidden")
    alice = signed_in(shop)
    assert [merge(alice, guest).status_code for _ in range(2)] == [204, 204]
    assert alice.get(f"/api/conversations/{conversation}/messages").json()["handoff"]["status"] == "waiting"
    assert merge(bob := signed_in(shop, "bob"), guest).status_code == 204
    assert not can_read(guest, conversation) and not can_read(bob, conversation)


@pytest.mark.postgresql
def test_signing_in_during_an_answer_keeps_what_was_said(shop, guest, model):
    model.will(says("So far. ", Gate(), "The rest."))
    with guest.asking() as events:
        conversation = until(events, "conversation").data["conversationId"]
        until(events, "delta")
        assert merge(alice := signed_in(shop), guest).status_code == 204
    assert "So far." in alice.get(f"/api/conversations/{conversation}/messages").text


@pytest.mark.parametrize(
    ("address", "account", "claimed", "is_kept"),
    [
        ("alice@demo.example", "alice", None, True),
        ("alice@demo.example", "bob", None, False),
        ("kim@example.com", "kim", "kim@example.com", True),
        ("kim@example.com", "kim", None, True),
        ("kim@example.com", "kim", "other@example.com", False),
        ("kim@example.com", "stranger", None, False),
    ],
)
def test_a_verified_guests_conversation_goes_only_to_the_same_person(shop, guest, address, account, claimed, is_kept):
    owner = Customer.objects.create(tenant=shop.tenant, external_id="kim")
    Order.objects.create(tenant=shop.tenant, number="ORD-7", customer=owner, email="kim@example.com")
    person = verified(guest, address)
    conversation = person.ask("Hello").conversation
    client = signed_in(shop, account, email=claimed, email_verified=True)
    assert merge(client, person).status_code == (204 if is_kept else 403)
    assert can_read(client, conversation) == is_kept
    assert is_kept or can_read(person, conversation)


@pytest.mark.parametrize("agent_is_quiet", [True, False])
def test_the_limit_of_all_guests_does_not_cut_one_off_from_staff(shop, guest, model, agent_is_quiet):
    other = shop.guest()
    conversation, elsewhere = guest.ask().conversation, guest.ask().conversation
    ask_for_person(guest, conversation)
    Handoff.objects.update(agent_is_quiet=agent_is_quiet)
    shop.set(Storefront, all_guests_limit="1/1000d")
    assert [other.send_message().status_code for _ in range(2)] == [200, 429]
    model_calls = len(model.requests)
    guest.ask("Are you there?", conversation)
    assert Message.objects.filter(text="Are you there?").count() == 1 and len(model.requests) == model_calls
    assert guest.patch(f"/api/conversations/{conversation}/handoff", json={"email": "a@example.com"}).is_success
    assert guest.post("/api/handoffs", json={"conversationId": conversation}).is_success
    assert_problem(guest.send_message("Hello", elsewhere), 429)
    assert_problem(other.post("/api/handoffs", json={}), 429)
    assert Conversation.objects.count() == 3


def test_without_mail_no_code_is_offered_or_sent(other_shop, model, without_mail):
    other_shop.set(Storefront, allows_guests=True)
    guest = other_shop.guest()
    assert_problem(guest.post(CODE, json={"email": "kim@example.com"}), 409, "mail_unavailable")
    assert not EmailCode.objects.exists()
    model.will(calls("list_my_orders"), says("No."))
    guest.ask()
    note = model.requests[0].messages[0].text.split("\n\n")[-2]
    assert "guest" in note and "mail" not in note


def test_without_mail_no_address_is_taken_for_a_reply(other_shop, outsider, without_mail):
    other_shop.set(HandoffSettings, opening_hours=f"{timezone.now() + timedelta(days=3):%a} 9-10")
    conversation = outsider.post("/api/handoffs", json={}).json()["conversationId"]
    refusal = outsider.patch(f"/api/conversations/{conversation}/handoff", json={"email": "kim@example.com"})
    assert_problem(refusal, 409, "mail_unavailable")
    page = outsider.get(f"/api/conversations/{conversation}/messages").json()
    assert page["handoff"] == {"status": "away", "agentIsQuiet": True, "email": "", "offersMail": False}
    assert [message["notice"] for message in page["results"]] == ["away"]
