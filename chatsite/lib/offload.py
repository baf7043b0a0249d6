"""Keeps long work on text off the event loop. Short work stays on it, since a thread would cost more."""

import asyncio
import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from time import perf_counter
from typing import Any, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")

SHORT_CHARACTERS = 10_000
BRIEF_SECONDS = 0.004

_threads = ThreadPoolExecutor(3, "long-text")
_queues: WeakValueDictionary[tuple[object, int], asyncio.Lock] = WeakValueDictionary()


class TakesLong(BaseException):
    """Abandons a brief attempt. It is no `Exception`, so that code which handles its own errors lets it pass."""


class _Attempt(threading.local):
    deadline = math.inf


_attempt = _Attempt()


def briefly(work: Callable[..., T], *arguments: Any) -> T:
    """Run the work here and now. Raises `TakesLong` from the first `checkpoint` that it reaches too late."""
    _attempt.deadline = perf_counter() + BRIEF_SECONDS
    try:
        return work(*arguments)
    finally:
        _attempt.deadline = math.inf


def checkpoint() -> None:
    """Raise `TakesLong` if the work runs under `briefly` and its time is up."""
    if perf_counter() > _attempt.deadline:
        raise TakesLong


async def if_long(tenant_id: int, characters: int, work: Callable[..., T], *arguments: Any) -> T:
    """Run the work in a thread if its text is long, and otherwise as `if_slow` does."""
    return await (in_thread if characters > SHORT_CHARACTERS else if_slow)(tenant_id, work, *arguments)


async def if_slow(tenant_id: int, work: Callable[..., T], *arguments: Any) -> T:
    """Try the work on the event loop, and start it again in a thread if it proves slow.

    It must therefore change nothing before its last `checkpoint`.
    """
    with suppress(TakesLong):
        return briefly(work, *arguments)
    return await in_thread(tenant_id, work, *arguments)


async def in_thread(tenant_id: int, work: Callable[..., T], *arguments: Any) -> T:
    """Run the work in a thread. Each tenant gets one thread at a time, so that it cannot hold up the others.

    The work must be Python code in small steps: one long call into C would keep the GIL from the event loop.
    Nor may it use `functools.cached_property`, whose lock in Python 3.11 is shared by all instances.
    """
    loop = asyncio.get_running_loop()
    queue = _queues.setdefault((loop, tenant_id), asyncio.Lock())
    await queue.acquire()
    working = loop.run_in_executor(_threads, copy_context().run, work, *arguments)
    working.add_done_callback(lambda _: queue.release())
    return await asyncio.shield(working)  # A caller that leaves does not free the thread, so it keeps its place.
