"""Lets a command find out whether a server is running on the same data folder. Each server holds a lock on it."""

import os
import sys
from contextlib import suppress

from django.conf import settings

if sys.platform != "win32":
    import fcntl


def announce_server(**signal: object) -> None:
    """Hold the lock for as long as this process lives."""
    if sys.platform != "win32":
        with suppress(OSError):  # `may_be_serving` then fails in the same way.
            fcntl.flock(os.open(settings.DATA_DIR, os.O_RDONLY), fcntl.LOCK_SH)


def may_be_serving() -> bool:
    """False only if no server is running."""
    if sys.platform != "win32":
        with suppress(OSError):
            folder = os.open(settings.DATA_DIR, os.O_RDONLY)
            try:
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return False
            finally:
                os.close(folder)
    return True
