"""Signals for a server's start and stop, and timers.

Under daphne the start is the first request, and there is no stop.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextvars import Context

from django.db import Error as DatabaseError
from django.dispatch import Signal

logger = logging.getLogger(__name__)

server_started = Signal()
server_stopping = Signal()


class Timer:
    """Repeats a job on the event loop, even after it fails."""

    def __init__(self, seconds: float, job: Callable[[], Awaitable[None]]) -> None:
        self.seconds, self._job = seconds, job
        self._task: asyncio.Task[None] | None = None

    async def start(self, **signal: object) -> None:
        self.ensure_running()

    async def stop(self, **signal: object) -> None:
        if self._task:
            self._task.cancel()

    def ensure_running(self) -> None:
        loop = asyncio.get_running_loop()
        if self._task is None or self._task.done() or self._task.get_loop() is not loop:
            self._task = loop.create_task(self._repeat(), context=Context())

    async def _repeat(self) -> None:
        failing = False
        while True:
            await asyncio.sleep(self.seconds)
            try:
                await self._job()
                failing = False
            except DatabaseError as error:
                if not failing:
                    logger.error("The database is unavailable: %s", error)
                failing = True
            except Exception:
                logger.exception("%s failed.", self._job.__qualname__)
