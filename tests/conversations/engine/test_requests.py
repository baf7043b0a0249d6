"""What is refused before a stream starts."""

import json
import re
import time
import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

from agents.models import AgentConfig, TokenWindow
from chatsite.tenants.access import signin
from chatsite.tenants.models import ApiKey, Customer
from conversations.models import Conversation
from tests.support.clients.api import Client, assert_problem, at_once, eventually
from tests.support.fakes.models import Gate, says


@pytest.fixture
def one_window(monkeypatch):
    """django-ratelimit's fixed window could otherwise turn over in mid-test."""
    end = int(time.time()) + 50
    monkeypatch.setattr("django_ratelimit.core._get_window", lambda value, period: end)


@pytest.mark.parametrize(
    "headers",
    [{}, {"Authorization": "Bearer cs_wrong"}, {"X-Api-Key": "é".encode()}, {"Cookie": "sessionid=abcdefgh12345678"}],
)
def test_a_caller_without_valid_credentials_gets_401(shop, model, headers):
    response = Client(shop.base_url, **headers).send_message()
    assert_problem(response, 401)
    assert response.headers["www-authenticate"] == "Bearer"
    assert not model.requests


def test_a_key_works_in_either_header_and_is_stored_hashed(alice, shop):
    assert Client(shop.base_url, **{"X-Api-Key": alice.key}).ask().outcome == "stop"
    assert alice.key[9:] not in str(list(ApiKey.objects.values()))


@pytest.mark.postgresql
@pytest.mark.parametrize(
    "revoke",
    [
        lambda shop: ApiKey.objects.update(revoked_at=timezone.now()),
        lambda shop: Customer.objects.update(is_active=False),
        lambda shop: type(shop.tenant).objects.update(is_active=False),
    ],
)
def test_a_revocation_that_this_process_was_not_told_of_takes_effect(alice, shop, revoke):
    alice.ask()
    revoke(shop)
    eventually(lambda: time.sleep(0.2) or alice.send_message().status_code == 401)


def test_a_service_key_chats_for_the_customer_that_it_names(shop):
    service = shop.client(None)
    assert "X-Customer-Id" in assert_problem(service.send_message(), 400)
    service.headers["X-Customer-Id"] = "alice"
    assert "UPS" in service.ask("Where is ORD-1001?").text
    newcomer = Client(shop.base_url, service.key, **{"X-Customer-Id": "zoë".encode()})
    assert "UPS" not in newcomer.ask("Where is ORD-1001?").text
    assert Customer.objects.filter(external_id="zoë", tenant=shop.tenant).exists()


