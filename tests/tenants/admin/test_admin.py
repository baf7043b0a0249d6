"""Staff see only their own tenants."""

import re

import pytest
from django.contrib import admin
from django.contrib.auth.models import User

from agents.models import AgentConfig, ModelSettings, ToolAudit
from chatsite.tenants.models import ApiKey, Tenant
from conversations.models import Conversation, EvalRun, Handoff
from orders.demo import add_demo_orders
from orders.models import Order
from tests.support.clients.admin import add_records, url
from tests.support.clients.api import Client, assert_problem
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.models import calls, says
from tests.support.records.shops import TODAY, Shop

MODELS = [model for model in admin.site._registry if model not in (User, EvalRun, Handoff)]


@pytest.fixture
def staff(shop):
    return admin_client(shop.base_url, staff_user("sam", shop))


@pytest.fixture
def rival(site):
    """A tenant with a row in every table, each marked with a word that no page of another's may show."""
    shop = Shop("rival", site)
    add_demo_orders(shop.customers, TODAY)
    shop.add_model("scripted", "rival-model", options={"seconds_per_word": 0})
    shop.configure(name="Rival agent")
    shop.client("alice", label="rival key").ask("Rival asks about ORD-1001")
    add_records(shop, "Rival statement")
    return shop


def model_form(shop, **fields):
    return {"tenant": shop.tenant.pk, "provider": "openai", "model": "m", "position": 1, "in_use": "on", **fields}


def test_no_list_form_or_record_shows_another_tenant(staff, shop, alice, rival):
    shop.add_model("scripted", options={"seconds_per_word": 0})
    alice.ask("Where is ORD-1001?")
    add_records(shop, "Ours")
    operator = admin_client(shop.base_url, staff_user("root", is_superuser=True))
    for model in MODELS:
        field = "pk" if model is Tenant else "tenant"
        own, theirs = (model.objects.filter(**{field: each.tenant.pk}).first() for each in (shop, rival))
        assert own and theirs, model
        assert "rival" in operator.get(url(model)).text.lower()
        for page in (url(model), url(model) + "?q=a", url(model, own.pk, "change"), url(model, "add")):
            response = staff.get(page)
            assert response.status_code == 200 or (response.status_code == 403 and "add" in page), page
            assert "rival" not in response.text.lower(), page
        for action in ("change", "delete", "history"):
            assert staff.get(url(model, theirs.pk, action)).status_code in (302, 403), model
        assert "rival" not in staff.get(f"{url(model)}?tenant__id__exact={rival.tenant.pk}").text.lower()
    choices = staff.get("/admin/autocomplete/?app_label=orders&model_name=order&field_name=customer").json()["results"]
    assert {int(choice["id"]) for choice in choices} == {customer.pk for customer in shop.customers.values()}


def test_a_form_cannot_point_at_another_tenants_rows(staff, shop, rival):
    staff.post(url(ModelSettings, "add"), data=model_form(rival, provider="scripted"))
    staff.post(
        url(ApiKey, "add"), data={"tenant": shop.tenant.pk, "kind": "customer", "customer": rival.customers["bob"].pk}
    )
    staff.post(url(ApiKey), data={"action": "revoke", "_selected_action": ApiKey.objects.get().pk})
    assert (ModelSettings.objects.count(), ApiKey.objects.get().revoked_at) == (1, None)


def test_staff_of_two_tenants_cannot_mix_them(shop, rival):
    both = admin_client(shop.base_url, staff_user("pat", shop, rival))
    form = {"tenant": shop.tenant.pk, "kind": "customer", "customer": rival.customers["bob"].pk}
    assert "belongs to another tenant" in both.post(url(ApiKey, "add"), data=form).text


def test_users_and_limits_are_the_operators(staff, shop):
    assert staff.get(url(User)).status_code == staff.get(url(Tenant, "add")).status_code == 403
    staff.post(
        url(Tenant, shop.tenant.pk, "change"),
        data={"name": "Renamed", "time_zone": "UTC", "token_limit": "999999999/s"},
    )
    assert Tenant.objects.values_list("name", "token_limit").get() == ("Renamed", "")


def test_a_customer_or_staff_without_a_tenant_get_nothing(shop, alice):
    assert alice.get(url(Order)).status_code == 302
    assert admin_client(shop.base_url, staff_user("nobody")).get(url(Order)).status_code == 403


