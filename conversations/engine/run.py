"""A run is its own task. Connections only watch it."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing
from contextvars import Context
from functools import partial

from django.db import InterfaceError, OperationalError
from opentelemetry import context as trace_context

from agents import core
from chatsite.tenants import database
from chatsite.tenants.journal import Journal
from chatsite.tenants.scope import tenant_scope
from conversations.engine import storage
from conversations.engine.events import Done, Event, Failed, Started, TextDelta, failure
from conversations.engine.feed import Feed
from conversations.engine.transcript import Transcript
from conversations.engine.turn import Turn
from conversations.models import Run, new_id

logger = logging.getLogger(__name__)

TURN_TIMEOUTS = 5
"""A whole turn may last this many times as long as its model may be silent."""
SAVE_PAUSES = (0.2, 1, 3)


class LiveRun:
    def __init__(self, turn: Turn) -> None:
        tenant, customer = turn.caller.tenant, turn.caller.customer
        conversation_id = turn.conversation.pk if turn.conversation else new_id()
        self.turn, self.feed = turn, Feed()
        self.row = Run(tenant_id=tenant.pk, conversation_id=conversation_id, protocol=turn.protocol)
        self._journal = Journal()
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
            use_cache=True,
            trace_parent=trace_context.get_current(),
            trace_id=self.row.id.hex,
        )
        self._stop_reason: str | None = None
        self._interruptible = False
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

    async def _execute(self) -> None:
        with tenant_scope(self.row.tenant_id):
            try:
                history = await database.write(storage.open_run, self.turn, self.row)
            except Exception as refusal:
                self.opened.set_result(refusal)
                return
            self.feed.publish(Started(self.row.conversation_id, self.row.id))
            self.opened.set_result(None)
            ending: Done | Failed = failure("interrupted")
            try:
                ending = await self._close(await self._answer(history))
            finally:
                self.feed.publish(ending)

    async def _answer(self, history: list[core.Message]) -> Done | Failed:
        agent = self.turn.served.agent
        seconds = TURN_TIMEOUTS * max(model.timeout_seconds for model in (agent.model, *agent.fallbacks))
        deadline = asyncio.get_running_loop().call_later(seconds, self.stop, "timeout")
        try:
            self._interruptible = True
            if self._stop_reason is None and (reason := await self._relay(agent.run(history, self._context))):
                return Done(self._context.usage, reason)
        except asyncio.CancelledError:
            self.task.uncancel()
        except core.ProviderError as error:
            logger.warning("Run %s failed with %s: %s", self.row.id, error.code, error)
            return failure(error.code)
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
                    await self._journal.flush()
                if self._stop_reason:
                    break
                if type(update) is TextDelta:
                    transcript.add_text(update)
                elif type(update) is core.ToolRound:
                    transcript.add_round(update)
                elif type(update) is core.Finish:
                    reason = update.reason
        return None if self._stop_reason else reason

    async def _close(self, ending: Done | Failed) -> Done | Failed:
        """Store the outcome. `done` is only ever sent for a turn that is saved."""
        self._transcript.end()
        usage, status = self._context.usage, _status_of(ending)
        close = partial(
            storage.close_run,
            self.row,
            self._context.customer_id,
            status=status,
            finish_reason=ending.finish_reason if isinstance(ending, Done) else "",
            error_code=ending.code if isinstance(ending, Failed) else "",
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            first_token_ms=self._transcript.first_token_ms,
            trace_id=self._context.trace_id,
        )
        self._journal.add(close)
        try:
            await self._save()
        except storage.LeaseLost:
            return failure("interrupted")
        except Exception:
            logger.exception("Run %s could not be saved.", self.row.id)
            return failure("storage_error")
        if isinstance(ending, Done) and ending.finish_reason == "stop":
            for callback in self._context.on_delivered:
                await callback(self._transcript.texts)
        return ending

    async def _save(self) -> None:
        for pause in SAVE_PAUSES:
            try:
                return await self._journal.flush()
            except (OperationalError, InterfaceError):
                await asyncio.sleep(pause)
        await self._journal.flush()


class Watch:
    """One connection's view of a run."""

    def __init__(self, run: LiveRun) -> None:
        self._run = run

    def batches(self) -> AsyncGenerator[list[Event], None]:
        return self._run.feed.follow()

    def release(self) -> None:
        """The connection has ended. Safe to repeat."""
        self._run.stop()


def _status_of(ending: Done | Failed) -> str:
    if isinstance(ending, Failed):
        return Run.Status.INTERRUPTED if ending.code == "interrupted" else Run.Status.FAILED
    return Run.Status.STOPPED if ending.finish_reason == "stopped" else Run.Status.COMPLETED
