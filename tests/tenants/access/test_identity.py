import json
import time
from datetime import timedelta

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from django.utils import timezone

from chatsite.tenants.access import key_sets
from chatsite.tenants.models import Customer, EmailCode, Storefront, TokenIssuer
from orders.models import Order
from tests.support.clients.api import Client, assert_problem, at_once
from tests.support.clients.drivers import DRIVERS
from tests.support.clients.guests import mailed_code, verified
from tests.support.fakes.models import Response, calls, says


def status_with(shop, token):
    with Client(shop.base_url, token) as client:
        return client.get("/api/conversations").status_code


@pytest.mark.parametrize("kind", [kind for kind in DRIVERS if kind.__name__ != "Agui"], ids=lambda kind: kind.__name__)
def test_a_token_is_accepted_on_every_protocol(shop, kind):
    assert "shipped" in kind(shop.base_url, shop.token()).ask("Where is ORD-1001?").text


def test_a_token_can_approve_and_reaches_only_its_customer(shop):
    alice, bob = (Client(shop.base_url, shop.token(name)) for name in ("alice", "bob"))
    body = {"threadId": "t", "runId": "r", "messages": [{"id": "m", "role": "user", "content": "Where is ORD-1001?"}]}
    assert "shipped" in alice.post("/agui", json=body).text
    assert "no order" in bob.ask("Where is ORD-1001?").text
    assert alice.decide(alice.ask("Cancel ORD-1002").approval, True).all("receipt")[0]["status"] == "completed"


def test_bad_tokens_get_401(shop, other_shop):
    claims, secret = {"iss": "demo", "sub": "alice", "exp": int(time.time()) + 60}, shop.set(TokenIssuer).secret
    bad = {
        "expired": shop.token(exp=int(time.time()) - 1),
        "long-lived": shop.token(exp=int(time.time()) * 1000),
        "infinite": shop.token(exp=float("inf")),
        "unsigned": jwt.encode(claims, None, "none"),
        "another algorithm": jwt.encode(claims, secret * 2, "HS512"),
        "another algorithm, with the secret": jwt.encode(claims, secret, "HS384"),
        "another tenant's secret": other_shop.token(iss="demo"),
        "unknown tenant": shop.token(iss="nobody"),
        "another audience": shop.token(aud="billing"),
        "not a token": "a.b.c",
        **{f"no {name}": shop.token(**{name: None}) for name in ("iss", "sub", "exp")},
        **{f"sub {value!r}": shop.token(value) for value in ("", 0, True, ["alice"], "a\0", "x" * 201)},
    }
    assert {name: status for name, token in bad.items() if (status := status_with(shop, token)) != 401} == {}
    assert status_with(shop, shop.token(17)) == 200 and Customer.objects.filter(external_id="17")
    route = Client(shop.base_url, other_shop.token()).get("/agents/demo/support/v1/models")
    assert route.status_code == 404


@pytest.mark.parametrize(("verified", "sees"), [(True, True), (False, False), ("false", False), (None, False)])
def test_only_a_verified_address_reaches_orders(shop, verified, sees):
    Order.objects.create(tenant=shop.tenant, number="ORD-7", email="kim@example.com", status="shipped")
    client = Client(shop.base_url, shop.token("kim", email="Kim@Example.com", email_verified=verified))
    assert ("shipped" in client.ask("Where is ORD-7?").text) == sees


def test_rotation_overlaps_and_replacing_does_not(shop):
    old = shop.token()
    (issuer := TokenIssuer.objects.get()).rotate()
    assert status_with(shop, old) == status_with(shop, new := shop.token()) == 200
    TokenIssuer.objects.update(earlier_secret_ends_at=timezone.now())
    assert (status_with(shop, old), status_with(shop, new)) == (401, 200)
    issuer.replace_secret()
    assert status_with(shop, new) == 401


