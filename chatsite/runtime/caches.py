"""Django's cache from async code. Its own async methods are not atomic and use one shared thread."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.conf import settings

T = TypeVar("T")

logger = logging.getLogger(__name__)

REST_SECONDS = 2
_threads = ThreadPoolExecutor(4, "cache")
_down_until = 0.0


class CacheUnavailable(Exception):
    """Redis has failed, now or a moment ago."""


async def with_cache(work: Callable[[], T]) -> T:
    """Run a function that uses Django's cache, without blocking the event loop. Raises `CacheUnavailable`."""
    if not settings.REDIS_URL:
        return work()  # In-process, so quicker than the hop to a thread.
    return await asyncio.get_running_loop().run_in_executor(_threads, _unless_down, work)


def _unless_down(work: Callable[[], T]) -> T:
    """Run a cache call, or fail at once if one has just failed. A hung Redis then costs only one timeout."""
    global _down_until
    if time.monotonic() < _down_until:
        raise CacheUnavailable
    try:
        return work()
    except Exception as error:
        _down_until = time.monotonic() + REST_SECONDS
        logger.error("Redis is unavailable: %s", error)
        raise CacheUnavailable from error
