import json
from typing import Annotated

from pydantic import BaseModel, Field

from agents import registry
from agents.core import tool
from tests.support.fakes.models import Response


def ndjson(*messages, **last):
    lines = [{"message": message, "done": False} for message in messages]
    lines.append({"message": {"content": ""}, "done": True, "done_reason": "stop", "eval_count": 2, **last})
    return Response([json.dumps(line, ensure_ascii=False).encode() + b"\n" for line in lines])


def test_the_request_sets_the_window_and_passes_options_through(alice, ollama_server, settings):
    settings.AI_OPTIONS = {"think": False, "keep_alive": "1h", "top_k": 5, "options": {"seed": 1}}
    ollama_server.will(ndjson({"content": "a\u2028b\x85c"}))
    assert alice.ask().text == "a\u2028b\x85c"
    (request,) = ollama_server.received
    assert (request.path, request.body["think"], request.body["keep_alive"]) == ("/api/chat", False, "1h")
    assert request.body["options"] == {"num_ctx": 8192, "num_predict": 600, "temperature": 0.2, "top_k": 5, "seed": 1}


def test_a_tools_schema_arrives_whole(alice, ollama_server):
    class Address(BaseModel):
        city: str

    @registry.register_tool
    @tool
    def ship(to: Address, boxes: Annotated[int, Field(ge=1)], note: str | int = "") -> str:
        """Ships."""

    ollama_server.will(ndjson({"content": "ok"}))
    alice.ask()
    sent = ollama_server.bodies[0]["tools"][-1]["function"]["parameters"]
    assert sent == ship.parameters
    assert sent["properties"]["boxes"]["minimum"] == 1 and sent["properties"]["note"]["anyOf"]


def test_results_go_back_named_and_in_call_order(alice, ollama_server):
    first = {"function": {"name": "get_order_status", "arguments": {"order_number": "ORD-1001"}}}
    second = {"function": {"name": "list_my_orders", "arguments": None}}
    ollama_server.will(ndjson({"thinking": "hidden"}, {"tool_calls": [first, second]}), ndjson({"content": "ok"}))
    assert alice.ask().text == "ok"
    asked, *results = ollama_server.bodies[1]["messages"][2:]
    assert [call["function"]["arguments"] for call in asked["tool_calls"]] == [{"order_number": "ORD-1001"}, {}]
    assert [result["tool_name"] for result in results] == ["get_order_status", "list_my_orders"]
    assert asked["thinking"] == "hidden"


def test_an_error_line_ends_the_turn(alice, ollama_server):
    ollama_server.will(Response([b'{"message": {"content": "Half"}}\n{"error": "runner crashed"}\n']))
    answer = alice.ask()
    assert (answer.text, answer.outcome) == ("Half", "provider_error")


def test_a_prompt_that_the_server_cut_is_logged(alice, shop, ollama_server, caplog):
    shop.configure(instructions="word " * 3000)
    ollama_server.will(ndjson({"content": "ok"}, prompt_eval_count=500))
    alice.ask()
    assert "may be cutting the prompt" in caplog.text
