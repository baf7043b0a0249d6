"""A model that cannot be used is skipped, and its owner is told why."""

import io

import pytest
from django.core import mail
from django.core.management import CommandError

from agents.models import AgentConfig, Article, Budget, ModelSettings
from chatsite.tenants.jobs import alerts
from tests.support.clients.admin import agent_form, press_test
from tests.support.clients.api import assert_problem, eventually
from tests.support.clients.commands import manage
from tests.support.clients.pages import Page
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.billing import Provider
from tests.support.fakes.models import Response, refusal, sse_text
from tests.support.records.evals import one_turn

FREE = {"price": {"input": 0, "output": 0}}


@pytest.fixture
def owner(shop, settings, monkeypatch):
    monkeypatch.setattr(alerts.timer, "seconds", 0.05)
    settings.ALLOWED_PRIVATE_HOSTS, settings.CHAT_CACHE_SECONDS = ["127.0.0.1"], 0
    settings.AI_PROFILE = FREE
    return admin_client(shop.base_url, staff_user("olive", shop, email="olive@example.com"))


def dashboard(owner):
    return owner.get("/admin/").text


def test_a_tenant_with_no_model_in_use_never_reaches_the_operators(shop, alice, owner, openai_server, settings, run):
    settings.AI_EMBEDDING_MODEL = "embedder"
    openai_server.will(Provider())
    shop.add_model("scripted", "own", in_use=False)
    Article.objects.create(tenant=shop.tenant, title="Returns", body="Returns are free.")

    assert "Returns" in manage("search_knowledge", "--tenant", "demo", stdin=io.StringIO("returns"))
    assert_problem(alice.send_message(), 503, "model_misconfigured")
    trial = f"/admin/conversations/conversation/try/{AgentConfig.objects.get().pk}/"
    assert "in use" in assert_problem(owner.post(trial, data=agent_form(shop, message="Hi")), 400)
    for arguments in ([], ["--model", "other"], ["--model", "openai:mock"], ["--model", "own", "--judge", "mock"]):
        with pytest.raises(CommandError, match="in use"):
            run(one_turn("judge: It is polite."), "--tenant", "demo", *arguments)
    with pytest.raises(CommandError, match="in use"):
        manage("check_model", "--tenant", "demo")
    assert not openai_server.received

    assert "None of this shop&#x27;s models is in use" in dashboard(owner)
    eventually(lambda: any("models is in use" in message.body for message in mail.outbox))


def test_an_unpriced_model_is_skipped_under_a_cap_in_dollars(shop, alice, owner, model):
    shop.add_model("fake", "spare", position=2, profile=FREE)
    shop.set(Budget, shop_day_dollars=5)
    form = {"tenant": shop.tenant.pk, "provider": "fake", "model": "mystery", "position": 1, "in_use": "on"}
    cause = "The price of mystery is not known"
    assert cause in Page(owner, "/admin/agents/modelsettings/add/").send(**form).text
    tested = press_test(owner, row := ModelSettings.objects.get(model="mystery"))
    assert cause in tested and "works" not in tested
    assert alice.ask().outcome == "stop" and [request.model.model for request in model.requests] == ["spare"]
    assert cause in dashboard(owner)
    row.profile = FREE
    row.save()
    assert cause not in dashboard(owner)


@pytest.mark.parametrize(("sealed", "cause"), [("", "needs an API key"), ("garbled", "Enter it again")])
def test_a_model_without_a_usable_key_is_skipped(shop, alice, owner, model, sealed, cause):
    shop.add_model("fake", "spare", position=2)
    ModelSettings.objects.create(tenant=shop.tenant, provider="openai", model="first", sealed_api_key=sealed)
    assert alice.ask().outcome == "stop"
    assert cause in dashboard(owner)
    with pytest.raises(CommandError):
        manage("check_model", "--tenant", "demo")


def test_restoring_a_version_that_clears_the_key_warns_and_falls_back(shop, alice, owner, model):
    shop.add_model("fake", "spare", position=2)
    row = shop.add_model("openai", "first", "k", endpoint="https://a.example", profile=FREE)
    row.endpoint = "https://b.example"
    row.set_api_key("k")
    row.save()
    history = Page(owner, f"/admin/agents/modelsettings/{row.pk}/history/")
    assert "The model first cannot be used" in history.send(version=row.history.earliest().pk).text
    assert alice.ask().outcome == "stop" and "The model first cannot be used" in dashboard(owner)


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (refusal(401, "Bad key for zebra"), "refuses its API key"),
        (refusal(400, "Please pass a valid API key, zebra"), "refuses its API key"),
        (refusal(404, "No zebra", code="model_not_found"), "does not know the model"),
        (refusal(429, "No zebra", code="insufficient_quota"), "no credit left"),
        (Response([], complete=False), "cannot be reached"),
    ],
)
def test_a_failing_model_is_reported_until_it_works(shop, alice, owner, upstream, model, response, cause):
    shop.add_model("openai", "first", "k", endpoint=upstream.url, profile=FREE)
    shop.add_model("fake", "spare", position=2)
    upstream.will(response)
    assert alice.ask("zebra").outcome == "stop"
    told = eventually(lambda: [message.body for message in mail.outbox if cause in message.body])
    assert "zebra" not in told[0] and cause in dashboard(owner)
    upstream.will(sse_text("Hi"))
    alice.ask()
    eventually(lambda: cause not in dashboard(owner))


def test_an_alert_ends_with_a_passed_test_or_with_its_model(shop, alice, owner, upstream):
    row = shop.add_model("openai", "first", "k", endpoint=upstream.url, profile=FREE)
    for remedy in (lambda: manage("check_model", "--tenant", "demo"), row.delete):
        upstream.will(refusal(401, "No"))
        alice.ask()
        eventually(lambda: "refuses its API key" in dashboard(owner))
        upstream.will(Provider())
        remedy()
        eventually(lambda: "refuses its API key" not in dashboard(owner))


def test_a_refused_message_or_a_retry_that_works_alerts_nobody(shop, alice, owner, openai_server):
    openai_server.will(refusal(503, "Busy"), sse_text("Hi"), refusal(400, "No", code="invalid_prompt"))
    assert [alice.ask(text).outcome for text in "ab"] == ["stop", "content_filter"]
    alerts.failing(shop.tenant.pk, "later", "Reports are saved in order.")
    eventually(lambda: alerts.open_alerts().filter(key="later"))
    assert alerts.open_alerts().filter(tenant=shop.tenant).count() == 1


def test_failing_embeddings_are_reported(shop, alice, owner, upstream):
    shop.add_model("openai", "own", "k", endpoint=upstream.url, profile=FREE, embedding_model="embedder")
    Article.objects.create(tenant=shop.tenant, title="Returns", body="Returns are free.")
    provider = Provider()
    upstream.will(provider)
    alice.ask("What is your policy?")
    upstream.will(lambda body: refusal(404, "No") if "input" in body else provider(body))
    assert alice.ask("What is your policy?").outcome == "stop"
    eventually(lambda: "searched by words alone" in dashboard(owner))
    upstream.will(provider)
    alice.ask("What is your policy?")
    eventually(lambda: "searched by words alone" not in dashboard(owner))
