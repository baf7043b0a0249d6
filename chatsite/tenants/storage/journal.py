"""Writes that wait for the next checkpoint, so that a turn takes a few transactions and not one per row."""

import asyncio
from collections.abc import Callable
from itertools import groupby
from typing import Any

from django.db.models import Model

from chatsite.runtime import database
from chatsite.tenants.storage import prepared

Entry = Model | Callable[[], Any]


class Journal:
    def __init__(self, is_new: Callable[[int, bool], bool]) -> None:
        """`is_new` records a checkpoint's number, or says that it is there: a commit can fail and still have worked."""
        self._is_new = is_new
        self._waiting: list[Entry] = []
        self._unsaved: dict[int, list[Entry]] = {}
        self._checkpoints = 0
        self._saving: asyncio.Future[None] | None = None

    def add(self, entry: Entry) -> None:
        """Queue a new row, or a function that runs inside the transaction."""
        self._waiting.append(entry)

    async def flush(self, *, even_if_ended: bool = False) -> None:
        """Save what is queued, in order. It stays queued after an error, and is still saved after a cancellation."""
        while self._saving:
            await asyncio.wait([self._saving])
        if self._waiting:
            self._checkpoints += 1
            self._unsaved[self._checkpoints], self._waiting = self._waiting, []
        if not self._unsaved:
            return

        def settle(saving: asyncio.Future[None]) -> None:
            self._saving = None
            if not saving.exception():
                self._unsaved = {}

        self._saving = database.write(self._apply, dict(self._unsaved), even_if_ended)
        self._saving.add_done_callback(settle)
        await asyncio.shield(self._saving)

    def _apply(self, checkpoints: dict[int, list[Entry]], even_if_ended: bool) -> None:
        entries = [row for number, batch in checkpoints.items() if self._is_new(number, even_if_ended) for row in batch]
        for are_rows, group in groupby(entries, key=lambda entry: isinstance(entry, Model)):
            if are_rows:
                prepared.insert(group)
            else:
                for action in group:
                    action()  # type: ignore[operator]
