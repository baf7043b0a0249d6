"""What each use of a private API saves: the CPU time of a turn with it, and with a public API in its place.

One process answers every turn and alternates between the versions, so that a change in the machine's speed reaches
them all alike. The model does not pause between words, which makes a turn cheaper here than under load.
"""

import argparse
import asyncio
import gc
import json
import logging
import os
import statistics
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from itertools import groupby
from typing import Any
from unittest.mock import patch

import cluster
import django
import servers
import uvloop
from protocols import PROTOCOLS
from upstream import ORDER_ANSWER

TURNS_AT_ONCE = 10

Version = Callable[[], AbstractContextManager[object]]


@contextmanager
def querysets() -> Iterator[None]:
    """Each `Select` and `Update` builds and runs its queryset anew."""
    from chatsite.tenants.scope import current_tenant
    from chatsite.tenants.storage import prepared

    given: ContextVar[dict[str, Any]] = ContextVar("given")

    def as_value(slot: Any, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [slot.output_field.get_db_prep_save(given.get()[slot.name], connection)]

    def select(statement: Any, **values: Any) -> list[dict[str, Any]]:
        given.set(values | {"tenant": current_tenant()})
        return list(statement._rows())

    def update(statement: Any, **values: Any) -> int:
        given.set(values | {"tenant": current_tenant()})
        return statement._rows().update(**statement._changes)

    with (
        patch.object(prepared.Slot, "as_sql", as_value),
        patch.object(prepared.Select, "__call__", select),
        patch.object(prepared.Update, "__call__", update),
    ):
        yield


def bulk_create() -> AbstractContextManager[object]:
    def insert(rows: Iterable[Any]) -> None:
        for model, group in groupby(rows, key=type):
            model.objects.bulk_create(group)

    return patch("chatsite.tenants.storage.prepared.insert", insert)


def djangos_cursor() -> AbstractContextManager[object]:
    return patch("chatsite.tenants.storage.prepared._cursor", lambda connection: connection.cursor())


def djangos_handler() -> AbstractContextManager[object]:
    """It gets only the middleware that the chat routes run, which is its best case."""
    from django.conf import settings
    from django.core.handlers.asgi import ASGIHandler

    from chatsite.server.streaming import NON_BLOCKING_MIDDLEWARE, StreamingHandler

    paths = [path for path in settings.MIDDLEWARE if path.startswith(NON_BLOCKING_MIDDLEWARE)]
    with patch.object(settings, "MIDDLEWARE", paths):
        handler = ASGIHandler()
    return patch.object(StreamingHandler, "serve", lambda self, match, *connection: handler(*connection))


VERSIONS: dict[str, Version] = {
    "Nothing, to show the noise": nullcontext,
    "Querysets for `Select` and `Update`": querysets,
    "`bulk_create` for `insert`": bulk_create,
    "Django's cursor, which differs only on PostgreSQL": djangos_cursor,
    "Django's handler for `StreamingHandler`": djangos_handler,
}


async def take_turn(application: Any, key: str) -> None:
    incoming: asyncio.Queue[dict] = asyncio.Queue()
    question = PROTOCOLS["native"].body(f"Where is ORD-1001? ({uuid.uuid4().hex})")
    incoming.put_nowait({"type": "http.request", "body": json.dumps(question).encode()})
    headers = [(b"host", b"localhost"), (b"authorization", f"Bearer {key}".encode())]
    scope = {"type": "http", "method": "POST", "path": "/api/chat", "headers": headers, "client": ("127.0.0.1", 1)}
    answer = bytearray()

    async def send(message: dict) -> None:
        answer.extend(message.get("body", b""))

    await application(scope, incoming.get, send)
    if PROTOCOLS["native"].text(bytes(answer)) != ORDER_ANSWER:
        raise SystemExit(f"A turn went wrong: {answer[-500:]!r}")


async def measure(key: str, versions: dict[str, Version], rounds: int, other_pids: list[int]) -> None:
    from chatsite.asgi import application
    from chatsite.runtime.lifecycle import server_stopping
    from chatsite.web import outbound

    def cpu_seconds() -> float:
        others = sum(sum(process.cpu_times()[:4]) for process in servers.family(other_pids))
        return time.process_time() + others

    async def turn_ms(version: Version) -> float:
        with version():
            gc.collect()
            started = cpu_seconds()
            await asyncio.gather(*(take_turn(application, key) for _ in range(TURNS_AT_ONCE)))
            return (cpu_seconds() - started) * 1000 / TURNS_AT_ONCE

    for version in versions.values():  # The first turns import and compile.
        with version():
            await take_turn(application, key)
    gc.freeze()
    print("| Put in | A turn, ms | It adds, ms | Quartiles |")
    for name, version in versions.items():
        pairs = [(await turn_ms(nullcontext), await turn_ms(version)) for _ in range(rounds)]
        low, added, high = statistics.quantiles(public - private for private, public in pairs)
        turn = statistics.median(private for private, _ in pairs)
        print(f"| {name} | {turn:.1f} | {added:.2f} | {low:.2f} to {high:.2f} |", flush=True)
    await server_stopping.asend(None)
    await outbound.close_connections()


def main(versions: dict[str, Version]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--postgresql", action="store_true", help="its CPU time is counted too")
    options = parser.parse_args()
    with ExitStack() as running:
        endpoint, other_pids = running.enter_context(servers.model_server(pace_ms=0)), []
        if options.postgresql:
            stack = running.enter_context(cluster.stack(endpoint))
            site, other_pids = stack.site, [stack.postgresql.process.pid]
        else:
            site = running.enter_context(servers.site())
            site.use_model(endpoint)
        os.environ.update(site.env, DJANGO_SETTINGS_MODULE="chatsite.settings")
        sys.path.insert(0, str(servers.HERE.parent))
        django.setup()
        logging.disable(logging.INFO)  # Each turn logs a line.
        uvloop.run(measure(site.key, versions, options.rounds, other_pids))


if __name__ == "__main__":
    main(VERSIONS)
