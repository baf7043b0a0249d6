"""Search by meaning, where an embedding model is set: the tenant's provider's, the operator's, or a local one."""

import asyncio
import functools
import hashlib
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from agents.assembly import operator_models
from agents.core import ModelMisconfigured, ModelSpec, ProviderError
from agents.models import ModelSettings, Passage
from agents.routing import provider_for
from chatsite.tenants import database

LOCAL = "local:"
BATCH = 32
BATCH_SECONDS = 120


class Embedder(NamedTuple):
    name: str
    """Tells one model's vectors from another's."""
    call: Callable[[list[str]], Awaitable[Any]]

    async def embed(self, texts: list[str], seconds: float) -> NDArray[np.float32]:
        try:
            async with asyncio.timeout(seconds):
                vectors = np.asarray(await self.call(texts), np.float32)
        except (TimeoutError, ValueError, TypeError) as error:
            raise ProviderError(f"The embedding model gave no vectors: {error!r}") from None
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise ProviderError("The embedding model's reply does not hold one vector for each text.")
        unit: NDArray[np.float32] = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return unit


def current_embedder() -> Embedder | None:
    """Needs the tenant's scope. Raises `ModelMisconfigured`."""
    rows = list(ModelSettings.objects.filter(in_use=True))
    if row := next((row for row in rows if row.embedding_model), None):
        return _remote(row.spec(), row.embedding_model)
    if (model := settings.AI_EMBEDDING_MODEL).startswith(LOCAL):
        local = _local_model(model.removeprefix(LOCAL))
        return Embedder(_digest(model), lambda texts: asyncio.to_thread(lambda: list(local.embed(texts))))
    # A tenant with its own model has not agreed to send questions to the operator's provider.
    return _remote(operator_models()[0], model) if model and not rows else None


async def embed_missing(embedder: Embedder) -> None:
    """Needs the tenant's scope. Raises `ProviderError`."""
    missing = Passage.objects.exclude(embedded_by=embedder.name).order_by("pk")
    last = 0
    while rows := await database.read(
        list, missing.filter(pk__gt=last).values_list("pk", "article__title", "text")[:BATCH]
    ):
        vectors = await embedder.embed([f"{title}\n{text}" for _, title, text in rows], BATCH_SECONDS)
        await database.write(_store, embedder.name, {row[0]: v.tobytes() for row, v in zip(rows, vectors, strict=True)})
        last = rows[-1][0]


def _store(name: str, vectors: dict[int, bytes]) -> None:
    for pk, vector in vectors.items():
        Passage._base_manager.filter(pk=pk).update(embedded_by=name, vector=vector)


def _remote(spec: ModelSpec, model: str) -> Embedder:
    if (embed := getattr(provider_for(spec), "embed", None)) is None:
        raise ModelMisconfigured(f"The {spec.provider} provider has no embeddings.")
    return Embedder(_digest(f"{spec.endpoint} {model}"), functools.partial(embed, model))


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
