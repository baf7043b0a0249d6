"""Builds the two objects that identify a run: its database row, and the context that the agent acts in."""

from opentelemetry import context as trace_context

from agents.core.context import Journal, RunContext, RunState
from chatsite.lib.texts import ENGLISH
from conversations.engine.turns.turn import Turn
from conversations.models import Run, new_id


def unsaved_row(turn: Turn) -> Run:
    return Run(
        tenant_id=turn.caller.tenant.pk,
        conversation_id=turn.conversation.pk if turn.conversation else new_id(),
        protocol=turn.protocol,
        language=turn.language,
        idempotency_key=turn.idempotency_key,
        request_digest=turn.attempt.digest,
        task_id=turn.task_id,
        protocol_data=turn.protocol_data,
    )


def run_context(turn: Turn, row: Run, journal: Journal) -> RunContext:
    """Build the run's context. Call it in the request's task, so that the run's spans join the request's trace."""
    tenant, customer = turn.caller.tenant, turn.caller.customer
    return RunContext(
        tenant_id=tenant.pk,
        tenant=tenant.slug,
        shop_name=tenant.name,
        time_zone=tenant.time_zone,
        customer_id=customer.pk,
        customer=customer.external_id,
        email=customer.email,
        language=row.language or ENGLISH,
        agent=turn.served.config.slug,
        conversation_id=row.conversation_id,
        run_id=row.id,
        sandbox_of=(tenant.sandbox_of_id or tenant.pk) if tenant.is_sandbox else None,
        use_cache=not tenant.is_sandbox,
        has_budget=turn.served.has_budget,
        state=RunState(journal=journal, trace_parent=trace_context.get_current(), trace_id=row.id.hex),
    )
