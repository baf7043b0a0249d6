import pytest

from agents.core.updates import ReasoningDelta
from conversations.models import Conversation
from tests.support.clients.api import assert_problem, read_events
from tests.support.fakes.models import calls, says
from tests.support.records.shops import status_of

QUESTION = {"id": "m1", "role": "user", "content": "Where is ORD-1001?"}


def run(client, *messages, **fields):
    return client.post("/agui", json={"threadId": "t", "runId": "r", "messages": messages or [QUESTION], **fields})


def ending(response):
    return list(read_events(response))[-1].data


def test_a_one_sentence_answer_is_small_and_holds_no_reasoning(alice, model):
    answer = says(*[ReasoningDelta("Hmm")] * 300, *["word "] * 35)
    model.will(calls("get_order_status", order_number="ORD-1001"), answer)
    response = run(alice)
    kinds = [event.data["type"] for event in read_events(response)]
    assert kinds[:7] == [
        "RUN_STARTED",
        *(f"TOOL_CALL_{n}" for n in ("START", "ARGS", "END", "RESULT")),
        "CUSTOM",
        "TEXT_MESSAGE_START",
    ]
    assert len(response.content) < 6000 and "Hmm" not in response.text and "fake" not in response.text


@pytest.mark.postgresql
def test_two_customers_have_separate_threads_under_one_id(alice, bob, model):
    run(alice)
    run(bob, QUESTION | {"content": "What did I ask?"})
    assert (model.dialogue(), Conversation.objects.count()) == ([("user", "What did I ask?")], 2)


@pytest.mark.postgresql
def test_a_resent_message_is_a_retry(alice, model):
    assert run(alice).text == run(alice).text
    run(alice, QUESTION, {"id": "m2", "role": "user", "content": [{"type": "image"}, {"type": "text", "text": "More"}]})
    assert (len(model.requests), model.dialogue()[-1]) == (2, ("user", "More"))


def test_only_the_newest_context_reaches_the_model_as_user_text(alice, model):
    for page in ("cart", "help"):
        run(alice, QUESTION | {"id": page}, context=[{"description": "page", "value": page}])
    assert "> page: help" in model.dialogue()[-1][1] and "cart" not in str(model.dialogue())


@pytest.mark.parametrize("payload", [None, {}, {"approved": "true"}, True])
def test_resolved_alone_is_not_a_yes(alice, model, payload):
    model.will(calls("cancel_order", order_number="ORD-1002"), says("Noted."))
    (interrupt,) = ending(run(alice))["outcome"]["interrupts"]
    assert ending(run(alice))["outcome"]["interrupts"] == [interrupt]  # As after a reload.
    assert_problem(run(alice, resume=[{"interruptId": "other", "status": "resolved"}]), 404)
    resume = [{"interruptId": interrupt["id"], "status": "resolved", "payload": payload}]
    assert (ending(run(alice, resume=resume))["outcome"], status_of()) == ({"type": "success"}, "processing")
