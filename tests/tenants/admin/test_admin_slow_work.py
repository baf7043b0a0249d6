"""An admin form is saved in one transaction, which on SQLite stops every other writer. Slow work stays outside it."""

import pytest
import yaml
from django.contrib.auth.hashers import MD5PasswordHasher
from django.contrib.auth.models import User
from django.db import connection
from django.db.models.signals import post_save

from agents.models import Budget
from agents.usage import price_table
from conversations.models import Conversation, EvalCase
from orders.models import OrderRequest
from tests.support.clients.admin import url
from tests.support.clients.pages import Page


@pytest.fixture
def watch(monkeypatch):
    """Gives a list that says, for each call of a function, whether it was inside a transaction."""

    def start(holder, name):
        calls, real = [], getattr(holder, name)

        def watched(*args, **kwargs):
            calls.append(connection.in_atomic_block)
            return real(*args, **kwargs)

        monkeypatch.setattr(holder, name, watched)
        return calls

    return start


def test_passwords_are_hashed_first(owner, operator, watch):
    calls, secret = watch(MD5PasswordHasher, "encode"), " a long new password"
    twice = {"password1": secret, "password2": secret}
    Page(owner, "/admin/tenants/membership/add/").send(
        username="pat", first_name="Pat", email="pat@example.com", password=secret, role="2"
    )
    Page(operator, url(User, "add")).send(username="kim", **twice)
    Page(operator, url(User, User.objects.get(username="olive").pk, "password")).send(**twice)
    assert calls == [False] * 3
    assert all(User.objects.get(username=name).check_password(secret) for name in ("pat", "kim", "olive"))


def test_prices_are_looked_up_first(shop, owner, watch):
    shop.add_model("openai", "only-this-test-prices-it", "sk-key", endpoint="https://example.com/v1")
    calls = watch(price_table, "look_up")
    assert "is not known" in Page(owner, url(Budget, "add")).send(shop_day_dollars="5").text
    assert calls and not any(calls)


def test_a_suite_is_read_first(owner, watch):
    calls, source = watch(yaml, "load"), "cases:\r\n- name: hello\r\n  turns:\r\n  - say: Hello\r\n"
    assert "added successfully" in Page(owner, url(EvalCase, "add")).send(name="Hello", source=source).text
    assert calls == [False]


def test_eval_cases_are_written_first(owner, alice, watch):
    alice.ask("Where is ORD-1001?")
    calls = watch(yaml.emitter.Emitter, "__init__")
    Page(owner, url(Conversation)).act("make_cases", Conversation.objects.get())
    assert calls == [False] and EvalCase.objects.count() == 1


def test_all_requests_are_closed_one_at_a_time(shop, owner):
    fields = {"tenant": shop.tenant, "customer": shop.customers["bob"], "kind": "cancel"}
    rows, events = [OrderRequest.objects.create(**fields) for _ in range(2)], []

    def saved(**signal):
        events.append("saved")
        connection.on_commit(lambda: events.append("committed"))

    post_save.connect(saved, OrderRequest)
    try:
        assert "Requests closed: 2." in Page(owner, url(OrderRequest)).reject(*rows, select_across="1").text
    finally:
        post_save.disconnect(saved, OrderRequest)
    assert events == ["saved", "committed"] * 2
