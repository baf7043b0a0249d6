"""Asks again, then asks the next model, but only while nothing has been passed on."""

import asyncio
import logging
import random
from collections.abc import AsyncGenerator
from contextlib import aclosing

from msgspec.structs import replace

from agents.core import ChatClient, ChatRequest, Finish, ProviderError, TextDelta, ToolCall, Update
from agents.core.errors import ConnectionFailed
from agents.providers import health

logger = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 5


async def retry_and_fall_back(request: ChatRequest, inner: ChatClient) -> AsyncGenerator[Update, None]:
    """Chat middleware that retries a failed call as its error allows, and then asks each fallback model."""
    waiting, retries, fell_back = list(request.fallbacks), 0, False
    while True:
        answering, finish = False, None
        try:
            async with aclosing(inner.stream(request)) as updates:
                async for update in updates:
                    if type(update) is TextDelta or type(update) is ToolCall:
                        answering = True
                    elif type(update) is Finish:
                        finish = update  # Held back: an empty reply fails after reporting its usage.
                        continue
                    yield update
        except ProviderError as error:
            if not answering and (pause := _pause_before_retry(error, retries)) is not None:
                if pause:
                    logger.warning("Asking %s again: %s", request.model, error)
                    await asyncio.sleep(pause)
                retries += 1
                continue
            health.model_failed(request.context, request.model, error)
            if answering or not waiting or not error.allows_fallback:
                raise
            logger.warning("Falling back from %s to %s: %s", request.model, waiting[0], error)
            request, retries, fell_back = request.replace(model=waiting.pop(0)), 0, True
        else:
            health.model_answered(request.context, request.model)
            if finish:
                yield replace(finish, from_fallback=fell_back)
            return


def _pause_before_retry(error: ProviderError, retries: int) -> float | None:
    """Return the seconds to wait before asking the same model again, or `None` if that is not worth it."""
    if isinstance(error, ConnectionFailed) and not retries:
        return 0
    if retries >= error.retries or error.retry_after > LONGEST_PAUSE_SECONDS:
        return None
    backoff: float = FIRST_PAUSE_SECONDS * 2**retries * random.uniform(0.5, 1.5)  # noqa: S311
    return max(error.retry_after, backoff)
