"""Breaks two servers behind nginx in every way in turn, under load, and then checks that nothing was lost.

Then `noisy` lets one tenant do its worst beside another, on SQLite and on PostgreSQL.
"""

import argparse
import asyncio
import json
import signal
import socket
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress

import cluster
import httpx
import noisy
import psutil
import servers
from aiohttp import web
from cluster import services
from customers import Customers, Exchange, Shop

VISITS_PER_SECOND = 5
OUTAGE_SECONDS, LONG_OUTAGE_SECONDS, RECOVERY_SECONDS = 4, 20, 40

BROKEN_PROMISES = {
    "conversations still locked": "SELECT count(*) FROM conversations_run WHERE status = 'running'",
    "calls still reserved": "SELECT count(*) FROM agents_modelcall WHERE outcome = 'reserved'",
    "tokens still reserved": "SELECT coalesce(sum(abs(reserved)), 0) FROM agents_tokenwindow",
    "budgets that differ from the ledger": "SELECT count(*) FROM agents_spend WHERE starts_on <= current_date AND "
    "period = 'month' AND tokens <> (SELECT sum(input_tokens + output_tokens) FROM agents_modelcall)",
    "messages stored twice": "SELECT count(*) - count(DISTINCT (run_id, role, text, calls, call_id)) "
    "FROM conversations_message WHERE run_id IS NOT NULL",
}


class FaultRun:
    def __init__(self, stack: cluster.Stack, web_servers: list[services.Service], model: services.Service) -> None:
        self.stack, self.servers, self.model, self.shop = stack, web_servers, model, Shop()

    def faults(self) -> dict[str, Callable]:
        postgresql, redis = self.stack.postgresql, self.stack.redis
        return {
            "`kill -9` of a server in mid-answer": lambda: self.restart(self.servers[0], signal.SIGKILL, 0),
            "`kill -9` of both in mid-action": self.kill_in_mid_action,
            "SIGTERM to a server": lambda: self.restart(self.servers[1], signal.SIGTERM, 0),
            "PostgreSQL stopped for 4 s": lambda: self.restart(postgresql, signal.SIGINT),
            "PostgreSQL crashed, back after 20 s": lambda: self.restart(
                postgresql, signal.SIGQUIT, LONG_OUTAGE_SECONDS
            ),
            "PostgreSQL hung for 20 s": lambda: self.hang(postgresql, LONG_OUTAGE_SECONDS),
            "Redis killed for 4 s": lambda: self.restart(redis, signal.SIGKILL),
            "Redis hung for 4 s": lambda: self.hang(redis, OUTAGE_SECONDS),
            "The provider silent for 4 s": lambda: self.spoil_model("slow"),
            "The provider answering 429 for 4 s": lambda: self.spoil_model("limit"),
            "The provider killed for 4 s": lambda: self.restart(self.model, signal.SIGKILL),
            "60 clients that never read, stall or vanish": self.rude_clients,
        }

    async def restart(self, service: services.Service, how: int, seconds: float = OUTAGE_SECONDS) -> None:
        await asyncio.to_thread(service.stop, how)
        await asyncio.sleep(seconds)
        await asyncio.to_thread(service.start)

    async def kill_in_mid_action(self) -> None:
        self.shop.acting.clear()
        await self.shop.acting.wait()
        await asyncio.gather(*(self.restart(server, signal.SIGKILL, 0) for server in self.servers))

    async def hang(self, service: services.Service, seconds: float) -> None:
        for how in (signal.SIGSTOP, signal.SIGCONT):
            for process in servers.family([service.process.pid]):
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(how)
            await asyncio.sleep(seconds if how == signal.SIGSTOP else 0)

    async def spoil_model(self, fault: str) -> None:
        for setting in (fault, ""):
            await asyncio.to_thread(httpx.get, f"http://127.0.0.1:{self.model.port}/fault/{setting}")
            await asyncio.sleep(OUTAGE_SECONDS if setting else 0)

    async def rude_clients(self) -> None:
        """They go to a server directly, since nginx would shield it."""
        with ExitStack() as still_open:
            for number in range(60):
                body = json.dumps({"message": f"Where is ORD-1001? rude {number}", "resumable": number % 2 == 0})
                head = f"POST /api/chat HTTP/1.1\r\nHost: localhost\r\nX-Api-Key: {self.stack.site.key}\r\n"
                client = still_open.enter_context(socket.create_connection(("127.0.0.1", self.servers[0].port)))
                client.sendall(
                    f"{head}Content-Length: {len(body)}\r\n\r\n{body[: 5 if number % 3 == 1 else None]}".encode()
                )
                await asyncio.sleep(0.05)
                if number % 3 == 2:
                    client.close()
            await asyncio.sleep(OUTAGE_SECONDS)

    async def play(self, url: str, shop_port: int) -> bool:
        runner = web.ServerRunner(web.Server(self.shop.answer))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", shop_port).start()
        self.customers, visits, periods = Customers(url, self.stack.site.key), [], {}

        async def arrive() -> None:
            while True:
                visits.append(asyncio.create_task(self.customers.visit()))
                await asyncio.sleep(1 / VISITS_PER_SECOND)

        arrivals = asyncio.create_task(arrive())
        await self.recovery(time.monotonic())
        for title, fault in self.faults().items():
            print(title, file=sys.stderr, flush=True)
            began = time.monotonic()
            await fault()
            periods[title] = began, await self.recovery(time.monotonic()), time.monotonic()
        arrivals.cancel()
        await asyncio.gather(*visits)
        await self.customers.session.close()
        await asyncio.sleep(20)  # For leases to run out.
        self.report(periods)
        return self.verdict() and None not in [recovery for _, recovery, _ in periods.values()]

    async def recovery(self, since: float) -> float | None:
        """How long it took until 15 new questions in a row were answered."""
        while time.monotonic() - since < RECOVERY_SECONDS:
            await asyncio.sleep(0.2)
            asked = [each for each in self.customers.exchanges if each.started > since and each.question]
            for first in range(len(asked) - 14):
                if all(each.ending == "done" for each in asked[first : first + 15]):
                    return asked[first].started - since
        return None

    def report(self, periods: dict[str, tuple]) -> None:
        print("| Fault | Answered | Error event | Refused | Closed | Longest wait | Back after |\n" + "|---" * 7 + "|")
        for title, (began, recovery, ended) in periods.items():
            asked = [
                each
                for each in self.customers.exchanges
                if each.question and began <= each.started + each.seconds < ended
            ]
            endings = Counter(each.ending for each in asked)
            cells = [endings[name] for name in ("done", "error", "refused", "closed")]
            cells += [
                f"{max(each.seconds for each in asked):.0f} s",
                "never" if recovery is None else f"{recovery:.1f} s",
            ]
            print("|", " | ".join(map(str, [title, *cells])), "|")

    def verdict(self) -> bool:
        exchanges, stored = self.customers.exchanges, {}
        for run, role, text in self.stack.query(
            "SELECT run_id::text, role, text FROM conversations_message ORDER BY id"
        ):
            stored[run, role] = stored.get((run, role), "") + text

        def saved(exchange: Exchange, role: str) -> str:
            return stored.get((exchange.data("conversation")[0]["runId"], role), "")

        acknowledged, finished = ([each for each in exchanges if each.data(kind)] for kind in ("conversation", "done"))
        completed = [order for order, statuses in self.customers.receipts.items() if "completed" in statuses]
        lost = [each for each in acknowledged if saved(each, "user") != each.question]
        for each in lost:
            print(f"Sent {each.question!r}, stored {saved(each, 'user')!r}, saw {each.events}", file=sys.stderr)
        counts = {
            "acknowledged questions lost": len(lost),
            "finished answers lost": sum(
                saved(e, "assistant") != "".join(d["text"] for d in e.data("delta")) for e in finished
            ),
            "actions run twice": sum(count > 1 for count in self.shop.actions.values()),
            "receipts without an action": sum(not self.shop.actions[order] for order in completed),
            "clients left waiting": sum(each.ending == "hung" for each in exchanges),
            **{name: self.stack.query(sql)[0][0] for name, sql in BROKEN_PROMISES.items()},
        }
        print(
            f"\n{len(acknowledged):,} turns acknowledged, {len(finished):,} finished, {len(self.shop.actions)} actions."
        )
        print("\n".join(f"{count} {name}" for name, count in counts.items()))
        return bool(finished and completed) and not any(counts.values())


