"""Search by meaning, where an embedding model is set: the tenant's provider's, the operator's, or a local one."""

import asyncio
import functools
import hashlib
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import numpy as np
from django.conf import settings
from django.db.models.functions import Length
from numpy.typing import NDArray

from agents.core import ModelMisconfigured, ProviderError, RunContext, Usage
from agents.core.errors import ModelTimeout
from agents.core.tokens import most_tokens
from agents.knowledge.search.embedding_model import LOCAL, EmbeddingModel, chosen_embedding_model
from agents.middleware.watchdog import MAX_REPORTED_TOKENS
from agents.models import Passage
from agents.providers import health
from agents.usage.caps import CapReached
from agents.usage.metering import HELP_CENTRE, Meter, errand
from chatsite.runtime import database
from chatsite.tenants.jobs import alerts
from chatsite.tenants.scope import current_tenant

BATCH = 32
BATCH_SECONDS = 120
BUDGET_WAIT_SECONDS = 2
"""How long to wait for room under a cap, since search by words will do meanwhile."""
TEXT_FRAME = 8
"""Tokens that a model may put around each text."""


class OverBudget(ProviderError):
    """The embedding model was not called, since a cap has no room."""


class MaybeTooMany(ProviderError):
    """A batch was refused. Servers word their limits in many ways, so only a smaller batch can tell."""


class Embedder(NamedTuple):
    tenant_id: int
    name: str
    """Tells one model's vectors from another's."""
    call: Callable[[list[str], RunContext | None], Awaitable[Any]]

    async def embed(self, texts: list[str], seconds: float, context: RunContext | None = None) -> NDArray[np.float32]:
        """Return a unit vector for each text.

        The cost goes to the turn of `context`, or else to the shop. Raises `ProviderError`.
        """
        try:
            vectors = await self._vectors(texts, seconds, context)
        except OverBudget as error:
            if context is None:  # A customer's own cap is no fault of the shop's.
                self._report(str(error))
            raise
        except ProviderError as error:
            if len(texts) > 1 and error.trouble in ("rejected", "window", "other"):
                raise MaybeTooMany(str(error)) from error
            if error.trouble:
                self._report(f"The embedding model is failing: {health.cause_of(error)}.")
            raise
        alerts.working(self.tenant_id, health.EMBEDDINGS)
        unit: NDArray[np.float32] = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return unit

    async def _vectors(self, texts: list[str], seconds: float, context: RunContext | None) -> NDArray[np.float32]:
        try:
            async with asyncio.timeout(seconds):
                vectors = np.asarray(await self.call(texts, context), np.float32)
        except CapReached as refusal:
            raise OverBudget(str(refusal)) from None
        except TimeoutError:
            raise ModelTimeout(f"The embedding model gave no vectors within {seconds:g} s.") from None
        except (ValueError, TypeError) as error:
            raise ProviderError(f"The embedding model gave no vectors: {error!r}") from None
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise ProviderError("The embedding model's reply does not hold one vector for each text.")
        return vectors

    def _report(self, cause: str) -> None:
        text = f"The help centre is searched by words alone. {cause}"
        alerts.failing(self.tenant_id, health.EMBEDDINGS, text, health.MODELS_PAGE)


def current_embedder() -> Embedder | None:
    """The tenant's embedder, remote or local, if one is set. Needs the tenant's scope. Raises `ModelMisconfigured`."""
    tenant_id = current_tenant()
    if model := chosen_embedding_model():
        name = _digest(f"{model.spec.endpoint} {model.spec.model}")
        return Embedder(tenant_id, name, functools.partial(_embed_metered, tenant_id, model))
    if not (name := settings.AI_EMBEDDING_MODEL).startswith(LOCAL):
        return None
    try:
        local = _local_model(name.removeprefix(LOCAL))
    except ModelMisconfigured as error:
        alerts.failing(tenant_id, health.EMBEDDINGS, f"The help centre is searched by words alone. {error}")
        raise
    return Embedder(tenant_id, _digest(name), lambda texts, _: asyncio.to_thread(lambda: list(local.embed(texts))))


