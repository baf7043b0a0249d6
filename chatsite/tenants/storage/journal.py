"""Writes that wait for the next checkpoint, so that a turn takes a few transactions and not one per row."""

import asyncio
from collections.abc import Callable
from itertools import groupby
from typing import Any, Generic, TypeVar

from django.db.models import Model

from chatsite.runtime import database
from chatsite.tenants.storage import prepared

T = TypeVar("T")
Entry = Model | Callable[[], Any]


class _Job(Generic[T]):
    """A queued function and its result, since the flush that runs it may be another task's."""

    result: T

    def __init__(self, work: Callable[[], T]) -> None:
        self._work = work

    def run(self) -> None:
        self.result = self._work()


class Journal:
    """A queue of writes. Each flush saves it as one numbered batch, which is called a checkpoint."""

    def __init__(self, reach_checkpoint: Callable[[int, bool], bool]) -> None:
        """`reach_checkpoint(number, even_if_ended)` records a number, and returns False if it was recorded before.

        That keeps a retry from writing twice after a commit that seemed to fail but had worked.
        """
        self._reach_checkpoint = reach_checkpoint
        self._waiting: list[Entry] = []
        self._unsaved: dict[int, list[Entry]] = {}
        self._checkpoints = 0
        self._saving: asyncio.Future[None] | None = None

    def add(self, entry: Entry) -> None:
        """Queue a new row, or a function that runs inside the transaction."""
        self._waiting.append(entry)

    async def commit(self, work: Callable[[], T]) -> T:
        """Save what is queued, run `work` in the same transaction, and return its result."""
        job = _Job(work)
        self.add(job.run)
        await self.flush()
        return job.result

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
        entries: list[Entry] = []
        for number, batch in checkpoints.items():
            if self._reach_checkpoint(number, even_if_ended):
                entries += batch
        for are_rows, group in groupby(entries, key=lambda entry: isinstance(entry, Model)):
            if are_rows:
                prepared.insert(group)
            else:
                for action in group:
                    action()  # type: ignore[operator]
