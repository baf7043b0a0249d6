"""Adds to the daily counts that the dashboard shows."""

from collections.abc import Mapping
from datetime import date
from uuid import UUID

from django.utils import timezone

from chatsite.tenants.storage import prepared
from conversations.models import DailyFigures, Mark

KEY = ("tenant_id", "day", "agent", "model")
COUNTERS = tuple(field.name for field in DailyFigures._meta.fields if field.get_internal_type() == "BigIntegerField")
COSTS = ("model_calls", "unpriced_calls", "tokens", "microdollars")
MARKED = {
    "conversations": "Begun",
    "turns": "With an answer",
    "handoffs": "Handed off",
    "rated_up": "Rated helpful",
    "rated_down": "Rated not helpful",
    "cache_hits": "With a cache hit",
    "errors": "With an error",
    "refused_calls": "With a refused tool call",
    "withheld": "With a withheld statement",
}


def count(
    tenant_id: int,
    agent: str,
    model: str,
    amounts: Mapping[str, int],
    conversation_id: UUID | None,
    day: date | None = None,
) -> None:
    """Add amounts to a day's figures, and link the conversation to those that it changed.

    Call it last in a transaction, since a tenant's turns queue on these rows.
    """
    key = dict(zip(KEY, (tenant_id, day or timezone.localdate(), agent, model[:200]), strict=True))
    if conversation_id:
        marked = [name for name in MARKED if amounts.get(name)]
        prepared.insert(
            Mark(**key, figure=name, conversation_id=conversation_id) for name in marked if amounts[name] > 0
        )
        for name in (name for name in marked if amounts[name] < 0):
            marks = Mark.objects.filter(**key, figure=name, conversation=conversation_id)
            Mark.objects.filter(pk__in=list(marks.values_list("pk", flat=True)[:1])).delete()
    prepared.accumulate(DailyFigures, key, {name: amounts.get(name, 0) for name in COUNTERS})
