"""Empties SQLite's write-ahead log after an erasure, since deleted text stays in the files until then."""

import time
from datetime import timedelta

from django.db import connection

from chatsite.tenants.jobs.tasks import task

ATTEMPTS = 5
RETRY_AFTER = timedelta(seconds=2)


def empty() -> bool:
    """Empty the log, and say whether that worked. If a long read prevents it, a job keeps trying."""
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
