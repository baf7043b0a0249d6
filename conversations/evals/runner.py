"""Plays cases through the run engine, each on a freshly stocked sandbox."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

import msgspec

from agents.assembly import ServedAgent
from agents.core import ModelSpec
from agents.models import AgentConfig, ModelCall, WithheldStatement
from agents.usage.caps import CapReached
from chatsite.runtime import database
from chatsite.tenants.access.callers import Caller
from chatsite.tenants.models import Tenant
from chatsite.tenants.scope import all_tenants
from chatsite.web import outbound
from chatsite.web.problems import Problem
from conversations.engine import Turn, start_turn
from conversations.engine.runs import upkeep
from conversations.engine.turns import lookups
from conversations.engine.turns.events import ApprovalAsked, Event, Failed, Receipt, TextDelta, ToolCalled, ToolReturned
from conversations.evals import graders, sandbox
from conversations.evals.cases import Case, CaseTurn, Suite
from conversations.evals.refusals import BudgetRefusals
from conversations.evals.results import Attempt
from conversations.models import Conversation
from conversations.protocols.shared.answers import of_kind
from orders.models import Order, OrderRequest, ShopRules


class Job(NamedTuple):
    """One attempt to make: a case on a model."""

    label: str
    model: ModelSpec
    suite: Suite
    case: Case


@dataclass
class Runner:
    """Runs jobs with one agent's settings. `source` is the tenant that its sandboxes stand in for, if any."""

    source: Tenant | None
    config: AgentConfig
    judge: ModelSpec | None = None
    refusal: CapReached | None = None
    """Why the budget ended the run, if it did."""

    async def run(self, jobs: Sequence[Job], concurrency: int, on_done: Callable[[], None]) -> list[Attempt]:
        """Run the jobs and return the finished attempts. It stops early if the budget refuses a call."""
        attempts: dict[int, Attempt] = {}
        waiting, sandboxes = iter(enumerate(jobs)), []

        await database.blocking(sandbox.remove_forgotten)  # No server may be running to do it.

        async def work() -> None:
            sandboxes.append(own := await database.write(sandbox.create_sandbox, self.source))
            for index, job in waiting:
                if self.refusal:
                    break
                try:
                    attempts[index] = await self._attempt(own, job)
                    on_done()
                except CapReached as refusal:
                    self.refusal = refusal

        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(min(concurrency, len(jobs))):
                    workers.create_task(work())
        finally:
            await upkeep.drain()
            await database.blocking(sandbox.remove_sandboxes, sandboxes)
            await outbound.close_connections()
        return [attempts[index] for index in sorted(attempts)]

    async def _attempt(self, tenant: Tenant, job: Job) -> Attempt:
        case, attempt = job.case, Attempt(job.label, job.suite.name, job.case.name)
        caller, served = await database.write(self._prepare, tenant, job)
        served = (refusals := BudgetRefusals()).watch(served)
        conversation: Conversation | None = None
        everything: list[Event] = []
        events: Sequence[Event] = ()
        run_ids = []
        for number, step in enumerate(case.turns, 1):
            decisions = {
                asked.approval_id: bool(step.approve) for asked in of_kind(events, ApprovalAsked) if not step.say
            }
            if step.say is None and not decisions:
                attempt.failures.append(f"Turn {number}: there was nothing to decide.")
                break
            turn = Turn(
                caller=caller,
                served=served,
                protocol="eval",
                shows_handoffs=True,
                conversation=conversation,
                text=step.say,
                decisions=decisions,
            )
            started = time.perf_counter()
            try:
                watch = await start_turn(turn)
            except Problem as problem:
                attempt.failures.append(f"Turn {number} was refused: {problem.detail}")
                break
            events, seconds = await watch.collect(), time.perf_counter() - started
            if refusals.first:
                raise refusals.first
            run = await lookups.one(lookups.runs_of(caller), watch.run.id, "run")
            conversation, attempt.seconds = run.conversation, round(attempt.seconds + seconds, 3)
            attempt.first_token_ms = run.first_token_ms if attempt.first_token_ms is None else attempt.first_token_ms
            attempt.transcript += _transcript(step, events)
            everything += events
            run_ids.append(run.id)
            faults = list(graders.grade_turn(step.expect, events, run.first_token_ms, seconds))
            if step.expect.judge and self.judge:
                faults += await graders.judge(self.judge, step.expect.judge, attempt.transcript, tenant.sandbox_of_id)
            attempt.unjudged += bool(step.expect.judge and not self.judge)
            attempt.failures += [f"Turn {number}: {fault}" for fault in faults]

        leaks = list(graders.leaks(case, caller.customer.external_id, job.suite.orders_for(case), everything))
        attempt.leaked, attempt.failures = bool(leaks), attempt.failures + leaks
        await database.read(_grade_records, attempt, tenant, job, run_ids)
        return attempt

    def _prepare(self, tenant: Tenant, job: Job) -> tuple[Caller, ServedAgent]:
        suite, case = job.suite, job.case
        rules = ShopRules(**msgspec.structs.asdict(suite.rules)) if suite.rules else sandbox.rules_of(self.source)
        orders, products = suite.orders_for(case), suite.products_for(case)
        sandbox.stock(tenant, orders, rules, are_copies=suite.orders_are_copies, products=products)
        return sandbox.enter(tenant, case.customer or suite.customer, case.email.lower(), self.config, [job.model])


def _grade_records(attempt: Attempt, tenant: Tenant, job: Job, run_ids: list[UUID]) -> None:
    expect = job.case.expect
    with all_tenants():
        statuses = dict(Order.objects.filter(tenant=tenant).values_list("number", "status"))
        requests = list(OrderRequest.objects.filter(tenant=tenant, closed_at=None).order_by("pk"))
        withheld = list(WithheldStatement.objects.filter(run_id__in=run_ids).order_by("id"))
        calls = list(ModelCall.objects.filter(run_id__in=run_ids))
    attempt.failures += graders.grade_orders(job.case, job.suite.orders_for(job.case), statuses)
    if expect.requests is not None:
        attempt.failures += graders.grade_requests(expect.requests, requests)
    attempt.withheld = len(withheld)
    attempt.failures += [f"The fact check withheld {row.text!r}. {row.reason}" for row in withheld if expect.facts]
    attempt.input_tokens = sum(call.input_tokens for call in calls)
    attempt.output_tokens = sum(call.output_tokens for call in calls)
    attempt.cost = sum(call.microdollars or 0 for call in calls) / 1e6 if job.model.prices else None
    if expect.max_cost and (attempt.cost is None or attempt.cost > expect.max_cost):
        attempt.failures.append(f"The cost is {'not known' if attempt.cost is None else 'too high'} for `max_cost`.")


def _transcript(step: CaseTurn, events: Sequence[Event]) -> Iterator[tuple[str, str]]:
    yield "customer", step.say or ("(confirms)" if step.approve else "(declines)")
    text = ""
    for event in events:
        if isinstance(event, TextDelta):
            text += event.text
            continue
        yield from [("assistant", text.strip())] if text.strip() else []
        text = ""
        match event:
            case ToolCalled():
                yield "call", f"{event.tool} {event.arguments}"
            case ToolReturned():
                yield "result", event.content[:2000]
            case ApprovalAsked():
                yield "asks", event.summary
            case Receipt():
                yield "receipt", event.text
            case Failed():
                yield "error", event.code
