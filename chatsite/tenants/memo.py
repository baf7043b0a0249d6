"""A process's short memory of settings and credentials."""

import asyncio
import time
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from django.db import transaction
from django.db.models import Model
from django.db.models.signals import post_delete, post_save

from chatsite.tenants import database

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

FRESH_SECONDS = 1.0


class Memo(Generic[K, V]):
    """Remembers what `load` read for a second, which is how long another process's change can go unseen."""

    def __init__(
        self, load: Callable[[K], V], *, reads: list[type[Model]], run: Callable[..., Any] = database.read
    ) -> None:
        self._load, self._run = load, run
        self._entries: dict[K, asyncio.Future[V]] = {}
        self._expires = 0.0
        for model in reads:
            post_save.connect(self._on_change, model, weak=False)
            post_delete.connect(self._on_change, model, weak=False)

    async def get(self, key: K) -> V:
        if (now := time.monotonic()) > self._expires:
            self._entries, self._expires = {}, now + FRESH_SECONDS
        entry = self._entries.get(key)
        if entry is None or (entry.done() and entry.exception()):
            entry = self._entries[key] = self._run(self._load, key)
        return await asyncio.shield(entry)  # Requests that arrive together share one query.

    def forget(self) -> None:
        self._expires = 0.0

    def _on_change(self, **kwargs: Any) -> None:
        transaction.on_commit(self.forget)
