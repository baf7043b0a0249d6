"""Background work, on huey. The queue is a table, so a task is saved with the change that asks for it.

Every server process works through it. A task whose process dies is run again, so it must be safe to repeat.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db import connections, transaction
from django.utils import timezone
from huey import Huey
from huey.serializer import JSONSerializer
from huey.storage import BlackHoleStorage

from chatsite.tenants.lifecycle import Timer
from chatsite.tenants.models import Change, Job
from chatsite.tenants.scope import all_tenants

WORKERS = 3
LEASE = timedelta(minutes=2)


class _JobTable(BlackHoleStorage):
    """No results or revocations are kept."""

    def enqueue(self, data: bytes, priority: int | None = None) -> None:
        Job.objects.create(data=data.decode(), due_at=timezone.now())

    def add_to_schedule(self, data: bytes, ts: datetime, priority: int | None = None) -> None:
        Job.objects.create(data=data.decode(), due_at=ts.replace(tzinfo=UTC))

    def reserve(self) -> tuple[bytes | None, int | None]:
        for job in Job.objects.filter(due_at__lte=timezone.now()).order_by("due_at")[:10]:
            if Job.objects.filter(pk=job.pk, due_at=job.due_at).update(due_at=timezone.now() + LEASE):
                return job.data.encode(), job.pk
        return None, None

    def ack(self, receipt: int) -> None:
        Job.objects.filter(pk=receipt).delete()


queue: Any = Huey("chatsite", results=False, serializer=JSONSerializer(), storage_class=_JobTable)

_threads = ThreadPoolExecutor(WORKERS, "tasks")
_working: set[asyncio.Future[None]] = set()


def work() -> None:
    """Run tasks until none is due."""
    try:
        with all_tenants():
            while task := queue.dequeue():
                queue.execute(task)
                queue.ack(task)
    finally:
        connections.close_all()


def _enqueue_periodic() -> None:
    """Of all the processes, the first to see a new minute does it."""
    now = timezone.now()
    minute = f"{now:%Y-%m-%dT%H:%M}"
    try:
        if due := queue.read_periodic(now):
            Change.objects.get_or_create(topic="schedule")
            with transaction.atomic():
                for task in (
                    due if Change.objects.filter(topic="schedule", token__lt=minute).update(token=minute) else ()
                ):
                    queue.enqueue(task)
    finally:
        connections.close_all()


async def _add_worker() -> None:
    """Another joins in only while the others are busy, so one slow mail server holds up nothing else."""
    for finished in [worker for worker in _working if worker.done()]:
        _working.remove(finished)
        finished.result()
    if len(_working) < WORKERS:
        _working.add(asyncio.get_running_loop().run_in_executor(_threads, work))


async def _schedule() -> None:
    await asyncio.to_thread(_enqueue_periodic)


timers = (Timer(1, _add_worker), Timer(20, _schedule))
