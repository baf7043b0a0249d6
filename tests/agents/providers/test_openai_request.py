"""Writing requests that OpenAI-compatible servers accept."""

import asyncio
import json
import re
import time

import pytest
from pydantic import BaseModel

from agents.assembly import operator_models
from agents.core import ChatRequest, Message, ModelMisconfigured, ModelSpec, Profile, complete_as
from agents.providers.openai.completions import OpenAIChat
from chatsite.web import outbound
from tests.support.fakes.models import FakeServer, Response, chunk, fragment, refusal, sse, sse_call, sse_text

SIGNATURE = {"google": {"thought_signature": "c2ln\u0000"}}


def calling(body):
    return [message for message in body["messages"] if message.get("tool_calls")]


def test_the_request_holds_what_is_set_and_nothing_else(alice, shop, openai_server, settings):
    settings.AI_OPTIONS = {"top_k": 5, "reasoning_effort": "low"}
    shop.configure(temperature=None)
    alice.ask()
    (request,) = openai_server.received
    assert (request.path, request.headers["authorization"]) == ("/v1/chat/completions", "Bearer sk-operator-secret")
    assert set(request.body) == {
        "model",
        "stream",
        "stream_options",
        "messages",
        "tools",
        "max_tokens",
        "top_k",
        "reasoning_effort",
    }
    schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in request.body["tools"]}
    assert schemas["list_my_orders"] == {"type": "object", "properties": {}}


def test_call_ids_are_nine_alphanumerics_that_never_repeat(alice, openai_server):
    openai_server.will(sse_call(), sse_call(), sse_text("ok"))
    alice.ask()
    body = openai_server.bodies[-1]
    ids = [message["tool_calls"][0]["id"] for message in calling(body)]
    assert len(set(ids)) == 2 and all(re.fullmatch(r"[A-Za-z0-9]{9}", each) for each in ids)
    assert [message["tool_call_id"] for message in body["messages"] if message["role"] == "tool"] == ids


def test_a_broken_call_is_replayed_in_a_form_that_servers_parse(alice, openai_server):
    openai_server.will(sse_call("no such.tool", '{"order_number": "ORD'), sse_text("ok"))
    alice.ask("Again", alice.ask().conversation)
    for body in openai_server.bodies[1:]:
        assert calling(body)[0]["tool_calls"][0]["function"] == {"name": "no_such_tool", "arguments": "{}"}


def test_a_signature_returns_on_its_call_after_a_save_and_after_a_cache_hit(alice, bob, openai_server):
    signed = sse(
        fragment("list_my_orders", "{}", id="a"), chunk(tool_calls=[{"extra_content": SIGNATURE}]), chunk("stop")
    )
    openai_server.will(signed, sse_text("ok"))
    alice.ask("Again", alice.ask().conversation)
    bob.ask()
    assert [calling(body)[0]["tool_calls"][0]["extra_content"] for body in openai_server.bodies[1:]] == [SIGNATURE] * 3


def test_one_models_reasoning_is_not_sent_to_another(alice, openai_server, settings):
    settings.AI_FALLBACK_MODELS = ["spare"]
    thought = sse(
        chunk(reasoning_content="hm"), fragment("list_my_orders", "{}", extra_content=SIGNATURE), chunk("stop")
    )
    openai_server.will(thought, refusal(401, "No"), sse_text("ok"))
    alice.ask()
    first, spare = (json.dumps(body) for body in openai_server.bodies[1:])
    assert "thought_signature" in first and "reasoning_content" in first
    assert "thought_signature" not in spare and "reasoning_content" not in spare


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
@pytest.mark.parametrize("demands", [True, False])
def test_reasoning_is_replayed_to_servers_that_demand_it_and_to_no_others(alice, openai_server, field, demands):
    def strict(body):
        for message in calling(body):
            if demands and message.get(field) != "Let me think":
                return refusal(400, f"The {field} in the thinking mode must be passed back")
            if not demands and field in message:
                return refusal(400, f"property '{field}' is unsupported")
        if calling(body):
            return sse_text("ok")
        return sse(
            chunk(**{field: "Let me "}), chunk(**{field: "think"}), fragment("list_my_orders", "{}"), chunk("stop")
        )

    openai_server.will(strict)
    assert alice.ask("Again", alice.ask().conversation).text == "ok"
    assert len(openai_server.received) <= 4


def test_reasoning_details_are_merged_into_signed_blocks(alice, openai_server):
    pieces = [{"text": "Let me ", "signature": ""}, {"text": "think"}, {"text": "", "signature": "sig"}]
    chunks = [chunk(reasoning_details=[{"type": "reasoning.text", "index": 0, **piece}]) for piece in pieces]
    openai_server.will(sse(*chunks, fragment("list_my_orders", "{}", index=1), chunk("stop")), sse_text("ok"))
    alice.ask()
    assert calling(openai_server.bodies[-1])[0]["reasoning_details"] == [
        {"type": "reasoning.text", "index": 0, "text": "Let me think", "signature": "sig"}
    ]


