import json

import pytest

from agents import registry
from agents.core import ProviderError
from agents.models import Budget, ModelCall, ModelSettings, WithheldStatement
from conversations.models import Run
from tests.support.fakes.models import FakeModel, calls, says

REPLY = "It has shipped. Our mugs are made by monks. Enjoy!"
OBJECTION = '```json\n{"unsupported": 2, "reason": "No monks are mentioned."}\n```'


@pytest.fixture
def reviewer(shop, model):
    fake = FakeModel()
    registry.register_provider("judge", lambda spec: fake)
    shop.add_model("fake", "fake-1")
    shop.configure(reviewer_id=shop.add_model("judge", "judge-1", in_use=False).pk)
    model.will(calls("get_order_status", order_number="ORD-1001"), says(REPLY), says("Anything else?"))
    return fake


def test_a_sentence_that_it_objects_to_is_withheld_and_its_call_is_billed(alice, model, reviewer):
    reviewer.will(says(OBJECTION))
    assert alice.ask("Where is ORD-1001?").text == "It has shipped. Anything else?"
    case = json.loads(reviewer.requests[0].messages[-1].text)
    assert case["sentences"]["2"] == "Our mugs are made by monks." and '"shipped"' in case["evidence"][-1]
    assert not reviewer.requests[0].tools and "No monks are mentioned." in model.dialogue()[-1][1]
    assert WithheldStatement.objects.get().kind == "review"
    assert ModelCall.objects.filter(model="judge-1", input_tokens=10).count() == 1


@pytest.mark.parametrize(
    "answer",
    [says('{"unsupported": null}'), says("Looks fine!"), says('{"unsupported": 7}'), [ProviderError("It is down.")]],
)
def test_without_an_objection_the_codes_verdict_stands(alice, model, reviewer, answer):
    reviewer.will(answer)
    assert alice.ask("Where is ORD-1001?").text == REPLY
    model.will(calls("get_order_status", order_number="ORD-1001"), says("It was delivered to your door."))
    assert "was delivered" not in alice.ask("And ORD-1001 now?").text


def test_it_is_not_called_past_a_cap(alice, model, reviewer, shop):
    ModelSettings.objects.filter(model="fake-1").update(profile={"price": {"input": 1, "output": 1}})
    ModelSettings.objects.filter(model="judge-1").update(profile={"price": {"input": 1000, "output": 1000}})
    shop.set(Budget, shop_month_dollars="0.10")
    assert alice.ask("Where is ORD-1001?").text == REPLY and not reviewer.requests


def test_the_turn_is_credited_to_the_model_that_answered(alice, reviewer):
    reviewer.will(says('{"unsupported": null}'))
    assert alice.ask("Where is ORD-1001?").text == REPLY and reviewer.requests
    assert Run.objects.get().model == "fake-1"
