"""Declaring and queueing background work. `workers` runs it.

The queue is a table, so a job is saved in the same transaction as the change that asks for it. A job whose process
dies is run again, so every task must be safe to repeat.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.utils import timezone

from chatsite.tenants.models import Job
from chatsite.tenants.scope import tenant_in_scope

LONGEST_RETRY_DELAY = timedelta(hours=3)


@dataclass(frozen=True)
class Task:
    """A kind of background work. Calling it queues a job for the tenant in scope, which runs in that scope.

    Arguments are stored as JSON. Pass ids, never anyone's words, since erasure does not look at them.
    """

    name: str
    run: Callable[..., None]
    retries: int = 0
    retry_delay: float = 10
    """Seconds before the first retry. Each later one waits twice as long, up to `longest_retry_delay`."""
    longest_retry_delay: timedelta = LONGEST_RETRY_DELAY
    is_urgent: bool = False
    """A person is waiting for it, so it goes first and has workers kept free for it."""
    every: timedelta | None = None
    at_start: bool = False
    """A periodic task that also runs when a server starts."""

    def __call__(self, *arguments: Any) -> None:
        self.later(timedelta(), *arguments)

    def later(self, delay: timedelta, *arguments: Any) -> None:
        due_at = timezone.now() + delay
        Job.objects.create(name=self.name, tenant_id=tenant_in_scope(), arguments=list(arguments), due_at=due_at)

    def unless_queued(self) -> None:
        """Queue a job without arguments, unless the tenant has one of this task already."""
        if not Job.objects.filter(name=self.name, tenant=tenant_in_scope()).exists():
            self()

    def delay_after(self, attempts: int) -> timedelta:
        seconds = self.retry_delay * 2 ** min(attempts - 1, 30)
        return timedelta(seconds=min(seconds, self.longest_retry_delay.total_seconds()))


tasks: dict[str, Task] = {}


def task(name: str, **options: Any) -> Callable[[Callable[..., None]], Task]:
    """Declare a task, with any of `Task`'s options. Queued jobs hold `name`, so it must never change."""

    def declare(run: Callable[..., None]) -> Task:
        tasks[name] = Task(name, run, **options)
        return tasks[name]

    return declare
