"""Search by words: BM25, widened by stems, shoppers' synonyms and near spellings. It needs no download."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import bm25s
import numpy as np
from numpy.typing import NDArray

from agents.knowledge.search.affixes import other_forms
from agents.knowledge.search.language import OBJECTS, Spellings, rarity_of, read_synonyms, stems_of, words_of
from agents.knowledge.search.terms import Compounds, general_terms, terms
from chatsite.lib.languages import language_of

Scores = NDArray[np.float32]

TITLE_WEIGHT = 2
SYNONYM_WEIGHT = 0.6
COMPOUND_WEIGHT = 0.8
SPELLING_WEIGHT = 0.8
LENGTH_DISCOUNT = 0.25
"""At 1 a score is the share of the question that is covered, and at 0 a long question loses nothing by its length."""
LEAST_PASSAGES = 20
MAX_QUERY_TERMS = 40
GOOD_SCORE = 0.24
SMALL_HELP_CENTRE = 20
"""Up to this many articles in a language, a question's other words are missing mostly because there is little text."""
MOST_OF_A_QUESTION = 0.55
"""One word of two is not enough: "job openings" is not answered by opening hours."""
SHARE_OF_AN_ONLY_MATCH = 0.3

_SYNONYMS = Path(__file__).with_name("synonyms.txt")

logging.getLogger("bm25s").setLevel(logging.WARNING)  # It sets itself to DEBUG.


class Entry(NamedTuple):
    """A passage to index. Its language is empty if it is not known."""

    article_id: int
    language: str
    title: str
    text: str


class Matches(NamedTuple):
    scores: Scores
    """For each passage, from 0 to 1, on a scale that is the same for all questions."""
    has_the_words: NDArray[np.bool_]
    """Whether it has so much of the question that it counts as an answer, however low it scores."""
    shares: NDArray[np.float64]
    """How much of the question it has, by the rarity of the words."""


class WordIndex:
    """Each language has an index of its own, in which a question is read by that language's rules."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._count = len(entries)
        known = Counter(entry.language for entry in entries if entry.language)
        usual = max(known, key=known.__getitem__, default="en")
        places: dict[str, list[int]] = {}
        for place, entry in enumerate(entries):
            places.setdefault(entry.language or usual, []).append(place)
        self._parts = [
            (np.array(own), _LanguageIndex([entries[place] for place in own], language))
            for language, own in places.items()
        ]

    def matches(self, question: str) -> Matches:
        found = Matches(np.zeros(self._count, np.float32), np.zeros(self._count, np.bool_), np.zeros(self._count))
        asked_in = language_of(question)
        for places, part in self._parts:
            found.scores[places], found.has_the_words[places], found.shares[places] = part.matches(question, asked_in)
        return found


def answering_articles(entries: Sequence[Entry], questions: Sequence[str]) -> list[set[int]]:
    """For each question, the ids of the articles that answer it.

    A search also offers its only match for a small part of a question, but that is too little to close a gap.
    """
    index = WordIndex(entries)
    return [
        {entries[place].article_id for place in np.flatnonzero(_surely_answers(matches)).tolist()}
        for matches in map(index.matches, questions)
    ]


def _surely_answers(matches: Matches) -> NDArray[np.bool_]:
    return (matches.scores >= GOOD_SCORE) | (matches.has_the_words & (matches.shares >= MOST_OF_A_QUESTION))


class _LanguageIndex:
    def __init__(self, entries: Sequence[Entry], language: str) -> None:
        self._language = language
        self._article_ids = np.array([entry.article_id for entry in entries])
        self._is_small = len({entry.article_id for entry in entries}) <= SMALL_HELP_CENTRE
        self._ids: dict[str, int] = {}
        ids = self._ids
        documents = [
            [ids.setdefault(term, len(ids)) for term in terms(title, language) * TITLE_WEIGHT + terms(text, language)]
            for _, _, title, text in entries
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
        self._compounds = Compounds(ids, language)

    def matches(self, question: str, asked_in: str) -> Matches:
        synonyms = read_synonyms(_SYNONYMS) if self._language == "en" else {}
        total, possible = np.zeros(self._size, np.float32), 0.0
        covered, wanted = np.zeros(self._size), 0.0
        for term in list(dict.fromkeys(terms(question, self._language, asked_in)))[:MAX_QUERY_TERMS]:
            own, near = self._of_forms(term), term
            is_known = bool(own.any())
            if not is_known and asked_in in ("", self._language):  # Another language's word is not a misspelling.
                near = self._spellings.nearest(term)
                own = self._of(near) * SPELLING_WEIGHT
            rarity = self._rarity(int(np.count_nonzero(own)))
            related = synonyms.get(term) or synonyms.get(near) or set()
            total += np.maximum(own, self._of_any(related, rarity) * SYNONYM_WEIGHT)
            possible += rarity
            if is_known:
                covered += (own > 0) * rarity
            if is_known or term not in general_terms(self._language):
                wanted += rarity
        stems = stems_of([word for word in words_of(question)[: MAX_QUERY_TERMS * 2] if word not in OBJECTS])
        for phrase in {
            " ".join(stems[start : start + size]) for size in (2, 3) for start in range(len(stems) - size + 1)
        }:
            total += self._of_any(synonyms.get(phrase, ()), math.inf) * SYNONYM_WEIGHT
        scale = max(possible, 1e-6) ** LENGTH_DISCOUNT * (2 * self._rarity(1)) ** (1 - LENGTH_DISCOUNT)
        shares = covered[: self._count] / max(wanted, 1e-6)
        scores = np.minimum(total[: self._count] / scale, 1)
        return Matches(scores, shares >= self._share_needed(shares, question), shares)

    def _share_needed(self, shares: NDArray[np.float64], question: str) -> float:
        """How much of a question, by the rarity of its words, makes a passage an answer."""
        is_only_match = len(set(self._article_ids[shares > 0].tolist())) == 1
        if self._is_small:
            return SHARE_OF_AN_ONLY_MATCH if is_only_match else MOST_OF_A_QUESTION
        # In a sentence such as "it is not working", the one word that is searched for is seldom the subject.
        is_keywords = len(terms(question, self._language)) == len(words_of(question))
        return 1 if is_only_match and is_keywords else math.inf

    def _of_forms(self, term: str) -> Scores:
        """Each passage's best score for the term itself, with other affixes, or in a compound."""
        own = self._of(term)
        most = self._rarity(int(np.count_nonzero(own)))
        if forms := term and other_forms(term, self._ids):
            own = np.maximum(own, self._of_any(forms, most))
        if compounds := self._compounds.related(term):
            own = np.maximum(own, self._of_any(compounds, most) * COMPOUND_WEIGHT)
        return own

    def _of(self, term: str) -> Scores:
        if not term or term not in self._ids:
            return np.zeros(self._size, np.float32)
        scores: Scores = self._bm25.get_scores_from_ids([self._ids[term]])
        return scores

    def _of_any(self, related: Iterable[str], most: float) -> Scores:
        """Each passage's best score for any of the related terms.

        A rare one counts for no more than the word that it stands for.
        """
        best = np.zeros(self._size, np.float32)
        for term in related:
            if term in self._ids:
                scores = self._of(term)
                best = np.maximum(best, scores * min(1, most / self._rarity(int(np.count_nonzero(scores)))))
        return best

    def _rarity(self, passages: int) -> float:
        return rarity_of(passages, self._size)
