"""What a run adds to the dashboard's figures."""

from collections import Counter
from typing import Any

from django.dispatch import receiver

from agents.core import RunContext
from agents.usage.metering import TESTS, errand_ended
from chatsite.tenants.scope import tenant_scope
from conversations import figures


def record(context: RunContext, model: str, own: Counter[str]) -> None:
    """`own` and the context's nameless figures count for `model`."""
    by_model = {name: amounts for name, amounts in context.figures.items() if name}
    by_model[model] = by_model.get(model, Counter()) + context.figures.get("", Counter()) + own
    for name, amounts in sorted(by_model.items()):
        if context.sandbox_of:
            with tenant_scope(context.sandbox_of):
                figures.count(context.sandbox_of, TESTS, name, {cost: amounts[cost] for cost in figures.COSTS}, None)
        else:
            figures.count(context.tenant_id, context.agent, name, amounts, context.conversation_id)


@receiver(errand_ended)
def _record_errand(context: RunContext, **signal: Any) -> None:
    for name, amounts in sorted(context.figures.items()):
        figures.count(context.tenant_id, context.agent, name, amounts, None)
