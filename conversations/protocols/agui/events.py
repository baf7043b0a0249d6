"""A run's events as AG-UI's, with no reasoning and no raw events."""

from typing import Any

from conversations.engine.turns.events import (
    ApprovalAsked,
    Card,
    ClientCall,
    Done,
    Event,
    Failed,
    Started,
    TextDelta,
    ToolCalled,
    ToolReturned,
)
from conversations.protocols.shared import answers, http

VERSION = "1.0"

_DECISION_SCHEMA = {"type": "object", "properties": {"approved": {"type": "boolean"}}, "required": ["approved"]}


class AguiEvents:
    """Translates one run. Called with each event in turn, it returns that event's AG-UI frames."""

    def __init__(self, thread_id: str, run_id: str, origin: str) -> None:
        self._ids = {"threadId": thread_id, "runId": run_id}
        self._origin = origin
        self._prefix, self._messages = "", 0
        self._parent = ""
        """The assistant message that text and calls are being added to."""
        self._text_frame = b""
        self._interrupts: list[dict[str, Any]] = []
        self._client_calls: list[str] = []

    def __call__(self, event: Event) -> bytes:
        if type(event) is TextDelta:
            opening = b"" if self._text_frame else self._begin_text()
            return opening + self._text_frame % http.encode(event.text)
        match event:
            case Started():
                self._prefix = event.run_id.hex[-12:]
                return _frame("RUN_STARTED", **self._ids, protocolVersion=VERSION)
            case ToolCalled(confirmed=False):
                return self._end_text() + self._call(event)
            case ClientCall():
                self._client_calls.append(event.call_id)
                return self._end_text() + self._call(event)
            case ToolReturned():
                self._parent = ""
                result = {"toolCallId": event.call_id, "content": event.content, "role": "tool"}
                return self._end_text() + _frame("TOOL_CALL_RESULT", messageId=f"{event.call_id}-result", **result)
            case Card():
                return _frame("CUSTOM", name="card", value=event.data)
            case ApprovalAsked():
                self._interrupts.append(self._interrupt(event))
            case Done():
                return self._end_text() + _frame("RUN_FINISHED", **self._ids, **self._ending(event))
            case Failed():
                return self._end_text() + _frame("RUN_ERROR", message=event.message, code=event.code)
        return b""

    def _next_id(self) -> str:
        self._messages += 1
        return f"{self._prefix}-{self._messages}"

    def _begin_text(self) -> bytes:
        self._parent = self._text_id = self._next_id()
        fixed = _frame("TEXT_MESSAGE_CONTENT", messageId=self._text_id)
        self._text_frame = fixed.removesuffix(b"}\n\n") + b',"delta":%b}\n\n'
        return _frame("TEXT_MESSAGE_START", messageId=self._text_id, role="assistant")

    def _end_text(self) -> bytes:
        was_open, self._text_frame = self._text_frame, b""
        return _frame("TEXT_MESSAGE_END", messageId=self._text_id) if was_open else b""

    def _call(self, call: ToolCalled | ClientCall) -> bytes:
        self._parent = self._parent or self._next_id()
        return (
            _frame("TOOL_CALL_START", toolCallId=call.call_id, toolCallName=call.tool, parentMessageId=self._parent)
            + _frame("TOOL_CALL_ARGS", toolCallId=call.call_id, delta=call.arguments)
            + _frame("TOOL_CALL_END", toolCallId=call.call_id)
        )

    def _interrupt(self, approval: ApprovalAsked) -> dict[str, Any]:
        return {
            "id": approval.approval_id,
            "reason": "tool_call",
            "toolCallId": approval.call_id,
            "message": approval.summary,
            "responseSchema": _DECISION_SCHEMA,
            "expiresAt": approval.expires_at,
            "metadata": {"url": answers.approval_url(approval, self._origin)},
        }

    def _ending(self, done: Done) -> dict[str, Any]:
        outcome: dict[str, Any] = {"type": "cancelled" if done.finish_reason == "stopped" else "success"}
        if self._interrupts:
            outcome = {"type": "interrupt", "interrupts": self._interrupts}
        elif self._client_calls:
            outcome["pendingToolCallIds"] = self._client_calls
        usage = done.usage
        counts = {"inputTokens": usage.input_tokens, "outputTokens": usage.output_tokens, "totalTokens": usage.total}
        return {"outcome": outcome, "usage": [counts], "metadata": {"finishReason": done.finish_reason}}


def _frame(kind: str, **fields: Any) -> bytes:
    return http.frame({"type": kind, **fields})
