"""A shop in this process, which plays each case as a turn."""

import asyncio
import json
import logging
import os
import uuid
from collections import Counter
from contextlib import suppress
from datetime import date
from decimal import Decimal

from django.core.cache import caches
from django.core.management import call_command

from agents.models import AgentConfig, Budget, ModelSettings
from chatsite.asgi import application
from chatsite.runtime import database
from chatsite.tenants.access.credentials import ensure_customer, issue_key
from chatsite.tenants.models import Tenant
from chatsite.tenants.scope import all_tenants, tenant_scope
from conversations.engine.runs import admission, upkeep
from conversations.models import Conversation, Message, Run
from orders import store
from orders.data import ItemData, OrderData
from orders.demo import add_demo_articles, add_demo_orders
from stalling import bodies
from stalling.cases import Case
from stalling.meter import Meter, Stall
from stalling.model import Reply, StandInModel

LIMITS = ("max_message_characters", "max_output_tokens", "max_history_messages", "max_tool_rounds")
TURN_SECONDS = 2.5
"""After this a turn is stopped, so that the search covers more cases."""
BIG_ORDERS = 30


class Shop:
    def __init__(self, meter: Meter, model: StandInModel) -> None:
        self._meter, self._model, self.outcomes = meter, model, Counter()
        call_command("migrate", verbosity=0)
        with all_tenants():
            self._tenant = Tenant.objects.create(slug="shop", rate_limit="100000/s", token_limit=f"{10**12}/d")
        with tenant_scope(self._tenant.pk):
            self._customer = ensure_customer(self._tenant, "alice")
            self._key = issue_key(self._tenant, self._customer)
            Budget.objects.create(tenant=self._tenant, shop_month_tokens=10**12)
            add_demo_orders({"alice": self._customer}, date.today())
            add_demo_articles()
            store.upsert([_big_order(number) for number in range(BIG_ORDERS)])
        for handler in logging.getLogger().handlers:
            handler.setStream(open(os.devnull, "w"))  # noqa: SIM115  (lines are still formatted and scrubbed)
        database.write = meter.timing_transactions(database.write)
        admission.STRAINED_SECONDS = 10**6  # The loop stands still between cases.
        self._lifespan: asyncio.Queue[dict[str, str]] = asyncio.Queue()
        self._announced: asyncio.Queue[dict[str, str]] = asyncio.Queue()
        self._life = meter.loop.create_task(application({"type": "lifespan"}, self._lifespan.get, self._announced.put))
        self._announce("startup")

    def close(self) -> None:
        self._announce("shutdown")

    def play(self, case: Case) -> dict[str, Stall]:
        caches["replies"].clear()
        stalls = self._turn(case)
        if case.manner == "cached":
            stalls = {kind: max(stall, stalls[kind]) for kind, stall in self._turn(case).items()}
        return stalls

    def _announce(self, stage: str) -> None:
        self._lifespan.put_nowait({"type": f"lifespan.{stage}"})
        self._meter.loop.run_until_complete(self._announced.get())

    def _turn(self, case: Case) -> dict[str, Stall]:
        with tenant_scope(self._tenant.pk):
            agent = self._configured(case)
            message = case.message.of_size(agent.max_message_characters)
            reply = case.reply.of_size(agent.max_output_tokens * 10)
            thread = uuid.uuid4().hex
            conversation = self._stored_history(case, agent, thread, message, reply)
        self._model.will(case.provider, _replies(case, message, reply))
        path, body = bodies.request(case, message, conversation, thread)
        headers = {"authorization": f"Bearer {self._key}"}
        if case.extra == "headers":
            headers = bodies.hostile_headers(case, headers)
        stalls = self._meter.measure(self._exchange("POST", path, headers, body), case)
        with tenant_scope(self._tenant.pk):
            run = Run.objects.values_list("pk", "finish_reason", "error_code").first()
        self.outcomes[(run[1] or run[2]) if run else "refused"] += 1
        if run and case.manner == "replayed":
            again = self._meter.measure(self._exchange("GET", f"/api/runs/{run[0]}/events", headers, b""), case)
            stalls = {kind: max(stall, stalls[kind]) for kind, stall in again.items()}
        with tenant_scope(self._tenant.pk):
            Conversation.objects.all().delete()
        return stalls

    def _configured(self, case: Case) -> AgentConfig:
        model = ModelSettings.objects.first() or ModelSettings(tenant=self._tenant, model="stand-in")
        model.provider, model.endpoint = case.provider, f"http://{self._model.address}"
        model.options = {"seconds_per_word": 0} if case.provider == "scripted" else {}
        model.set_api_key("unused")
        model.save()
        agent = AgentConfig.objects.get()
        for field in map(AgentConfig._meta.get_field, LIMITS):
            largest = min(each.limit_value for each in field.validators if each.code == "max_value")
            setattr(agent, field.name, largest if case.has_largest_limits else field.default)
        agent.allows_client_tools, agent.instructions = True, "Help the customer."
        if case.manner == "instructions":  # What is read from them is remembered, so they differ each time.
            agent.instructions = case.message.of_size(19_900) + uuid.uuid4().hex
        agent.save()
        return agent

    def _stored_history(self, case: Case, agent: AgentConfig, thread: str, message: str, reply: str) -> str | None:
        if not case.history or case.protocol in ("completions", "responses"):
            return None
        conversation = Conversation.objects.create(
            tenant=self._tenant, customer=self._customer, agent=agent, protocol=case.protocol, thread_id=thread
        )
        is_unanswered = case.chunk == 1  # As when every turn failed, so that the messages must be joined.
        rows = [
            Message(tenant=self._tenant, conversation=conversation, role="user", text=f"{index} {message[5:]}")
            if index % 2 == 0 or is_unanswered
            else Message(tenant=self._tenant, conversation=conversation, role="assistant", text=reply[: len(message)])
            for index in range(min(case.history, agent.max_history_messages))
        ]
        Message.objects.bulk_create(rows)
        return str(conversation.pk)

    async def _exchange(self, method: str, path: str, headers: dict[str, str], body: bytes) -> None:
        headers = {"host": "localhost", "accept": "application/json, text/event-stream", **headers}
        scope = {"type": "http", "method": method, "path": path, "query_string": b"", "client": ("127.0.0.1", 1)}
        scope["headers"] = [(name.encode(), value.encode("latin-1")) for name, value in headers.items()]
        incoming: asyncio.Queue[dict[str, object]] = asyncio.Queue()
        incoming.put_nowait({"type": "http.request", "body": body})

        async def discard(message: object) -> None:
            pass

        with suppress(TimeoutError):
            await asyncio.wait_for(application(scope, incoming.get, discard), TURN_SECONDS)
        for run in list(upkeep.live.values()):
            run.stop()
            await run.task


