"""One turn from start to end, in the order in which it happens. `LiveRun._execute` is the outline.

A run is its own task, and connections only watch it, so a turn is saved whatever becomes of its connection.
"""

import asyncio
import dataclasses
import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from contextvars import Context
from functools import partial

from django.db import Error as DatabaseError
from django.db import InterfaceError, OperationalError

from agents import core
from agents.middleware import cache
from agents.usage.caps import CapReached
from chatsite.lib.markdown import plain_text
from chatsite.lib.texts import Text
from chatsite.runtime import database, logs
from chatsite.tenants.access.storefronts import storefronts
from chatsite.tenants.models import Storefront
from chatsite.tenants.scope import tenant_scope
from chatsite.tenants.storage.journal import Journal
from conversations import strings
from conversations.engine.runs import preparing, tally
from conversations.engine.runs.escalation import Escalation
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
from conversations.models import Approval, Handoff, Run

logger = logging.getLogger(__name__)

TURN_TIMEOUTS = 5
"""A whole turn may last this many times as long as its model may be silent."""
SAVE_PAUSES = (0.2, 1, 3)
"""The seconds to wait after each failed attempt at the closing transaction."""


class LiveRun:
    """One turn under way in this process. Making one does nothing: `start` begins the work."""

    task: asyncio.Task[None]
    """Set by `start`."""

    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.row = preparing.unsaved_row(turn)
        self.feed = Feed()
        self._journal = Journal(partial(storage.reach_checkpoint, self.row))
        self._context = preparing.run_context(turn, self.row, self._journal)
        self._state = self._context.state
        self._transcript = Transcript(self.row, self.feed, self._journal)
        self._escalation = Escalation(turn, self.row)
        self._history: list[core.Message] = []
        self.opening_ended = asyncio.Event()
        self._refusal: Exception | None = None
        self._stop_reason: str | None = None
        self._interruptible = False
        self._watchers = 0
        self._unwatched_timer: asyncio.TimerHandle | None = None

    def start(self) -> None:
        # In the request's context, the task would lose its executor when the request ends.
        self.task = asyncio.create_task(self._execute(), context=Context())

    async def wait_until_open(self) -> None:
        """Return once the client's message is stored, or raise whatever kept the turn from opening."""
        await self.opening_ended.wait()
        if self._refusal:
            raise self._refusal

    async def _execute(self) -> None:
        """The whole turn: open it, respond, save the outcome, and only then tell the watchers how it ended."""
        with tenant_scope(self.row.tenant_id), logs.about(logs.Subject(self._log_ids, self._private_texts)):
            opening = await self._open()
            self.opening_ended.set()
            if opening is None:
                return
            last_events: list[Event] = [self._failure("interrupted")]
            try:
                ending = await self._respond(opening)
                last_events = await self._close(ending, opening.settled)
            finally:
                for event in last_events:
                    self.feed.publish(event)
            self._log(last_events[-1])
            await self._escalation.tell_pages()

    async def _open(self) -> storage.Opening | None:
        """Claim the conversation and store what the client sent. Return `None` if that is refused."""
        try:
            opening = await database.write(storage.open_run, self.turn, self.row)
        except Exception as refusal:
            self._refusal = refusal
            return None
        self._history = opening.history
        self.feed.publish(Started(self.row.conversation_id, self.row.id, self.row.language))
        return opening

    async def _respond(self, opening: storage.Opening) -> Done | Failed:
        """Act on the customer's decisions, then have the agent answer unless staff or a confirmation come first."""
        history, settled = opening.history, opening.settled
        for event in self._escalation.opening_events(opening):
            self.feed.publish(event)
        if opening.handoff:
            return Done(core.Usage(), "handoff")
        for approval in settled.closed:
            self._publish_receipt(approval, approvals.closing_result(approval))
        for approval in settled.approved:
            result = await self._carry_out(approval)
            history.append(result.message())
        if settled.waiting:
            if self.turn.text is not None:
                self._transcript.add_aside(await self._in_shops_wording("use_button"))
            return Done(core.Usage(), "approval_required")
        ending = await self._answer(history)
        if isinstance(ending, Failed) and settled.approved:
            # Not every protocol shows receipts, and the customer must not think that the action failed.
            receipts = " ".join(plain_text(approval.outcome_text) for approval in settled.approved)
            return Failed(ending.code, f"{receipts} {Text('no_reply').in_language(self._context.language)}")
        return ending

    async def _in_shops_wording(self, name: str) -> str:
        tenant = self.turn.caller.tenant
        storefront = Storefront(tenant=tenant) if tenant.is_sandbox else await storefronts.get(tenant.slug)
        return strings.in_language(self._context.language, storefront)[name]

    def _failure(self, code: str) -> Failed:
        return failure(code, self._context.language)

    async def _carry_out(self, approval: Approval) -> core.ToolResult:
        """Run a call that the customer approved. Neither Stop nor a deadline can interrupt this."""
        agent, consent = self.turn.agent, core.Consent(approval.summary, approval.decided_by)
        self.feed.publish(ToolCalled(approval.call_id, approval.tool, approval.arguments, confirmed=True))
        # The summary is worded again and compared, so a change of language must not pass for a change of details.
        context = dataclasses.replace(self._context, language=approval.language)
        result = await agent.run_confirmed(approval.call, consent, context)
        approvals.record_outcome(approval, result, agent.tool_named(approval.tool), self._journal)
        self._transcript.add_result(result)
        with suppress(DatabaseError, storage.LeaseLost):  # It stays queued for the closing transaction.
            await self._journal.flush(even_if_ended=True)  # Even a run that was given up records what it did.
        self._publish_receipt(approval, result)
        self._transcript.add_cards(result, agent.tool_named(approval.tool))
        return result

    def _publish_receipt(self, approval: Approval, result: core.ToolResult) -> None:
        self.feed.publish(ToolReturned(approval.call_id, result.content))
        self.feed.publish(
            Receipt(
                approval.pk, approval.tool, approval.arguments, approval.status, approval.outcome_text, approval.reason
            )
        )

    async def _answer(self, history: list[core.Message]) -> Done | Failed:
        """Run the agent, and turn whatever ends it into an event. Only this step can be stopped."""
        agent = self.turn.agent
        seconds = TURN_TIMEOUTS * max(model.timeout_seconds for model in (agent.model, *agent.fallbacks))
        deadline = asyncio.get_running_loop().call_later(seconds, self.stop, "timeout")
        try:
            self._interruptible = True
            if self._stop_reason is None and (reason := await self._relay(agent.run(history, self._context))):
                return Done(self._state.usage, reason)
        except asyncio.CancelledError:
            self.task.uncancel()
        except CapReached:
            self._escalation.reason = Handoff.Reason.BUDGET
            self._transcript.add_text(TextDelta(Text("turn.at_the_cap").in_language(self._context.language)))
            return Done(self._state.usage, "handoff")
        except core.ProviderError as error:
            logger.warning("Run %s failed with %s: %s", self.row.id, error.code, error)
            return self._failure(error.code)
        except storage.LeaseLost:
            return self._failure("interrupted")
        except (OperationalError, InterfaceError) as error:
            logger.error("The database is unavailable: %s", error)
            return self._failure("storage_error")
        except Exception:
            logger.exception("Run %s failed.", self.row.id)
            return self._failure("internal_error")
        finally:
            self._interruptible = False
            deadline.cancel()
        if self._stop_reason == "stopped":
            return Done(self._state.usage, "stopped")
        return self._failure(self._stop_reason or "interrupted")

    async def _relay(self, stream: AsyncGenerator[core.AgentUpdate, None]) -> str | None:
        """Pass the agent's updates to the transcript. Return the finish reason, or `None` if the run was stopped."""
        transcript, reason = self._transcript, "stop"
        async with aclosing(stream) as updates:
            async for update in updates:
                if type(update) is core.ToolResult:
                    transcript.add_result(update)
                    transcript.add_cards(update, self.turn.agent.tool_named(update.call.name))
                    if is_transfer(update):
                        self._escalation.reason = Handoff.Reason.AGENT
                    await self._journal.flush()
                if self._stop_reason:  # Middleware may have swallowed the cancellation.
                    break
                if type(update) is TextDelta:
                    transcript.add_text(update)
                elif type(update) is core.ToolRound:
                    transcript.add_round(update)
                elif type(update) is core.Finish:
                    reason, transcript.replay = update.reason, update.replay
        if self._stop_reason:
            return None
        return "handoff" if self._escalation.reason else reason

    async def _close(self, ending: Done | Failed, settled: approvals.Settled) -> list[Event]:
        """Save the outcome, cache the replies and return the last events. Only a saved turn ends in `Done`."""
        reason = ending.finish_reason if isinstance(ending, Done) else ""
        requests = self._transcript.end(reason, self.turn.served.config.approval_minutes)
        model = self._state.answering_model
        if not model and reason != "handoff":
            model = self.turn.agent.model.model[:200]
        closing = await self._escalation.conclude(ending, model, self._journal)
        last_events = [*map(approvals.asked, settled.waiting), *requests, *closing]
        log = [*self.feed.events, *last_events]
        usage, status = self._state.usage, _status_of(ending)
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
            trace_id=self._state.trace_id,
            events=events.dump(log),
        )
        self._journal.add(close)
        if self.turn.fingerprint and status == Run.Status.COMPLETED:
            self._journal.add(partial(storage.set_fingerprint, self.row, self.turn.fingerprint(log)))
        counts = tally.turn_counts(
            is_first=not self.turn.conversation,
            has_failed=isinstance(ending, Failed),
            first_token_ms=self._transcript.first_token_ms,
        )
        self._journal.add(partial(tally.record, self._context, model, counts))
        try:
            await self._save()
        except storage.LeaseLost:
            return [self._failure("interrupted")]
        except Exception:
            logger.exception("Run %s could not be saved.", self.row.id)
            return [self._failure("storage_error")]
        if reason == "stop":
            await cache.store_delivered(self._state.replies_to_cache, self._transcript.texts)
        return last_events

    async def _save(self) -> None:
        """Flush the journal, trying again while the database is briefly unavailable."""
        for pause in SAVE_PAUSES:
            try:
                return await self._journal.flush()
            except (OperationalError, InterfaceError):
                await asyncio.sleep(pause)
        await self._journal.flush()

    def _log(self, ending: Event) -> None:
        if not self._context.sandbox_of:
            outcome = ending.finish_reason if isinstance(ending, Done) else getattr(ending, "code", "")
            fields = {"protocol": self.turn.protocol, "outcome": outcome, "tokens": self._state.usage.total}
            logger.info("Turn ended.", extra={"fields": fields | {"first_token_ms": self._transcript.first_token_ms}})

    def _log_ids(self) -> dict[str, object]:
        return {"trace_id": self._state.trace_id, "tenant": self._context.tenant, "run_id": self.row.id}

    def _private_texts(self) -> list[str]:
        return [self.turn.text or "", *(message.text for message in self._history), events.dump(self.feed.events)]

    # The rest is called from outside the run's task.

    def stop(self, reason: str = "stopped") -> None:
        """Interrupt the agent's answer. The first reason given counts. Opening and closing are never cut short."""
        if self._stop_reason is None:
            self._stop_reason = reason
            if self._interruptible:
                self.task.cancel()

    def add_watcher(self) -> None:
        self._watchers += 1
        self.restart_unwatched_timer()

    def remove_watcher(self) -> None:
        self._watchers -= 1
        self.restart_unwatched_timer()

    def restart_unwatched_timer(self) -> None:
        """If no connection of this process is watching, stop the run `Turn.unwatched_seconds` from now."""
        if self._unwatched_timer:
            self._unwatched_timer.cancel()
        if self._watchers or self.task.done() or (seconds := self.turn.unwatched_seconds) is None:
            return
        if seconds:
            self._unwatched_timer = asyncio.get_running_loop().call_later(seconds, self.stop)
        else:
            self.stop()


def _status_of(ending: Done | Failed) -> str:
    if isinstance(ending, Failed):
        return Run.Status.INTERRUPTED if ending.code == "interrupted" else Run.Status.FAILED
    return Run.Status.STOPPED if ending.finish_reason == "stopped" else Run.Status.COMPLETED
