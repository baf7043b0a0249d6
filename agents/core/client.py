"""The one interface that providers and chat middleware share."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any, Protocol, TypeVar, cast

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from pydantic import BaseModel, ValidationError

from agents.core.context import RunContext
from agents.core.errors import ProviderError
from agents.core.messages import Message, ToolCall
from agents.core.spec import ModelSpec
from agents.core.tools import Tool
from agents.core.updates import Finish, TextDelta, Update

Shape = TypeVar("Shape", bound=BaseModel)


class ChatOptions(Struct, frozen=True):
    """An option that is `None` is left out of the request."""

    temperature: float | None = None
    max_output_tokens: int | None = None
    response_schema: dict[str, Any] | None = None
    """A JSON schema that the reply must follow."""


class ChatRequest(Struct, frozen=True):
    messages: tuple[Message, ...]
    model: ModelSpec
    fallbacks: tuple[ModelSpec, ...] = ()
    tools: tuple[Tool, ...] = ()
    options: ChatOptions = ChatOptions()
    context: RunContext = msgspec.field(default_factory=RunContext)

    def replace(self, **changes: Any) -> "ChatRequest":
        return replace(self, **changes)


class ChatClient(Protocol):
    def stream(self, request: ChatRequest, /) -> AsyncGenerator[Update, None]:
        """Yield text as it comes, each tool call whole, and `Finish` last. Raise `ProviderError` on failure."""


ChatMiddleware = Callable[[ChatRequest, ChatClient], AsyncGenerator[Update, None]]
Streamer = TypeVar("Streamer")


class _Layer:
    def __init__(self, middleware: Callable[[Any, Any], AsyncGenerator[Any, None]], inner: object) -> None:
        self._middleware, self._inner = middleware, inner

    def stream(self, request: object) -> AsyncGenerator[Any, None]:
        return self._middleware(request, self._inner)


def wrap(inner: Streamer, *middleware: Callable[[Any, Streamer], AsyncGenerator[Any, None]]) -> Streamer:
    """Of a chat client or an agent's runner. The first middleware listed is the outermost."""
    for layer in reversed(middleware):
        inner = cast(Streamer, _Layer(layer, inner))
    return inner


class Reply:
    """A stream, collected."""

    __slots__ = ("calls", "finish", "pieces")

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.calls: list[ToolCall] = []
        self.finish = Finish("unconfirmed")

    def add(self, update: Update) -> None:
        if type(update) is TextDelta:
            self.pieces.append(update.text)
        elif type(update) is ToolCall:
            self.calls.append(update)
        elif type(update) is Finish:
            self.finish = update

    @property
    def text(self) -> str:
        return "".join(self.pieces)


async def complete(client: ChatClient, request: ChatRequest) -> Reply:
    reply = Reply()
    async with aclosing(client.stream(request)) as updates:
        async for update in updates:
            reply.add(update)
    return reply


async def complete_as(shape: type[Shape], client: ChatClient, request: ChatRequest) -> Shape:
    """Ask for structured output, and check that it was given."""
    options = replace(request.options, response_schema=shape.model_json_schema())
    reply = await complete(client, request.replace(options=options))
    try:
        return shape.model_validate_json(reply.text)
    except ValidationError as error:
        raise ProviderError(f"The reply is not a valid {shape.__name__}: {error.errors()[0]['msg']}") from None
