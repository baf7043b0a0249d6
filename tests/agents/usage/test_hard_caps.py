"""A cap holds for any text, and ordinary conversations can still use nearly all of it."""

from itertools import count

import pytest
from django.core.cache import caches

from agents.core import Finish, Usage
from agents.models import Budget, ModelCall, Spend, TokenWindow
from agents.usage import caps
from conversations.engine.runs import upkeep
from conversations.models import Handoff, Run
from tests.support.clients.api import at_once, eventually, until
from tests.support.fakes.billing import Provider, by_bytes, by_pieces
from tests.support.fakes.models import Gate, chunk, says, sse

CAP = 50_000
# What is left of a cap is about one call, so these tests must not depend on how many tools are installed.
FIVE_TOOLS = {
    "offers_all_tools": False,
    "tools": ["search_help_center", "get_order_status", "list_my_orders", "cancel_order", "start_return"],
}
DIGITS = "1,2,3,4,5,6,7,8,9,0," * 99
PROSE = "Please tell me about the parcel that came today. " * 38


@pytest.fixture(autouse=True)
def no_other_limits(shop, settings):
    settings.CHAT_CACHE_SECONDS, settings.AI_PROFILE = 0, {"price": {"input": 1, "output": 1}}
    shop.tenant.rate_limit = "1000/m"
    shop.tenant.save()


@pytest.mark.postgresql
@pytest.mark.parametrize(
    ("tokenizer", "text"),
    [(by_pieces, DIGITS * 4), (by_bytes, DIGITS), (by_bytes, "\ufdfa" * 300)],
    ids=["digits", "a token for each byte", "text that grows when normalised"],
)
def test_a_cap_holds_for_any_text_sent_at_once(shop, alice, openai_server, tokenizer, text):
    shop.configure(max_message_characters=10_000)
    shop.set(Budget, shop_day_tokens=CAP)
    openai_server.will(provider := Provider(tokenizer, seconds=0.5))
    at_once(12, lambda number: alice.ask(f"{number} {text}"))
    assert CAP / 2 < sum(provider.bills) <= CAP
    assert Spend.objects.get().tokens == sum(provider.bills)


@pytest.mark.parametrize("customers", [1, 8])
def test_ordinary_conversations_use_nearly_all_of_a_cap(shop, alice, openai_server, customers):
    shop.configure(**FIVE_TOOLS)
    shop.set(Budget, shop_day_tokens=CAP)
    openai_server.will(provider := Provider(seconds=0.0))

    def talk(number):
        while (answer := alice.ask("Where is ORD-1001?")).outcome == "stop":
            alice.ask("Thank you", answer.conversation)

    at_once(customers, talk)
    assert 0.95 * CAP < sum(provider.bills) <= CAP


@pytest.mark.postgresql
def test_what_is_set_aside_follows_the_shared_cache_alone(shop, alice, openai_server, monkeypatch):
    shop.set(Budget, shop_day_tokens=CAP)
    openai_server.will(Provider(seconds=0.0))
    set_aside, settle = [], caps.settle
    monkeypatch.setattr(caps, "settle", lambda most, call: (set_aside.append(most.tokens), settle(most, call)))
    alice.ask()
    alice.ask()
    caches["replies"].clear()
    alice.ask()
    first, counted, forgotten = set_aside
    assert counted < first == forgotten


def talk_at_length(shop, alice):
    """It uses about half of a cap of 10,000 tokens."""
    shop.configure(**FIVE_TOOLS)
    conversation = None
    for number in range(3):
        conversation = alice.ask(f"{number} {PROSE}", conversation).conversation
    return conversation


def test_a_call_with_no_count_is_charged_no_more_than_was_set_aside(shop, alice, openai_server):
    shop.set(Budget, customer_day_tokens=10_000)
    openai_server.will(Provider(seconds=0.0))
    conversation = talk_at_length(shop, alice)
    openai_server.will(sse(chunk(content="Hi."), chunk("stop")))
    assert alice.ask("And then?", conversation).outcome == "stop"
    assert ModelCall.objects.latest("pk").estimated and Spend.objects.get().tokens <= 10_000


