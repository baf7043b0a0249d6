"""Finding passages. Each process keeps an index for a tenant, and builds it anew when the articles change."""

import asyncio
import logging
from collections import OrderedDict
from contextvars import Context
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.db.models import Count, Max

from agents.core import ModelMisconfigured, ProviderError
from agents.knowledge.embeddings import Embedder, current_embedder, embed_missing
from agents.knowledge.words import Scores, WordIndex
from agents.models import Article, Passage
from chatsite.tenants import database
from chatsite.tenants.memo import Memo
from chatsite.tenants.scope import tenant_scope

logger = logging.getLogger(__name__)

GOOD_BY_WORDS = 0.24
GOOD_IN_HYBRID = 0.18
MEANING_WEIGHT = 0.6
QUESTION_SECONDS = 5
REBUILD_PATIENCE = 1.5
KEPT_PASSAGES = 200_000


class Hit(NamedTuple):
    passage: Passage
    score: float
    is_good: bool


class _Stamp(NamedTuple):
    articles: tuple[object, ...]
    embedder: Embedder | None

    @property
    def version(self) -> tuple[object, ...]:
        return *self.articles, self.embedder and self.embedder.name


@dataclass
class _Index:
    passage_ids: list[int]
    article_ids: list[int]
    words: WordIndex | None
    vectors: Scores | None = None

    def rank(self, question: str, meaning: Scores | None, limit: int) -> list[tuple[int, float, bool]]:
        if self.words is None:
            return []
        scores, good = self.words.scores(question), GOOD_BY_WORDS
        if meaning is not None and self.vectors is not None and self.vectors.shape[1] == len(meaning):
            # Models differ in how alike they find unrelated texts, so likeness counts from the corpus's own average.
            likeness = self.vectors @ meaning
            floor = min(float(likeness.mean()), 0.9) if len(likeness) >= 10 else 0
            scores, good = (
                (likeness - floor) / (1 - floor) * MEANING_WEIGHT + scores * (1 - MEANING_WEIGHT),
                GOOD_IN_HYBRID,
            )
        candidates = np.argpartition(-scores, min(limit * 20, len(scores) - 1))[: limit * 20 + 1]
        best: dict[int, int] = {}
        for place in sorted(candidates, key=lambda place: (-scores[place], place)):
            if scores[place] > 0:
                best.setdefault(self.article_ids[place], place)
        return [(self.passage_ids[p], float(scores[p]), bool(scores[p] >= good)) for p in list(best.values())[:limit]]


def _stamp(tenant_id: int) -> _Stamp:
    with tenant_scope(tenant_id):
        articles = tuple(Article.objects.aggregate(count=Count("pk"), latest=Max("updated_at")).values())
        try:
            return _Stamp(articles, current_embedder())
        except ModelMisconfigured as error:
            logger.error("Tenant %s is searched by words alone: %s", tenant_id, error)
            return _Stamp(articles, None)


_stamps = Memo(_stamp, "articles", "settings", run=database.blocking)
_indexes: OrderedDict[int, _Index] = OrderedDict()
_builds: dict[int, tuple[tuple[object, ...], asyncio.Task[None]]] = {}


async def search(tenant_id: int, question: str, limit: int = 3, *, patient: bool = False) -> list[Hit]:
    """The best passage of each of the best articles. Unless `patient`, an outdated index may answer for a moment."""
    stamp = await _stamps.get(tenant_id)
    index, meaning = await _index_for(tenant_id, stamp, None if patient else REBUILD_PATIENCE), None
    if stamp.embedder and index.vectors is not None:
        try:
            meaning = (await stamp.embedder.embed([question], QUESTION_SECONDS))[0]
        except ProviderError as error:
            logger.warning("A question was searched by words alone: %s", error)

    def find() -> list[Hit]:
        ranked = index.rank(question, meaning, limit)
        rows = Passage.objects.filter(article__is_published=True).select_related("article")
        found = rows.defer("vector", "article__body").in_bulk([pk for pk, _, _ in ranked])
        return [Hit(found[pk], score, is_good) for pk, score, is_good in ranked if pk in found]

    with tenant_scope(tenant_id):
        return await database.blocking(find)


async def prepare(tenant_id: int) -> None:
    """Embed what is not yet embedded. Raises `ModelMisconfigured` or `ProviderError`."""
    with tenant_scope(tenant_id):
        if embedder := await database.blocking(current_embedder):
            await embed_missing(embedder)


async def _index_for(tenant_id: int, stamp: _Stamp, patience: float | None) -> _Index:
    version, build = _builds.get(tenant_id, (None, None))
    if build is None or build.done() and (version != stamp.version or tenant_id not in _indexes):
        build = asyncio.get_running_loop().create_task(_build(tenant_id, stamp.embedder), context=Context())
        _builds[tenant_id] = stamp.version, build
        await asyncio.wait([build], timeout=patience)
    while tenant_id not in _indexes:
        if build.done():
            build.result()
        await asyncio.wait([build], timeout=0.05)
    _indexes.move_to_end(tenant_id)
    return _indexes[tenant_id]


async def _build(tenant_id: int, embedder: Embedder | None) -> None:
    with tenant_scope(tenant_id):
        index = _indexes[tenant_id] = await database.blocking(_by_words)
        while len(_indexes) > 1 and sum(len(each.passage_ids) + 100 for each in _indexes.values()) > KEPT_PASSAGES:
            _indexes.pop(next(other for other in _indexes if other != tenant_id))
        if embedder and index.passage_ids:
            try:
                await embed_missing(embedder)
                index.vectors = await database.blocking(_vectors, index.passage_ids, embedder.name)
            except ProviderError as error:
                logger.error("Tenant %s is searched by words alone: %s", tenant_id, error)
                asyncio.get_running_loop().call_later(60, _builds.pop, tenant_id, None)


def _by_words() -> _Index:
    passages = Passage.objects.filter(article__is_published=True).order_by("pk")
    rows = list(passages.values_list("pk", "article_id", "article__title", "text"))
    return _Index(
        [row[0] for row in rows], [row[1] for row in rows], WordIndex([row[2:] for row in rows]) if rows else None
    )


def _vectors(passage_ids: list[int], name: str) -> Scores | None:
    stored = dict(Passage.objects.filter(embedded_by=name).values_list("pk", "vector"))
    if len(sizes := set(map(len, stored.values()))) != 1:
        return None
    blank = bytes(sizes.pop())
    return np.frombuffer(b"".join(stored.get(pk, blank) for pk in passage_ids), np.float32).reshape(
        len(passage_ids), -1
    )
