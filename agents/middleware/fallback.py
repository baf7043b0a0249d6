"""Asks again, then asks the next model, but only while nothing has been passed on."""

import asyncio
import logging
import random
from collections.abc import AsyncGenerator
from contextlib import aclosing

from msgspec.structs import replace

from agents.core import ChatClient, ChatRequest, Finish, ProviderError, TextDelta, ToolCall, Update
from agents.core.errors import ConnectionFailed

logger = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 5


async def retry_and_fall_back(request: ChatRequest, inner: ChatClient) -> AsyncGenerator[Update, None]:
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
            if answering:
                raise
            if isinstance(error, ConnectionFailed) and not retries:
                retries = 1
            elif retries < error.retries and error.retry_after <= LONGEST_PAUSE_SECONDS:
                logger.warning("Asking %s again: %s", request.model, error)
                backoff = FIRST_PAUSE_SECONDS * 2**retries * random.uniform(0.5, 1.5)  # noqa: S311
                await asyncio.sleep(max(error.retry_after, backoff))
                retries += 1
            elif waiting and error.allows_fallback:
                logger.warning("Falling back from %s to %s: %s", request.model, waiting[0], error)
                request, retries, fell_back = request.replace(model=waiting.pop(0)), 0, True
            else:
                raise
        else:
            if finish:
                yield replace(finish, from_fallback=fell_back)
            return
