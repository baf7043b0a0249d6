"""One tenant does its worst while another's customers chat with the same server process. None may lose a turn."""

import asyncio
import re
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from uuid import uuid4

import aiohttp
import cluster
import oversized
import servers
import upstream
from aiohttp import web
from customers import Customers

from tests.support.fakes.smtp import MailServer

CHATS_PER_SECOND = 2.5
COMMAND_SECONDS = 300
HOSTILE_TEXTS = [
    "@" * 2000,
    "a." * 1000,
    "1," * 1000,
    "4 " * 1000,
    "*_" * 1000,
    "[(" * 1000,
    "ORD-1 " * 330,
    "\u0301" * 2000,
]


class NoisyTenant:
    """Each kind of noise returns what the tenant itself got, which shows that the noise was made."""

    def __init__(self, site: servers.Site, session: aiohttp.ClientSession, facts: dict, mail: MailServer) -> None:
        self.site, self.session, self.facts, self.mail = site, session, facts, mail

    def noises(self) -> dict[str, Callable[[], Awaitable[str]]]:
        return {
            "Hostile text, which its model repeats": self.hostile_text,
            "A workbook that expands to 3.8 GB": lambda: self.upload(self.facts["workbook"]),
            "A docx and a PDF that expand": lambda: self.import_knowledge(*self.facts["documents"]),
            "Seven tables of 1.9 million characters": lambda: self.import_knowledge(self.facts["tables"]),
            "A 100 MB order file, in the admin": lambda: self.upload(self.facts["orders"]),
            "Erasing a customer with 5,000 orders": self.erase,
            "18 handoffs to a webhook that hangs": self.hanging_webhook,
            "30 GETs at once of a 200 KB help page": self.help_page,
        }

    async def status_of(self, method: str, path: str, key: str = "", **options: object) -> int:
        async with self.session.request(method, path, headers={"X-Api-Key": key}, **options) as response:
            await response.read()
            return response.status

    async def new_guest(self, tenant: str) -> str:
        async with self.session.post("/api/guests", json={"tenant": tenant}) as response:
            return (await response.json())["token"]

    async def hostile_text(self) -> str:
        async def converse(text: str) -> list[int]:
            key, conversation, statuses = await self.new_guest("noisy"), None, []
            for _ in range(5):
                body = {"message": text, "conversationId": conversation, "stream": False}
                async with self.session.post("/api/chat", json=body, headers={"X-Api-Key": key}) as response:
                    conversation = (await response.json()).get("conversationId", conversation)
                    statuses.append(response.status)
            return statuses

        return _tally(status for statuses in await asyncio.gather(*map(converse, HOSTILE_TEXTS)) for status in statuses)

    async def upload(self, path: Path) -> str:
        token = "t" * 32
        form = aiohttp.FormData({"tenant": str(self.facts["tenant"]), "step": "import"})
        headers = {"Cookie": f"sessionid={self.facts['session']}; csrftoken={token}", "X-CSRFToken": token}
        with path.open("rb") as file:
            form.add_field("file", file, filename=path.name)
            async with self.session.post("/admin/orders/order/import/", data=form, headers=headers) as response:
                done = re.search(r"Imported [\d,]+ orders", await response.text())
                return done[0] if done else "Refused" if response.ok else f"HTTP {response.status}"

    async def import_knowledge(self, *paths: Path) -> str:
        async def run(path: Path) -> str:
            command = [*servers.MANAGE, "import_knowledge", str(path), "--tenant", "noisy"]
            with servers.LOG.open("a") as log:
                process = await asyncio.create_subprocess_exec(*command, env=self.site.env, stdout=log, stderr=log)
            try:
                return "Refused" if await asyncio.wait_for(process.wait(), COMMAND_SECONDS) else "Imported"
            except TimeoutError:
                process.kill()
                return "Never ended"

        return ", ".join([await run(path) for path in paths])

    async def erase(self) -> str:
        return _tally([await self.status_of("DELETE", "/api/customers/hoarder", self.facts["service_key"])])

    async def hanging_webhook(self) -> str:
        statuses = [await self.status_of("POST", "/api/handoffs", self.facts["key"], json={}) for _ in range(18)]
        await asyncio.sleep(3)
        asked_at = time.monotonic()
        await self.status_of(
            "POST", "/api/guests/code", await self.new_guest("demo"), json={"email": "kim@example.com"}
        )
        while not self.mail.to("kim@example.com") and time.monotonic() - asked_at < COMMAND_SECONDS:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        self.code_seconds = time.monotonic() - asked_at
        return f"{_tally(statuses)}; the other tenant's code took {self.code_seconds:.1f} s"

    async def help_page(self) -> str:
        return _tally(await asyncio.gather(*(self.status_of("GET", self.facts["help_page"]) for _ in range(30))))


