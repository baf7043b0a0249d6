"""Measures Chatsite and its peers in one run, and prints the tables of docs/performance.md."""

import argparse
import sys
from typing import NamedTuple

import servers
from protocols import PROTOCOLS

PEERS = ("agno", "agent_framework", "pydantic_ai")
SECONDS = 8


class Row(NamedTuple):
    name: str
    capacity: float
    at_capacity: dict
    idle: dict


def holds(figures: dict) -> bool:
    return not figures["failed"] and figures["first_token_p50_ms"] <= 100 and figures["total_p99_ms"] <= 2500


def measure(name: str, server: servers.Server, protocol: str, first_rate: float) -> Row:
    """Raise the rate by a tenth at a time, until one fails twice."""
    idle = server.drive(protocol, 2, SECONDS)
    rate, capacity, at_capacity = first_rate, 0.0, {}
    while rate >= 1:
        for _ in range(2):
            figures = server.drive(protocol, rate, SECONDS)
            print(name, figures, file=sys.stderr, flush=True)
            if holds(figures):
                break
        if holds(figures):
            capacity, at_capacity, rate = rate, figures, rate + max(1, round(rate / 10))
        elif capacity:
            break
        else:
            rate = int(rate * 0.7)
    return Row(name, capacity, at_capacity, idle)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--protocols", nargs="*", choices=PROTOCOLS, default=list(PROTOCOLS))
    args = parser.parse_args()

    rows = []
    with servers.model_server() as endpoint:
        for name in args.peers:
            with servers.peer(name, endpoint) as server:
                rows.append(measure(name, server, "agui", 16 if name == "agno" else 10))
        fastest = max((row.capacity for row in rows), default=0)
        for protocol in args.protocols:
            with servers.chatsite(endpoint) as server:
                rows.append(measure(f"Chatsite, {protocol}", server, protocol, 64))
        with servers.chatsite(endpoint, model_in_admin=True) as server:
            rows.append(measure("Chatsite, native, model set in the admin", server, "native", 64))
            held = server.drive("native", 2, SECONDS, "--question", "fact")
    with servers.model_server(pace_ms=400) as endpoint, servers.chatsite(endpoint) as server:
        crowd = server.drive("native", 40, 25)

    print("| Server | Capacity, turns/s | × fastest peer | CPU per turn there, ms | First token when idle, ms |")
    print("|---|---|---|---|---|")
    for row in rows:
        ratio = f"{row.capacity / fastest:.1f}" if fastest else ""
        cpu, first_token = row.at_capacity.get("cpu_ms_per_turn"), row.idle["first_token_p50_ms"]
        print(f"| {row.name} | {row.capacity:g} | {ratio} | {cpu} | {first_token} |")
    print("\n{turns} open streams: {memory_mb} MB, {threads} threads, {failed} failed".format(**crowd))
    print(
        "An answer that opens with a fact: first token {first_token_p50_ms} ms, "
        "longest pause {longest_gap_p50_ms} ms".format(**held)
    )


if __name__ == "__main__":
    main()
