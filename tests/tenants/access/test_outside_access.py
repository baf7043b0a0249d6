"""Who gets in from outside: the demo's guests, other origins, forged requests and shops' tokens."""

import io
import json
import re
import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from django.core.management import CommandError, call_command
from django.http import HttpResponseForbidden
from django.middleware.csrf import CsrfViewMiddleware
from django.utils import timezone

from chatsite.tenants.models import ApiKey, Storefront, Tenant, TokenIssuer
from conversations.models import Conversation
from orders.models import Order
from tests.support.clients.api import Client, assert_problem
from tests.support.fakes.models import Response

ORIGIN = "https://www.shop.example"


def demo(*arguments):
    call_command("demo", *arguments, stdout=(printed := io.StringIO()))
    return printed.getvalue()


@pytest.mark.parametrize(
    ("setting", "headers"),
    [
        ({"PUBLIC_URL": "https://chat.example.com"}, {}),
        ({"TRUSTED_PROXIES": ["127.0.0.1"]}, {}),
        ({"ALLOWED_HOSTS": ["*"]}, {"Host": "chat.example.com"}),
        ({}, {"X-Forwarded-For": "127.0.0.1"}),
    ],
)
def test_the_demo_takes_no_guests_once_the_site_is_published(shop, other_shop, site, settings, setting, headers):
    shop.set(Storefront, allows_guests=True), other_shop.set(Storefront, allows_guests=True)
    earlier = shop.guest()
    for name, value in setting.items():
        setattr(settings, name, value)
    earlier.headers.update(headers)
    visitor = Client(site, **headers)
    assert_problem(visitor.post("/api/guests", json={"tenant": "demo"}), 404)
    assert_problem(earlier.send_message(), 401)
    assert_problem(earlier.post("/api/guests/code", json={"email": "kim@example.com"}), 401)
    assert visitor.post("/api/guests", json={"tenant": "other"}).status_code == 200


def test_the_demo_prints_one_key_until_it_is_revoked(site):
    def key():
        return re.search(r"Bearer (\S+)'", demo())[1]

    assert (first := key()) == key() and ApiKey.objects.count() == 1
    ApiKey.objects.update(revoked_at=timezone.now())
    assert (second := key()) == key() != first and Client(site, second).ask().outcome == "stop"
    assert_problem(Client(site, first).send_message(), 401)


def test_one_command_removes_the_demo_and_nothing_else(shop, other_shop, alice, outsider):
    demo()
    alice.decide(alice.ask("Cancel ORD-1002").approval, True), alice.ask("I want a person"), outsider.ask()
    Tenant.objects.filter(slug="demo").update(is_demo=False)
    with pytest.raises(CommandError, match="not marked as a demo"):
        demo("--remove")
    Tenant.objects.filter(slug="demo").update(is_demo=True)
    assert "Removed" in demo("--remove") and "no demo" in demo("--remove")
    assert Tenant.objects.get() == Conversation.objects.get().tenant == other_shop.tenant and not Order.objects.all()
    assert_problem(alice.send_message(), 401)


def test_the_forgery_check_holds_whatever_django_calls_its_private_methods(shop, monkeypatch):
    browser = shop.browser("alice")
    monkeypatch.setattr(CsrfViewMiddleware, "process_view", lambda *arguments: HttpResponseForbidden())
    assert_problem(browser.send_message(), 403, "csrf_failed")


def test_a_token_from_a_clock_that_runs_a_little_fast_is_accepted(shop):
    now = int(time.time())
    assert Client(shop.base_url, shop.token(nbf=now + 3, iat=now + 3)).ask().outcome == "stop"
    assert "`nbf`" in assert_problem(Client(shop.base_url, shop.token(nbf=now + 200)).send_message(), 401)


def test_a_published_key_without_alg_serves_each_algorithm_of_its_type(shop, upstream, settings):
    settings.ALLOWED_PRIVATE_HOSTS = ["127.0.0.1"]
    key, curve = rsa.generate_private_key(65537, 2048), ec.generate_private_key(ec.SECP256R1())
    plain = jwt.get_algorithm_by_name("RS256").to_jwk(key.public_key(), True)
    listed = [jwt.get_algorithm_by_name("ES256").to_jwk(curve.public_key(), True) | {"kid": f"{n}"} for n in range(30)]
    listed += [plain | {"kid": "any"}, plain | {"kid": "rs", "alg": "RS256"}, plain | {"kid": "enc", "use": "enc"}]
    upstream.will(Response([json.dumps({"keys": listed}).encode()]))
    shop.set(TokenIssuer, jwks_url=f"{upstream.url}/keys")

    def status(algorithm, key_id):
        token = jwt.encode({"iss": "demo", "sub": "alice", "exp": time.time() + 60}, key, algorithm, {"kid": key_id})
        return Client(shop.base_url, token).get("/api/conversations").status_code

    assert [status("PS256", "any"), status("RS256", "any"), status("RS256", "rs")] == [200] * 3
    assert [status("PS256", "rs"), status("PS256", "enc"), status("PS256", "7")] == [401] * 3


@pytest.mark.parametrize("path", ["/api/chat", "/agui", "/v1/chat/completions", "/agents/demo/support/mcp"])
def test_a_preflight_is_answered_for_listed_origins_only(shop, site, path):
    shop.set(Storefront, allowed_origins=ORIGIN)
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization,content-type"}
    allowed = Client(site, Origin=ORIGIN, **asking).options(path)
    assert allowed.status_code == 204 and allowed.headers["Access-Control-Allow-Origin"] == ORIGIN
    assert allowed.headers["Access-Control-Allow-Headers"] == "authorization,content-type"
    assert "Access-Control-Allow-Credentials" not in allowed.headers
    assert (
        "Access-Control-Allow-Origin"
        not in Client(site, Origin=f"{ORIGIN}.evil.example", **asking).options(path).headers
    )


def test_a_listed_origin_reads_only_what_its_own_shops_tokens_get(shop, other_shop, site):
    shop.set(Storefront, allowed_origins=ORIGIN)

    def is_readable(client, path="/api/conversations"):
        headers = client.get(path, headers={"Origin": ORIGIN}).headers
        assert "Access-Control-Allow-Credentials" not in headers
        return headers.get("Access-Control-Allow-Origin") == ORIGIN

    for path in ("/api/conversations", "/v1/models"):
        assert is_readable(Client(site, shop.token()), path) and is_readable(Client(site, shop.token(exp=1)), path)
        assert not is_readable(Client(site, other_shop.token()), path) and not is_readable(shop.browser("alice"), path)
    assert not is_readable(shop.client(None)) and not is_readable(Client(site), "/admin/login/")
