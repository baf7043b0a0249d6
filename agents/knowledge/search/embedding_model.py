"""Which provider's embedding model a tenant's help centre may be sent to."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from django.conf import settings

from agents.assembly import operator_models
from agents.core import ModelMisconfigured, ModelSpec
from agents.models import ModelSettings
from agents.providers.routing import provider_for
from agents.usage import caps
from agents.usage.prices import priced_embedding_model

LOCAL = "local:"

Embed = Callable[[str, list[str]], Awaitable[tuple[Any, int | None]]]
"""Gives the vectors that a named model makes of some texts, and the tokens that the provider counted."""


class EmbeddingModel(NamedTuple):
    spec: ModelSpec
    embed: Embed


def chosen_embedding_model() -> EmbeddingModel | None:
    """The provider's embedding model that this tenant uses, if any.

    Needs the tenant's scope. Raises `ModelMisconfigured`.
    """
    rows = list(ModelSettings.objects.all())
    if row := next((row for row in rows if row.in_use and row.embedding_model), None):
        server, name = row.spec(), row.embedding_model
    elif rows or not settings.AI_EMBEDDING_MODEL or settings.AI_EMBEDDING_MODEL.startswith(LOCAL):
        return None  # A tenant with a model of its own, in use or not, has not agreed to the operator's provider.
    else:
        server, name = operator_models()[0], settings.AI_EMBEDDING_MODEL
    if (embed := getattr(provider_for(server), "embed", None)) is None:
        raise ModelMisconfigured(f"The {server.provider} provider has no embeddings.")
    spec = priced_embedding_model(server, name)
    if not spec.prices and caps.has_cap_in_dollars():
        raise ModelMisconfigured(caps.no_price(name, "embedding_price"))
    return EmbeddingModel(spec, embed)
