import pytest

from conversations.models import Conversation, Message, Run
from tests.support.clients.api import assert_problem
from tests.support.fakes.models import Gate, calls, says

pytestmark = pytest.mark.postgresql


def test_conversations_are_paged_renamed_and_deleted(alice, model):
    ids = [alice.ask(f"Question {number}").conversation for number in range(3)]
    page = alice.get("/api/conversations?limit=2").json()
    assert [row["id"] for row in page["results"] + alice.get(page["next"]).json()["results"]] == ids[::-1]
    path = f"/api/conversations/{ids[0]}"
    assert alice.patch(path, json={"title": "Mine"}).json()["title"] == alice.get(path).json()["title"] == "Mine"
    assert alice.delete(path).status_code == 204
    assert_problem(alice.get(path), 404)
    assert (Conversation.objects.count(), Message.objects.count()) == (2, 4)


def test_messages_show_approvals_and_ratings_but_no_tool_results(alice, model):
    model.will(calls("cancel_order", order_number="ORD-1002"), says("Noted."))
    answer = alice.decide(alice.ask("Cancel it").approval, False)
    assert alice.put(f"/api/runs/{answer.run}/rating", json={"rating": "down", "comment": "Slow"}).status_code == 200
    messages = alice.get(f"/api/conversations/{answer.conversation}/messages").json()["results"]
    assert [(row["role"], row["rating"]) for row in messages] == [("user", ""), ("approval", ""), ("assistant", "down")]
    assert messages[1]["approval"]["status"] == "declined"
    alice.delete(f"/api/runs/{answer.run}/rating")
    assert not Run.objects.exclude(rating="", rating_comment="")


def test_nobody_else_reaches_a_conversation(alice, bob, outsider, shop, model):
    answer = alice.ask()
    path = f"/api/conversations/{answer.conversation}"
    for client, status in ((bob, 404), (outsider, 404), (shop.client("alice", delegate=True), 403)):
        for method, url in (("GET", path), ("PATCH", path), ("DELETE", path), ("GET", f"{path}/messages")):
            assert_problem(client.request(method, url, json={"title": "x"}), status)
        assert_problem(client.put(f"/api/runs/{answer.run}/rating", json={"rating": "up"}), status)


def test_a_conversation_is_not_deleted_in_mid_answer(alice, model):
    model.will(says(Gate()))
    with alice.asking() as events:
        assert_problem(alice.delete(f"/api/conversations/{next(events).data['conversationId']}"), 409)


@pytest.mark.parametrize(
    "body",
    ['{"title": ""}', '{"title": 1}', '{"title": "\\u0000"}', '{"title": "\\ud800"}', "[]", "{", "[" * 9999],
    ids=range(7),
)
def test_a_bad_title_is_refused(alice, model, body):
    assert_problem(alice.patch(f"/api/conversations/{alice.ask().conversation}", content=body), 400)


def test_a_bad_cursor_is_refused(alice):
    for cursor in ("x", "cD1ub3Q="):
        assert_problem(alice.get("/api/conversations", params={"cursor": cursor}), 400)


def test_the_json_form_of_chat(alice, model):
    answer = alice.post("/api/chat", json={"message": "Hi"}, headers={"Accept": "application/json"}).json()
    assert (answer["text"], answer["finishReason"]) == ("Hello there.", "stop")
    assert answer["usage"] == {"inputTokens": 10, "outputTokens": 5}
