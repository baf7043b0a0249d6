"""Plays labelled conversations through the run engine, with a model that does what each case says."""

import io
import json
from collections import deque
from collections.abc import AsyncGenerator, Sequence
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import msgspec
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from labelled import Case, CaseTurn, Played

from agents import registry
from agents.assembly import find_agent
from agents.core import ChatRequest, Finish, TextDelta, ToolCall, Update
from agents.models import WithheldStatement
from chatsite.runtime import database
from chatsite.tenants.access.callers import Caller
from chatsite.tenants.models import Customer, Tenant
from chatsite.tenants.scope import all_tenants, tenant_scope
from conversations.engine import Turn, start_turn
from conversations.engine.runs import upkeep
from conversations.engine.turns import lookups
from conversations.engine.turns.events import ApprovalAsked, Event, Failed, Started, ToolCalled, ToolReturned
from conversations.models import Conversation
from conversations.protocols.shared.answers import of_kind, text_of
from orders import store
from orders.api import OrderBatch, ProductBatch
from orders.catalogue import writing
from orders.models import OrderRequest, ShopRules

T = TypeVar("T")

SECOND_DRAFT = "Sorry, is there anything else?"
TOKEN_CHARACTERS = 4


class Replay:
    """Makes a turn's tool calls one after another, and then gives its reply. Asked again, it states nothing."""

    def __init__(self) -> None:
        self.steps: deque[ToolCall | str] = deque()

    def prepare(self, turn: CaseTurn) -> None:
        self.steps = deque(ToolCall(name, json.dumps(arguments)) for name, arguments in turn.tools)
        self.steps.append(turn.reply)

    async def stream(self, request: ChatRequest) -> AsyncGenerator[Update, None]:
        step = self.steps.popleft() if self.steps else SECOND_DRAFT
        if isinstance(step, ToolCall):
            yield step
            yield Finish("tool_calls")
            return
        for start in range(0, len(step), TOKEN_CHARACTERS):
            yield TextDelta(step[start : start + TOKEN_CHARACTERS])
        yield Finish("stop")


model = Replay()
registry.register_provider("replay", lambda spec: model)


def open_shop(folder: Path) -> Tenant:
    """Make a tenant with the folder's articles, orders, products and rules."""
    slug = f"shop-{uuid4().hex}"
    call_command("create_tenant", slug, name="Shop", stdout=io.StringIO())
    call_command("import_knowledge", str(folder / "articles"), tenant=slug, stdout=io.StringIO())
    with all_tenants():
        tenant = Tenant.objects.get(slug=slug)
    with tenant_scope(tenant.pk):
        try:
            store.upsert(_read(folder / "orders.json", OrderBatch).orders)
            if (products := folder / "products.json").exists():
                writing.upsert(_read(products, ProductBatch).products)
            if (rules := folder / "rules.json").exists():
                _save_rules(tenant, _read(rules, dict[str, Any]))
        except (store.Refused, writing.Refused, ValidationError) as error:
            raise CommandError(f"{folder}: {error}") from None
    return tenant


def _read(path: Path, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=shape)
    except msgspec.DecodeError as error:
        raise CommandError(f"{path}: {error}") from None


def _save_rules(tenant: Tenant, fields: dict[str, Any]) -> None:
    if unknown := fields.keys() - {field.name for field in ShopRules._meta.fields}:
        raise ValidationError(f"There is no rule named {', '.join(sorted(unknown))}.")
    rules = ShopRules(tenant=tenant, **fields)
    rules.full_clean()
    rules.save()


async def play_all(tenant: Tenant, cases: Sequence[Case]) -> list[Played]:
    try:
        with tenant_scope(tenant.pk):
            return [await _play(tenant, case) for case in cases]
    finally:
        await upkeep.drain()


async def _play(tenant: Tenant, case: Case) -> Played:
    caller, played = await database.write(_enter, tenant, case.customer), Played(case)
    conversation = None
    for number, turn in enumerate(case.turns, 1):
        model.prepare(turn)
        conversation, events = await _send(caller, conversation, text=turn.say)
        if turn.approve is not None and (asked := of_kind(events, ApprovalAsked)):
            _, after = await _send(caller, conversation, decisions={asked[-1].approval_id: turn.approve})
            events += after
        played.calls += _calls(events)
        played.faults += [f"turn {number}: {fault}" for fault in _faults(turn, events)]
    played.received = text_of(events)
    played.withheld = await database.read(_withheld, events)
    return played


def _enter(tenant: Tenant, customer: str) -> Caller:
    """Orders are copies, so all that an earlier case can leave behind for this one is its requests."""
    OrderRequest.objects.all().delete()
    person, _ = Customer.objects.get_or_create(tenant=tenant, external_id=customer)
    return Caller(tenant, "session", person)


async def _send(caller: Caller, conversation: Conversation | None, **given: Any) -> tuple[Conversation, list[Event]]:
    served = await find_agent(caller.tenant, None)
    turn = Turn(caller=caller, served=served, protocol="eval", shows_handoffs=True, conversation=conversation, **given)
    watch = await start_turn(turn)
    events = list(await watch.collect())
    run = await lookups.one(lookups.runs_of(caller), watch.run.id, "run")
    return run.conversation, events


def _calls(events: Sequence[Event]) -> list[str]:
    calls = {call.call_id: f"{call.tool} {call.arguments}" for call in of_kind(events, ToolCalled)}
    return [f"{calls.get(result.call_id, '')} -> {result.content}" for result in of_kind(events, ToolReturned)]


def _faults(turn: CaseTurn, events: Sequence[Event]) -> list[str]:
    faults = [f"the run failed with {failure.code}" for failure in of_kind(events, Failed)]
    expected = list(turn.errors)
    for returned in of_kind(events, ToolReturned):
        result = json.loads(returned.content)
        if not isinstance(result, dict) or "error" not in result:
            continue
        if result["error"] in expected:
            expected.remove(result["error"])
        elif not (turn.approve is False and result["error"] == "declined"):
            faults.append(f"a tool failed unexpectedly: {returned.content}")
    faults += [f"no tool refused with {code}" for code in expected]
    if turn.approve is not None and not of_kind(events, ApprovalAsked):
        faults.append("there was no confirmation to answer")
    if model.steps:
        faults.append("the turn ended before the model's reply")
    return faults


def _withheld(events: Sequence[Event]) -> list[str]:
    rows = WithheldStatement.objects.filter(run_id__in=[started.run_id for started in of_kind(events, Started)])
    return [f"{row.text!r} ({row.kind}) {row.reason}" for row in rows.order_by("id")]
