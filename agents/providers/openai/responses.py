"""The Responses adapter. Nothing is stored at the provider: encrypted reasoning travels with the history."""

from collections.abc import AsyncGenerator
from typing import Any

import msgspec

from agents.core import ChatRequest, Finish, Message, ModelSpec, ToolCall, Update
from agents.core.messages import Replay
from agents.core.updates import CallProgress, FinishReason, ReasoningDelta
from agents.providers import common
from agents.providers.framing import Decoder
from agents.providers.openai.connection import Connection
from agents.providers.openai.quirks import Quirks
from agents.providers.openai.usage import ReportedUsage
from agents.providers.think_tags import ThinkTags

LEAST_OUTPUT_TOKENS = 16


class _Response(msgspec.Struct):
    id: str = ""
    model: str = ""
    usage: ReportedUsage | None = None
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
        kept: dict[str, Any] = {"items": reasoning} if calls and reasoning else {}
        if phases := _phases(items):
            kept["phases"] = phases
        replay = Replay(self._source, kept) if kept else None
        usage = response.usage.read() if response.usage else None
        return [*self._tags.flush(), *calls, Finish(reason, usage, response.model, response.id, replay)]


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
        kept = common.replayed(message.replay, self._spec)
        items = list(kept.get("items", ()))
        for phase, text in _in_phases(message.text, kept.get("phases", [])):
            if text:
                fields = {"type": "message", "role": message.role, "content": text, "phase": phase}
                items.append(common.without_nulls(fields))
        for call in message.calls:
            function = {"name": common.replayed_name(call), "arguments": common.replayed_arguments(call)}
            items.append({"type": "function_call", "call_id": call.id, **function})
        return items


def _phases(items: list[dict[str, Any]]) -> list[tuple[str | None, int]]:
    """The phase and the length of each message. Its text is not kept here, since it may yet be withheld."""
    phases = []
    for item in items:
        if item.get("type") == "message":
            parts = [part for part in item.get("content") or () if isinstance(part, dict)]
            phases.append((item.get("phase"), sum(len(part.get("text") or "") for part in parts)))
    return phases if any(phase for phase, _ in phases) else []


def _in_phases(text: str, phases: list[tuple[str | None, int]]) -> list[tuple[str | None, str]]:
    """Split a reply into the messages that it came as. One that was altered stays whole, in its last phase."""
    if not phases:
        return [(None, text)]
    *earlier, (last_phase, _) = phases
    pieces = []
    if len(text.rstrip()) <= sum(length for _, length in phases) <= len(text):
        for phase, length in earlier:
            pieces.append((phase, text[:length]))
            text = text[length:]
    return [*pieces, (last_phase, text)]
