"""The entry point behind both `manage.py` and the installed `chatsite` command."""

import gc
import os
import sys

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import OperationalError

from chatsite import VERSION


def main() -> None:
    if sys.argv[1:] == ["--version"]:
        return print(VERSION)
    gc.set_threshold(20_000)  # By default, start-up and imports spend much of their time on it, and it finds little.
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "chatsite.settings")
    try:
        # Django would put off this error and report a missing command in its place.
        settings.INSTALLED_APPS  # noqa: B018
    except ImproperlyConfigured as error:
        sys.exit(f"Configuration error: {error}")
    try:
        execute_from_command_line()
    except OperationalError as error:
        sys.exit(f"The database cannot be used: {_refusal_to_connect() or error}")
    except BrokenPipeError:  # The reader has seen enough, as with `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)


def _refusal_to_connect() -> Exception | None:
    """Connect to PostgreSQL directly to learn why it fails, since the pool says only that it timed out."""
    import psycopg

    try:
        if settings.DATABASE_URL:
            psycopg.connect(settings.DATABASE_URL, connect_timeout=5).close()
    except psycopg.Error as error:
        return error
    return None
