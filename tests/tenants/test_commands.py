import io

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from chatsite.checks import check_streaming_setup
from chatsite.tenants.models import ApiKey, Customer
from tests.support.clients.api import Client
from tests.support.fakes.models import refusal, sse_call, sse_text


def manage(*arguments):
    call_command(*arguments, stdout=(output := io.StringIO()))
    return output.getvalue()


@pytest.mark.postgresql
def test_a_new_tenant_can_chat_with_a_new_key_or_link(site):
    manage("create_tenant", "acme")
    printed = manage("issue_key", "--tenant", "acme", "--customer", "42", "--email", "Ada@Example.com")
    assert printed.count("\n") == 1
    assert Client(site, printed.strip()).ask().outcome == "stop"
    assert Customer.objects.get().email == "ada@example.com"
    manage("issue_key", "--tenant", "acme"), manage("issue_key", "--tenant", "acme", "--customer", "42", "--delegate")
    assert [key.kind for key in ApiKey.objects.order_by("pk")] == ["customer", "service", "delegate"]
    path = manage("signin_link", "--tenant", "acme", "--customer", "42").strip().partition(":8000")[2]
    assert "Acme" in Client(site).get(path, follow_redirects=True).text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["create_tenant", "demo"], "already exists"),
        (["create_tenant", "My Shop"], "lower-case"),
        (["issue_key", "--tenant", "nobody"], "no tenant 'nobody'"),
        (["issue_key", "--tenant", "demo", "--delegate"], "need --customer"),
        (["issue_key", "--tenant", "demo", "--customer", ""], "blank"),
        (["issue_key", "--tenant", "demo", "--customer", "c", "--email", "nope"], "valid email"),
    ],
)
def test_bad_arguments_are_explained_and_change_nothing(shop, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        manage(*arguments)
    assert not ApiKey.objects.exists() and Customer.objects.count() == 2


def test_check_model_passes_the_scripted_provider(shop):
    printed = manage("check_model", "--tenant", "demo")
    assert "Streaming works" in printed and "Tool calling works" in printed


@pytest.mark.parametrize(
    ("responses", "verdict"),
    [
        ([refusal(404, "model 'mock' not found")], "did not answer. HTTP 404: model 'mock' not found"),
        ([sse_text("All at once."), sse_call(), sse_text("Shipped.")], "Streaming does not work"),
        ([sse_text("Hi ", "there")], "without calling the tool"),
        ([sse_text("<tool_call>", '{"name": "get_order_status"}')], "came as ordinary text"),
        ([sse_text("Hi ", "there"), sse_call(arguments="{}")], "wrong arguments"),
        ([sse_text("Hi ", "there"), sse_call(), sse_text("No idea.")], "did not answer from its result"),
    ],
)
def test_check_model_says_what_is_broken(openai_server, responses, verdict):
    openai_server.will(*responses)
    with pytest.raises(CommandError):
        call_command("check_model", stdout=(output := io.StringIO()))
    assert verdict in output.getvalue()


def test_system_checks_flag_settings_that_break_streaming(settings, monkeypatch):
    assert check_streaming_setup() == []
    monkeypatch.setitem(settings.DATABASES["default"], "CONN_MAX_AGE", 60)
    # Set directly, since the fixture would load every app again for the tests that follow.
    monkeypatch.setattr("django.conf.settings.INSTALLED_APPS", settings.INSTALLED_APPS[::-1])
    assert [error.id for error in check_streaming_setup()] == ["chatsite.E001", "chatsite.E002"]


@pytest.mark.postgresql
def test_the_live_connection_is_set_up_for_concurrency(site):
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            assert connection.pool.max_size == 10
        else:
            pragmas = [cursor.execute(f"PRAGMA {name}").fetchone()[0] for name in ("journal_mode", "busy_timeout")]
            assert (*pragmas, connection.transaction_mode) == ("wal", 20_000, "IMMEDIATE")
