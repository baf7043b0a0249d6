"""The one way in which a paid call reaches the ledger and the caps."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

from django.dispatch import Signal
from django.utils import timezone

from agents.core import ModelSpec, RunContext, Usage
from agents.core.context import RunState
from agents.models import Budget, ModelCall
from agents.models.records import run_fields
from agents.usage import caps
from chatsite.runtime import database
from chatsite.tenants.scope import tenant_scope
from chatsite.tenants.storage.journal import Journal

T = TypeVar("T")

TESTS, HELP_CENTRE = "(tests)", "(help centre)"
"""They stand in the place of an agent, for calls that answer no customer."""
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.05, 0.5

errand_ended = Signal()
"""Sent with the `context` of an errand, inside the transaction that saves its last calls."""

_waiting_lines: WeakValueDictionary[tuple[object, ...], asyncio.Lock] = WeakValueDictionary()


@asynccontextmanager
async def errand(tenant_id: int | None, purpose: str) -> AsyncIterator[RunContext]:
    """Give a context for paid calls outside any turn, such as a model's test, and save their records at the end.

    `purpose` stands in the ledger where an agent's name would. With no tenant, nothing is recorded.
    """
    if tenant_id is None:
        yield RunContext()
        return
    with tenant_scope(tenant_id):
        journal = Journal(lambda number, even_if_ended: True)
        has_budget = await database.read(Budget.objects.exists)
        context = RunContext(tenant_id=tenant_id, agent=purpose, has_budget=has_budget, state=RunState(journal=journal))
        try:
            yield context
        finally:
            journal.add(partial(errand_ended.send, None, context=context))
            await journal.flush()


class Meter:
    """Accounts for one paid call: `reserve` before it is made, and `record` whatever becomes of it."""

    def __init__(self, context: RunContext, model: ModelSpec, *, is_reply: bool = True) -> None:
        """`is_reply` is false for a call that writes no answer, such as one for embeddings."""
        self._context, self._model, self._is_reply = context, model, is_reply
        self._reservation: ModelCall | None = None
        self._start_clock()

    async def reserve(self, most: Usage, measure_again: Callable[[], Awaitable[Usage]] | None = None) -> None:
        """Set aside the most that the call can cost, or raise `CapReached`.

        Calls under way seldom use what they have set aside, so a call that only they keep out waits for them.
        Meanwhile the most may fall, which `measure_again` finds out.
        """
        if not self._context.has_budget or (shortage := await self._try_to_reserve(most)) is None:
            return
        if shortage.may_pass:
            # Only the first in line asks again, so that a crowd at one tenant's cap cannot keep the database busy.
            line = (asyncio.get_running_loop(), self._payer_id, shortage.payer)
            async with _waiting_lines.setdefault(line, asyncio.Lock()):
                pause = FIRST_PAUSE_SECONDS
                while True:
                    shortage = await self._try_to_reserve(await measure_again() if measure_again else most)
                    if not (shortage and shortage.may_pass):
                        break
                    await asyncio.sleep(pause)
                    pause = min(pause * 1.5, LONGEST_PAUSE_SECONDS)
        if shortage:
            raise caps.CapReached(shortage.reason)

    def record(self, usage: Usage, outcome: str, *, estimated_reasoning: int = 0) -> None:
        """Add what the call used to the run's totals, and queue its ledger row in place of any reservation.

        `estimated_reasoning` goes in the ledger if the provider did not count reasoning apart. It adds no cost.
        """
        context, state = self._context, self._context.state
        if self._is_reply:
            state.usage += usage
            state.answering_model = self._model.model[:200]
        if not state.journal:
            return
        call = self._ledger_row(usage, outcome)
        call.reasoning_tokens = usage.reasoning_tokens or estimated_reasoning
        call.duration_ms = round((time.perf_counter() - self._started) * 1000)
        unpriced = {"unpriced_calls": int(usage.total > 0)} if call.microdollars is None else {}
        # A turn's embeddings are counted for the model that answers it.
        name = call.model if self._is_reply or not context.conversation_id else ""
        state.count(name, model_calls=1, tokens=usage.total, microdollars=call.microdollars or 0, **unpriced)
        if self._reservation:
            state.journal.add(self._as_payer(partial(caps.settle, self._reservation, call)))
        elif context.sandbox_of:
            state.journal.add(self._as_payer(call.save))
        else:
            state.journal.add(call)

    @property
    def _payer_id(self) -> int:
        """A sandbox is thrown away, so the tenant that it stands in for pays."""
        return self._context.sandbox_of or self._context.tenant_id

    def _start_clock(self) -> None:
        self._began_at, self._started = timezone.now(), time.perf_counter()

    async def _try_to_reserve(self, most: Usage) -> caps.Shortage | None:
        """Enter `most` in the ledger and return `None`, or return why a cap has no room for it."""
        if (journal := self._context.state.journal) is None:
            raise ValueError("A run under a budget needs a journal.")
        self._start_clock()
        reservation = self._ledger_row(most, caps.RESERVED)
        reservation.microdollars = self._model.highest_cost(most, self._began_at)
        keeps_customer_waiting = self._is_reply and reservation.conversation_id is not None
        reserve = partial(caps.reserve, reservation, is_answer=keeps_customer_waiting)
        try:
            shortage = await journal.commit(self._as_payer(reserve))
        except BaseException:  # The reservation is saved all the same, and no call will follow.
            journal.add(self._as_payer(partial(caps.settle, reservation, self._ledger_row(Usage(), "stopped"))))
            raise
        if shortage is None:
            self._reservation = reservation
        return shortage

    def _ledger_row(self, usage: Usage, outcome: str) -> ModelCall:
        fields = run_fields(self._context)
        if self._context.sandbox_of:
            fields |= {"tenant_id": self._payer_id, "customer_id": None, "conversation_id": None}
        return ModelCall(
            **fields,
            created_at=self._began_at,
            provider=self._model.provider,
            model=self._model.model[:200],
            outcome=outcome,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cached_input_tokens=usage.cached_input_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            microdollars=self._model.cost(usage, self._began_at),
            estimated=usage.estimated,
        )

    def _as_payer(self, work: Callable[[], T]) -> Callable[[], T]:
        def in_payers_scope() -> T:
            with tenant_scope(self._payer_id):
                return work()

        return in_payers_scope
