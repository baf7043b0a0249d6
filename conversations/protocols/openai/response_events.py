"""The Responses format: a run's events as its output items. The same events always give the same stream."""

from collections.abc import Iterable
from typing import Any

import msgspec
from django.utils import timezone

from agents.core import Usage
from conversations.engine.turns.events import ApprovalAsked, Card, ClientCall, Done, Event, Failed, Receipt, Started
from conversations.models import Approval, Run
from conversations.protocols.openai import common
from conversations.protocols.openai.completions import DONE
from conversations.protocols.shared import answers, http
from conversations.protocols.shared.client_tools import Declared

SERVER_LABEL = "shop"

_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}
# Open Responses wants every key present. These never vary, since the agent's own settings are not the client's to see.
_CONSTANT = {
    "object": "response",
    "tool_choice": "auto",
    "truncation": "auto",
    "parallel_tool_calls": True,
    "text": {"format": {"type": "text"}},
    "store": True,
    "service_tier": "default",
    **dict.fromkeys(("temperature", "top_p"), 1),
    **dict.fromkeys(("presence_penalty", "frequency_penalty", "top_logprobs"), 0),
    **dict.fromkeys(("instructions", "reasoning", "max_tool_calls", "safety_identifier", "prompt_cache_key")),
}


class Echo(msgspec.Struct):
    """What a response repeats of its request."""

    model: str = ""
    previous_response_id: str | None = None
    background: bool = False
    max_output_tokens: int | None = None
    metadata: dict[str, str] = {}
    tools: list[Declared] = []


