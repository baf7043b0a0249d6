"""The Chat Completions adapter."""

from collections.abc import AsyncGenerator
from typing import Any

from agents.core import ChatRequest, Message, ModelSpec, ToolCall, Update
from agents.providers import common
from agents.providers.openai.chunks import ChunkReader
from agents.providers.openai.connection import Connection
from agents.providers.openai.quirks import Quirks

# The value that Google documents for a call that Gemini did not make.
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class OpenAIChat:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._connection = Connection(spec)
        self.embed = self._connection.embed
        self._quirks = Quirks(spec, first_party=self._connection.is_first_party)

    def stream(self, request: ChatRequest) -> AsyncGenerator[Update, None]:
        reader = ChunkReader(self._spec)
        return self._connection.stream("/chat/completions", lambda: self._body(request), self._quirks, reader)

    def _body(self, request: ChatRequest) -> dict[str, Any]:
        options, schema = request.options, request.options.response_schema
        body = {
            "model": self._spec.model,
            "stream": True,
            "stream_options": {"include_usage": True},
            "messages": [self._message(message) for message in request.messages],
            "tools": [common.tool_definition(tool) for tool in request.tools] or None,
            "temperature": options.temperature,
            self._quirks.limit_field: options.max_output_tokens,
            "response_format": schema and {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}},
        }
        return self._quirks.applied(body)

    def _message(self, message: Message) -> dict[str, Any]:
        fields: dict[str, Any] = {"role": message.role, "content": message.text}
        if message.role == "tool":
            fields["tool_call_id"] = message.call_id
        if message.calls:
            fields |= {"content": message.text or None, "tool_calls": [self._call(call) for call in message.calls]}
            if self._quirks.wants_signatures:
                fields["tool_calls"][0].setdefault("extra_content", _NO_SIGNATURE)  # Only the first is ever signed.
            kept = common.replayed(message.replay, self._spec)
            fields |= {name: value for name, value in kept.items() if self._quirks.replays.get(name, True)}
            fields |= {name: "" for name in self._quirks.demanded if name not in fields}
        return fields

    def _call(self, call: ToolCall) -> dict[str, Any]:
        function = {"name": common.replayed_name(call), "arguments": common.replayed_arguments(call)}
        return {"id": call.id, "type": "function", "function": function, **common.replayed(call.replay, self._spec)}
