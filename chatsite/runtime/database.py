"""Database work from async code: whole units, on a few shared threads.

Django's async ORM would tie a thread and a connection to each open stream.
"""

import asyncio
import math
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from time import monotonic
from typing import Any, ParamSpec, TypeVar

from asgiref.sync import async_to_sync
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, IntegrityError, InterfaceError, OperationalError, connections, transaction

from chatsite.runtime import page_slots

P = ParamSpec("P")
T = TypeVar("T")

_POOLED = bool(settings.DATABASE_URL)

DEADLINE_SECONDS = 8 if _POOLED else 30


class _Lane:
    """A pool of threads for quick queries. A caller gets an error if its work is not done by the deadline."""

    def __init__(self, name: str, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads, name)
        self._queued_at: deque[float] = deque()

    def backlog_seconds(self) -> float:
        try:
            return monotonic() - self._queued_at[0]
        except IndexError:
            return 0

    def submit(self, work: Callable[[asyncio.Future[Any]], T]) -> asyncio.Future[T]:
        loop = asyncio.get_running_loop()
        outcome: asyncio.Future[T] = loop.create_future()

        def finish(value: Any, error: BaseException | None) -> None:
            timer.cancel()
            _health.note(error)
            if not outcome.done():
                outcome.set_exception(error) if error else outcome.set_result(value)

        def expire() -> None:
            if not outcome.done():
                finish(None, overdue())

        def unit() -> None:
            self._queued_at.popleft()
            if outcome.done():
                return
            value, error = None, None
            try:
                value = work(outcome)
            except BaseException as failure:
                error = failure
            if not loop.is_closed():
                loop.call_soon_threadsafe(finish, value, error)
            if _POOLED:
                _return_connection(error)

        timer = loop.call_later(DEADLINE_SECONDS, expire)
        self._queued_at.append(monotonic())
        self._threads.submit(copy_context().run, unit)
        return outcome


class _Health:
    """When a query last got an answer from the database, and when one last failed to."""

    answered_at, failed_at = monotonic(), -math.inf

    def note(self, error: BaseException | None) -> None:
        if isinstance(error, OperationalError | InterfaceError):
            self.failed_at = monotonic()
        else:
            self.answered_at = monotonic()


_health = _Health()
# SQLite admits one writer, and a second would only sleep on the lock.
_writers = _Lane("database-write", 4 if _POOLED else 1)
_readers = _Lane("database-read", 3 if _POOLED else 2)
_others = ThreadPoolExecutor(12, "blocking")

backlog_seconds = _writers.backlog_seconds


def _return_connection(error: BaseException | None) -> None:
    """Return this thread's connection to the pool. If it was broken, have the pool test its others."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    connection.close()
    if isinstance(error, OperationalError | InterfaceError):
        connection.pool.check()  # After a restart the others are broken too. A check before each use would cost more.


def overdue() -> OperationalError:
    """Return the error for database work that has missed its deadline."""
    return OperationalError(f"No answer came within {DEADLINE_SECONDS} s.")


def is_down() -> bool:
    """Whether queries have been failing for over two seconds. The server's timers keep trying, so it recovers alone."""
    return _health.failed_at - _health.answered_at > 2


def seconds_since_failure() -> float:
    return monotonic() - _health.failed_at


def read(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """Run quick queries, in the caller's tenant scope."""
    return _readers.submit(lambda outcome: work(*args, **kwargs))


def write(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """Run quick queries as one transaction, in the caller's tenant scope."""

    def atomically(outcome: asyncio.Future[T]) -> T:
        with transaction.atomic():
            value = work(*args, **kwargs)
            if outcome.done() and not outcome.cancelled():
                raise overdue()  # Its caller has been told that it failed.
            return value

    return _writers.submit(atomically)


def blocking(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """Run code that may be slow, away from the threads that every turn depends on."""

    def unit() -> T:
        try:
            return work(*args, **kwargs)
        finally:
            if _POOLED:
                connections.close_all()  # Back to the pool.

    return asyncio.get_running_loop().run_in_executor(_others, copy_context().run, unit)


@contextmanager
def waiting() -> Iterator[None]:
    """Release this thread's connection, and its page slot if it has one, while it waits for something else."""
    if connections[DEFAULT_DB_ALIAS].in_atomic_block:
        yield  # Whoever took its place might wait for the locks that it holds.
        return
    if _POOLED:
        connections.close_all()
    with page_slots.paused():
        yield


def wait_for(work: Callable[P, Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Run async code from a request's thread."""
    with waiting():
        return async_to_sync(work)(*args, **kwargs)


def lost_to_a_deletion(error: BaseException | None) -> bool:
    """Whether a transaction was undone because a row that it referred to, and had not locked, was deleted meanwhile."""
    if not isinstance(error, IntegrityError):
        return False
    code = getattr(error.__cause__, "sqlstate", None) or getattr(error.__cause__, "sqlite_errorname", None)
    return code in ("23503", "SQLITE_CONSTRAINT_FOREIGNKEY")