def _tally(statuses: Iterator[int] | list[int]) -> str:
    return ", ".join(f"{count} × HTTP {status}" for status, count in sorted(Counter(statuses).items()))


async def _noisy_services(request: web.BaseRequest) -> web.Response:
    """The noisy tenant's webhook, which never answers, and its model, which repeats the customer."""
    if request.path == "/webhook":
        await asyncio.sleep(3600)
    said = (await request.json())["messages"][-1]["content"]
    frames = upstream.delta({"content": f"{said} Your order ORD-4711 has shipped."}) + upstream.ending("stop", 500)
    events = b"".join(re.findall(rb"data: .*\n\n", frames))
    return web.Response(body=events, content_type="text/event-stream")


async def _play(site: servers.Site, port: int, services_port: int, facts: dict, mail: MailServer) -> bool:
    runner = web.ServerRunner(web.Server(_noisy_services, handler_cancellation=True), shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", services_port).start()
    url, chats, rows = f"http://127.0.0.1:{port}", [], []
    customers = Customers(url, site.key)

    async def arrive() -> None:
        while True:
            chats.append(
                asyncio.create_task(customers.post("/api/chat", {"message": f"Where is ORD-1001? {uuid4().hex}"}))
            )
            await asyncio.sleep(1 / CHATS_PER_SECOND)

    arrivals = asyncio.create_task(arrive())
    async with aiohttp.ClientSession(url, timeout=aiohttp.ClientTimeout(total=900)) as session:
        noisy = NoisyTenant(site, session, facts, mail)
        for title, noise in {"Nothing": lambda: asyncio.sleep(3, ""), **noisy.noises()}.items():
            print(title, file=sys.stderr, flush=True)
            began, first = time.monotonic(), len(chats)
            try:
                outcome = await noise()
            except aiohttp.ClientError as error:
                outcome = type(error).__name__
            seconds = time.monotonic() - began
            await asyncio.sleep(3)
            rows.append((title, outcome, seconds, chats[first:]))
    arrivals.cancel()
    await asyncio.gather(*chats)
    await customers.session.close()
    await runner.cleanup()

    print("| The noisy tenant | It got | After | Other turns | Lost | Slowest first word |\n" + "|---" * 6 + "|")
    for title, outcome, seconds, tasks in rows:
        turns = [task.result() for task in tasks]
        lost, slowest = sum(turn.ending != "done" for turn in turns), max(turn.first_word_seconds for turn in turns)
        print(f"| {title} | {outcome} | {seconds:.0f} s | {len(turns)} | {lost} | {slowest * 1000:,.0f} ms |")
    return all(turn.ending == "done" for turn in customers.exchanges) and noisy.code_seconds < 5


@contextmanager
def _site(database: str, endpoint: str, env: dict[str, str]) -> Iterator[servers.Site]:
    if database == "PostgreSQL":
        with cluster.stack(endpoint, **env) as stack:
            yield stack.site
    else:
        with servers.site(**env) as site:
            site.use_model(endpoint)
            yield site


def run(database: str) -> bool:
    print(f"\nOn {database}:\n")
    with ExitStack() as running:
        start, services_port = running.enter_context, servers.free_port()
        mail = start(MailServer())
        env = {"ALLOWED_PRIVATE_HOSTS": f"127.0.0.1:{services_port}", "EMAIL_URL": f"smtp://127.0.0.1:{mail.port}"}
        site = start(_site(database, start(servers.model_server()), env))
        facts = site.call("noisy_tenant", f"http://127.0.0.1:{services_port}")
        facts["orders"] = oversized.largest_order_file(site.folder)
        facts["workbook"] = oversized.expanding_workbook(site.folder)
        facts["documents"] = oversized.expanding_documents(site.folder)
        facts["tables"] = oversized.largest_tables(site.folder)
        return asyncio.run(_play(site, start(site.serving()).port, services_port, facts, mail))
