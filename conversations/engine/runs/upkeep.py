"""Looks after this process's runs on a timer, so that nothing is done for each token."""

import asyncio
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone

from chatsite.runtime import database
from chatsite.runtime.lifecycle import Timer
from chatsite.tenants.scope import all_tenants
from conversations.engine.runs.run import LiveRun
from conversations.engine.turns import events, storage
from conversations.models import Run

HEARTBEAT_SECONDS = 10.0
LEASE_CHECK_SECONDS = 3.0
LEASE_GRACE_SECONDS = 15
RELAY_SECONDS = 0.25
WATCH_LASTS = timedelta(seconds=3)
DRAIN_SECONDS = 5

live: dict[UUID, LiveRun] = {}


def adopt(run: LiveRun) -> None:
    """List a started run in `live` until it ends, so that the timers and other requests can find it."""
    live[run_id := run.row.id] = run
    run.task.add_done_callback(lambda _: live.pop(run_id))
    for timer in _timers:
        timer.ensure_running()


async def start(**kwargs: Any) -> None:
    for timer in _timers:
        timer.ensure_running()


async def drain(**kwargs: Any) -> None:
    """Let runs finish if they soon can, and store what the others have said."""
    for _ in range(2):
        if live:
            await asyncio.wait([run.task for run in live.values()], timeout=DRAIN_SECONDS)
        for run in live.values():
            run.stop("interrupted")
    for timer in _timers:
        await timer.stop()


async def _beat() -> None:
    for run in live.values():
        run.feed.wake()


async def _tend_leases() -> None:
    """Renew the leases of this process's runs, and close the runs of processes that have died."""
    old = timezone.now() - storage.LEASE / 5
    due = [run_id for run_id, run in live.items() if run.opening_ended.is_set() and run.row.started_at < old]
    if due:
        for lost in await database.write(_renew, due):
            if run := live.get(lost):
                run.stop("interrupted")
    if database.seconds_since_failure() < LEASE_GRACE_SECONDS:
        return  # No process could renew its leases, so an expired one proves nothing yet.
    for abandoned in await database.read(storage.abandoned_runs):
        await database.write(storage.give_up, abandoned)


def _renew(run_ids: list[UUID]) -> set[UUID]:
    """Extend the runs' leases, and return those that are no longer this process's to finish."""
    with all_tenants():
        running = Run.objects.filter(pk__in=run_ids, status=Run.Status.RUNNING)
        if running.update(lease_ends_at=storage.lease_end()) == len(run_ids):
            return set()
        return set(run_ids) - set(running.values_list("pk", flat=True))


async def _serve_other_processes() -> None:
    """Stop the runs that other processes want stopped, and store the events of those that they are watching."""
    if not live:
        return
    logs = {}
    for run_id, stop_requested in await database.read(_watched_runs):
        if run := live.get(run_id):
            run.restart_unwatched_timer()
            logs[run_id] = events.dump(run.feed.events)
            if stop_requested:
                run.stop()
    if logs:
        await database.write(_store_logs, logs)


def _watched_runs() -> list[tuple[UUID, bool]]:
    with all_tenants():
        watched = Run.objects.filter(watched_at__gt=timezone.now() - WATCH_LASTS)
        return list(watched.values_list("pk", "stop_requested"))


def _store_logs(logs: dict[UUID, str]) -> None:
    with all_tenants():
        for run_id, log in sorted(logs.items()):
            Run.objects.filter(pk=run_id, status=Run.Status.RUNNING).update(events=log)


# Separate, so that a hung database does not hold up heartbeats.
_timers = (
    Timer(HEARTBEAT_SECONDS, _beat),
    Timer(LEASE_CHECK_SECONDS, _tend_leases),
    Timer(RELAY_SECONDS, _serve_other_processes),
)