def test_the_fact_checks_second_try_needs_no_more_room_than_the_first(shop, alice, openai_server):
    shop.set(Budget, customer_day_tokens=12_000)
    openai_server.will(provider := Provider(seconds=0.0))
    conversation = talk_at_length(shop, alice)
    untrue = sse(chunk(content="I have cancelled it."), chunk("stop", {"prompt_tokens": 2200}))
    openai_server.will(untrue, provider)
    assert alice.ask("And then?", conversation).text.endswith("Happy to help with shipping.")


def test_the_last_round_without_tools_needs_no_more_room_than_the_others(shop, alice, openai_server):
    shop.configure(max_tool_rounds=1)
    shop.set(Budget, customer_day_tokens=12_000)
    openai_server.will(Provider(seconds=0.0))
    assert alice.ask("Where is ORD-1001?", talk_at_length(shop, alice)).outcome == "stop"


@pytest.mark.parametrize("change", ["text", "instructions", "tools", "model", "window"])
def test_an_earlier_count_never_covers_what_it_did_not_hold(shop, alice, openai_server, settings, monkeypatch, change):
    shop.configure(offers_all_tools=False, tools=[])
    shop.set(Budget, shop_day_tokens=CAP)
    openai_server.will(provider := Provider(by_pieces if change == "model" else by_bytes, seconds=0.0))
    conversation = talk_at_length(shop, alice)
    provider.count, set_aside, settle = by_bytes, [], caps.settle
    monkeypatch.setattr(caps, "settle", lambda most, call: (set_aside.append(most), settle(most, call)))
    if change == "model":
        settings.AI_MODEL = "another"
    changes = {
        "instructions": {"instructions": f"{DIGITS}\n\n{DIGITS}"},
        "tools": {"offers_all_tools": True},
        "window": {"max_history_messages": 2},
    }
    shop.configure(**changes.get(change, {"temperature": 0}))
    alice.ask(DIGITS, None if change == "text" else conversation)
    assert provider.bills[-1] - 20 <= set_aside[0].input_tokens


@pytest.mark.postgresql
def test_calls_wait_for_room_that_others_have_only_set_aside(shop, alice, model):
    shop.set(Budget, shop_day_tokens=10_000)
    model.will(says(gate := Gate(), "Hi."))

    def ask(number):
        if number < 10:
            return alice.ask().outcome
        eventually(lambda: Run._base_manager.count() == 10 and gate.arrivals)
        gate.open()

    assert at_once(11, ask)[:10] == ["stop"] * 10
    assert not Handoff.objects.exists() and Spend.objects.get().warned_at_percent == 0


def test_a_turn_that_waits_for_room_can_be_stopped(shop, alice, model):
    shop.configure(max_output_tokens=10_000)
    shop.set(Budget, shop_day_tokens=20_000)
    model.will(says("Hi ", gate := Gate(), "there."))
    with alice.asking() as first:
        until(first, "delta")
        with alice.asking() as second:
            run = next(second).data["runId"]
        eventually(lambda: Run.objects.get(pk=run).status == "stopped")
        gate.open()
        until(first, "done")
    assert ModelCall.objects.count() == 1 and Spend.objects.get().tokens == 15


def test_an_option_that_raises_the_replys_limit_is_set_aside_too(shop, alice, model, settings):
    settings.AI_OPTIONS = {"max_tokens": 60_000}
    shop.set(Budget, shop_day_tokens=CAP)
    assert alice.ask().outcome == "handoff" and not model.requests


def test_stopping_an_answer_does_not_make_dense_text_cheap(alice, model):
    model.will(["Hi ", Gate()])
    with alice.asking(DIGITS) as events:
        until(events, "delta")
    eventually(lambda: not upkeep.live)
    assert TokenWindow.objects.get().spent == ModelCall.objects.get().tokens > len(DIGITS) + 800


@pytest.mark.postgresql
def test_dense_text_sent_at_once_does_not_slip_under_the_token_limit(shop, alice, model):
    shop.configure(max_message_characters=10_000)
    shop.tenant.token_limit = f"{CAP}/d"
    shop.tenant.save()
    text, arrived = DIGITS * 5, count(1)
    each = len(text) + 1000
    model.will(["Hi ", gate := Gate(), Finish("stop", Usage(each, 0))])

    def ask(number):
        with alice.stream("POST", "/api/chat", json={"message": text}) as response:
            if next(arrived) == 12:
                gate.open()
            response.read()

    at_once(12, ask)
    assert TokenWindow.objects.get().spent < CAP + each
