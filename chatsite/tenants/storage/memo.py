"""A process's memory of settings and credentials."""

import asyncio
import time
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from django.core.signals import setting_changed

from chatsite.runtime import database
from chatsite.tenants.models import changes

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

SECONDS = 60
SECONDS_UNLESS_LISTENING = 1
MAX_ENTRIES = 10_000


class Memo(Generic[K, V]):
    """Remembers what `load` returned until a model of one of the `topics` changes. An exception is not kept."""

    def __init__(self, load: Callable[[K], V], *topics: str, run: Callable[..., Any] = database.read) -> None:
        self._load, self._run = load, run
        self._entries: dict[K, tuple[asyncio.Future[V], float]] = {}
        for topic in topics:
            changes.listen(topic, self.forget)
        setting_changed.connect(self.forget)

    async def get(self, key: K) -> V:
        now, entries = time.monotonic(), self._entries
        entry, loaded_at = entries.get(key, (None, 0.0))
        is_fresh = now - loaded_at < (SECONDS if changes.is_listening() else SECONDS_UNLESS_LISTENING)
        if entry is None or not is_fresh:
            if len(entries) >= MAX_ENTRIES:
                del entries[next(iter(entries))]
            entries[key] = (entry := self._run(self._load, key)), now
            entry.add_done_callback(lambda loaded: loaded.exception() and entries.pop(key, None))
        if not entry.done():
            await asyncio.wait([entry], timeout=database.DEADLINE_SECONDS)  # Requests share one query.
        if not entry.done():
            raise database.overdue()
        return entry.result()

    def forget(self, **signal: Any) -> None:
        self._entries = {}
