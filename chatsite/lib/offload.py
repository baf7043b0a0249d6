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
    if perf_counter() > _attempt.deadline:
        raise TakesLong


async def if_long(tenant_id: int, characters: int, work: Callable[..., T], *arguments: Any) -> T:
    return await (in_thread if characters > SHORT_CHARACTERS else if_slow)(tenant_id, work, *arguments)


async def if_slow(tenant_id: int, work: Callable[..., T], *arguments: Any) -> T:
    """Work that proves slow at a `checkpoint` begins again in a thread, so it must have changed nothing by then."""
    with suppress(TakesLong):
        return briefly(work, *arguments)
    return await in_thread(tenant_id, work, *arguments)


async def in_thread(tenant_id: int, work: Callable[..., T], *arguments: Any) -> T:
    """A tenant has one thread at a time, so its long texts wait for each other and not another tenant's for them.

    The work must be Python code in small steps: one long call into C would keep the GIL from the event loop.
    Nor may it use `functools.cached_property`, whose lock in Python 3.11 is shared by all instances.
    """
    loop = asyncio.get_running_loop()
    queue = _queues.setdefault((loop, tenant_id), asyncio.Lock())
    await queue.acquire()
    working = loop.run_in_executor(_threads, copy_context().run, work, *arguments)
    working.add_done_callback(lambda _: queue.release())
    return await asyncio.shield(working)  # A caller that leaves does not free the thread, so it keeps its place.
