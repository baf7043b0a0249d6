"""Holds any provider to the interface: it cannot stay silent, run on, say nothing or leak its own errors."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing
from time import monotonic

from msgspec.structs import astuple, replace

from agents.core import ChatClient, ChatRequest, Finish, ProviderError, TextDelta, ToolCall, Update, Usage
from agents.core.errors import ContentFiltered, ModelTimeout, RanOutOfTokens
from agents.core.tokens import UNLIMITED_REPLY_TOKENS
from agents.core.updates import CallProgress, ReasoningDelta
from chatsite.lib.text import storable

logger = logging.getLogger(__name__)

CHARACTERS_PER_TOKEN = 10
"""More than any real text has, so only a server that ignores the token limit is cut off."""
HIDDEN_CHARACTERS = 200_000
"""For reasoning and tool calls together."""
MAX_REPORTED_TOKENS = 20_000_000


class _Watchdog:
    """Cancels the current task when a wait lasts too long. One timer serves the whole stream."""

    def __init__(self, seconds: float) -> None:
        self.waiting_since: float | None = monotonic()
        self.cancellations = 0
        self._seconds = seconds
        self._task = asyncio.current_task()
        self._timer = asyncio.get_running_loop().call_later(seconds, self._check)

    def _check(self) -> None:
        left = self._seconds - (monotonic() - self.waiting_since if self.waiting_since else 0)
        if left <= 0 and self._task:
            self.cancellations += 1
            self._task.cancel()
            left = 1  # In case the provider swallows it.
        self._timer = asyncio.get_running_loop().call_later(left, self._check)

    def stop(self) -> None:
        """Raise `ModelTimeout` if the watchdog fired, unless the task was also cancelled from outside."""
        self._timer.cancel()
        if self.cancellations and self._task:
            if [self._task.uncancel() for _ in range(self.cancellations)][-1]:
                raise asyncio.CancelledError
            raise ModelTimeout(f"The model produced nothing for {self._seconds:g} s.") from None


async def watch_provider(request: ChatRequest, inner: ChatClient) -> AsyncGenerator[Update, None]:
    """Chat middleware that ends a silent, empty or endless call, and makes every failure a `ProviderError`."""
    text_room = (request.options.max_output_tokens or UNLIMITED_REPLY_TOKENS) * CHARACTERS_PER_TOKEN
    hidden_room = HIDDEN_CHARACTERS
    answered, finish = False, Finish("unconfirmed")
    watchdog = _Watchdog(request.model.timeout_seconds)
    try:
        async with aclosing(inner.stream(request)) as updates:
            async for update in updates:
                if watchdog.cancellations:
                    break
                if type(update) is TextDelta:
                    text = update.text
                    if not (answered and text.isascii() and "\0" not in text and len(text) <= text_room):
                        update = TextDelta(storable(text if answered else text.lstrip())[:text_room])
                    if not update.text:
                        continue
                    answered, text_room = True, text_room - len(update.text)
                elif type(update) is Finish:
                    finish = update
                    continue
                else:
                    hidden_room -= _size(update)
                    if type(update) is ToolCall:
                        answered, update = True, _storable_call(update)
                watchdog.waiting_since = None
                yield update
                watchdog.waiting_since = monotonic()
                if text_room <= 0 or hidden_room <= 0:
                    finish = Finish("length")
                    break
    except ProviderError as error:
        if len(key := request.model.api_key) >= 8:
            error.args = (str(error).replace(key, "[key]"),)
        raise
    except Exception as error:
        logger.exception("The provider of %s raised an unexpected error.", request.model)
        raise ProviderError(f"The provider raised {type(error).__name__}.") from error
    finally:
        watchdog.stop()
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError  # The provider swallowed a Stop and ended quietly.

    yield finish if _is_plausible(finish.usage) else replace(finish, usage=None)
    if not answered and finish.reason == "content_filter":
        raise ContentFiltered("The provider's content filter withheld the reply.")
    if not answered and finish.reason == "length":
        raise RanOutOfTokens("The reply was empty (finish reason: length).")
    if not answered:
        raise ProviderError(f"The reply was empty (finish reason: {finish.reason}).", retries=1)


def _size(update: Update) -> int:
    match update:
        case ReasoningDelta(text):
            return len(text)
        case CallProgress(characters):
            return characters
        case ToolCall(name, arguments):
            return len(name) + len(arguments) + 1
    raise TypeError(f"A chat client cannot yield {type(update).__name__}.")


def _storable_call(call: ToolCall) -> ToolCall:
    arguments = call.arguments.strip()
    return replace(call, name=storable(call.name), arguments="{}" if arguments in ("", "null") else storable(arguments))


def _is_plausible(usage: Usage | None) -> bool:
    return usage is None or all(0 <= count <= MAX_REPORTED_TOKENS for count in astuple(usage))