@pytest.mark.parametrize(
    ("status", "complaint", "accepts"),
    [
        (
            400,
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.",
            lambda b: b.get("max_completion_tokens") == 600 and "max_tokens" not in b,
        ),
        (400, "Unsupported value: 'temperature' does not support 0.2", lambda b: "temperature" not in b),
        (
            422,
            [{"loc": ["body", "stream_options"], "msg": "Extra inputs are not permitted"}],
            lambda b: "stream_options" not in b,
        ),
        (
            400,
            "Function tools with reasoning_effort are not supported here",
            lambda b: b.get("reasoning_effort") == "none",
        ),
    ],
)
def test_a_refused_field_costs_one_request_and_is_remembered(alice, openai_server, caplog, status, complaint, accepts):
    openai_server.will(lambda body: sse_text("ok") if accepts(body) else refusal(status, complaint))
    assert alice.ask("One").text == alice.ask("Two").text == "ok"
    assert len(openai_server.received) == 3
    assert "From now on" in caplog.text


def test_a_server_that_refuses_whatever_is_sent_is_given_up_on(alice, openai_server):
    openai_server.will(refusal(400, "max_tokens and max_completion_tokens are both wrong"))
    assert alice.ask().outcome == "provider_error"
    assert len(openai_server.received) == 2


def test_a_prompt_that_is_too_long_loses_its_oldest_turns(alice, openai_server):
    too_long = refusal(400, "This model's maximum context length is 4096 tokens. Reduce max_tokens.")
    openai_server.will(lambda body: too_long if len(body["messages"]) > 5 else sse_text("ok"))
    conversation = None
    for text in ("One", "Two", "Three"):
        conversation = (answer := alice.ask(text, conversation)).conversation
    assert answer.text == "ok"
    assert [message["content"] for message in openai_server.bodies[-1]["messages"][1:]] == ["Three"]


def test_azures_content_filter_gets_its_own_message(alice, openai_server):
    openai_server.will(refusal(400, "The response was filtered", code="content_filter"))
    answer = alice.ask()
    assert (answer.outcome, len(openai_server.received)) == ("content_filter", 1)
    assert "content filter" in answer.ending["message"]


def test_structured_output_is_requested_with_its_schema(openai_server):
    class Mood(BaseModel):
        happy: bool

    async def ask():
        (spec,) = operator_models()
        try:
            return await complete_as(Mood, OpenAIChat(spec), ChatRequest((Message("user", "Yay"),), spec))
        finally:
            await outbound.close_connections()

    openai_server.will(sse_text('{"happy":', " true}"))
    assert asyncio.run(ask()) == Mood(happy=True)
    assert openai_server.bodies[0]["response_format"]["json_schema"]["schema"]["required"] == ["happy"]


@pytest.mark.parametrize(
    ("suffix", "path"),
    [
        ("", "/openai/v1/chat/completions"),
        (
            "/openai/deployments/d/chat/completions?api-version=2024-10-21",
            "/openai/deployments/d/chat/completions?api-version=2024-10-21",
        ),
    ],
)
def test_azure_by_key(alice, openai_server, settings, suffix, path):
    settings.AI_ENDPOINT, settings.AI_PROFILE = openai_server.url + suffix, {"azure": True}
    alice.ask()
    (request,) = openai_server.received
    assert (request.path, request.headers["api-key"]) == (path, "sk-operator-secret")
    assert request.body["max_completion_tokens"] == 600


def test_azure_without_a_key_uses_the_machines_identity(alice, openai_server, settings, monkeypatch):
    settings.AI_API_KEY, settings.AI_PROFILE = "", {"azure": True}
    token = {
        "access_token": "entra-token",
        "expires_on": str(int(time.time()) + 3600),
        "token_type": "Bearer",
        "resource": "r",
    }
    with FakeServer() as identity:
        identity.will(Response([json.dumps(token).encode()], headers={"content-type": "application/json"}))
        # As App Service does. With these set, the library asks this server and no other.
        monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "ManagedIdentityCredential")
        monkeypatch.setenv("IDENTITY_ENDPOINT", identity.url)
        monkeypatch.setenv("IDENTITY_HEADER", "local")
        assert alice.ask().text == "Hello there."
        identity.shutdown()
    assert openai_server.received[0].headers["authorization"] == "Bearer entra-token"
    assert "cognitiveservices.azure.com" in identity.received[0].path


def test_the_machines_identity_is_never_lent_to_a_tenants_endpoint():
    with pytest.raises(ModelMisconfigured, match="needs an API key"):
        OpenAIChat(ModelSpec("openai", "m", "https://theirs.example", profile=Profile(azure=True)))
