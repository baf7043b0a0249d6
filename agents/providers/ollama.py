"""Ollama's native API."""

from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, cast
from urllib.parse import urlsplit

import httpx
import msgspec
import ollama

from agents.core import ChatRequest, Finish, Message, ModelMisconfigured, ModelSpec, ToolCall, Update, Usage
from agents.core.messages import Replay
from agents.core.updates import FinishReason, ReasoningDelta
from agents.providers import common
from agents.providers.framing import Decoder, Lines
from agents.providers.pacing import paced_updates
from agents.providers.think_tags import ThinkTags
from chatsite.web import outbound

_TOP_LEVEL_OPTIONS = ("think", "keep_alive", "format")
_HEADERS = {"Content-Type": "application/json", "Accept": "application/json", "User-Agent": "Chatsite"}


class _Function(msgspec.Struct):
    name: str = ""
    arguments: Any = None


class _Call(msgspec.Struct):
    function: _Function


class _Message(msgspec.Struct):
    content: str | None = None
    thinking: str | None = None
    tool_calls: list[_Call] | None = None


class _Chunk(msgspec.Struct):
    message: _Message | None = None
    model: str = ""
    error: Any = None
    done: bool = False
    done_reason: str | None = None
    prompt_eval_count: int | None = None
    eval_count: int | None = None


_decode = Decoder(_Chunk)


class _Client:
    def __init__(self, spec: ModelSpec) -> None:
        url = urlsplit(spec.endpoint.rstrip("/").removesuffix("/api") or "http://127.0.0.1:11434")
        self._host = f"{url.scheme}://{url.netloc}{url.path.rstrip('/')}"
        self._credentials = {"Authorization": f"Bearer {spec.api_key}"} if spec.api_key else {}
        self._http = outbound.Client(trusted=spec.trusted)
        transport = outbound.Transport(trusted=spec.trusted)
        self.sdk = ollama.AsyncClient(
            self._host, auth=self._authorize, transport=transport, follow_redirects=False, trust_env=False
        )

    def chat_response(self, body: dict[str, Any]) -> AbstractAsyncContextManager[httpx.Response]:
        """In place of the SDK's `chat`, which drops nested properties, unions and bounds from a tool's schema."""
        headers = _HEADERS | self._credentials
        return self._http.stream("POST", f"{self._host}/api/chat", headers=headers, content=msgspec.json.encode(body))

    def _authorize(self, request: httpx.Request) -> httpx.Request:
        # The SDK adds the operator's OLLAMA_API_KEY by itself, whatever the endpoint.
        request.headers.pop("Authorization", None)
        request.headers.update(self._credentials)
        return request


class _Reader:
    def __init__(self, spec: ModelSpec) -> None:
        self._source = spec.source
        self._tags = ThinkTags(thinking=spec.profile.starts_in_thinking)
        self._thinking: list[str] = []
        self._last: _Chunk | None = None
        self._called = False

    def read(self, line: bytes) -> list[Update]:
        if not line:
            return []
        self._last = chunk = _decode(line)
        if chunk.error:
            raise common.error_from(chunk.error)
        updates: list[Update] = []
        if (message := chunk.message) is None:
            return updates
        if message.thinking:
            self._thinking.append(message.thinking)
            updates.append(ReasoningDelta(message.thinking))
        if message.content:
            updates += self._tags.feed(message.content)
        for call in message.tool_calls or ():
            self._called = True
            updates.append(ToolCall(call.function.name, common.arguments_text(call.function.arguments)))
        return updates

    def finish(self) -> list[Update]:
        if (last := self._last) is None:
            raise common.nothing_streamed("Ollama's own API takes no /v1")
        thinking = "".join(self._thinking)
        replay = Replay(self._source, {"thinking": thinking}) if self._called and thinking else None
        return [*self._tags.flush(), Finish(_reason(last, self._called), _usage(last), last.model, replay=replay)]


class OllamaChat:
    default_context_window = 8192
    """Always sent as `num_ctx`: without it Ollama cuts a long prompt and says nothing."""

    def __init__(self, spec: ModelSpec) -> None:
        common.check_settings(spec)
        nested = spec.options.get("options", {})
        if not isinstance(nested, dict):
            raise ModelMisconfigured("The option 'options' must be a JSON object.")
        self._spec, self._client = spec, _Client(spec)
        self._request_options = {name: spec.options[name] for name in _TOP_LEVEL_OPTIONS if name in spec.options}
        flat = {name: value for name, value in spec.options.items() if name not in (*_TOP_LEVEL_OPTIONS, "options")}
        self._model_options = flat | nested
        if isinstance(window := self._model_options.get("num_ctx"), int):
            self.default_context_window = window

    def stream(self, request: ChatRequest) -> AsyncGenerator[Update, None]:
        return paced_updates(self._response(request), Lines(), _Reader(self._spec))

    @asynccontextmanager
    async def _response(self, request: ChatRequest) -> AsyncIterator[AsyncIterable[bytes]]:
        try:
            async with self._client.chat_response(self._body(request)) as response:
                if not response.is_success:
                    await response.aread()
                    raise common.error_from(response.text, response.status_code, response.headers.get("retry-after"))
                yield cast(AsyncIterable[bytes], response.stream)
        except httpx.HTTPError as error:
            raise common.unreachable(error) from None

    async def embed(self, model: str, texts: list[str]) -> tuple[list[list[float]], int | None]:
        try:
            reply = await self._client.sdk.embed(model, texts)
            return [list(vector) for vector in reply.embeddings], reply.prompt_eval_count
        except ollama.ResponseError as error:
            raise common.error_from(error.error, error.status_code) from None
        except (httpx.HTTPError, ConnectionError, ValueError) as error:
            raise common.unreachable(error) from None

    def _body(self, request: ChatRequest) -> dict[str, Any]:
        options = ollama.Options(
            num_ctx=self._spec.profile.context_window or self.default_context_window,
            num_predict=request.options.max_output_tokens,
            temperature=request.options.temperature,
        )
        body = {
            "model": self._spec.model,
            "stream": True,
            "messages": [self._message(message) for message in request.messages],
            "tools": [common.tool_definition(tool) for tool in request.tools] or None,
            "format": request.options.response_schema,
            "options": common.without_nulls(options.model_dump() | self._model_options),
        }
        return common.without_nulls(body | self._request_options)

    def _message(self, message: Message) -> dict[str, Any]:
        fields: dict[str, Any] = {"role": message.role, "content": message.text}
        if message.role == "tool":
            fields |= {"tool_name": message.tool, "tool_call_id": message.call_id}
        if message.calls:
            fields["tool_calls"] = list(map(_replayed_call, message.calls))
            if self._spec.profile.replay_reasoning is not False:
                fields |= common.replayed(message.replay, self._spec)
        return fields


def _replayed_call(call: ToolCall) -> dict[str, Any]:
    arguments = msgspec.Raw(common.replayed_arguments(call).encode())
    return {"id": call.id, "function": {"name": common.replayed_name(call), "arguments": arguments}}


def _reason(last: _Chunk, called: bool) -> FinishReason:
    if not last.done:
        return "unconfirmed"
    return "length" if last.done_reason == "length" else "tool_calls" if called else "stop"


def _usage(last: _Chunk) -> Usage | None:
    if last.prompt_eval_count is None and last.eval_count is None:
        return None
    return Usage(last.prompt_eval_count or 0, last.eval_count or 0)
