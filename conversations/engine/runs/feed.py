"""A run's events, for whoever is watching."""

import asyncio
from collections.abc import AsyncGenerator

from conversations.engine.turns.events import Done, Event, Failed


class Feed:
    """All of a run's events so far, kept in memory so that a watcher can begin from the first at any time."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self._waiters: list[asyncio.Future[None]] = []

    def publish(self, event: Event) -> None:
        self.events.append(event)
        self.wake()

    def wake(self) -> None:
        """Wake the watchers. With nothing new they get an empty batch, which is their cue for a heartbeat."""
        for waiter in self._waiters:
            if not waiter.done():
                waiter.set_result(None)
        self._waiters.clear()

    async def follow(self) -> AsyncGenerator[list[Event], None]:
        """Yield the events in batches as they come, from the first, and end after `Done` or `Failed`."""
        loop, events, position = asyncio.get_running_loop(), self.events, 0
        while True:
            if position >= len(events):
                if events and isinstance(events[-1], (Done, Failed)):
                    return
                self._waiters.append(waiter := loop.create_future())
                await waiter
            batch = events[position:]
            position += len(batch)
            yield batch
