"""The production stack on one machine: PostgreSQL, Redis and servers that share them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import psycopg
import servers

sys.path.append(str(servers.HERE.parent))

from tests.support.processes import services


class Stack(NamedTuple):
    site: servers.Site
    postgresql: services.Service
    redis: services.Service

    def query(self, sql: str) -> list[tuple]:
        with psycopg.connect(self.postgresql.url) as connection:
            return connection.execute(sql).fetchall()


@contextmanager
def stack(endpoint: str, **env: str) -> Iterator[Stack]:
    with services.postgresql(durable=True) as postgresql, services.redis() as redis:
        shared = {"DATABASE_URL": postgresql.url, "REDIS_URL": redis.url, "SECRET_KEY": "only-for-benchmarks"}
        with servers.site(**shared, **env) as site:
            site.use_model(endpoint)
            yield Stack(site, postgresql, redis)


@contextmanager
def on_one_core(endpoint: str) -> Iterator[tuple[servers.Server, Stack]]:
    """PostgreSQL and Redis share the server's core, and their CPU is counted."""
    with stack(endpoint) as running, running.site.serving() as server:
        server.other_pids = [running.postgresql.process.pid, running.redis.process.pid]
        for process in servers.family(server.other_pids):
            process.cpu_affinity([int(servers.SERVER_CORE)])
        yield server, running