def test_a_customer_key_cannot_name_another_customer(bob):
    bob.headers["X-Customer-Id"] = "alice"
    assert "no order with that number" in bob.ask("Where is ORD-1001?").text


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not valid JSON"),
        (b'{"message": "Hi"', "not valid JSON"),
        (b'{"message": "\xff"}', "UTF-8"),
        (b'{"message": "\\ud800"}', "not valid JSON"),
        (b'{"message": "a\\u0000b"}', "NUL"),
        (b"[]", "Expected `object`"),
        (b"{}", "message"),
        (b'{"message": 5}', "message"),
        (b'{"message": null}', "message"),
        (b'{"message": ""}', "1 to 2,000"),
        (b'{"message": " \\n "}', "1 to 2,000"),
        (json.dumps({"message": "x" * 2001}).encode(), "1 to 2,000"),
        (b'{"message": "Hi", "conversationId": "nope"}', "conversationId"),
        (b'{"message": "Hi", "agent": []}', "agent"),
        (b'{"message": "Hi", "x": ' + b"[" * 200_000 + b"]" * 200_000 + b"}", "nested"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_body_gets_400_naming_the_cause(alice, model, body, cause):
    assert cause in assert_problem(alice.post("/api/chat", content=body), 400)
    assert not model.requests and not Conversation.objects.exists()


def test_the_longest_message_is_accepted(alice):
    assert alice.ask("😀" * 2000).outcome == "stop"


@pytest.mark.parametrize("path", ["/api/chat", "/admin/login/"])
@pytest.mark.parametrize("chunked", [False, True])
def test_an_oversize_body_gets_413(alice, path, chunked):
    body = b" " * (1024 * 1024 + 1)
    assert_problem(alice.post(path, content=iter([body]) if chunked else body), 413)


def test_a_wrong_method_host_or_path_gets_a_problem(alice):
    assert_problem(alice.get("/api/chat"), 405)
    assert_problem(alice.post("/api/chat", json={"message": "Hi"}, headers={"Host": "evil.example"}), 400)
    assert_problem(alice.get("/api/nothing"), 404)


def test_anothers_conversation_looks_like_none(alice, bob, outsider):
    conversation = alice.ask().conversation
    unknown = alice.send_message(conversation=str(uuid.uuid4()))
    assert_problem(unknown, 404)
    for stranger in (bob, outsider):
        assert stranger.send_message(conversation=conversation).json() == unknown.json()
        assert_problem(stranger.get(f"/api/conversations/{conversation}/messages"), 404)
        assert stranger.get("/api/conversations").json()["results"] == []


def test_a_conversation_stays_with_its_agent(alice, shop, other_shop, model):
    AgentConfig.objects.create(tenant=shop.tenant, slug="sales", name="Sales", instructions="Sell.")
    AgentConfig.objects.create(tenant=other_shop.tenant, slug="theirs", name="Theirs")
    conversation = alice.ask(agent="sales").conversation
    alice.ask("More", conversation)
    assert model.requests[-1].messages[0].text.startswith("Sell.\n")
    assert_problem(alice.send_message(conversation=conversation, agent="support"), 404)
    for slug in ("theirs", "nobody", "a\0"):
        assert_problem(alice.send_message(agent=slug), 404)


def test_an_agent_that_is_switched_off_gives_503(alice, shop):
    shop.configure(is_active=False)
    assert_problem(alice.send_message(), 503, "agent_off")


@pytest.mark.postgresql
def test_exactly_twenty_of_fifty_requests_pass(alice, bob, one_window):
    responses = at_once(50, lambda _: alice.send_message())
    assert sorted(response.status_code for response in responses) == [200] * 20 + [429] * 30
    refused = next(response for response in responses if response.status_code == 429)
    assert_problem(refused, 429, "rate_limited")
    assert 1 <= int(refused.headers["retry-after"]) <= 61
    assert bob.ask().outcome == "stop"


def test_a_broken_body_spends_a_permit(alice, shop, one_window):
    shop.tenant.rate_limit = "3/m"
    shop.tenant.save()
    assert [alice.post("/api/chat", content=b"{").status_code for _ in range(4)] == [400, 400, 400, 429]


def test_the_token_limit_holds_until_its_period_ends(alice, bob, shop, model):
    shop.tenant.token_limit = "30/h"
    shop.tenant.save()
    alice.ask("One"), alice.ask("Two")
    refused = alice.send_message("Three")
    assert_problem(refused, 429, "token_limit")
    assert 3500 < int(refused.headers["retry-after"]) <= 3600
    assert Conversation.objects.count() == 2
    assert bob.ask().outcome == "stop"
    TokenWindow.objects.update(ends_at=int(time.time()))
    assert alice.ask("Three").outcome == "stop"


@pytest.mark.postgresql
def test_turns_that_start_together_cannot_all_slip_under_the_token_limit(alice, shop, model):
    model.will(says(gate := Gate(), "Done."))
    shop.configure(max_output_tokens=10_000)
    shop.tenant.token_limit = "30000/d"
    shop.tenant.save()
    statuses = []

    def attempt(number):
        with alice.stream("POST", "/api/chat", json={"message": f"m{number}"}) as response:
            statuses.append(response.status_code)
            if len(statuses) == 20:
                gate.open()
            response.read()

    at_once(20, attempt)
    assert sorted(statuses) == [200] * 3 + [429] * 17
    assert TokenWindow.objects.values_list("reserved", "spent").get() == (0, 45)


@pytest.mark.parametrize(
    ("changes", "logged"),
    [
        ({"AI_PROVIDER": "openai", "AI_MODEL": "m"}, "AI_API_KEY"),
        ({"AI_PROVIDER": "openai", "AI_API_KEY": "k"}, "AI_MODEL"),
        ({"AI_PROVIDER": "ollama", "AI_MODEL": "m", "AI_ENDPOINT": "localhost:11434"}, "AI_ENDPOINT"),
        ({"AI_PROVIDER": "oracle"}, "oracle"),
        ({"AI_PROFILE": {"window": 1}}, "window"),
    ],
)
def test_a_misconfigured_model_gives_503_and_the_cause_only_in_the_log(alice, settings, caplog, changes, logged):
    for name, value in changes.items():
        setattr(settings, name, value)
    assert logged not in assert_problem(alice.send_message(), 503, "model_misconfigured")
    assert logged in caplog.text
    assert not Conversation.objects.exists()


def signed_in(shop, name):
    browser = Client(shop.base_url)
    page = browser.get(signin.signin_path(shop.customers[name]), follow_redirects=True)
    return browser, re.search(r'"csrfToken": "(\w+)"', page.text)[1]


def test_a_browser_session_needs_its_csrf_token(shop):
    browser, token = signed_in(shop, "alice")
    assert_problem(browser.send_message(), 403, "csrf_failed")
    assert_problem(browser.post("/api/chat", files={"message": b"Hi"}), 403)
    browser.headers["X-CSRFToken"] = token
    assert "UPS" in browser.ask("Where is ORD-1001?").text
    assert_problem(browser.post("/api/chat", json={"message": "Hi"}, headers={"Origin": "https://evil.example"}), 403)


def test_signing_out_ends_the_session(shop):
    browser, token = signed_in(shop, "alice")
    thief = Client(shop.base_url, Cookie=f"sessionid={browser.cookies['sessionid']}")
    assert thief.get("/api/conversations").status_code == 200
    browser.post("/signout", headers={"X-CSRFToken": token})
    assert_problem(thief.get("/api/conversations"), 401)
    assert "Sign in to chat" in browser.get("/").text


def test_an_altered_or_expired_link_signs_no_one_in(shop, monkeypatch):
    browser, path = Client(shop.base_url), signin.signin_path(shop.customers["alice"])
    assert browser.get(path[:-2]).status_code == browser.get("/signin").status_code == 403
    monkeypatch.setattr(signin, "LINK_LIFETIME", timedelta(seconds=-1))
    assert browser.get(path).status_code == 403
    assert not browser.cookies