def _replies(case: Case, message: str, reply: str) -> list[Reply]:
    def cut(text: str) -> list[str]:
        return [text[start : start + case.chunk] for start in range(0, min(len(text), 60_000 * case.chunk), case.chunk)]

    def calls(name: str, *arguments: object) -> list[tuple[str, list[str]]]:
        return [(name, cut(json.dumps(each, ensure_ascii=False, separators=(",", ":")))) for each in arguments]

    def in_round(number: int) -> list[tuple[str, list[str]]]:
        big = [{"order_number": f"BIG-{1001 + (number * 10 + index) % BIG_ORDERS}"} for index in range(10)]
        flood = {"a": [json.loads(case.flood)] * (len(reply) // 4), **dict.fromkeys(map(str, range(len(reply) // 40)))}
        return {
            "order": calls("get_order_status", {"order_number": "ORD-1001"}, {"order_number": "ORD-1002"}),
            "big orders": calls("get_order_status", *big),
            "articles": calls("search_help_center", {"query": "returns"}, {"query": message[:2000]}),
            "arguments": calls("get_order_status", {"order_number": reply}),
            "flood": calls("get_order_status", flood),
            "client": calls(bodies.CLIENT_TOOL, {"text": reply}),
        }[case.tools]

    last = Reply(cut(reply), [], case.manner == "reasoning", case.manner == "error")
    rounds = [Reply([], in_round(number)) for number in range(min(case.rounds, 3) if case.tools else 0)]
    return [*rounds, *rounds[-1:] * (case.rounds - 3 if case.has_largest_limits and case.chunk > 4 else 0), last]


def _big_order(number: int) -> OrderData:
    items = [
        ItemData(
            f"Kettle {index} of set {number}", f"SKU-{number}-{index}", 50 + index, Decimal(number * 53 + index) / 4
        )
        for index in range(1, 51)
    ]
    fields = {"status": "shipped", "carrier": "UPS", "total": Decimal(1000 + number * 7), "currency": "USD"}
    return OrderData(f"BIG-{1001 + number}", "alice", items=items, **fields)