class ResponseEvents:
    """Translates one run. Called with each event in turn, it returns the frames and builds up the response."""

    def __init__(self, run: Run, origin: str, starting_after: int = -1) -> None:
        echo = msgspec.to_builtins(msgspec.json.decode(run.protocol_data or "{}", type=Echo))
        self._run, self._origin, self._starting_after = run, origin, starting_after
        self._sequence = -1
        self._output: list[dict[str, Any]] = []
        self._pieces: list[str] = []
        self._text_place: dict[str, Any] = {}
        self._delta_frame = b""
        self._response: dict[str, Any] = {
            "id": f"resp_{run.id.hex}",
            "created_at": int(run.started_at.timestamp()),
            "status": "in_progress",
            "output": self._output,
            **dict.fromkeys(("completed_at", "incomplete_details", "error", "usage")),
            **_CONSTANT,
            **echo,
            "tools": [{"type": "function", "strict": False, **tool} for tool in echo["tools"]],
        }

    def after(self, events: Iterable[Event]) -> dict[str, Any]:
        """The response as it stands after these events."""
        for event in events:
            self(event)
        self._end_text("in_progress")
        return self._response

    def __call__(self, event: Event) -> bytes:
        text = answers.as_text(event, self._origin)
        frames = self._add_text(text) if text else b""
        if frames and type(event) is not ApprovalAsked:
            return frames
        match event:
            case Started():
                return b"".join(self._emit(name, response=self._response) for name in ("created", "in_progress"))
            case ApprovalAsked():
                request = _tool_item("mcp_approval_request", f"mcpr_{event.approval_id.hex}", event)
                return frames + self._end_text() + self._begin(request) + self._end()
            case Receipt() if event.status not in (Approval.Status.DECLINED, Approval.Status.EXPIRED):
                return self._end_text() + self._begin(_receipt_item(event)) + self._end()
            case Card():  # An output item or an event of our own would fail the clients' schemas.
                self._response.setdefault("cards", []).append(event.data)
            case ClientCall():
                return self._end_text() + self._function_call(event)
            case Done() | Failed():
                return self._finish(event) + DONE
        return b""

    def _emit(self, kind: str, **fields: Any) -> bytes:
        self._sequence += 1
        if self._sequence <= self._starting_after:
            return b""
        name = kind if kind == "error" else f"response.{kind}"
        return http.frame({"type": name, "sequence_number": self._sequence, **fields}, name)

    def _begin(self, item: dict[str, Any]) -> bytes:
        self._output.append(item)
        return self._emit("output_item.added", output_index=len(self._output) - 1, item=item)

    def _end(self, **final: Any) -> bytes:
        self._output[-1].update(final)
        return self._emit("output_item.done", output_index=len(self._output) - 1, item=self._output[-1])

    def _add_text(self, text: str) -> bytes:
        opening = b""
        if not self._pieces:
            index = len(self._output)
            item_id = f"msg_{self._run.id.hex}{index}"
            self._text_place = {"item_id": item_id, "output_index": index, "content_index": 0}
            item = {"id": item_id, "type": "message", "role": "assistant", "status": "in_progress", "content": []}
            opening = self._begin(item) + self._emit("content_part.added", **self._text_place, part=_text_part(""))
            name = "response.output_text.delta"
            fixed = http.frame({"type": name, **self._text_place, "logprobs": []}, name)
            self._delta_frame = fixed.removesuffix(b"}\n\n") + b',"sequence_number":%d,"delta":%b}\n\n'
        self._pieces.append(text)
        self._sequence += 1
        if self._sequence <= self._starting_after:
            return b""
        return opening + self._delta_frame % (self._sequence, http.encode(text))

    def _end_text(self, status: str = "completed") -> bytes:
        if not self._pieces:
            return b""
        part, self._pieces = _text_part("".join(self._pieces)), []
        return (
            self._emit("output_text.done", **self._text_place, text=part["text"], logprobs=[])
            + self._emit("content_part.done", **self._text_place, part=part)
            + self._end(status=status, content=[part])
        )

    def _function_call(self, call: ClientCall) -> bytes:
        place = {"item_id": f"fc_{call.call_id}", "output_index": len(self._output)}
        item = {"id": place["item_id"], "type": "function_call", "call_id": call.call_id, "name": call.tool}
        return (
            self._begin(item | {"arguments": "", "status": "in_progress"})
            + self._emit("function_call_arguments.delta", **place, delta=call.arguments)
            + self._emit("function_call_arguments.done", **place, name=call.tool, arguments=call.arguments)
            + self._end(arguments=call.arguments, status="completed")
        )

    def _finish(self, ending: Done | Failed) -> bytes:
        response = self._response
        if isinstance(ending, Failed):
            error = common.error_of(answers.problem_of(ending))
            response.update(status="failed", error={"code": "server_error", "message": ending.message})
            # The SDK reads the flat fields, and Open Responses the nested ones.
            return (
                self._end_text("incomplete")
                + self._emit("error", code=ending.code, message=ending.message, param=None, error=error)
                + self._emit("failed", response=response)
            )
        response["usage"] = _usage(ending.usage)
        if cause := _INCOMPLETE.get(ending.finish_reason):
            response.update(status="incomplete", incomplete_details={"reason": cause})
        elif ending.finish_reason == "stopped":
            response["status"] = "cancelled"
        else:
            response.update(status="completed", completed_at=int((self._run.finished_at or timezone.now()).timestamp()))
        kind = "completed" if response["status"] == "completed" else "incomplete"
        return self._end_text(kind) + self._emit(kind, response=response)


def _text_part(text: str) -> dict[str, Any]:
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}


def _tool_item(kind: str, item_id: str, event: ApprovalAsked | Receipt) -> dict[str, Any]:
    return {"id": item_id, "type": kind, "name": event.tool, "arguments": event.arguments, "server_label": SERVER_LABEL}


def _receipt_item(receipt: Receipt) -> dict[str, Any]:
    item = _tool_item("mcp_call", f"mcp_{receipt.approval_id.hex}", receipt)
    item["approval_request_id"] = f"mcpr_{receipt.approval_id.hex}"
    if receipt.status == Approval.Status.COMPLETED:
        return item | {"status": "completed", "output": receipt.text, "error": None}
    error = {"type": "mcp_tool_execution_error", "content": receipt.text}
    return item | {"status": "failed", "output": None, "error": error}


def _usage(usage: Usage) -> dict[str, Any]:
    return {
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "total_tokens": usage.total,
        "input_tokens_details": {"cached_tokens": usage.cached_input_tokens, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
    }
