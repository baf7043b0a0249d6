"""Which models are known to reason, and so need room for that in a reply's limit.

It follows from the tenant's ledger and the turn so far, so it is the same in every process.
"""

import dataclasses

from agents.core import ModelSpec, RunContext
from agents.models import ModelCall
from chatsite.tenants.models import changes
from chatsite.tenants.scope import tenant_scope

REASONING_TOKENS = 2048
RECENT_CALLS = 200
TOPIC = "reasoning"
"""Announced when a model is newly seen to reason, so that agents are built again from the ledger."""


def with_known_reasoning(tenant_id: int, models: list[ModelSpec]) -> list[ModelSpec]:
    """Mark the models that reasoned in one of the tenant's recent calls."""
    with tenant_scope(tenant_id):
        recent = ModelCall.objects.order_by("-id").values_list("provider", "model", "reasoning_tokens")[:RECENT_CALLS]
        reasoned = {(provider, model) for provider, model, tokens in recent if tokens}
    return [dataclasses.replace(spec, has_reasoned=(spec.provider, spec.model[:200]) in reasoned) for spec in models]


def has_reasoned(model: ModelSpec, context: RunContext) -> bool:
    return model.has_reasoned or model.source in context.state.reasoning_models


def note_reasoning(model: ModelSpec, context: RunContext) -> None:
    """Tell the rest of this turn that the model reasons, and every process once the turn's ledger rows are saved."""
    if has_reasoned(model, context):
        return
    context.state.reasoning_models.add(model.source)
    if context.state.journal and context.conversation_id:  # Or each of a judge's calls would be news.
        context.state.journal.add(lambda: changes.announce(TOPIC))
