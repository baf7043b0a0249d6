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
from agents.core.messages import Message
from agents.core.spec import ModelSpec
from agents.core.tools import Tool
from agents.core.updates import Reply, Update

Shape = TypeVar("Shape", bound=BaseModel)


class ChatOptions(Struct, frozen=True):
    """How the model is to write its reply. An option that is `None` is left out of the request."""

    temperature: float | None = None
    max_output_tokens: int | None = None
    response_schema: dict[str, Any] | None = None
    """A JSON schema that the reply must follow."""


class ChatRequest(Struct, frozen=True):
    """One model call, as chat middleware and providers receive it. `fallbacks` are asked in order if `model` fails."""

    messages: tuple[Message, ...]
    model: ModelSpec
    fallbacks: tuple[ModelSpec, ...] = ()
    tools: tuple[Tool, ...] = ()
    options: ChatOptions = ChatOptions()
    context: RunContext = msgspec.field(default_factory=RunContext)

    def replace(self, **changes: Any) -> "ChatRequest":
        """Return a copy with these fields changed."""
        return replace(self, **changes)


class ChatClient(Protocol):
    """Anything that answers a `ChatRequest` with a stream: a provider, or one wrapped in chat middleware."""

    def stream(self, request: ChatRequest, /) -> AsyncGenerator[Update, None]:
        """Yield text as it comes, each tool call whole, and `Finish` last. Raise `ProviderError` on failure."""


ChatMiddleware = Callable[[ChatRequest, ChatClient], AsyncGenerator[Update, None]]
"""Wraps one model call. It yields the updates of `inner.stream(request)`, changed or not, or answers by itself."""
Streamer = TypeVar("Streamer")


class _Layer:
    def __init__(self, middleware: Callable[[Any, Any], AsyncGenerator[Any, None]], inner: object) -> None:
        self._middleware, self._inner = middleware, inner

    def stream(self, request: object) -> AsyncGenerator[Any, None]:
        return self._middleware(request, self._inner)


def wrap(inner: Streamer, *middleware: Callable[[Any, Streamer], AsyncGenerator[Any, None]]) -> Streamer:
    """Return `inner`, a chat client or an agent's runner, inside the middleware. The first listed is the outermost."""
    for layer in reversed(middleware):
        inner = cast(Streamer, _Layer(layer, inner))
    return inner


async def complete(client: ChatClient, request: ChatRequest) -> Reply:
    """Make one model call, and return its stream collected into a `Reply`."""
    reply = Reply()
    async with aclosing(client.stream(request)) as updates:
        async for update in updates:
            reply.add(update)
    return reply


async def complete_as(shape: type[Shape], client: ChatClient, request: ChatRequest) -> Shape:
    """Ask for a reply in the form of the pydantic model `shape`. Raises `ProviderError` if it does not validate."""
    options = replace(request.options, response_schema=shape.model_json_schema())
    reply = await complete(client, request.replace(options=options))
    try:
        return shape.model_validate_json(reply.text)
    except ValidationError as error:
        raise ProviderError(f"The reply is not a valid {shape.__name__}: {error.errors()[0]['msg']}") from None
