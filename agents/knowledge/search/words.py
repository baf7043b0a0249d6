"""Search by words: BM25, widened by stems, shoppers' synonyms and near spellings. It needs no download."""

import functools
import logging
import math
import re
import threading
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import bm25s
import numpy as np
import Stemmer
from bm25s.stopwords import STOPWORDS_EN_PLUS
from numpy.typing import NDArray
from rapidfuzz import distance, process

Scores = NDArray[np.float32]

TITLE_WEIGHT = 2
SYNONYM_WEIGHT = 0.6
SPELLING_WEIGHT = 0.8
LENGTH_DISCOUNT = 0.25
"""At 1 a score is the share of the question that is covered, and at 0 a long question loses nothing by its length."""
LEAST_PASSAGES = 20
MAX_QUERY_TERMS = 40

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]+|[^\W_{_UNSPACED}]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_STOP = {
    *STOPWORDS_EN_PLUS,
    "please",
    "pls",
    "hi",
    "hello",
    "hey",
    "thanks",
    "want",
    "know",
    "tell",
    "would",
    "u",
    "im",
}
_OBJECTS = {"it", "them", "this", "these", "that", "those"}  # They stand inside a phrase: "send it back".
_local = threading.local()

logging.getLogger("bm25s").setLevel(logging.WARNING)  # It sets itself to DEBUG.


def _words(text: str) -> list[str]:
    if text.isascii():
        return _WORD.findall(text.lower())
    words = _WORD.findall(unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))))
    # Scripts without spaces are matched by pairs of characters.
    unspaced = re.compile(f"[{_UNSPACED}]{{2}}").match
    return [piece for word in words for piece in (map("".join, pairwise(word)) if unspaced(word) else [word])]


def _stems(words: list[str]) -> list[str]:
    if not hasattr(_local, "stemmer"):  # A stemmer cannot be shared between threads.
        _local.stemmer = Stemmer.Stemmer("english")
    stems: list[str] = _local.stemmer.stemWords(words)
    return stems


def terms(text: str) -> list[str]:
    """Return the stems of the text's words, without the stop words."""
    return _stems([word for word in _words(text) if word not in _STOP])


@functools.cache
def _synonyms() -> dict[str, set[str]]:
    """Map each stemmed word or phrase to its one-word synonyms."""
    related: dict[str, set[str]] = {}
    for line in Path(__file__).with_name("synonyms.txt").read_text(encoding="utf-8").splitlines()[1:]:
        entries = line.split(", ")
        singles = {term for entry in entries if " " not in entry for term in terms(entry)}
        for entry in entries:
            related.setdefault(
                " ".join(_stems([word for word in _words(entry) if word not in _OBJECTS])), set()
            ).update(singles)
    return related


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
        self._spellings: dict[str, list[str]] = {}
        for term in ids:
            if sum(map(str.isdigit, term)) <= 2:  # No misspelt word is near a code, and a table may hold a million.
                self._spellings.setdefault(term[:1], []).append(term)

    def scores(self, question: str) -> Scores:
        """Score every passage from 0 to 1, on a scale that is the same for all questions."""
        total, possible = np.zeros(self._size, np.float32), 0.0
        for term in list(dict.fromkeys(terms(question)))[:MAX_QUERY_TERMS]:
            near = term if term in self._ids else self._nearest(term)
            own = self._of(near) * (1 if near == term else SPELLING_WEIGHT)
            rarity = self._rarity(int(np.count_nonzero(own)))
            total += np.maximum(own, self._of_any(_synonyms().get(term) or _synonyms().get(near, ()), rarity))
            possible += rarity
        stems = _stems([word for word in _words(question)[: MAX_QUERY_TERMS * 2] if word not in _OBJECTS])
        for phrase in {
            " ".join(stems[start : start + size]) for size in (2, 3) for start in range(len(stems) - size + 1)
        }:
            total += self._of_any(_synonyms().get(phrase, ()), math.inf)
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
        return math.log(1 + (self._size - max(passages, 1) + 0.5) / (max(passages, 1) + 0.5))

    def _nearest(self, term: str) -> str:
        if len(term) < 4 or not term.isalpha():
            return ""
        found = process.extractOne(
            term, self._spellings.get(term[0], []), scorer=distance.OSA.distance, score_cutoff=1 + (len(term) > 6)
        )
        return found[0] if found else ""
