"""SQLite overwrites what is deleted, but its files keep the old pages until the write-ahead log has been emptied."""

import time
from datetime import timedelta

from django.db import connection

from chatsite.tenants.jobs.tasks import task

ATTEMPTS = 5
RETRY_AFTER = timedelta(seconds=2)


def empty() -> bool:
    """Whether it is empty now. If a long read still needs the old pages, a job keeps trying until that has ended."""
    if connection.vendor != "sqlite" or _truncate():
        return True
    _empty_later.later(RETRY_AFTER)
    return False


@task("empty_wal", retries=20)
def _empty_later() -> None:
    empty()


def _truncate() -> bool:
    with connection.cursor() as cursor:
        (usual_wait,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        # While it waits for readers it keeps every writer out, so it waits only in between attempts.
        cursor.execute("PRAGMA busy_timeout = 0")
        try:
            for _ in range(ATTEMPTS):
                cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")  # This copies the pages without the write lock.
                is_busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if not is_busy:
                    return True
                time.sleep(0.02)
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual_wait}")
    return False
