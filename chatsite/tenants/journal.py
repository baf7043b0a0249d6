"""Writes that wait for the next checkpoint, so that a turn takes a few transactions and not one per row."""

import asyncio
from collections.abc import Callable
from itertools import groupby
from typing import Any

from django.db.models import Model

from chatsite.tenants import database, prepared

Entry = Model | Callable[[], Any]


class Journal:
    def __init__(self) -> None:
        self._waiting: list[Entry] = []
        self._saving: asyncio.Future[None] | None = None

    def add(self, entry: Entry) -> None:
        """Queue a new row, or a function that runs inside the transaction."""
        self._waiting.append(entry)

    async def flush(self) -> None:
        """Save what is queued, in order. It stays queued after an error, and is still saved after a cancellation."""
        while self._saving:
            await asyncio.wait([self._saving])
        if not self._waiting:
            return
        entries, self._waiting = self._waiting, []

        def settle(saving: asyncio.Future[None]) -> None:
            self._saving = None
            if saving.cancelled() or saving.exception():
                self._waiting[:0] = entries

        self._saving = database.write(_apply, entries)
        self._saving.add_done_callback(settle)
        await asyncio.shield(self._saving)


def _apply(entries: list[Entry]) -> None:
    for are_rows, group in groupby(entries, key=lambda entry: isinstance(entry, Model)):
        if are_rows:
            prepared.insert(group)
        else:
            for action in group:
                action()  # type: ignore[operator]