async def _embed_metered(tenant_id: int, model: EmbeddingModel, texts: list[str], context: RunContext | None) -> Any:
    if context is None:
        async with errand(tenant_id, HELP_CENTRE) as own:
            return await _embed_metered(tenant_id, model, texts, own)
    meter = Meter(context, model.spec, is_reply=False)
    most = await asyncio.to_thread(most_tokens, "".join(texts))
    usage = Usage(most + TEXT_FRAME * len(texts), estimated=True)
    try:
        async with asyncio.timeout(BUDGET_WAIT_SECONDS):
            await meter.reserve(usage)
    except TimeoutError:
        raise CapReached("Other calls have set the budget aside.") from None
    outcome = "stopped"
    try:
        vectors, counted = await model.embed(model.spec.model, texts)
        outcome = "embedded"
        if isinstance(counted, int) and 0 < counted <= MAX_REPORTED_TOKENS:
            usage = Usage(counted)
        return vectors
    except ProviderError as error:
        usage, outcome = Usage(), error.code
        raise
    finally:
        meter.record(usage, outcome)


async def embed_missing(embedder: Embedder) -> None:
    """Embed and store the passages that have no vector from this model.

    Needs the tenant's scope. Raises `ProviderError`.
    """
    size = await _embed_in_batches(embedder) or await database.blocking(_newest_size, embedder.name)
    if await database.blocking(forget_other_sizes, embedder.name, size):
        await _embed_in_batches(embedder)


async def _embed_in_batches(embedder: Embedder) -> int:
    """Return the size in bytes of the last vector made, or 0 if none was missing."""
    missing = Passage.objects.exclude(embedded_by=embedder.name).order_by("pk")
    last, batch, size = 0, BATCH, 0
    while rows := await database.read(
        list, missing.filter(pk__gt=last).values_list("pk", "article__title", "text")[:batch]
    ):
        try:
            vectors = await embedder.embed([f"{title}\n{text}" for _, title, text in rows], BATCH_SECONDS)
        except MaybeTooMany:
            batch = len(rows) // 2
            continue
        await database.write(_store, embedder.name, {row[0]: v.tobytes() for row, v in zip(rows, vectors, strict=True)})
        last, size = rows[-1][0], vectors[0].nbytes
    return size


def _newest_size(name: str) -> int:
    return len(Passage.objects.filter(embedded_by=name).values_list("vector", flat=True).order_by("pk").last() or b"")


def forget_other_sizes(name: str, size: int) -> int:
    """Count as missing the vectors of another size in bytes, which an earlier model of the same name made.

    Returns how many there were. Needs the tenant's scope.
    """
    others = Passage.objects.filter(embedded_by=name).alias(size=Length("vector")).exclude(size=size)
    ids = list(others.values_list("pk", flat=True))
    for start in range(0, len(ids), 500):  # Each write is short, so that chats need not wait.
        others.filter(pk__in=ids[start : start + 500]).update(embedded_by="")
    return len(ids)


def _store(name: str, vectors: dict[int, bytes]) -> None:
    for pk, vector in vectors.items():
        Passage._base_manager.filter(pk=pk).update(embedded_by=name, vector=vector)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@functools.cache
def _local_model(name: str) -> Any:
    try:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
    except ModuleNotFoundError:
        raise ModelMisconfigured("A local embedding model needs the package fastembed.") from None
    try:
        if name.lower() not in {model["model"].lower() for model in TextEmbedding.list_supported_models()}:
            TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), dim=0)
        return TextEmbedding(name, cache_dir=str(settings.DATA_DIR / "models"), threads=1)
    except (ValueError, OSError) as error:
        raise ModelMisconfigured(f"The embedding model {name} cannot be loaded: {error}") from None
