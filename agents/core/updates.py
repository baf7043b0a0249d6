"""The pieces of a streamed reply."""

from typing import Literal

from msgspec import Struct

from agents.core.messages import Replay, ToolCall, ToolResult

FinishReason = Literal[
    "stop", "tool_calls", "length", "content_filter", "unconfirmed", "tool_limit", "approval_required"
]


class Usage(Struct, frozen=True):
    """The tokens used by a model call, or by several added together. `estimated` means that a count is our own."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_input_tokens: int = 0
    reasoning_tokens: int = 0
    estimated: bool = False
    cache_write_tokens: int = 0
    """Like the cached tokens, these are a part of the input's count. Reasoning is a part of the output's."""

    @property
    def total(self) -> int:
        """Input and output tokens together."""
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_input_tokens + other.cached_input_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
            self.estimated or other.estimated,
            self.cache_write_tokens + other.cache_write_tokens,
        )


class TextDelta(Struct, frozen=True, gc=False):
    """The next piece of the answer's text."""

    text: str


class ReasoningDelta(Struct, frozen=True, gc=False):
    """A piece of the model's reasoning. It never leaves the tool loop, so no client sees it."""

    text: str


class CallProgress(Struct, frozen=True, gc=False):
    """Part of a tool call has arrived, so the model is not silent."""

    characters: int


class Finish(Struct, frozen=True):
    """The last update of a model call, and of an agent's run. If a provider gives no `usage`, it is estimated."""

    reason: FinishReason = "stop"
    usage: Usage | None = None
    model: str = ""
    response_id: str = ""
    replay: Replay | None = None
    from_fallback: bool = False


class ToolRound(Struct, frozen=True):
    """The model has called tools. The text since the last round and these calls make up one assistant message."""

    calls: tuple[ToolCall, ...]
    offered: frozenset[str]
    """The tools that the model could call in this round."""
    replay: Replay | None = None


Update = TextDelta | ReasoningDelta | CallProgress | ToolCall | Finish
"""What a chat client streams."""

AgentUpdate = TextDelta | ToolRound | ToolResult | Finish
"""What an agent streams."""


class Reply:
    """A chat client's stream collected into its `text`, its tool `calls` and its `finish`."""

    __slots__ = ("calls", "finish", "pieces")

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.calls: list[ToolCall] = []
        self.finish = Finish("unconfirmed")

    def add(self, update: Update) -> None:
        """Take in the next update. Reasoning and progress are dropped."""
        if type(update) is TextDelta:
            self.pieces.append(update.text)
        elif type(update) is ToolCall:
            self.calls.append(update)
        elif type(update) is Finish:
            self.finish = update

    @property
    def text(self) -> str:
        """All of the reply's text so far."""
        return "".join(self.pieces)
