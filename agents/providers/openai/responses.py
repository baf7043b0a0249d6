"""The Responses adapter. Nothing is stored at the provider: encrypted reasoning travels with the history."""

from collections.abc import AsyncGenerator
from typing import Any

import msgspec

from agents.core import ChatRequest, Finish, Message, ModelSpec, ToolCall, Update, Usage
from agents.core.messages import Replay
from agents.core.updates import CallProgress, FinishReason, ReasoningDelta
from agents.providers import common
from agents.providers.framing import Decoder
from agents.providers.openai.chunks import UsageDetails
from agents.providers.openai.connection import Connection
from agents.providers.openai.quirks import Quirks
from agents.providers.think_tags import ThinkTags

LEAST_OUTPUT_TOKENS = 16


class _Usage(msgspec.Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    input_tokens_details: UsageDetails | None = None
    output_tokens_details: UsageDetails | None = None


class _Response(msgspec.Struct):
    id: str = ""
    model: str = ""
    usage: _Usage | None = None
    error: Any = None
    incomplete_details: dict[str, Any] | None = None
    output: list[dict[str, Any]] | None = None


class _Event(msgspec.Struct):
    type: str = ""
    delta: Any = None
    item: dict[str, Any] | None = None
    response: _Response | None = None
    error: Any = None
    code: Any = None
    message: Any = None


_decode = Decoder(_Event)


class _Reader:
    def __init__(self, spec: ModelSpec) -> None:
        self._source = spec.source
        self._tags = ThinkTags(thinking=spec.profile.starts_in_thinking)
        self._items: list[dict[str, Any]] = []
        self._last: _Event | None = None
        self._saw_event = False

    def read(self, data: bytes) -> list[Update]:
        event, self._saw_event = _decode(data), True
        kind = event.type.removeprefix("response.")
        if kind in ("output_text.delta", "refusal.delta"):
            return self._tags.feed(str(event.delta or ""))
        if kind == "function_call_arguments.delta":
            return [CallProgress(len(str(event.delta)))]
        if kind.startswith("reasoning") and kind.endswith(".delta"):
            return [ReasoningDelta(str(event.delta))]
        if kind == "output_item.done" and event.item:
            self._items.append(event.item)
            return [CallProgress(len(data) // 10)]
        if kind in ("error", "failed") or event.error:
            flat = {"code": event.code, "message": event.message or "The response failed."}
            raise common.error_from(event.error or (event.response and event.response.error) or flat)
        if kind in ("completed", "incomplete"):
            self._last = event
        return []

    def finish(self) -> list[Update]:
        if not self._saw_event:
            raise common.nothing_streamed("it usually ends in /v1")
        last = self._last
        response = last and last.response or _Response()
        items = self._items or response.output or []
        calls = [
            ToolCall(str(item.get("name") or ""), common.arguments_text(item.get("arguments")))
            for item in items
            if item.get("type") == "function_call"
        ]
        reason: FinishReason = "unconfirmed" if last is None else "tool_calls" if calls else "stop"
        if last and last.type == "response.incomplete":
            reason = (
                "content_filter" if (response.incomplete_details or {}).get("reason") == "content_filter" else "length"
            )
        reasoning = [item for item in items if item.get("type") == "reasoning" and item.get("encrypted_content")]
        replay = Replay(self._source, {"items": reasoning}) if calls and reasoning else None
        return [
            *self._tags.flush(),
            *calls,
            Finish(reason, _usage(response.usage), response.model, response.id, replay),
        ]


class OpenAIResponses:
    reasons_unseen = True
    """Models on this API usually reason without streaming it, so they get their allowance from the first call."""

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._connection = Connection(spec)
        self.embed = self._connection.embed
        self._quirks = Quirks(spec, first_party=self._connection.is_first_party)

    def stream(self, request: ChatRequest) -> AsyncGenerator[Update, None]:
        return self._connection.stream("/responses", lambda: self._body(request), self._quirks, _Reader(self._spec))

    def _body(self, request: ChatRequest) -> dict[str, Any]:
        options, schema = request.options, request.options.response_schema
        # Strict is the default here, and would refuse any schema with an optional parameter.
        tools = [{"type": "function", "strict": False, **common.tool_definition(t)["function"]} for t in request.tools]
        body = {
            "model": self._spec.model,
            "stream": True,
            "store": False,
            "include": ["reasoning.encrypted_content"],
            "input": [item for message in request.messages for item in self._items(message)],
            "tools": tools or None,
            "temperature": options.temperature,
            "max_output_tokens": options.max_output_tokens and max(options.max_output_tokens, LEAST_OUTPUT_TOKENS),
            "text": schema and {"format": {"type": "json_schema", "name": "reply", "schema": schema, "strict": False}},
        }
        return self._quirks.applied(body)

    def _items(self, message: Message) -> list[dict[str, Any]]:
        if message.role == "tool":
            return [{"type": "function_call_output", "call_id": message.call_id, "output": message.text}]
        items = list(common.replayed(message.replay, self._spec).get("items", ()))
        if message.text:
            items.append({"type": "message", "role": message.role, "content": message.text})
        for call in message.calls:
            function = {"name": common.replayed_name(call), "arguments": common.replayed_arguments(call)}
            items.append({"type": "function_call", "call_id": call.id, **function})
        return items


def _usage(usage: _Usage | None) -> Usage | None:
    if usage is None:
        return None
    cached = (usage.input_tokens_details or UsageDetails()).cached_tokens
    reasoning = (usage.output_tokens_details or UsageDetails()).reasoning_tokens
    return Usage(usage.input_tokens, usage.output_tokens, cached or 0, reasoning or 0)
