"""Runs queued jobs in every server process, sharing the workers fairly among tenants and kinds of job."""

import asyncio
import logging
import secrets
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context
from datetime import timedelta
from typing import NamedTuple

from django.db import Error as DatabaseError
from django.db import connections
from django.db.models import F, Min
from django.utils import timezone

from chatsite.runtime import database
from chatsite.runtime.lifecycle import Timer
from chatsite.tenants.jobs.tasks import tasks
from chatsite.tenants.models import Job
from chatsite.tenants.scope import all_tenants, tenant_scope

logger = logging.getLogger(__name__)

WORKERS = 6
KEPT_FOR_URGENT = 2
MOST_OF_ONE_KIND = 3
MOST_OF_ONE_TENANT = 2
LEASE = timedelta(seconds=60)
POLL_SECONDS = 0.5
STOP_SECONDS = 10


class Line(NamedTuple):
    """One tenant's jobs of one kind. A process runs them one at a time."""

    tenant_id: int | None
    name: str

    @property
    def is_urgent(self) -> bool:
        return tasks[self.name].is_urgent


def may_start(line: Line, running: Collection[Line]) -> bool:
    """Return whether the limits on workers leave room for a job of this line, beside those that are running."""
    if line in running or len(running) >= WORKERS:
        return False
    if sum(other.name == line.name for other in running) >= MOST_OF_ONE_KIND:
        return False
    if line.is_urgent:
        return True
    ordinary = [other for other in running if not other.is_urgent]
    of_tenant = sum(other.tenant_id == line.tenant_id for other in ordinary)
    return len(ordinary) < WORKERS - KEPT_FOR_URGENT and of_tenant < MOST_OF_ONE_TENANT


class Workers:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(WORKERS, "jobs")
        self._running: dict[Line, Job] = {}
        self._last_started: dict[Line, float] = {}
        self._handing_out: asyncio.Task[None] | None = None
        self._job_ended = asyncio.Event()
        self._renewing = Timer(LEASE.total_seconds() / 4, self.renew_leases)

    async def start(self, **signal: object) -> None:
        self._job_ended = asyncio.Event()
        self._handing_out = asyncio.create_task(self._hand_out(), context=Context())
        await self._renewing.start()

    async def stop(self, **signal: object) -> None:
        """Jobs under way get time to end, since one that is cut off runs again and may send its mail twice."""
        if self._handing_out:
            self._handing_out.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(STOP_SECONDS):
                while self._running:
                    self._job_ended.clear()
                    await self._job_ended.wait()
        await self._renewing.stop()

    async def renew_leases(self) -> None:
        if leases := [job.lease for job in self._running.values()]:
            await database.write(Job.objects.filter(lease__in=leases).update, due_at=timezone.now() + LEASE)

    async def _hand_out(self) -> None:
        is_scheduled = False
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._job_ended.wait(), POLL_SECONDS)
            self._job_ended.clear()
            try:
                if not is_scheduled:
                    await database.write(schedule_periodic_tasks)
                    is_scheduled = True
                await self._start_due_jobs()
            except DatabaseError:
                continue  # The server's other timers log an outage.
            except Exception:
                logger.exception("Jobs could not be handed out.")

    async def _start_due_jobs(self) -> None:
        """Urgent lines go first, and then the line that has gone longest without a turn."""
        waiting = await database.read(_first_in_each_line)
        for line in sorted(waiting, key=lambda line: (not line.is_urgent, self._last_started.get(line, 0))):
            if may_start(line, self._running) and (job := await database.write(_lease, waiting[line])):
                self._start(line, job)

    def _start(self, line: Line, job: Job) -> None:
        def release(work: asyncio.Future[None]) -> None:
            del self._running[line]
            self._job_ended.set()

        self._running[line], self._last_started[line] = job, time.monotonic()
        asyncio.get_running_loop().run_in_executor(self._threads, _work_on, job).add_done_callback(release)


def schedule_periodic_tasks() -> None:
    """Give each periodic task its one permanent job row, so that it runs once however many processes there are."""
    now = timezone.now()
    jobs = [Job(name=task.name, is_periodic=True, due_at=now + task.every) for task in tasks.values() if task.every]
    Job.objects.bulk_create(jobs, ignore_conflicts=True)
    at_start = [task.name for task in tasks.values() if task.at_start]
    Job.objects.filter(is_periodic=True, name__in=at_start, lease="").update(due_at=now)


def _first_in_each_line() -> dict[Line, int]:
    # A job that this version does not know is left for a process that does.
    due = Job.objects.filter(due_at__lte=timezone.now(), name__in=list(tasks))
    return {Line(tenant, name): pk for tenant, name, pk in due.values_list("tenant", "name").annotate(Min("pk"))}


def _lease(job_id: int) -> Job | None:
    """Return the job, unless another process took it first."""
    now, lease = timezone.now(), secrets.token_hex(8)
    free = Job.objects.filter(pk=job_id, due_at__lte=now)
    if not free.update(due_at=now + LEASE, lease=lease, attempts=F("attempts") + 1):
        return None
    return Job.objects.get(pk=job_id)


def _work_on(job: Job) -> None:
    task, held = tasks[job.name], Job.objects.filter(pk=job.pk, lease=job.lease)
    delay = task.every
    try:
        with tenant_scope(job.tenant_id) if job.tenant_id else all_tenants():
            task.run(*job.arguments)
    except Exception:
        logger.exception("The job %s failed, in attempt %s.", job.name, job.attempts)
        connections.close_all()  # The failure may have been the connection's.
        if not task.every and job.attempts <= task.retries:
            delay = task.delay_after(job.attempts)
    try:
        if delay is None or task.every and not job.is_periodic:
            held.delete()
        else:
            held.update(due_at=timezone.now() + delay, lease="")
    except DatabaseError as error:
        logger.error("The end of the job %s was not saved, so it will run again: %s", job.name, error)
    finally:
        connections.close_all()


workers = Workers()
