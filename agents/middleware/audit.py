"""Records every tool call, whatever becomes of it."""

import time

from agents.core import CallNext, Invocation, ToolResult
from agents.models import ToolAudit
from agents.models.records import run_fields

MAX_ARGUMENT_CHARACTERS = 4000
REFUSALS = ("refused", "invalid", "unknown_tool")


async def audit_call(invocation: Invocation, call_next: CallNext) -> ToolResult:
    """Tool middleware that writes the audit log. A call that may change something is saved before it runs."""
    context, call, tool, consent = invocation.context, invocation.call, invocation.tool, invocation.consent
    if (journal := context.state.journal) is None:
        return await call_next(invocation)
    entry = ToolAudit(
        **run_fields(context),
        tool=call.name[:100],
        call_id=call.id,
        arguments=call.arguments[:MAX_ARGUMENT_CHARACTERS],
        outcome=ToolAudit.Outcome.INTERRUPTED,
        decided_by=consent.given_by if consent else "",
        trace_id=context.state.trace_id,
    )
    may_write = tool is not None and not (tool.read_only or tool.on_client or tool.confirm and not consent)
    started = time.perf_counter()
    try:
        if may_write:
            # Saved first: a crash must not leave a change that the log knows nothing of.
            journal.add(entry.save)
            await journal.flush()
        result = await call_next(invocation)
        entry.outcome = result.outcome
        entry.arguments = result.call.arguments[:MAX_ARGUMENT_CHARACTERS]  # Middleware may have changed them.
        if result.outcome in REFUSALS:
            context.state.count(refused_calls=1)
        if result.outcome != "ok" and isinstance(value := result.value, dict):
            entry.reason = str(value.get("error", ""))[:100]
        return result
    finally:
        entry.duration_ms = round((time.perf_counter() - started) * 1000)
        journal.add(entry.save if may_write else entry)
