from datetime import timedelta
from decimal import Decimal

import pytest
from django.core import mail
from django.db import transaction
from django.utils import timezone

from agents.core import Finish, ProviderError, Usage
from agents.core.tokens import prompt_tokens
from agents.models import Budget, ModelCall, Spend
from conversations.engine import storage, supervisor
from conversations.models import Handoff, Run
from tests.support.client import at_once, eventually, until
from tests.support.fakes import Gate, calls, says
from tests.support.staff import admin_client, staff_user


@pytest.fixture
def most(shop, alice, model, settings):
    """The tokens that one call sets aside. A token costs a millionth of a dollar."""
    settings.AI_PROFILE, settings.CHAT_CACHE_SECONDS = {"price": {"input": 1, "output": 1}}, 0
    shop.tenant.rate_limit = "1000/m"
    shop.tenant.save()
    alice.ask()
    ModelCall.objects.all().delete()
    request = model.requests.pop()
    return prompt_tokens(request.messages, request.tools) + 600


def spent():
    return set(Spend.objects.values_list("tokens", "microdollars"))


@pytest.mark.parametrize(
    "cap", ["shop_day_tokens", "shop_month_dollars", "customer_month_tokens", "customer_day_dollars"]
)
def test_with_room_for_three_calls_three_of_fifty_run(shop, alice, model, most, cap):
    shop.set(Budget, **{cap: Decimal(most * 3) / 10**6 if "dollars" in cap else most * 3})
    model.will(says(gate := Gate(), "Hi."))

    def ask(number):
        if number < 50:
            return alice.ask()
        eventually(lambda: Run._base_manager.filter(finish_reason="handoff").count() + gate.arrivals == 50, 30)
        gate.open()

    answers = at_once(51, ask)[:50]
    assert sorted(answer.outcome for answer in answers) == ["handoff"] * 47 + ["stop"] * 3
    assert len(model.requests) == ModelCall.objects.count() == 3 and spent() == {(45, 45)}
    refused = next(answer for answer in answers if answer.outcome == "handoff")
    assert "Sorry" in refused.text and refused.all("handoff") and Handoff.objects.filter(reason="budget").count() == 47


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


def test_a_failed_stopped_or_abandoned_call_is_settled(shop, alice, model, most):
    shop.set(Budget, shop_day_tokens=most * 10)
    model.will([ProviderError("no")], ["Hi ", Gate()])
    alice.ask()
    assert spent() == {(0, 0)}
    with alice.asking() as events:
        until(events, "delta")
    eventually(lambda: not supervisor.live)
    assert spent() == {(most - 599,) * 2} and ModelCall.objects.get(outcome="stopped").estimated
    with alice.asking() as events:
        until(events, "delta")
        Run.objects.update(lease_ends_at=timezone.now())
        for run in storage.abandoned_runs():
            with transaction.atomic():
                storage.give_up(run)
    eventually(lambda: not supervisor.live)
    assert spent() == {(2 * most - 1199,) * 2} and not ModelCall.objects.filter(outcome="reserved")


def test_owners_are_warned_once_at_80_percent_and_once_at_the_cap(shop, alice, model, most):
    owner = admin_client(shop.base_url, staff_user("olive", shop, email="olive@example.com"))
    shop.set(Budget, shop_day_tokens=100_000)
    for tokens in (79_000, 1_000, 1_000, 18_500, 0, 0):
        model.will(["Hi", Finish("stop", Usage(tokens, 0))])
        alice.ask()

    def warnings():
        return sorted(
            message.subject.partition("this day ")[2] for message in mail.outbox if "budget" in message.subject
        )

    eventually(lambda: len(mail.outbox) == 4)
    assert warnings() == ["has no room for another answer", "is 80% used"]
    assert "has used 99% of this day" in owner.get("/admin/").text


def test_an_unknown_price_is_never_taken_for_zero(shop, alice, model):
    owner = admin_client(shop.base_url, staff_user("olive", shop))
    alice.ask()
    assert ModelCall.objects.get().microdollars is None
    assert ">Unknown<" in owner.get("/admin/").text and ">Unknown<" in owner.get("/admin/agents/modelcall/").text
    form = {"tenant": shop.tenant.pk, "shop_day_dollars": "5"}
    assert "price of fake-1 is not known" in owner.post("/admin/agents/budget/add/", data=form).text
    shop.set(Budget, shop_day_dollars=5)
    assert alice.ask("Another").outcome == "handoff"
