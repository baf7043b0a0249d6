"""The highest rate that Chatsite and its peers each hold on one core."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

import chart
import cluster
import servers
from protocols import PROTOCOLS

PEERS = {"agno": ("Agno", 18), "agent_framework": ("Microsoft Agent Framework", 13), "pydantic_ai": ("Pydantic AI", 10)}
SECONDS = 8
CHART = servers.HERE.parent / "docs/images/capacity.svg"


class Row(NamedTuple):
    capacity: float
    at_capacity: dict
    idle: dict


def holds(figures: dict) -> bool:
    return not figures["failed"] and figures["first_token_p50_ms"] <= 100 and figures["total_p99_ms"] <= 2500


def measure(server: servers.Server, protocol: str, rate: float) -> Row:
    """From a first guess, go up by tenths until a rate fails twice, or down until one holds."""
    idle, best, has_failed = server.drive(protocol, 3, 4), {"rate": 0}, False
    while rate >= 1 and not (has_failed and best["rate"]):
        for _ in range(2):
            figures = server.drive(protocol, rate, SECONDS)
            print(protocol, figures, file=sys.stderr, flush=True)
            if holds(figures):
                best = figures
                break
        else:
            has_failed = True
        rate += max(1, round(rate / 10)) * (-1 if has_failed else 1)
    return Row(best["rate"], best, idle)


def measure_peer(name: str, endpoint: str, guess: float) -> Row:
    with servers.peer(name, endpoint) as server:
        return measure(server, "agui", guess)


def set_ups(endpoint: str) -> Iterator[tuple[str, str, servers.Server, float]]:
    """Each with its protocol, and a first guess at its multiple of the fastest peer's rate."""
    for protocol in PROTOCOLS:
        with servers.chatsite(endpoint) as server:
            yield protocol, protocol, server, 3.8
    with servers.chatsite(endpoint, model_in_admin=True) as server:
        yield "native, model set in the admin", "native", server, 3.8
    with cluster.on_one_core(endpoint) as (server, _):
        yield "native, with PostgreSQL and Redis", "native", server, 2.8


def rows() -> Iterator[tuple[str, ...]]:
    with servers.model_server() as endpoint:
        peers = {name: measure_peer(name, endpoint, guess) for name, (_, guess) in PEERS.items()}
        fastest = max(peers, key=lambda name: peers[name].capacity)
        beside = peers[fastest]
        found = {PEERS[name][0]: (row, beside.capacity) for name, row in peers.items()}
        for title, protocol, server, multiple in set_ups(endpoint):
            beside = measure_peer(fastest, endpoint, beside.capacity)  # A shared machine's speed drifts within minutes.
            found[f"Chatsite, {title}"] = measure(server, protocol, round(beside.capacity * multiple)), beside.capacity
    multiples = {name: row.capacity / peer for name, (row, peer) in found.items()}
    CHART.write_text(chart.draw(multiples))
    yield "Server", "Capacity, turns/s", "Fastest peer then", "×", "CPU per turn, ms", "First token when idle, ms"
    for name, ((capacity, busy, idle), peer) in found.items():
        figures = f"{capacity:g}", f"{peer:g}", f"{multiples[name]:.1f}"
        yield name, *figures, busy.get("cpu_ms_per_turn"), idle["first_token_p50_ms"]


def open_streams() -> Iterator[tuple[str, str]]:
    text = "{memory_mb} MB, {threads} threads, {failed} failed"
    with servers.model_server(pace_ms=400) as endpoint:
        with servers.chatsite(endpoint) as server:
            yield "1,000 open streams on SQLite", text.format(**server.drive("native", 40, 25))
        with cluster.stack(endpoint) as stack, stack.site.serving() as server:
            figures = server.drive("native", 40, 25)
            ((connections,),) = stack.query("SELECT count(*) - 1 FROM pg_stat_activity WHERE datname IS NOT NULL")
            yield "1,000 open streams on PostgreSQL", f"{text.format(**figures)}, {connections} connections"
    with servers.model_server() as endpoint, servers.chatsite(endpoint) as server:
        figures = server.drive("native", 3, 4, "--question", "fact")
        held = "first token {first_token_p50_ms:.0f} ms, the fact held for {longest_gap_p50_ms:.0f} ms"
        yield "An answer that opens with a fact, when idle", held.format(**figures)
