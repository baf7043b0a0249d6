"""The one vocabulary in which a run reports to every protocol."""

from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

import msgspec
from msgspec import Struct

from agents.core import TextDelta as TextDelta
from agents.core import Usage
from chatsite.lib.texts import ENGLISH, Text


class Started(Struct, frozen=True, tag="started"):
    """The client's message is stored, and the run has begun."""

    conversation_id: UUID
    run_id: UUID
    language: str = ""
    """The customer's, if it is known."""


class ToolCalled(Struct, frozen=True, tag="tool_called"):
    """A tool that runs on the server has been called. `arguments` is JSON as the model wrote it."""

    call_id: str
    tool: str
    arguments: str
    confirmed: bool = False
    """The call was announced by an earlier run, and has been waiting since."""


class ToolReturned(Struct, frozen=True, tag="tool_returned"):
    """The result of a `ToolCalled`. `content` is JSON as the model reads it."""

    call_id: str
    content: str


class Card(Struct, frozen=True, tag="card"):
    """What a tool's code made of its result, for the client to draw. `data` is a JSON object with a `kind`."""

    data: msgspec.Raw


class ClientCall(Struct, frozen=True, tag="client_call"):
    """The model has called one of the client's own tools. The client sends the result with its next turn."""

    call_id: str
    tool: str
    arguments: str


class ApprovalAsked(Struct, frozen=True, tag="approval_asked"):
    """A call waits for the customer, who is to be shown `summary` and asked to confirm or decline."""

    approval_id: UUID
    call_id: str
    tool: str
    arguments: str
    summary: str
    expires_at: datetime
    language: str = ENGLISH


class Receipt(Struct, frozen=True, tag="receipt"):
    """What became of an approval. `status` and `reason` are those of `Approval`, and `text` is for the customer."""

    approval_id: UUID
    tool: str
    arguments: str
    status: str
    text: str
    reason: str = ""


class HandedOff(Struct, frozen=True, tag="handed_off"):
    """The conversation is with staff. Only a turn with `shows_handoffs` gets this event."""

    status: str
    text: str


class Done(Struct, frozen=True, tag="done"):
    """The turn has ended and is saved."""

    usage: Usage
    finish_reason: str


class Failed(Struct, frozen=True, tag="failed"):
    """The turn has ended without a whole answer. `message` is safe to show to the customer."""

    code: str
    message: str


_Notice = Started | ToolCalled | ToolReturned | Card | ClientCall | ApprovalAsked | Receipt | HandedOff | Done | Failed
Event = TextDelta | _Notice
"""`Started` comes first, and exactly one `Done` or `Failed` last."""


def failure(code: str, language: str) -> Failed:
    name = code if code in ("timeout", "content_filter", "interrupted") else "failed"
    return Failed(code, Text(f"turn.{name}").in_language(language))


_log_decoder = msgspec.json.Decoder(list[str | _Notice])


def dump(events: Iterable[Event]) -> str:
    """Encode events as the JSON that a run's row stores. A text delta becomes a plain string."""
    return msgspec.json.encode([event.text if type(event) is TextDelta else event for event in events]).decode()


def load(log: str) -> list[Event]:
    """Decode what `dump` wrote."""
    return [TextDelta(entry) if isinstance(entry, str) else entry for entry in _log_decoder.decode(log or "[]")]
