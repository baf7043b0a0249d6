"""A run is its own task. Connections only watch it."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from contextvars import Context
from functools import partial

from django.db import Error as DatabaseError
from django.db import InterfaceError, OperationalError
from opentelemetry import context as trace_context

from agents import core
from agents.usage.caps import CapReached
from chatsite.lib.markdown import plain_text
from chatsite.runtime import database, logs
from chatsite.tenants.access.storefronts import storefronts
from chatsite.tenants.scope import tenant_scope
from chatsite.tenants.storage.journal import Journal
from conversations import strings
from conversations.engine.runs import tally
from conversations.engine.runs.escalation import AT_THE_CAP, Escalation
from conversations.engine.runs.feed import Feed
from conversations.engine.runs.transcript import Transcript
from conversations.engine.turns import approvals, events, storage
from conversations.engine.turns.events import (
    Done,
    Event,
    Failed,
    Receipt,
    Started,
    TextDelta,
    ToolCalled,
    ToolReturned,
    failure,
)
from conversations.engine.turns.turn import Turn
from conversations.handoff.tool import is_transfer
from conversations.models import Approval, Handoff, Run, new_id

logger = logging.getLogger(__name__)

TURN_TIMEOUTS = 5
"""A whole turn may last this many times as long as its model may be silent."""
SAVE_PAUSES = (0.2, 1, 3)


class LiveRun:
    def __init__(self, turn: Turn) -> None:
        tenant, customer = turn.caller.tenant, turn.caller.customer
        conversation_id = turn.conversation.pk if turn.conversation else new_id()
        self.turn, self.feed = turn, Feed()
        self.row = Run(
            tenant_id=tenant.pk,
            conversation_id=conversation_id,
            protocol=turn.protocol,
            idempotency_key=turn.idempotency_key,
            request_digest=turn.attempt.digest,
            task_id=turn.task_id,
            protocol_data=turn.protocol_data,
        )
        self._journal = Journal(partial(storage.reach_checkpoint, self.row))
        self._transcript = Transcript(self.row, self.feed, self._journal)
        self._context = core.RunContext(
            tenant_id=tenant.pk,
            tenant=tenant.slug,
            customer_id=customer.pk,
            customer=customer.external_id,
            email=customer.email,
            agent=turn.served.config.slug,
            conversation_id=conversation_id,
            run_id=self.row.id,
            journal=self._journal,
            sandbox_of=(tenant.sandbox_of_id or tenant.pk) if tenant.is_sandbox else None,
            use_cache=not tenant.is_sandbox,
            has_budget=turn.served.has_budget,
            trace_parent=trace_context.get_current(),
            trace_id=self.row.id.hex,
        )
        self._stop_reason: str | None = None
        self._history: list[core.Message] = []
        self._escalation = Escalation(turn, self.row)
        self._interruptible = False
        self._watchers = 0
        self._patience: asyncio.TimerHandle | None = None
        loop = asyncio.get_running_loop()
        self.opened: asyncio.Future[Exception | None] = loop.create_future()
        # In the request's context, the task would lose its executor when the request ends.
        self.task = loop.create_task(self._execute(), context=Context())

    def stop(self, reason: str = "stopped") -> None:
        """The first reason counts. Opening and closing are never cut short."""
        if self._stop_reason is None:
            self._stop_reason = reason
            if self._interruptible:
                self.task.cancel()

    def count_watchers(self, change: int) -> None:
        """With no change, it says that another process has one."""
        self._watchers += change
        if self._patience:
            self._patience.cancel()
        if self._watchers or self.task.done() or (seconds := self.turn.unwatched_seconds) is None:
            return
        if seconds:
            self._patience = asyncio.get_running_loop().call_later(seconds, self.stop)
        else:
            self.stop()

    async def _execute(self) -> None:
        with tenant_scope(self.row.tenant_id), logs.about(logs.Subject(self._log_ids, self._private_texts)):
            try:
                opening = await database.write(storage.open_run, self.turn, self.row)
            except Exception as refusal:
                self.opened.set_result(refusal)
                return
            self.feed.publish(Started(self.row.conversation_id, self.row.id))
            self.opened.set_result(None)
            self._history = opening.history
            last: list[Event] = [failure("interrupted")]
            try:
                last = await self._close(await self._work(opening), opening.settled)
            finally:
                for event in last:
                    self.feed.publish(event)
            self._log(last[-1])
            await self._escalation.tell_pages()

    def _log(self, ending: Event) -> None:
        if not self._context.sandbox_of:
            outcome = ending.finish_reason if isinstance(ending, Done) else getattr(ending, "code", "")
            fields = {"protocol": self.turn.protocol, "outcome": outcome, "tokens": self._context.usage.total}
            logger.info("Turn ended.", extra={"fields": fields | {"first_token_ms": self._transcript.first_token_ms}})

    def _log_ids(self) -> dict[str, object]:
        return {"trace_id": self._context.trace_id, "tenant": self._context.tenant, "run_id": self.row.id}

    def _private_texts(self) -> list[str]:
        return [self.turn.text or "", *(message.text for message in self._history), events.dump(self.feed.events)]

    async def _work(self, opening: storage.Opening) -> Done | Failed:
        history, settled = opening.history, opening.settled
        for event in self._escalation.greet(opening):
            self.feed.publish(event)
        if opening.handoff:
            return Done(core.Usage(), "handoff")
        for approval in settled.closed:
            self._report(approval, approvals.closing_result(approval))
        for approval in settled.approved:
            history.append((await self._carry_out(approval)).message())
        if settled.waiting:
            if self.turn.text is not None:
                self._transcript.add_aside(await self._in_their_language("use_button"))
            return Done(core.Usage(), "approval_required")
        ending = await self._answer(history)
        if isinstance(ending, Failed) and settled.approved:
            # Not every protocol shows receipts, and the failure must not pass for the action's.
            receipts = " ".join(plain_text(approval.outcome_text) for approval in settled.approved)
            return Failed(ending.code, f"{receipts} The assistant couldn't add its reply.")
        return ending

    async def _in_their_language(self, name: str) -> str:
        storefront = await storefronts.get(self.turn.caller.tenant.slug)
        return strings.in_language(strings.best_language(self.turn.accept_language), storefront)[name]

    async def _carry_out(self, approval: Approval) -> core.ToolResult:
        """Neither Stop nor a deadline reaches this part of a run."""
        agent, consent = self.turn.agent, core.Consent(approval.summary, approval.decided_by)
        self.feed.publish(ToolCalled(approval.call_id, approval.tool, approval.arguments, confirmed=True))
        result = await agent.run_confirmed(approval.call, consent, self._context)
        approvals.record_outcome(approval, result, agent.tool_named(approval.tool), self._journal)
        self._transcript.add_result(result)
        with suppress(DatabaseError, storage.LeaseLost):  # It stays queued for the closing transaction.
            await self._journal.flush(even_if_ended=True)  # Even a run that was given up records what it did.
        self._report(approval, result)
        return result

    def _report(self, approval: Approval, result: core.ToolResult) -> None:
        self.feed.publish(ToolReturned(approval.call_id, result.content))
        self.feed.publish(
            Receipt(
                approval.pk, approval.tool, approval.arguments, approval.status, approval.outcome_text, approval.reason
            )
        )

    async def _answer(self, history: list[core.Message]) -> Done | Failed:
        agent = self.turn.agent
        seconds = TURN_TIMEOUTS * max(model.timeout_seconds for model in (agent.model, *agent.fallbacks))
        deadline = asyncio.get_running_loop().call_later(seconds, self.stop, "timeout")
        try:
            self._interruptible = True
            if self._stop_reason is None and (reason := await self._relay(agent.run(history, self._context))):
                return Done(self._context.usage, reason)
        except asyncio.CancelledError:
            self.task.uncancel()
        except CapReached:
            self._escalation.reason = Handoff.Reason.BUDGET
            self._transcript.add_text(TextDelta(AT_THE_CAP))
            return Done(self._context.usage, "handoff")
        except core.ProviderError as error:
            logger.warning("Run %s failed with %s: %s", self.row.id, error.code, error)
            return failure(error.code)
        except storage.LeaseLost:
            return failure("interrupted")
        except (OperationalError, InterfaceError) as error:
            logger.error("The database is unavailable: %s", error)
            return failure("storage_error")
        except Exception:
            logger.exception("Run %s failed.", self.row.id)
            return failure("internal_error")
        finally:
            self._interruptible = False
            deadline.cancel()
        if self._stop_reason == "stopped":
            return Done(self._context.usage, "stopped")
        return failure(self._stop_reason or "interrupted")

    async def _relay(self, stream: AsyncGenerator[core.AgentUpdate, None]) -> str | None:
        """Return the finish reason, or `None` if the run was stopped and something swallowed the cancellation."""
        transcript, reason = self._transcript, "stop"
        async with aclosing(stream) as updates:
            async for update in updates:
                if type(update) is core.ToolResult:
                    transcript.add_result(update)
                    if is_transfer(update):
                        self._escalation.reason = Handoff.Reason.AGENT
                    await self._journal.flush()
                if self._stop_reason:
                    break
                if type(update) is TextDelta:
                    transcript.add_text(update)
                elif type(update) is core.ToolRound:
                    transcript.add_round(update)
                elif type(update) is core.Finish:
                    reason, transcript.replay = update.reason, update.replay
        return None if self._stop_reason else "handoff" if self._escalation.reason else reason

    async def _close(self, ending: Done | Failed, settled: approvals.Settled) -> list[Event]:
        """Store the outcome and return the last events. `done` is only ever sent for a turn that is saved."""
        reason = ending.finish_reason if isinstance(ending, Done) else ""
        requests = self._transcript.end(reason, self.turn.served.config.approval_minutes)
        model = self._answering_model(reason)
        closing = await self._escalation.conclude(ending, model, self._journal)
        last = [*map(approvals.asked, settled.waiting), *requests, *closing]
        log = [*self.feed.events, *last]
        usage, status = self._context.usage, _status_of(ending)
        close = partial(
            storage.close_run,
            self.row,
            self._context.customer_id,
            status=status,
            model=model,
            finish_reason=reason,
            error_code=ending.code if isinstance(ending, Failed) else "",
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            first_token_ms=self._transcript.first_token_ms,
            trace_id=self._context.trace_id,
            events=events.dump(log),
        )
        self._journal.add(close)
        if self.turn.fingerprint and status == Run.Status.COMPLETED:
            self._journal.add(partial(storage.set_fingerprint, self.row, self.turn.fingerprint(log)))
        self._journal.add(partial(tally.record, self._context, model, self._own_figures(ending)))
        try:
            await self._save()
        except storage.LeaseLost:
            return [failure("interrupted")]
        except Exception:
            logger.exception("Run %s could not be saved.", self.row.id)
            return [failure("storage_error")]
        if reason == "stop":
            for callback in self._context.on_delivered:
                await callback(self._transcript.texts)
        return last

    def _answering_model(self, finish_reason: str) -> str:
        asked = [name for name in self._context.figures if name]
        return asked[-1] if asked else "" if finish_reason == "handoff" else self.turn.agent.model.model[:200]

    def _own_figures(self, ending: Done | Failed) -> Counter[str]:
        first_token = self._transcript.first_token_ms
        own = Counter(turns=1, conversations=int(not self.turn.conversation), errors=int(isinstance(ending, Failed)))
        return own if first_token is None else own + Counter(first_tokens=1, first_token_ms=first_token)

    async def _save(self) -> None:
        for pause in SAVE_PAUSES:
            try:
                return await self._journal.flush()
            except (OperationalError, InterfaceError):
                await asyncio.sleep(pause)
        await self._journal.flush()


def _status_of(ending: Done | Failed) -> str:
    if isinstance(ending, Failed):
        return Run.Status.INTERRUPTED if ending.code == "interrupted" else Run.Status.FAILED
    return Run.Status.STOPPED if ending.finish_reason == "stopped" else Run.Status.COMPLETED
