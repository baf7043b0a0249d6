"""The one vocabulary in which a run reports to every protocol."""

from uuid import UUID

from msgspec import Struct

from agents.core import TextDelta, Usage

__all__ = ["Done", "Event", "Failed", "Started", "TextDelta", "ToolCalled", "failure"]


class Started(Struct, frozen=True, tag="started"):
    conversation_id: UUID
    run_id: UUID


class ToolCalled(Struct, frozen=True, tag="tool_called"):
    call_id: str
    tool: str
    arguments: str


class Done(Struct, frozen=True, tag="done"):
    usage: Usage
    finish_reason: str


class Failed(Struct, frozen=True, tag="failed"):
    code: str
    message: str


Event = Started | TextDelta | ToolCalled | Done | Failed
"""`Started` comes first, and exactly one `Done` or `Failed` last."""

_MESSAGES = {
    "timeout": "The assistant took too long to answer. Please try again.",
    "content_filter": "The model's content filter refused that message. Please put it another way.",
    "interrupted": "The answer was interrupted. Please try again.",
}


def failure(code: str) -> Failed:
    return Failed(code, _MESSAGES.get(code, "The assistant couldn't finish this answer. Please try again."))
