"""Every paid call is priced, entered in the ledger and kept under the caps."""

import io
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError
from django.db.models import Sum
from django.utils import timezone

from agents.models import AgentConfig, Article, Budget, ModelCall
from conversations.models import DailyFigures, EvalRun, Run
from tests.support.clients.admin import agent_form, press_test
from tests.support.clients.commands import manage
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.billing import Provider
from tests.support.fakes.models import chunk, sse
from tests.support.records.evals import one_turn

PRICE = {"price": {"input": 1, "output": 1}, "embedding_price": 1}


@pytest.fixture
def provider(shop, openai_server, settings):
    settings.ALLOWED_PRIVATE_HOSTS = ["127.0.0.1"]
    openai_server.will(billing := Provider(seconds=0.0))
    return billing


@pytest.fixture
def own_model(shop, provider, openai_server):
    return shop.add_model("openai", "own", "k", endpoint=openai_server.url, profile=PRICE, embedding_model="embedder")


@pytest.fixture
def owner(shop):
    return admin_client(shop.base_url, staff_user("olive", shop))


def assert_all_entered(provider):
    assert [(call.tokens, call.microdollars) for call in ModelCall.objects.order_by("pk")] == [
        (bill, bill) for bill in provider.bills
    ]
    assert DailyFigures.objects.aggregate(cost=Sum("microdollars"))["cost"] == sum(provider.bills)


@pytest.mark.parametrize("provider_name", ["openai", "openai-responses"])
def test_cache_writes_are_priced(alice, openai_server, settings, provider_name):
    settings.AI_PROVIDER, settings.AI_MODEL = provider_name, "gpt-6-luna"
    details = {"cached_tokens": 10_000, "cache_write_tokens": 80_000}
    if provider_name == "openai":
        usage = {"prompt_tokens": 100_000, "completion_tokens": 0, "prompt_tokens_details": details}
        openai_server.will(sse(chunk(content="Hi"), chunk("stop", usage)))
    else:
        usage = {"input_tokens": 100_000, "output_tokens": 0, "input_tokens_details": details}
        said = {"type": "response.output_text.delta", "delta": "Hi"}
        openai_server.will(sse(said, {"type": "response.completed", "response": {"usage": usage}}))
    alice.ask()
    assert ModelCall.objects.get().microdollars == listed("gpt-6-luna", 100_000, timezone.now(), 10_000, 80_000)


def listed(model, tokens, moment, read=0, written=0):
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=tokens, cache_read_tokens=read, cache_write_tokens=written)
    return round(calc_price(usage, model, genai_request_timestamp=moment).total_price * 10**6)


@pytest.mark.parametrize(
    ("name", "calls"),
    [
        ("deepseek-flash", [((2027, 1, 5, 0, 59), 100_000), ((2027, 1, 5, 1, 0), 100_000)]),
        ("deepseek-chat", [((2026, 4, 23, 12), 100_000), ((2026, 4, 24, 12), 100_000)]),
        ("gpt-6-luna", [((2027, 1, 5), 200_000), ((2027, 1, 5), 300_000)]),
    ],
    ids=["hour", "date", "length"],
)
def test_a_price_follows_the_table_within_one_process(shop, alice, openai_server, settings, monkeypatch, name, calls):
    settings.AI_MODEL, settings.CHAT_CACHE_SECONDS = name, 0
    shop.tenant.token_limit = "9000000/d"
    shop.tenant.save()
    rates = set()
    for when, tokens in calls:
        moment = datetime(*when, tzinfo=UTC)
        with monkeypatch.context() as clock:
            clock.setattr(timezone, "now", lambda moment=moment: moment)
            openai_server.will(sse(chunk(content="Hi"), chunk("stop", {"prompt_tokens": tokens})))
            alice.ask()
        assert ModelCall.objects.latest("pk").microdollars == (cost := listed(name, tokens, moment))
        rates.add(cost / tokens)
    assert len(rates) == 2


@pytest.mark.postgresql
def test_model_tests_are_in_the_ledger_and_under_the_caps(shop, owner, own_model, provider):
    assert "Tool calling works" in press_test(owner, own_model)
    assert "Tool calling works" in manage("check_model", "--tenant", "demo")
    assert_all_entered(provider)
    made = len(provider.bills)
    shop.set(Budget, shop_day_tokens=sum(provider.bills))
    assert "Not tested. The budget" in press_test(owner, own_model)
    with pytest.raises(CommandError):
        manage("check_model", "--tenant", "demo")
    assert len(provider.bills) == made >= 6


def test_embeddings_are_in_the_ledger_and_under_the_caps(shop, alice, own_model, provider):
    Article.objects.create(tenant=shop.tenant, title="Returns", body="Returns are free within 45 days.")
    manage("search_knowledge", "--tenant", "demo", stdin=io.StringIO("returns"))
    assert alice.ask("What is your policy?").outcome == "stop"
    assert_all_entered(provider)
    embedded = ModelCall.objects.filter(model="embedder").order_by("pk")
    assert [call.customer for call in embedded] == [None, None, shop.customers["alice"]]
    assert Run.objects.get().model == "own"

    made = len(provider.bills)
    shop.set(Budget, shop_day_tokens=sum(provider.bills))
    assert "Returns" in manage("search_knowledge", "--tenant", "demo", stdin=io.StringIO("returns"))
    assert len(provider.bills) == made


def test_the_judge_is_in_the_ledger(run, own_model, provider):
    run(one_turn("judge: It is polite.", "Hello"), "--tenant", "demo", "--judge", "own")
    assert len(provider.bills) == 2
    assert_all_entered(provider)


def test_evals_at_the_cap_are_not_run_and_say_so(run, shop, own_model, provider, tmp_path):
    shop.configure(offers_all_tools=False, tools=["get_order_status", "start_return", "change_shipping_address"])
    shop.set(Budget, shop_day_tokens=8000)
    with pytest.raises(CommandError, match=r"openai/own was not scored: [1-9] of its 20 attempts ran.*The budget"):
        run(one_turn("contains: [Happy]", "Hello"), "--tenant", "demo", "-k", "20", "--concurrency", "2")
    assert not EvalRun.objects.exists() and not (tmp_path / "out.json").exists()
    assert sum(provider.bills) <= 8000


def test_a_trial_at_the_cap_says_so(shop, owner, own_model):
    shop.set(Budget, shop_day_tokens=0)
    address = f"/admin/conversations/conversation/try/{AgentConfig.objects.get().pk}/"
    assert "The budget" in owner.post(address, data=agent_form(shop, message="Hi")).text
