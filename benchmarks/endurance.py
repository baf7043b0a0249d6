"""Load past capacity, and load that lasts."""

from collections.abc import Iterator

import capacity
import cluster
import servers

MINUTES = 10


def overload() -> Iterator[tuple[str, str]]:
    with servers.model_server() as endpoint, servers.chatsite(endpoint) as server:
        server.drive("native", 20, 1)
        flood, after = server.drive("native", 250, 15), server.drive("native", 40, 4)
    figures = (
        "{turns:,} turns: {refused:,} refused in a median of {refusal_p50_ms:.0f} ms, {broken} broken off, the rest "
        "answered with a median first token of {first_token_p50_ms:.0f} ms"
    )
    yield "250 turns a second for 15 s", figures.format(**flood, broken=flood["failed"] - flood["refused"])
    yield "40 a second right after", "{failed} failed, first token {first_token_p50_ms:.0f} ms".format(**after)


def soak() -> Iterator[tuple[str, str]]:
    with servers.model_server() as endpoint, cluster.on_one_core(endpoint) as (server, stack):
        most = capacity.measure(server, "native", 40).capacity
        yield "Capacity just before the next rows", f"{most:g} turns a second"
        server.other_pids, rate, failed = [], most / 2, 0
        for minute in range(1, MINUTES + 1):
            figures = server.drive("native", rate, 60)
            failed += figures["failed"]
            if minute in (1, 2, 5, MINUTES):
                ((connections,),) = stack.query("SELECT count(*) - 1 FROM pg_stat_activity WHERE datname IS NOT NULL")
                text = "{memory_mb} MB, {threads} threads, {sockets} open files".format(**figures)
                yield f"Minute {minute} at {rate:g} a second", f"{text}, {connections} connections, {failed} failed"