def test_jwks(shop, upstream, settings, monkeypatch):
    settings.ALLOWED_PRIVATE_HOSTS = ["127.0.0.1"]
    monkeypatch.setattr(key_sets, "RETRY_SECONDS", 0)
    keys = {"RS256": rsa.generate_private_key(65537, 2048), "ES256": ec.generate_private_key(ec.SECP256R1())}
    claims = {"iss": "demo", "sub": "alice", "exp": int(time.time()) + 60}
    signed = {name: jwt.encode(claims, key, name, {"kid": name}) for name, key in keys.items()}

    def publish(*names):
        listed = [jwt.get_algorithm_by_name(n).to_jwk(keys[n].public_key(), True) | {"kid": n} for n in names]
        upstream.will(Response([json.dumps({"keys": listed}).encode()]))

    shared = shop.token()
    shop.set(TokenIssuer, jwks_url=f"{upstream.url}/jwks")
    publish("RS256")
    assert [status_with(shop, token) for token in (*signed.values(), shared)] == [200, 401, 401]
    publish("RS256", "ES256")
    assert status_with(shop, signed["ES256"]) == 200
    assert status_with(shop, jwt.encode(claims, keys["ES256"], "ES256", {"kid": "RS256"})) == 401
    settings.ALLOWED_PRIVATE_HOSTS = []
    shop.set(TokenIssuer, jwks_url=f"{upstream.url}/private")
    assert status_with(shop, signed["RS256"]) == 503


@pytest.fixture
def guest(shop):
    shop.set(Storefront, allows_guests=True)
    return shop.guest()


def test_guests_are_off_until_allowed_and_get_only_what_is_public(shop, guest, other_shop, model):
    assert_problem(Client(shop.base_url).post("/api/guests", json={"tenant": "other"}), 404)
    model.will(calls("list_my_orders"), says("No."))
    guest.ask()
    assert {tool.name for tool in model.requests[0].tools} == {
        "search_help_center",
        "search_products",
        "get_product",
        "transfer_to_human",
    }
    assert model.tool_result()["error"] == "tool_not_found"
    body = {"model": "support", "messages": [{"role": "user", "content": "Hi"}]}
    assert guest.post("/v1/chat/completions", json=body).status_code == 403
    shop.set(Storefront, allows_guests=False)
    assert_problem(guest.send_message(), 401)


@pytest.mark.postgresql
def test_guests_are_limited_alone_by_address_and_together(shop, model):
    shop.set(Storefront, allows_guests=True, guest_limit="1/d")
    guests = [shop.guest() for _ in range(4)]
    assert_problem(Client(shop.base_url).post("/api/guests", json={"tenant": "demo"}), 429)
    assert [guests[0].send_message().status_code for _ in range(2)] == [200, 429]
    shop.set(Storefront, all_guests_limit="2/d")
    assert [each.send_message().status_code for each in guests[1:]] == [200, 200, 429]


@pytest.mark.postgresql
def test_a_code_leads_to_the_owners_orders_and_keeps_the_conversation(shop, guest):
    conversation = guest.ask("Hello").conversation
    alice = verified(guest, "Alice@demo.example")
    assert "shipped" in alice.ask("Where is ORD-1001?", conversation).text
    assert_problem(guest.send_message(), 401)
    shop.customers["alice"].email = "moved@demo.example"
    shop.customers["alice"].save()
    assert_problem(alice.send_message(), 401)


def test_an_unknown_address_is_treated_alike_and_reaches_only_its_own_orders(shop, guest):
    Order.objects.create(tenant=shop.tenant, number="ORD-7", email="kim@example.com", status="shipped")
    kim, nobody = verified(guest, "kim@example.com"), verified(shop.guest(), "nobody@example.com")
    assert "shipped" in kim.ask("Where is ORD-7?").text
    assert "no order" in nobody.ask("Where is ORD-7?").text


@pytest.mark.postgresql
def test_a_code_has_few_tries_a_short_life_and_one_holder(shop, guest):
    def enter(code, client=guest):
        return client.put("/api/guests/code", json={"code": code}).json().get("code")

    code = mailed_code(guest, "alice@demo.example")
    assert enter(code, shop.guest()) == "code_expired"
    assert at_once(12, lambda _: enter("1")).count("wrong_code") == 5
    assert enter(code) == "code_expired"
    code = mailed_code(guest, "alice@demo.example")
    EmailCode.objects.update(created_at=timezone.now() - timedelta(minutes=10))
    assert enter(code) == "code_expired"
    mailed_code(guest, "alice@demo.example")
    assert_problem(shop.guest().post("/api/guests/code", json={"email": "alice@demo.example"}), 429)


def test_an_address_that_the_shop_no_longer_vouches_for_is_forgotten(shop):
    for claims, stored in [({}, "alice@demo.example"), ({"email": "new@example.com"}, "")]:
        assert status_with(shop, shop.token(**claims)) == 200
        assert Customer.objects.get(external_id="alice").email == stored


def test_a_guests_token_outlives_a_rotation_with_a_fallback(shop, guest, settings):
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "a new key", [settings.SECRET_KEY]
    assert status_with(shop, guest.key) == 200
