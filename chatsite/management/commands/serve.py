"""The `serve` command: checks the set-up, then runs the production server."""

import errno
import os
import socket
import sys
from contextlib import suppress
from typing import Any

import uvicorn
from django.conf import settings
from django.core.cache import cache
from django.core.management import CommandError, CommandParser
from django.db import connections

from chatsite.tenants.management.base import SiteCommand, describe_storage

DRAIN_SECONDS = 25


class Command(SiteCommand):
    help = "Run the production server."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=settings.PORT)
        parser.add_argument("--workers", type=int, default=1)

    def handle(self, *, host: str, port: int, workers: int, **options: Any) -> None:
        if workers < 1 or not 0 <= port <= 65535:
            raise CommandError("--workers must be at least 1, and --port at most 65535.")
        if workers > 1:
            _check_shared_storage()
        elif settings.DATABASE_URL and not settings.REDIS_URL:
            self.stderr.write(
                "Without REDIS_URL, run only this one server: another would not share its limits or inbox."
            )
        _check_port_is_free(host, port)
        connections.close_all()
        _raise_open_file_limit()
        settings.PORT = port
        os.environ["PORT"] = str(port)  # For the workers, which read the settings anew.
        self.stdout.write(f"{describe_storage()}\nServing on http://{host}:{port}/")
        self.stdout.flush()
        uvicorn.run(
            "chatsite.asgi:application",
            host=host,
            port=port,
            workers=workers,
            lifespan="on",
            log_config=None,
            access_log=False,
            ws_max_size=4096,  # Clients send nothing over WebSockets.
            ws_per_message_deflate=False,
            server_header=False,
            proxy_headers=bool(settings.TRUSTED_PROXIES),
            forwarded_allow_ips=settings.TRUSTED_PROXIES,
            timeout_keep_alive=75,  # Longer than clients and proxies keep theirs, so that they close first.
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )


def _check_port_is_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:  # The server judges the rest, since a name may have several addresses.
            raise CommandError(f"Cannot listen on port {port} of {host}: it is in use.") from None


def _check_shared_storage() -> None:
    from redis import RedisError  # It takes 6 MB, which a site without Redis is spared.

    if not (settings.DATABASE_URL and settings.REDIS_URL):
        raise CommandError(
            "Several workers need DATABASE_URL and REDIS_URL. Without them each process would count rate limits "
            "on its own, miss the others' inbox updates and wait for their SQLite lock."
        )
    try:
        cache.get("ready")
    except RedisError as error:
        raise CommandError(f"Several workers need Redis, which cannot be reached: {error}") from None


def _raise_open_file_limit() -> None:
    """Raise the limit on open files to the most allowed. Each stream holds two sockets, and 1,024 is usual."""
    if sys.platform != "win32":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (65536 if hard == resource.RLIM_INFINITY else hard, hard))
