"""What a conversation is made of, for every vendor."""

import secrets
from typing import Any, Literal

import msgspec
from msgspec import Struct

Role = Literal["system", "user", "assistant", "tool"]
Outcome = Literal["ok", "refused", "invalid", "unknown_tool", "failed", "pending", "deferred"]
"""A `pending` call waits for the customer's confirmation, and a `deferred` one for the client to run it."""


def new_call_id() -> str:
    """Return a random id of nine letters or digits, the one form that every provider accepts."""
    return secrets.token_hex(5)[:9]


class Replay(Struct, frozen=True):
    """Vendor data, such as signed reasoning, that must go back unchanged and only to the model that sent it."""

    source: str
    fields: dict[str, Any]


class ToolCall(Struct, frozen=True, omit_defaults=True):
    """A model's request to run a tool. `on_client` marks one that the client runs, and not the server."""

    name: str
    arguments: str = "{}"
    """As the model wrote them, which need not be JSON."""
    id: str = msgspec.field(default_factory=new_call_id)
    replay: Replay | None = None
    on_client: bool = False

    def parsed_arguments(self) -> dict[str, Any]:
        """Return the arguments as a dict, empty if they are broken: some servers refuse a history with broken JSON."""
        try:
            return msgspec.json.decode(self.arguments, type=dict[str, Any])
        except (msgspec.DecodeError, RecursionError):
            return {}


class ToolResult(Struct, frozen=True):
    """What became of a tool call. Middleware makes one with `Invocation.result` or `Invocation.error`."""

    call: ToolCall
    content: str
    """JSON, as the model reads it."""
    outcome: Outcome = "ok"
    ends_turn: bool = False
    """Set by tool middleware to stop the loop: no further tool runs, and the model is not called again."""
    for_customer: str = ""
    """A refusal's message in the customer's language, if its tool can translate it."""

    @property
    def value(self) -> Any:
        """The content, decoded from JSON."""
        return msgspec.json.decode(self.content)

    @property
    def has_failed(self) -> bool:
        """Whether the call crashed or was malformed. A refusal is not a failure."""
        return self.outcome in ("invalid", "unknown_tool", "failed")

    def message(self) -> "Message":
        """Return the message that gives this result to the model."""
        return Message("tool", self.content, call_id=self.call.id, tool=self.call.name)


class Message(Struct, frozen=True):
    """One message of a conversation. An assistant's may have `calls`, and a tool's names its `call_id` and `tool`."""

    role: Role
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    tool: str = ""
    replay: Replay | None = None
    hearsay: bool = False
    """A client supplied it, as earlier history or as its own tool's result. It is never evidence of a fact."""
    is_note: bool = False
    """Middleware wrote it in the user's role. It begins no turn, so the question is never dropped in its favour."""
