"""Finding passages. Each process keeps an index for a tenant, and builds it anew when the articles change."""

import logging
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from django.db.models import Count, Max

from agents.core import ModelMisconfigured, ProviderError, RunContext
from agents.knowledge.search import keeping
from agents.knowledge.search.embeddings import Embedder, current_embedder, embed_missing, forget_other_sizes
from agents.knowledge.search.words import GOOD_SCORE, SURE_SCORE, Entry, Scores, WordIndex
from agents.models import Article, Passage
from chatsite.runtime import database
from chatsite.tenants.scope import tenant_scope
from chatsite.tenants.storage.memo import Memo

logger = logging.getLogger(__name__)

GOOD_IN_HYBRID = 0.18
SURE_IN_HYBRID = 0.28
MEANING_WEIGHT = 0.5
RUNNER_UP = 0.5
"""Once one passage is good, so is any with this share of the best score: the model can tell which of them answers."""
REPEAT_DISCOUNT = 0.8
"""For each better passage of the same article, so that a long one does not crowd out the others."""
QUESTION_SECONDS = 5
REBUILD_WAIT_SECONDS = 1.5
REPLACEMENT_WAIT_SECONDS = 10
KEPT_PASSAGES = 200_000
MOST_PASSAGES_IN_PROCESS = 200


class Hit(NamedTuple):
    """A passage that a search found. A good one may answer the question, and a sure one very likely does."""

    passage: Passage
    score: float
    is_good: bool
    is_sure: bool


class _Stamp(NamedTuple):
    """The state of a tenant's articles and embedder. The index is rebuilt when it changes."""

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

    @property
    def size(self) -> int:
        return len(self.passage_ids)

    def has_other_size_than(self, meaning: Scores) -> bool:
        return self.vectors is not None and self.vectors.shape[1] != len(meaning)

    def rank(self, question: str, meaning: Scores | None, limit: int) -> list[tuple[int, float, bool, bool]]:
        """Return the id and score of each of the best passages, and whether it is good and sure."""
        if self.words is None:
            return []
        scores, has_the_words = self.words.matches(question)
        good, sure = GOOD_SCORE, SURE_SCORE
        vectors = self.vectors  # Another search may drop them meanwhile.
        if meaning is not None and vectors is not None and vectors.shape[1] == len(meaning):
            # Models differ in how alike they find unrelated texts, so likeness counts from the corpus's own average.
            likeness = vectors @ meaning
            floor = min(float(likeness.mean()), 0.9) if len(likeness) >= 10 else 0
            by_words: Scores = np.minimum(scores, 1)
            scores = (likeness - floor) / (1 - floor) * MEANING_WEIGHT + by_words * (1 - MEANING_WEIGHT)
            good, sure = GOOD_IN_HYBRID, SURE_IN_HYBRID
        if scores.max() >= good or has_the_words.any():
            good = min(good, float(scores.max()) * RUNNER_UP)
        is_good, is_sure = (scores >= good) | has_the_words, (scores >= sure) | has_the_words
        candidates = np.argpartition(-scores, min(limit * 20, len(scores) - 1))[: limit * 20 + 1]
        repeats: Counter[int] = Counter()
        worth: dict[int, float] = {}
        for place in sorted(candidates[scores[candidates] > 0], key=lambda place: (-scores[place], place)):
            worth[place] = scores[place] * REPEAT_DISCOUNT ** repeats[self.article_ids[place]]
            repeats[self.article_ids[place]] += 1
        return [
            (self.passage_ids[place], float(scores[place]), bool(is_good[place]), bool(is_sure[place]))
            for place in sorted(worth, key=worth.__getitem__, reverse=True)[:limit]
        ]


def _stamp(tenant_id: int) -> _Stamp:
    with tenant_scope(tenant_id):
        articles = tuple(Article.objects.aggregate(count=Count("pk"), latest=Max("updated_at")).values())
        try:
            return _Stamp(articles, current_embedder())
        except ModelMisconfigured as error:
            logger.error("Tenant %s is searched by words alone: %s", tenant_id, error)
            return _Stamp(articles, None)


_stamps = Memo(_stamp, "articles", "settings", run=database.blocking)
_indexes: keeping.Indexes[_Index] = keeping.Indexes("help centre", KEPT_PASSAGES)


