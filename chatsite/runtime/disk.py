"""Telling a full disk from other failures to write."""

import errno
import sqlite3

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_POSTGRESQL_DISK_FULL = "53100"
_POSTGRESQL_GONE = ("08", "57P")


def is_full(error: BaseException | None) -> bool:
    """Whether a full disk caused the error. The whole chain is searched, since Django wraps a driver's errors."""
    while error is not None:
        if (
            getattr(error, "errno", None) in _NO_ROOM
            or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
            or getattr(error, "sqlstate", None) == _POSTGRESQL_DISK_FULL
        ):
            return True
        error = error.__cause__ or error.__context__
    return False


def temporary_file_fault(error: Exception) -> str:
    """Return a sentence for staff that says why a temporary file could not be written."""
    if is_full(error):
        return "The disk for temporary files is full."
    return f"A temporary file cannot be written: {getattr(error, 'strerror', error)}. The disk may be full."


def database_fault(error: Exception) -> str:
    """Return a sentence for staff that says why the database could not be written."""
    if is_full(error):
        return "The database's disk is full."
    if isinstance(error.__cause__, sqlite3.Error):
        return f"The database cannot be written: {error}."
    return "The database is unavailable."  # PostgreSQL's own words name its address, which staff need not see.


def is_in_doubt(error: Exception) -> bool:
    """Whether the transaction may have been committed all the same, as when the connection broke."""
    state = getattr(error.__cause__, "sqlstate", None)
    was_refused = isinstance(error.__cause__, sqlite3.Error) or state and not state.startswith(_POSTGRESQL_GONE)
    return not was_refused
