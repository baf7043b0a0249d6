"""Bounds how many pages work at once, so that database connections and processor time are left for chats.

A page is any request but a streaming route's. It has a thread of its own, which keeps a connection until it ends.
"""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from weakref import WeakValueDictionary

from django.conf import settings

OPEN_FOR_ONE_CLIENT = 16

_semaphores: WeakValueDictionary[tuple[str, str], asyncio.Semaphore] = WeakValueDictionary()

current: ContextVar["PageSlot | None"] = ContextVar("page_slot", default=None)


def pages_at_once() -> int:
    """How many pages may work at once: 60% of the connection pool.

    SQLite has no pool, but gets the same bound, since its pages still share one interpreter with the chats.
    """
    pool = settings.DATABASES["default"]["OPTIONS"].get("pool", {})
    return max(1, int(pool.get("max_size", 10)) * 6 // 10)


class PageSlot:
    """One request's place. Neither one client nor one section of the site can fill every place."""

    def __init__(self, client: str, section: str) -> None:
        total = pages_at_once()
        self._loop = asyncio.get_running_loop()
        self._held: list[asyncio.Semaphore] = []
        self._is_closed = False
        self._open = _semaphore("open", client, OPEN_FOR_ONE_CLIENT)
        self._working = (
            _semaphore("client", client, total // 2),
            _semaphore("section", section, total * 2 // 3),
            _semaphore("all", "", total),
        )

    async def take(self) -> None:
        await self._acquire([self._open, *self._working])

    def close(self) -> None:
        self._is_closed = True
        self._release([self._open, *self._working])

    def pause(self) -> None:
        """Give up the place until `resume`. Call both from the page's own thread."""
        self._loop.call_soon_threadsafe(self._release, self._working)

    def resume(self) -> None:
        asyncio.run_coroutine_threadsafe(self._acquire(self._working), self._loop).result()

    async def _acquire(self, semaphores: Sequence[asyncio.Semaphore]) -> None:
        for semaphore in semaphores:
            await semaphore.acquire()
            self._held.append(semaphore)
        if self._is_closed:
            self._release(semaphores)

    def _release(self, semaphores: Sequence[asyncio.Semaphore]) -> None:
        for semaphore in semaphores:
            if semaphore in self._held:
                self._held.remove(semaphore)
                semaphore.release()


@contextmanager
def paused() -> Iterator[None]:
    """Let another page work meanwhile. Outside a page it does nothing."""
    slot = current.get()
    if slot is None:
        yield
        return
    token = current.set(None)  # What the block starts must not take the slot for its own.
    slot.pause()
    try:
        yield
    finally:
        slot.resume()
        current.reset(token)


def _semaphore(kind: str, name: str, size: int) -> asyncio.Semaphore:
    return _semaphores.setdefault((kind, name), asyncio.Semaphore(max(1, size)))
