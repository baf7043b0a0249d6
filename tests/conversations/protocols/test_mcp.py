import mcp_types
import pytest

from tests.support.clients.drivers import Mcp, Mcp2025
from tests.support.fakes.models import calls, says
from tests.support.records.shops import status_of


@pytest.mark.parametrize(("driver", "version"), [(Mcp, "2026-07-28"), (Mcp2025, "2025-11-25")])
def test_the_agent_is_one_tool_that_reports_progress(site, keys, model, driver, version):
    pieces = []

    async def on_progress(progress, total, message):
        pieces.append(message)

    async def use(client):
        (tool,) = (await client.list_tools()).tools
        result = await client.call_tool(tool.name, {"message": "Hi"}, progress_callback=on_progress)
        return client.protocol_version, tool.input_schema["required"], result.structured_content["answer"]

    assert driver(site, keys["alice"]).use(use) == (version, ["message"], "Hello there.")
    assert pieces == ["Hello ", "there."]


@pytest.mark.parametrize(
    ("action", "content", "status"),
    [
        ("accept", {"approve": True}, "cancelled"),
        ("accept", {}, "processing"),
        ("cancel", {"approve": True}, "processing"),
    ],
)
def test_elicitation(site, keys, model, action, content, status):
    model.will(calls("cancel_order", order_number="ORD-1002"), says("Noted."))

    async def ask_the_user(context, params):
        assert params.message.startswith("Cancel order ORD-1002")
        return mcp_types.ElicitResult(action=action, content=content)

    driver = Mcp(site, keys["alice"])
    result = driver.use(lambda c: c.call_tool("ask_support", {"message": "Cancel"}), elicitation_callback=ask_the_user)
    assert (result.content[0].text, status_of()) == ("Noted.", status)


def test_a_result_that_asks_for_a_decision_has_the_cards_that_came_before(site, keys, model):
    model.will(calls("get_order_status", order_number="ORD-1002"), calls("cancel_order", order_number="ORD-1002"))

    def ask(client):
        return client.session.call_tool("ask_support", {"message": "Cancel"}, allow_input_required=True)

    result = Mcp(site, keys["alice"]).use(ask, elicitation_callback=lambda *_: None)
    assert result.input_requests
    assert [card["id"] for card in result.meta["cards"]] == ["ORD-1002"]


@pytest.mark.parametrize(
    ("version", "method", "header", "answer"),
    [
        ("2099-01-01", "tools/list", "tools/list", (400, -32022)),
        ("2026-07-28", "tools/list", "tools/call", (400, -32020)),
        ("2026-07-28", "prompts/list", "prompts/list", (404, -32601)),
    ],
)
def test_errors(alice, version, method, header, answer):
    body = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": method,
        "params": {"_meta": {"io.modelcontextprotocol/protocolVersion": version}},
    }
    response = alice.post("/mcp", json=body, headers={"MCP-Protocol-Version": version, "Mcp-Method": header})
    assert (response.status_code, response.json()["error"]["code"]) == answer
