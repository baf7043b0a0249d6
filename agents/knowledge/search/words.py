"""Search by words: BM25, widened by stems, shoppers' synonyms and near spellings. It needs no download."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

import bm25s
import numpy as np
from numpy.typing import NDArray

from agents.knowledge.search.language import OBJECTS, Spellings, rarity_of, read_synonyms, stems_of, terms, words_of

Scores = NDArray[np.float32]

TITLE_WEIGHT = 2
SYNONYM_WEIGHT = 0.6
SPELLING_WEIGHT = 0.8
LENGTH_DISCOUNT = 0.25
"""At 1 a score is the share of the question that is covered, and at 0 a long question loses nothing by its length."""
LEAST_PASSAGES = 20
MAX_QUERY_TERMS = 40

_SYNONYMS = Path(__file__).with_name("synonyms.txt")

logging.getLogger("bm25s").setLevel(logging.WARNING)  # It sets itself to DEBUG.


class WordIndex:
    def __init__(self, passages: Sequence[tuple[str, str]]) -> None:
        """Index passages, each given as a title and a text."""
        self._ids: dict[str, int] = {}
        ids = self._ids
        documents = [
            [ids.setdefault(term, len(ids)) for term in terms(title) * TITLE_WEIGHT + terms(text)]
            for title, text in passages
        ]
        ids.setdefault("", len(ids))
        self._count = len(documents)
        # Among a handful of articles every word looks common, so blank ones make up the number.
        documents += [[ids[""]] * (sum(map(len, documents)) // self._count)] * (LEAST_PASSAGES - self._count)
        self._size = len(documents)
        self._bm25 = bm25s.BM25(k1=1.2)
        self._bm25.index(
            ([each or [ids[""]] for each in documents], dict(ids)), show_progress=False, create_empty_token=False
        )
        self._spellings = Spellings(ids)

    def scores(self, question: str) -> Scores:
        """Score every passage from 0 to 1, on a scale that is the same for all questions."""
        synonyms = read_synonyms(_SYNONYMS)
        total, possible = np.zeros(self._size, np.float32), 0.0
        for term in list(dict.fromkeys(terms(question)))[:MAX_QUERY_TERMS]:
            near = term if term in self._ids else self._spellings.nearest(term)
            own = self._of(near) * (1 if near == term else SPELLING_WEIGHT)
            rarity = self._rarity(int(np.count_nonzero(own)))
            total += np.maximum(own, self._of_any(synonyms.get(term) or synonyms.get(near, ()), rarity))
            possible += rarity
        stems = stems_of([word for word in words_of(question)[: MAX_QUERY_TERMS * 2] if word not in OBJECTS])
        for phrase in {
            " ".join(stems[start : start + size]) for size in (2, 3) for start in range(len(stems) - size + 1)
        }:
            total += self._of_any(synonyms.get(phrase, ()), math.inf)
        scale = max(possible, 1e-6) ** LENGTH_DISCOUNT * (2 * self._rarity(1)) ** (1 - LENGTH_DISCOUNT)
        scaled: Scores = np.minimum(total[: self._count] / scale, 1)
        return scaled

    def _of(self, term: str) -> Scores:
        if not term or term not in self._ids:
            return np.zeros(self._size, np.float32)
        scores: Scores = self._bm25.get_scores_from_ids([self._ids[term]])
        return scores

    def _of_any(self, related: "set[str] | tuple[()]", most: float) -> Scores:
        """Each passage's best score for any of the synonyms.

        A rare synonym counts for no more than the word that it stands for.
        """
        best = np.zeros(self._size, np.float32)
        for term in related:
            if term in self._ids:
                scores = self._of(term)
                best = np.maximum(best, scores * min(1, most / self._rarity(int(np.count_nonzero(scores)))))
        best *= SYNONYM_WEIGHT
        return best

    def _rarity(self, passages: int) -> float:
        return rarity_of(passages, self._size)
