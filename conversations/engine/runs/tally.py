"""What a run adds to the dashboard's figures."""

from collections import Counter
from typing import Any

from django.dispatch import receiver

from agents.core import RunContext
from agents.usage.metering import TESTS, errand_ended
from chatsite.tenants.scope import tenant_scope
from conversations import figures


def turn_counts(*, is_first: bool, has_failed: bool, first_token_ms: int | None) -> Counter[str]:
    """Return what the turn itself counts for, apart from its model and tool calls."""
    counts = Counter(turns=1, conversations=int(is_first), errors=int(has_failed))
    if first_token_ms is not None:
        counts += Counter(first_tokens=1, first_token_ms=first_token_ms)
    return counts


def record(context: RunContext, model: str, of_turn: Counter[str]) -> None:
    """Store the run's counts. `model` is credited with the turn, and with whatever was counted under no model."""
    counts = context.state.counts_by_model
    by_model = {name: amounts for name, amounts in counts.items() if name}
    by_model[model] = by_model.get(model, Counter()) + counts.get("", Counter()) + of_turn
    for name, amounts in sorted(by_model.items()):
        if context.sandbox_of:
            with tenant_scope(context.sandbox_of):
                figures.count(context.sandbox_of, TESTS, name, {cost: amounts[cost] for cost in figures.COSTS}, None)
        else:
            figures.count(context.tenant_id, context.agent, name, amounts, context.conversation_id)


@receiver(errand_ended)
def _record_errand(context: RunContext, **signal: Any) -> None:
    for name, amounts in sorted(context.state.counts_by_model.items()):
        figures.count(context.tenant_id, context.agent, name, amounts, None)
