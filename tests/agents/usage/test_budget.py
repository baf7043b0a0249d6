from datetime import timedelta
from decimal import Decimal

import pytest
from django.core import mail
from django.db import transaction
from django.utils import timezone

from agents.core import Finish, ProviderError, Usage
from agents.models import Budget, ModelCall, Spend
from agents.usage.ceilings import Ceiling
from conversations.engine.runs import upkeep
from conversations.engine.turns import storage
from conversations.models import Handoff, Run
from tests.support.clients.api import at_once, eventually, until
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.models import Gate, calls


@pytest.fixture
def most(shop, alice, model, settings):
    """The tokens that one call sets aside, until a prompt has been counted. A token costs a millionth of a dollar."""
    settings.AI_PROFILE, settings.CHAT_CACHE_SECONDS = {"price": {"input": 1, "output": 1}}, 0
    shop.tenant.rate_limit = "1000/m"
    shop.tenant.save()
    alice.ask()
    ModelCall.objects.all().delete()
    return Ceiling(model.requests.pop()).usage().total


def spent():
    return set(Spend.objects.values_list("tokens", "microdollars"))


@pytest.mark.postgresql
@pytest.mark.parametrize(
    "cap", ["shop_day_tokens", "shop_month_dollars", "customer_month_tokens", "customer_day_dollars"]
)
def test_with_room_for_three_calls_three_of_twenty_run(shop, alice, model, most, cap):
    shop.set(Budget, **{cap: Decimal(most * 3) / 10**6 if "dollars" in cap else most * 3})
    model.will([gate := Gate(), "Hi.", Finish("stop", Usage(0, most))])

    def ask(number):
        if number < 20:
            return alice.ask()
        eventually(lambda: Run._base_manager.count() == 21 and gate.arrivals == 3)
        gate.open()

    answers = at_once(21, ask)[:20]
    assert sorted(answer.outcome for answer in answers) == ["handoff"] * 17 + ["stop"] * 3
    assert len(model.requests) == ModelCall.objects.count() == 3 and spent() == {(most * 3,) * 2}
    refused = next(answer for answer in answers if answer.outcome == "handoff")
    assert "Sorry" in refused.text and refused.all("handoff") and Handoff.objects.filter(reason="budget").count() == 17


@pytest.mark.postgresql
def test_a_cap_counts_what_was_spent_before_it_and_only_for_its_payer_and_period(shop, alice, bob, outsider, most):
    alice.ask()
    shop.set(Budget, customer_day_tokens=most + 14)
    assert [client.ask().outcome for client in (alice, bob, outsider)] == ["handoff", "stop", "stop"]
    ModelCall.objects.update(created_at=timezone.now() - timedelta(1))
    Spend.objects.update(starts_on=timezone.localdate() - timedelta(1))
    assert alice.ask().outcome == "stop"


def test_each_call_of_a_turn_needs_room(shop, alice, model, most):
    shop.set(Budget, shop_day_tokens=most)
    model.will(calls("list_my_orders"))
    answer = alice.ask()
    assert (answer.tools, answer.outcome, len(model.requests)) == (["list_my_orders"], "handoff", 1)


@pytest.mark.postgresql
def test_a_failed_stopped_or_abandoned_call_is_settled(shop, alice, model, most):
    shop.set(Budget, shop_day_tokens=most * 10)
    model.will([ProviderError("no")], ["Hi ", Gate()])
    alice.ask()
    assert spent() == {(0, 0)}
    with alice.asking() as events:
        until(events, "delta")
    eventually(lambda: not upkeep.live)
    stopped = ModelCall.objects.get(outcome="stopped")
    assert spent() == {(stopped.tokens,) * 2} and stopped.estimated and 500 < stopped.tokens < most
    with alice.asking() as events:
        until(events, "delta")
        Run.objects.update(lease_ends_at=timezone.now())
        for run in storage.abandoned_runs():
            with transaction.atomic():
                storage.give_up(run)
    eventually(lambda: not upkeep.live)
    assert spent() == {(stopped.tokens + most,) * 2} and not ModelCall.objects.filter(outcome="reserved")


@pytest.mark.postgresql
def test_owners_are_warned_once_at_80_percent_and_once_at_the_cap(shop, alice, model, most):
    owner = admin_client(shop.base_url, staff_user("olive", shop, email="olive@example.com"))
    shop.set(Budget, shop_day_tokens=100_000)

    def spend(*amounts):
        for tokens in amounts:
            model.will(["Hi", Finish("stop", Usage(0, tokens))])
            alice.ask()

    def warnings():
        return [message.body for message in mail.outbox if "needs attention" in message.subject]

    spend(79_000)
    assert "has used" not in owner.get("/admin/").text
    spend(1_000)
    assert "has used 80% of this day's budget" in eventually(warnings)[0]
    spend(1_000, 18_500, 0, 0)
    eventually(lambda: len(warnings()) == 2)
    assert "refused for lack of room" in warnings()[1]
    assert owner.get("/admin/").text.count("has used 99% of this day") == 1
    shop.set(Budget, shop_day_tokens=200_000)
    spend(0)
    assert "has used" not in owner.get("/admin/").text and len(warnings()) == 2


def test_a_customers_cap_that_admits_no_answer_is_reported(shop, most):
    owner = admin_client(shop.base_url, staff_user("olive", shop))
    for tokens, is_reported in ((most - 1, True), (most, False)):
        shop.set(Budget, customer_day_tokens=tokens)
        assert ("too small for one answer" in owner.get("/admin/").text) == is_reported


def test_an_unknown_price_is_never_taken_for_zero(shop, alice, model):
    owner = admin_client(shop.base_url, staff_user("olive", shop))
    alice.ask()
    assert ModelCall.objects.get().microdollars is None
    assert ">Unknown<" in owner.get("/admin/").text and ">Unknown<" in owner.get("/admin/agents/modelcall/").text
    form = {"tenant": shop.tenant.pk, "shop_day_dollars": "5"}
    assert "price of fake-1 is not known" in owner.post("/admin/agents/budget/add/", data=form).text
    shop.set(Budget, shop_day_dollars=5)
    assert alice.ask("Another").outcome == "handoff"