@pytest.mark.postgresql
def test_the_audit_log_is_searchable_and_read_only_even_for_the_operator(shop, alice, bob):
    alice.ask("Where is ORD-1001?"), bob.ask("Where is ORD-1002?")
    operator = admin_client(shop.base_url, staff_user("root", is_superuser=True))
    entry = ToolAudit.objects.get(outcome="refused")
    for query in ("q=ORD-1002", "q=bob", f"q={entry.trace_id}", "outcome__exact=refused"):
        page = operator.get(f"{url(ToolAudit)}?{query}").text
        assert "ORD-1002" in page and "ORD-1001" not in page
    assert entry.trace_id in operator.get(url(ToolAudit, entry.pk, "change")).text
    for action in ((entry.pk, "change"), (entry.pk, "delete"), ("add",)):
        assert operator.post(url(ToolAudit, *action), data={"post": "yes"}).status_code == 403
    assert_problem(operator.get(f"{url(ToolAudit)}?q=%00"), 400)


def test_a_transcript_keeps_everyones_text_as_text(staff, alice, model, shop):
    shop.configure(checks_facts=False)  # No result holds these links and names.
    attack = '<script>alert(1)</script> <img src="//evil.example/a"> ![x](//evil.example/b) **bold**'
    model.will(calls("<i>tool</i>", text=attack), says(attack))
    page = staff.get(url(Conversation, alice.ask(attack).conversation, "change")).text
    assert not re.search(r'<script>alert|<i>tool|(src|href)="//evil', page)
    assert "<strong>bold</strong>" in page and "&lt;script&gt;" in page


def test_model_settings_apply_without_a_restart_and_the_key_is_write_only(staff, shop, alice, upstream, settings):
    settings.ALLOWED_PRIVATE_HOSTS = ["127.0.0.1"]
    assert "scripted" in alice.ask().text
    form = model_form(shop, endpoint=upstream.url)
    assert staff.post(url(ModelSettings, "add"), data={**form, "new_api_key": "sk-typed-in"}).status_code == 302
    assert alice.ask().text == "Hello there."
    change = url(ModelSettings, ModelSettings.objects.get().pk, "change")
    assert "sk-typed-in" not in staff.get(change).text

    staff.post(change, data={**form, "model": "newer"})
    alice.ask()
    assert (upstream.bodies[-1]["model"], upstream.received[-1].headers["authorization"]) == (
        "newer",
        "Bearer sk-typed-in",
    )

    assert "needs an API key" in staff.post(change, data={**form, "endpoint": f"{upstream.url}/moved"}).text
    staff.post(change, data={**form, "provider": "ollama"})
    assert ModelSettings.objects.get().sealed_api_key == ""


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"endpoint": "file:///etc/passwd"}, "http:// or https://"),
        ({"endpoint": "http://[bad"}, "http:// or https://"),
        ({"options": "[1]"}, "JSON object"),
        ({"options": '{"messages": []}'}, "cannot be set"),
        ({"profile": '{"context_window": "big"}'}, "context_window"),
        ({"new_api_key": "sk-…"}, "Paste it again"),
    ],
)
def test_model_settings_that_cannot_work_are_refused_with_the_cause(staff, shop, fields, cause):
    assert cause in staff.post(url(ModelSettings, "add"), data=model_form(shop, **{"new_api_key": "k", **fields})).text
    assert not ModelSettings.objects.exists()


def test_a_new_key_is_shown_once_and_can_be_revoked(staff, shop):
    form = {"tenant": shop.tenant.pk, "kind": "customer", "customer": shop.customers["alice"].pk}
    secret = re.search(r'id="new-key">(\S+)<', staff.post(url(ApiKey, "add"), data=form).text)[1]
    holder = Client(shop.base_url, secret)
    assert holder.ask().outcome == "stop"
    assert secret not in staff.get(url(ApiKey, ApiKey.objects.get().pk, "change")).text
    staff.post(url(ApiKey), data={"action": "revoke", "_selected_action": ApiKey.objects.get().pk})
    assert_problem(holder.send_message(), 401)


@pytest.mark.postgresql
def test_a_second_default_agent_is_refused(staff, shop):
    limits = dict.fromkeys(
        ["max_tool_rounds", "max_tool_failures", "max_history_messages", "max_message_characters", "approval_minutes"],
        5,
    )
    form = {
        "tenant": shop.tenant.pk,
        "name": "B",
        "slug": "b",
        "description": "B",
        "instructions": "Hi",
        "max_output_tokens": 50,
        **limits,
    }
    assert staff.post(url(AgentConfig, "add"), data={**form, "is_default": "on"}).status_code == 302
    default = AgentConfig.objects.get(tenant=shop.tenant, is_default=True)
    assert default.slug == "b"
    assert "needs a default agent" in staff.post(url(AgentConfig, default.pk, "change"), data=form).text
