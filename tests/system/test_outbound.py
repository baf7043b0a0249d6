"""Endpoints typed into the admin. Connections go only to the test's own server."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Barrier

import pytest

from agents.models import ModelSettings
from chatsite.web import outbound
from chatsite.web.addresses import is_allowed_address
from tests.support.clients.api import assert_problem, eventually
from tests.support.fakes.models import Response, sse_text


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "224.0.0.1"),
        *("::1", "::", "fe80::1%eth0", "fd00::1", "fec0::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
    ],
)
def test_a_private_address_is_not_allowed(address):
    assert not is_allowed_address(address)


def test_public_and_listed_addresses_are_allowed(settings):
    settings.ALLOWED_PRIVATE_HOSTS = ["ollama.internal", "10.1.0.0/16"]
    assert all(map(is_allowed_address, ["93.184.215.14", "2606:2800:21f::1", "64:ff9b::5db8:d70e", "10.1.2.3"]))
    assert not is_allowed_address("10.2.0.1")


@pytest.mark.parametrize("provider", ["openai", "ollama"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433"])
def test_a_tenants_endpoint_cannot_be_private(alice, shop, upstream, provider, host):
    shop.add_model(provider, key="k", endpoint=f"http://{host}:{upstream.server_port}")
    assert alice.ask().outcome == "provider_error"
    assert not upstream.received


@pytest.mark.parametrize(
    ("allowed", "reached"), [("localhost", True), ("localhost:{}", True), ("127.0.0.0/8", True), ("localhost:1", False)]
)
def test_the_operator_can_allow_a_private_host(alice, shop, upstream, settings, allowed, reached):
    settings.ALLOWED_PRIVATE_HOSTS = [allowed.format(upstream.server_port)]
    shop.add_model("openai", key="k", endpoint=f"http://localhost:{upstream.server_port}/v1")
    alice.ask()
    assert bool(upstream.received) == reached


@pytest.mark.parametrize("provider", ["openai", "ollama"])
def test_a_tenants_endpoint_gets_nothing_of_the_operators(alice, shop, upstream, settings, monkeypatch, provider):
    settings.ALLOWED_PRIVATE_HOSTS, settings.AI_API_KEY = ["127.0.0.1"], "operator"
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OLLAMA_API_KEY"):
        monkeypatch.setenv(name, "operator")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: operator\nAuthorization: operator\nAPI-Key: operator")
    shop.add_model(provider, key="theirs" if provider == "openai" else "", endpoint=upstream.url)
    alice.ask()
    assert upstream.received and "operator" not in str([request.headers for request in upstream.received])


def test_a_redirect_is_not_followed(alice, shop, upstream, settings):
    settings.ALLOWED_PRIVATE_HOSTS = ["localhost"]
    upstream.will(Response([], 307, {"location": f"{upstream.url}/private"}))
    shop.add_model("ollama", endpoint=f"http://localhost:{upstream.server_port}")
    assert alice.ask().outcome == "provider_error"
    assert [request.path for request in upstream.received] == ["/api/chat"]


def test_an_endless_error_body_is_cut_off(alice, openai_server, monkeypatch, caplog):
    monkeypatch.setattr(outbound, "MAX_RESPONSE_BYTES", 10_000)
    openai_server.will(Response([b"x" * 5000, 0.01] * 1000, 400))
    assert alice.ask().outcome == "provider_error"
    assert "larger than" in caplog.text


def test_a_stored_key_does_not_follow_a_changed_endpoint(alice, shop, upstream, settings):
    settings.ALLOWED_PRIVATE_HOSTS = ["127.0.0.1"]
    shop.add_model("openai", key="sk-tenant-secret", endpoint=f"{upstream.url}/first")
    alice.ask()
    assert upstream.received[0].headers["authorization"] == "Bearer sk-tenant-secret"
    assert "sk-tenant-secret" not in str(list(ModelSettings.objects.values()))
    ModelSettings.objects.update(endpoint=f"{upstream.url}/second")
    eventually(lambda: alice.send_message(agent="support").status_code == 503)
    assert len(upstream.received) == 1


def test_a_key_sealed_under_another_secret_is_reported_and_can_be_recovered(alice, shop, upstream, settings, caplog):
    settings.ALLOWED_PRIVATE_HOSTS = ["127.0.0.1"]
    shop.add_model("openai", key="sk-tenant-secret", endpoint=upstream.url)
    earlier, settings.SECRET_KEY = settings.SECRET_KEY, "rotated"
    assert_problem(alice.send_message(), 503)
    assert "another SECRET_KEY" in caplog.text
    settings.SECRET_KEY_FALLBACKS = [earlier]
    assert alice.ask().outcome == "stop"


def test_connections_left_from_a_burst_are_closed_under_steady_load(alice, openai_server, monkeypatch):
    together = Barrier(4, timeout=20)

    def reply(body):
        if len(openai_server.received) <= together.parties:
            together.wait()
        return Response([0.1, *sse_text("Hello.").pieces], headers={"connection": "keep-alive"})

    openai_server.will(reply)
    monkeypatch.setattr(outbound, "_streamed", count(1))
    monkeypatch.setattr(outbound, "RETIRE_EVERY", 5)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(alice.ask, "abcd"))
    assert len(openai_server.connections) == 4
    assert {alice.ask(f"Question {number}").text for number in range(12)} == {"Hello."}
    eventually(lambda: len(openai_server.connections) == 1)
