"""Chat Completions: one choice, with no trace of the tools that the server ran."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import msgspec
from django.http import HttpRequest, HttpResponseBase

from agents.core import Usage
from chatsite.lib import offload
from chatsite.web.bodies import parse
from conversations.engine import Watch
from conversations.engine.turns.events import Card, ClientCall, Done, Event, Failed, Started
from conversations.models import Run
from conversations.protocols.openai import common, history
from conversations.protocols.shared import answers, http
from conversations.protocols.shared.calls import Call, admit
from conversations.protocols.shared.client_tools import Declared, client_tools
from conversations.protocols.shared.content import Content, plain

DONE = b"data: [DONE]\n\n"

Positive = Annotated[int, msgspec.Meta(ge=1)]


class PastCall(msgspec.Struct):
    id: str = ""


class ChatMessage(msgspec.Struct):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Content = None
    tool_calls: list[PastCall] | None = None
    tool_call_id: str | None = None


class FunctionTool(msgspec.Struct):
    function: Declared | None = None


class StreamOptions(msgspec.Struct):
    include_usage: bool | None = None


class CompletionBody(msgspec.Struct):
    model: Annotated[str, msgspec.Meta(examples=["support"])]
    messages: Annotated[list[ChatMessage], msgspec.Meta(min_length=1)]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None
    max_tokens: Positive | None = None
    max_completion_tokens: Positive | None = None
    tools: list[FunctionTool] | None = None
    tool_choice: str | dict[str, Any] | None = None
    response_format: dict[str, Any] | None = None


@http.endpoint("POST", refuse=common.refuse)
async def create(request: HttpRequest, **route: str) -> HttpResponseBase:
    call = await admit(request, "completions", route)
    body = parse(request, CompletionBody)
    watch = await call.repeated() or await _start(call, body)
    if body.stream:
        with_usage = bool(body.stream_options and body.stream_options.include_usage)
        return http.stream(watch, _Chunks(watch.run, body.model, call.origin, with_usage))
    return http.json_response(_completion(watch.run, body.model, await watch.collect(), call.origin))


async def _start(call: Call, body: CompletionBody) -> Watch:
    common.require_text(body.response_format)
    served = await common.agent_for(call, body.model)
    said = await offload.if_slow(call.caller.tenant.pk, _said, body.messages)
    declared = [tool.function for tool in body.tools or () if tool.function and body.tool_choice != "none"]
    return await call.start(
        served,
        **await history.continue_history(call, served, said),
        client_tools=client_tools(declared, allowed=served.config.allows_client_tools),
        max_output_tokens=body.max_completion_tokens or body.max_tokens,
    )


def _said(messages: list[ChatMessage]) -> list[history.ClientMessage]:
    said = []
    for message in messages:
        offload.checkpoint()
        if message.role in ("user", "assistant", "tool"):
            said.append(history.ClientMessage(message.role, plain(message.content), _call_ids(message)))
    return said


def _call_ids(message: ChatMessage) -> list[str]:
    return [message.tool_call_id or ""] if message.role == "tool" else [call.id for call in message.tool_calls or ()]


class _Chunks:
    def __init__(self, run: Run, model: str, origin: str, with_usage: bool) -> None:
        self._envelope = _envelope(run, model, "chat.completion.chunk")
        self._origin, self._with_usage, self._calls = origin, with_usage, 0
        self._before_text, _, self._after_text = self._chunk({"content": "\0"}).partition(http.encode("\0"))

    def __call__(self, event: Event) -> bytes:
        if text := answers.as_text(event, self._origin):
            return self._before_text + http.encode(text) + self._after_text
        match event:
            case Started():
                return self._chunk({"role": "assistant", "content": ""})
            case Card():
                return self._chunk({}, cards=[event.data])
            case ClientCall():
                self._calls += 1
                return self._chunk({"tool_calls": [{"index": self._calls - 1, **_tool_call(event)}]})
            case Done():
                usage = http.frame({**self._envelope, "choices": [], "usage": _usage(event.usage)})
                return self._chunk({}, _finish_reason(event)) + usage * self._with_usage + DONE
            case Failed():
                return http.frame({"error": common.error_of(answers.problem_of(event))}) + DONE
        return b""

    def _chunk(self, delta: dict[str, Any], finish_reason: str | None = None, **more: Any) -> bytes:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return http.frame({**self._envelope, "choices": [choice], **more})


def _completion(run: Run, model: str, events: Sequence[Event], origin: str) -> dict[str, Any]:
    done = answers.ending_of(events)
    text = "".join(answers.as_text(event, origin) for event in events)
    message: dict[str, Any] = {"role": "assistant", "content": text, "refusal": None}
    if calls := answers.of_kind(events, ClientCall):
        message |= {"content": text or None, "tool_calls": list(map(_tool_call, calls))}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": _finish_reason(done)}
    completion = {**_envelope(run, model, "chat.completion"), "choices": [choice], "usage": _usage(done.usage)}
    # Beside the message and not in it, since clients send messages back, also to other servers.
    if cards := answers.cards_of(events):
        completion["cards"] = cards
    return completion


def _envelope(run: Run, model: str, kind: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{run.id.hex}", "object": kind, "created": int(run.started_at.timestamp()), "model": model}


def _tool_call(call: ClientCall) -> dict[str, Any]:
    return {"id": call.call_id, "type": "function", "function": {"name": call.tool, "arguments": call.arguments}}


def _finish_reason(done: Done) -> str:
    if done.finish_reason in ("length", "content_filter", "tool_calls"):
        return done.finish_reason
    return "length" if done.finish_reason == "stopped" else "stop"


def _usage(usage: Usage) -> dict[str, int]:
    return {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens, "total_tokens": usage.total}
