import pytest
from a2a import types as a2a
from a2a.utils import errors
from google.protobuf.json_format import MessageToDict, ParseDict

from chatsite.tenants.access.credentials import issue_key
from conversations.models import Approval
from tests.support.clients.api import Client, eventually, read_events
from tests.support.clients.drivers import A2a, Driver, StreamedA2a
from tests.support.fakes.models import Gate, calls, says
from tests.support.records.shops import status_of

CARD = "/.well-known/agent-card.json"


def envelope(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def message(text="Hi", **fields):
    return {"messageId": "m1", "role": "ROLE_USER", "parts": [{"text": text}], **fields}


def get_task(driver, task_id, **options):
    return MessageToDict(driver.use(lambda client: client.get_task(a2a.GetTaskRequest(id=task_id, **options))))


def test_the_card_is_public_and_reveals_nothing(site, shop, model):
    response = Client(site).get(CARD)
    assert ParseDict(response.json(), a2a.AgentCard()).supported_interfaces[0].url == f"{site}/agents/demo/support/a2a"
    assert not [word for word in ("fake", "get_order_status", "instructions") if word in response.text]
    assert Client(site).get(CARD, headers={"If-None-Match": response.headers["etag"]}).status_code == 304


def test_the_root_card_is_that_of_the_hosts_owner(site, shop, other_shop):
    assert Client(site).get(CARD).status_code == 404
    other_shop.tenant.host_name = "LocalHost"
    other_shop.tenant.save()
    assert Client(site, Host="localhost").get(CARD).json()["name"] == "Other Shop: Support"


def test_a_bare_request_with_no_version_header(site, keys, model):
    reply = Client(site, **{"X-Api-Key": keys["alice"]}).post("/a2a", json=envelope("SendMessage", message=message()))
    task = ParseDict(reply.json()["result"], a2a.SendMessageResponse()).task
    assert [part.text for part in task.artifacts[0].parts] == ["Hello there."]


def test_a_client_that_accepts_json_gets_cards_as_data_parts(alice, site, keys, model):
    model.will(calls("get_order_status", order_number="ORD-1001"), says("It ", "has ", "shipped."))
    configuration = {"acceptedOutputModes": ["text/plain", "application/json"]}
    request = envelope("SendStreamingMessage", message=message(), configuration=configuration)
    results = [event.data["result"] for event in read_events(alice.post("/a2a", json=request))]
    first, update, *_, last = (MessageToDict(ParseDict(result, a2a.StreamResponse())) for result in results)
    card = update["artifactUpdate"]["artifact"]
    assert (card["name"], card["parts"][0]["data"]["orderNumber"]) == ("card", "ORD-1001")
    task = get_task(A2a(site, keys["alice"]), first["task"]["id"])
    assert [task["artifacts"][0]["parts"], *task["artifacts"][1:]] == [[{"text": "It has shipped."}], card]
    assert "metadata" not in task and "metadata" not in last["statusUpdate"]


@pytest.mark.parametrize("pieces", [["All at once"], ["A", " ", "b", "\n\n", "c "], ["One two ", "three"]])
def test_chunks_are_never_blank_and_the_last_is_marked(site, keys, model, pieces):
    model.will(says(*pieces))
    driver = StreamedA2a(site, keys["alice"])
    assert driver.ask("Hi").text == "".join(pieces)
    flags = [(e["artifactUpdate"].get("append"), e["artifactUpdate"].get("lastChunk")) for e in driver.events[1:-1]]
    assert flags == [(None, None), *[(True, None)] * (len(flags) - 2), (True, True)]


@pytest.mark.postgresql
def test_a_task_outlives_its_connection_and_can_be_subscribed_to(alice, site, keys, model):
    model.will(says("One ", "two ", "three ", gate := Gate(), "four."))
    with alice.stream("POST", "/a2a", json=envelope("SendStreamingMessage", message=message())) as response:
        task_id = next(read_events(response)).data["result"]["task"]["id"]
    eventually(lambda: gate.arrivals)

    async def subscribe(client):
        events = []
        async for event in client.subscribe(a2a.SubscribeToTaskRequest(id=task_id)):
            events.append(event)
            gate.open()
        return events

    first, *updates, last = StreamedA2a(site, keys["alice"]).use(subscribe)
    artifacts = [*first.task.artifacts, *(event.artifact_update.artifact for event in updates)]
    assert "".join(artifact.parts[0].text for artifact in artifacts) == "One two three four."
    assert last.status_update.status.state == a2a.TaskState.TASK_STATE_COMPLETED
    with pytest.raises(errors.UnsupportedOperationError):
        StreamedA2a(site, keys["alice"]).use(subscribe)


@pytest.mark.parametrize("reply", [says(Gate()), calls("cancel_order", order_number="ORD-1002")])
def test_cancel(alice, site, keys, model, reply):
    model.will(reply)
    request = envelope(
        "SendMessage", message=message(), configuration={"returnImmediately": isinstance(reply[0], Gate)}
    )
    task_id = alice.post("/a2a", json=request).json()["result"]["task"]["id"]

    def cancel(client):
        return client.cancel_task(a2a.CancelTaskRequest(id=task_id))

    with pytest.raises(errors.TaskNotFoundError):
        A2a(site, keys["bob"]).use(cancel)
    assert A2a(site, keys["alice"]).use(cancel).status.state == a2a.TaskState.TASK_STATE_CANCELED
    assert not Approval.objects.filter(status="pending")
    with pytest.raises(errors.TaskNotCancelableError):
        A2a(site, keys["alice"]).use(cancel)


@pytest.mark.postgresql
def test_tasks_are_listed_newest_first_in_pages(site, keys, model):
    driver, ids = A2a(site, keys["alice"]), []
    for text in ("One", "Two", "Three"):
        driver.ask(text)
        ids.append(driver.state["task"])

    def page(key="alice", **options):
        return A2a(site, keys[key]).use(lambda client: client.list_tasks(a2a.ListTasksRequest(**options)))

    first = page(page_size=2)
    second = page(page_size=2, page_token=first.next_page_token, include_artifacts=True)
    assert [task.id for task in [*first.tasks, *second.tasks]] == ids[::-1]
    assert (
        first.total_size,
        second.next_page_token,
        len(first.tasks[0].artifacts),
        len(second.tasks[0].artifacts),
    ) == (3, "", 0, 1)
    assert (
        page("bob").total_size
        == page(status=a2a.TaskState.TASK_STATE_FAILED).total_size
        == page(context_id="x").total_size
        == 0
    )
    assert [entry["role"] for entry in get_task(driver, ids[0], history_length=1)["history"]] == ["ROLE_AGENT"]


def test_a_delegates_task_ends_when_the_customer_confirms(site, keys, shop, model):
    model.will(calls("cancel_order", order_number="ORD-1002"), says("Noted."))
    delegate = A2a(site, issue_key(shop.tenant, shop.customers["alice"], delegate=True))
    Driver(site, keys["alice"]).decide(delegate.ask("Cancel ORD-1002").approval, True)
    eventually(lambda: get_task(delegate, delegate.state["task"])["status"]["state"] == "TASK_STATE_COMPLETED")
    assert status_of() == "cancelled"


@pytest.mark.parametrize(
    ("body", "headers", "code"),
    [
        (envelope("message/send"), {}, -32601),
        (envelope("GetTask", id="x"), {"A2A-Version": "0.3"}, -32009),
        (envelope("GetTask", id="x"), {}, -32001),
        (envelope("GetTask"), {}, -32602),
        (envelope("SendMessage", message=message(" ")), {}, -32602),
        (envelope("SendMessage", message=message(role="ROLE_AGENT")), {}, -32602),
        (envelope("SendMessage", message=message(parts=[{"url": "x"}])), {}, -32005),
        (envelope("ListTasks", pageToken="x"), {}, -32602),
        (envelope("ListTaskPushNotificationConfigs"), {}, -32003),
        ([], {}, -32600),
    ],
)
def test_errors(alice, body, headers, code):
    assert alice.post("/a2a/", json=body, headers=headers).json()["error"]["code"] == code


@pytest.mark.postgresql
def test_a_subscriber_sees_a_decision_made_elsewhere(alice, site, keys, model):
    model.will(calls("cancel_order", order_number="ORD-1002"), says("Noted."))
    approval = (driver := A2a(site, keys["alice"])).ask("Cancel ORD-1002").approval
    with alice.stream("POST", "/a2a", json=envelope("SubscribeToTask", id=driver.state["task"])) as response:
        events = read_events(response)
        assert next(events).data["result"]["task"]["status"]["state"] == "TASK_STATE_INPUT_REQUIRED"
        alice.decide(approval, True)
        chunk, last = (event.data["result"] for event in events)
    assert chunk["artifactUpdate"]["artifact"]["parts"] == [{"text": "Noted."}]
    assert last["statusUpdate"]["status"]["state"] == "TASK_STATE_COMPLETED"
    assert "history" not in alice.post("/a2a", json=envelope("GetTask", id=driver.state["task"], history_length=0)).text


def test_a_delegate_reaches_only_what_it_began(shop, alice):
    def call(client, method, **params):
        return client.post("/a2a", json=envelope(method, **params), headers={"A2A-Version": "1.0"}).json()

    delegate, rival = shop.client("alice", delegate=True), shop.client("alice", delegate=True)
    ids = [
        call(client, "SendMessage", message=message(contextId=context))["result"]["task"]["id"]
        for client, context in ((alice, "hers"), (delegate, "its"))
    ]
    listed = [{task["id"] for task in call(each, "ListTasks")["result"]["tasks"]} for each in (alice, delegate, rival)]
    assert listed == [set(ids), {ids[1]}, set()]
    assert "error" in call(delegate, "GetTask", id=ids[0])
    assert "error" in call(delegate, "SendMessage", message=message(contextId="hers", messageId="m2"))
    hers = alice.ask("Cancel ORD-1002")
    assert delegate.get(f"/api/runs/{hers.run}/events").status_code == 404
    assert delegate.post("/api/chat", json={"message": "Hi", "conversationId": hers.conversation}).status_code == 404
    assert delegate.post(f"/api/approvals/{hers.approval}", json={"approve": False}).status_code == 403