async def search(
    tenant_id: int, question: str, limit: int = 3, *, patient: bool = False, context: RunContext | None = None
) -> list[Hit]:
    """The best passages. Unless `patient`, an outdated index may answer for a moment."""
    stamp = await _stamps.get(tenant_id)
    wait_seconds = None if patient else REBUILD_WAIT_SECONDS
    index = await _indexes.get(tenant_id, stamp.version, partial(_build, tenant_id, stamp.embedder), wait_seconds)
    meaning = None
    if stamp.embedder and index.vectors is not None:
        try:
            meaning = (await stamp.embedder.embed([question], QUESTION_SECONDS, context))[0]
        except ProviderError as error:
            logger.warning("A question was searched by words alone: %s", error)

    with tenant_scope(tenant_id):
        if stamp.embedder and meaning is not None and index.has_other_size_than(meaning):
            logger.warning("The vectors of tenant %s have changed their size, so all are made again.", tenant_id)
            index.vectors = None
            await database.blocking(forget_other_sizes, stamp.embedder.name, meaning.nbytes)
            _indexes.outdate(tenant_id)
            builder = partial(_build, tenant_id, stamp.embedder)
            index = await _indexes.get(tenant_id, stamp.version, builder, wait_seconds)
        hits, is_complete = await keeping.on_a_thread(tenant_id, _find, index, question, meaning, limit)
        if not is_complete:  # A matching article was replaced meanwhile, and must not seem to be missing.
            stamp = await database.blocking(_stamp, tenant_id)  # The change may be too recent to have been announced.
            builder = partial(_build, tenant_id, stamp.embedder)
            index = await _indexes.newer(tenant_id, stamp.version, builder, index, REPLACEMENT_WAIT_SECONDS)
            hits, _ = await keeping.on_a_thread(tenant_id, _find, index, question, meaning, limit)
    return hits


def _find(index: _Index, question: str, meaning: Scores | None, limit: int) -> tuple[list[Hit], bool]:
    """Return the hits, and whether every passage that the index ranked is still published."""
    ranked = index.rank(question, meaning, limit)
    rows = Passage.objects.filter(article__is_published=True).select_related("article")
    found = rows.defer("vector", "article__body").in_bulk([pk for pk, *_ in ranked])
    return [Hit(found[each[0]], *each[1:]) for each in ranked if each[0] in found], len(found) == len(ranked)


async def prepare(tenant_id: int) -> None:
    """Embed what is not yet embedded. Raises `ModelMisconfigured` or `ProviderError`."""
    with tenant_scope(tenant_id):
        if embedder := await database.blocking(current_embedder):
            await embed_missing(embedder)


async def _build(tenant_id: int, embedder: Embedder | None, outdated: _Index | None) -> AsyncIterator[_Index]:
    passage_ids, entries = await database.blocking(read_entries)
    index = _Index(passage_ids, [entry.article_id for entry in entries], None)
    if entries:
        index.words = await keeping.made(WordIndex, entries, is_large=len(entries) > MOST_PASSAGES_IN_PROCESS)
    del entries
    yield index
    if embedder and index.passage_ids:
        try:
            await embed_missing(embedder)
            index.vectors = await database.blocking(_vectors, index.passage_ids, embedder.name)
        except ProviderError as error:
            logger.error("Tenant %s is searched by words alone: %s", tenant_id, error)
            _indexes.retry_later(tenant_id)


def read_entries() -> tuple[list[int], list[Entry]]:
    """The ids of the published passages, and what is indexed of each. Needs the tenant's scope."""
    passages = Passage.objects.filter(article__is_published=True).order_by("pk")
    columns = ("pk", "article_id", "article__language", "article__detected_language", "article__title", "text")
    passage_ids, entries = [], []
    for pk, article_id, chosen, detected, title, text in passages.values_list(*columns):
        passage_ids.append(pk)
        entries.append(Entry(article_id, chosen or detected, title, text))
    return passage_ids, entries


def _vectors(passage_ids: list[int], name: str) -> Scores | None:
    stored = dict(Passage.objects.filter(embedded_by=name).values_list("pk", "vector"))
    if len(sizes := set(map(len, stored.values()))) != 1:
        return None
    blank = bytes(sizes.pop())
    return np.frombuffer(b"".join(stored.get(pk, blank) for pk in passage_ids), np.float32).reshape(
        len(passage_ids), -1
    )