def outages() -> bool:
    model_port, shop_port, front_port, *ports = (servers.free_port() for _ in range(5))
    env = {
        "ALLOWED_PRIVATE_HOSTS": f"127.0.0.1:{shop_port}",
        "CHAT_TIMEOUT_SECONDS": "3",
        "TRUSTED_PROXIES": "127.0.0.1",
    }
    with ExitStack() as running:
        start = running.enter_context
        model = start(
            services.Service([sys.executable, servers.HERE / "upstream.py", "--port", str(model_port)], model_port)
        )
        stack = start(cluster.stack(f"http://127.0.0.1:{model_port}/v1", **env))
        stack.site.call("budget")
        stack.site.call("connector", f"http://127.0.0.1:{shop_port}/")
        options = {"env": stack.site.env, "stderr": servers.LOG.open("a")}
        pair = [
            start(services.Service([*servers.MANAGE, "serve", "--port", str(port)], port, **options)) for port in ports
        ]
        front = start(services.nginx(front_port, *ports))
        return asyncio.run(FaultRun(stack, pair, model).play(front.url, shop_port))


def main() -> bool:
    parts = {
        "outages": outages,
        "noisy-sqlite": lambda: noisy.run("SQLite"),
        "noisy-postgresql": lambda: noisy.run("PostgreSQL"),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    return all([parts[name]() for name in parser.parse_args().only])  # noqa: C419  (each part runs, whatever the last gave)


if __name__ == "__main__":
    sys.exit(not main())
