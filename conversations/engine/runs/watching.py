"""One connection's view of a run, whether it is in this process, in another, or over."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from django.utils import timezone

from chatsite.runtime import database
from chatsite.tenants.scope import tenant_scope
from conversations.engine.runs import upkeep
from conversations.engine.turns import events
from conversations.engine.turns.events import Done, Event, Failed, Started, failure
from conversations.models import Run


class Watch:
    """Reads a run's events for one connection. Until it is released, it keeps a live run from stopping as unwatched."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._live = self._counted_by = upkeep.live.get(run.id)
        if self._live:
            self._live.add_watcher()

    def so_far(self) -> list[Event]:
        return list(self._live.feed.events) if self._live else stored_events(self.run)

    def batches(self) -> AsyncGenerator[list[Event], None]:
        """Yield the run's events in batches, from its first. An empty batch is the cue for a heartbeat."""
        return self._live.feed.follow() if self._live else _poll(self.run)

    def release(self) -> None:
        """Stop counting as a watcher, since the connection has ended. It is safe to call this again."""
        if self._counted_by:
            self._counted_by.remove_watcher()
            self._counted_by = None

    async def collect(self) -> list[Event]:
        """Wait for the run to end, release the watch and return all events."""
        try:
            if self._live:
                await asyncio.wait([self._live.task])
                return self.so_far()
            async with aclosing(self.batches()) as batches:
                return [event async for batch in batches for event in batch]
        finally:
            self.release()


def peek(run: Run) -> list[Event]:
    """The events so far, without counting as a watcher."""
    return list(live.feed.events) if (live := upkeep.live.get(run.id)) else stored_events(run)


async def stop_run(run: Run) -> list[Event]:
    """Stop a run in whichever process has it, and return its events once the conversation is free."""
    if live := upkeep.live.get(run.id):
        live.stop()
    elif run.state == Run.Status.RUNNING:
        await _mark_watched(run, stop_requested=True)
    return await Watch(run).collect()


def stored_events(run: Run) -> list[Event]:
    """Return the events in a run's row. If its process died before it ended, a failure is added."""
    log = events.load(run.events) or [Started(run.conversation_id, run.id, run.language)]
    if run.state != Run.Status.RUNNING and not isinstance(log[-1], (Done, Failed)):
        log.append(failure("interrupted", run.language))
    return log


async def _poll(run: Run) -> AsyncGenerator[list[Event], None]:
    """Follow a run that is not in this process by reading its row. Marking it makes its process store the events."""
    position, marked, spoke = 0, 0.0, time.monotonic()
    while True:
        log, now = stored_events(run), time.monotonic()
        if len(log) > position or now - spoke > upkeep.HEARTBEAT_SECONDS:
            yield log[position:]
            position, spoke = max(position, len(log)), now
        if isinstance(log[-1], (Done, Failed)):
            return
        if now - marked > 1:
            await _mark_watched(run)
            marked = now
        await asyncio.sleep(upkeep.RELAY_SECONDS)
        with tenant_scope(run.tenant_id):
            latest = await database.read(Run.objects.filter(pk=run.pk).first)
        if latest is None:
            yield [failure("interrupted", run.language)]
            return
        run = latest


async def _mark_watched(run: Run, **fields: Any) -> None:
    with tenant_scope(run.tenant_id):
        running = Run.objects.filter(pk=run.pk, status=Run.Status.RUNNING)
        await database.write(running.update, watched_at=timezone.now(), **fields)
