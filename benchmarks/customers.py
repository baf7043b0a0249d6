"""The fault run's customers, and the shop that their actions reach. Both keep a record of what they saw."""

import asyncio
import json
import random
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from uuid import uuid4

import aiohttp
from aiohttp import web

PATIENCE_SECONDS = 90


@dataclass
class Exchange:
    """One request."""

    question: str
    started: float = field(default_factory=time.monotonic)
    events: list[tuple[str, dict]] = field(default_factory=list)
    ending: str = ""
    seconds: float = 0
    first_word_seconds: float = 0

    def data(self, kind: str) -> list[dict]:
        return [data for name, data in self.events if name == kind]


class Shop:
    """It does not look at idempotency keys, so an action that is sent twice is counted twice."""

    def __init__(self) -> None:
        self.actions: Counter[str] = Counter()
        self.acting = asyncio.Event()

    async def answer(self, request: web.Request) -> web.Response:
        call = await request.json()
        if call["action"] == "get_order":
            status = "shipped" if call["order_digits"] == "1001" else "processing"
            return web.json_response(
                {"order": {"number": call["order_number"], "customer_id": "alice", "status": status}}
            )
        self.actions[call["order_number"]] += 1
        self.acting.set()
        await asyncio.sleep(0.5)
        return web.json_response({})


class Customers:
    def __init__(self, url: str, key: str) -> None:
        timeout, connector = aiohttp.ClientTimeout(total=PATIENCE_SECONDS), aiohttp.TCPConnector(limit=0, ssl=False)
        self.session = aiohttp.ClientSession(url, connector=connector, timeout=timeout, headers={"X-Api-Key": key})
        self.exchanges: list[Exchange] = []
        self.receipts: dict[str, set[str]] = defaultdict(set)
        self._chance, self._orders = random.Random(1), iter(range(2000, 10**6))

    async def post(self, path: str, body: dict) -> Exchange:
        self.exchanges.append(exchange := Exchange(body.get("message", "")))
        try:
            async with self.session.post(path, json=body) as response:
                async for line in response.content:
                    if line.startswith(b"event:"):
                        kind = line[6:].strip().decode()
                    elif line.startswith(b"data:") and line.endswith(b"\n"):
                        exchange.events.append((kind, json.loads(line[5:])))
                        if kind == "delta" and not exchange.first_word_seconds:
                            exchange.first_word_seconds = time.monotonic() - exchange.started
                last = exchange.events[-1][0] if exchange.events else ""
                exchange.ending = last if last in ("done", "error") else "closed" if response.ok else "refused"
        except TimeoutError:
            exchange.ending = "hung"
        except aiohttp.ClientError:
            exchange.ending = "closed"
        exchange.seconds = time.monotonic() - exchange.started
        return exchange

    async def visit(self) -> None:
        await (self._cancel() if self._chance.random() < 0.25 else self._chat())

    async def _chat(self) -> None:
        conversation = None
        for _ in range(2):
            body = {"message": f"Where is ORD-1001? {uuid4().hex}", "conversationId": conversation}
            started = (await self.post("/api/chat", body | {"resumable": self._chance.random() < 0.5})).data(
                "conversation"
            )
            conversation = started[0]["conversationId"] if started else None

    async def _cancel(self) -> None:
        """An impatient customer, who clicks twice and tries again until the server says that it is decided."""
        order = f"ORD-{next(self._orders)}"
        for approval in (await self.post("/api/chat", {"message": f"Cancel {order} {uuid4().hex}"})).data("approval"):
            for _ in range(8):
                clicks = (self.post(f"/api/approvals/{approval['approvalId']}", {"approve": True}) for _ in range(2))
                answers = await asyncio.gather(*clicks)
                self.receipts[order] |= {receipt["status"] for answer in answers for receipt in answer.data("receipt")}
                if any(answer.ending == "done" for answer in answers):
                    break
                await asyncio.sleep(3)
