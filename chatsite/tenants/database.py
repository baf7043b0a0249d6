"""Database work from async code: whole units, on a few shared threads.

Django's async ORM would tie a thread and a connection to each open stream.
"""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import ParamSpec, TypeVar

from asgiref.sync import async_to_sync
from django.conf import settings
from django.db import connections, transaction

P = ParamSpec("P")
T = TypeVar("T")

_POOLED = bool(settings.DATABASE_URL)
# SQLite admits one writer, and a second would only sleep on the lock.
_writers = ThreadPoolExecutor(4 if _POOLED else 1, "database-write")
_readers = ThreadPoolExecutor(3 if _POOLED else 2, "database-read")
_others = ThreadPoolExecutor(12, "blocking")


def read(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """Run quick queries, in the caller's tenant scope."""
    return _submit(_readers, lambda: work(*args, **kwargs))


def write(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """Run quick queries as one transaction, in the caller's tenant scope."""

    def atomically() -> T:
        with transaction.atomic():
            return work(*args, **kwargs)

    return _submit(_writers, atomically)


def blocking(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """Run code that may be slow, away from the threads that every turn depends on."""
    return _submit(_others, lambda: work(*args, **kwargs))


def wait_for(work: Callable[P, Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Run async code from a request's thread, which first gives back the connection that the code may need."""
    if _POOLED:
        connections.close_all()
    return async_to_sync(work)(*args, **kwargs)


def _submit(threads: ThreadPoolExecutor, work: Callable[[], T]) -> asyncio.Future[T]:
    def unit() -> T:
        try:
            return work()
        finally:
            if _POOLED:
                connections.close_all()  # Back to the pool.

    return asyncio.get_running_loop().run_in_executor(threads, copy_context().run, unit)
