"""Which products fit a query, and how well."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import distance

from agents.knowledge.search.language import rarity_of
from orders.catalogue.search import queries
from orders.catalogue.search.postings import Field, Postings
from orders.catalogue.search.queries import Query, Word

Flags = NDArray[np.bool_]
Scores = NDArray[np.float32]

FIELD_WEIGHTS = {
    Field.NOWHERE: 0,
    Field.DESCRIPTION: 0.3,
    Field.PART_OF_SKU: 0.35,
    Field.OPTION: 0.6,
    Field.KEYWORD: 0.65,
    Field.NAME: 1,
    Field.NOUN_OF_NAME: 1.15,
}
FILLER_WEIGHT = 0.1
WHOLE_NAME_BONUS = 0.3
NOUN_BONUS = 0.5
ENOUGH_OF_THE_QUERY = 0.6
NEAR_THE_BEST = 0.7

_WEIGHTS = np.array([FIELD_WEIGHTS[field] for field in Field], np.float32)


class Candidate(NamedTuple):
    pk: int
    score: float
    lacking: list[Word]
    """The query's words that the product does not have."""


class _Matches(NamedTuple):
    """How well each product has one word, and in which field."""

    word: Word
    scores: Scores
    fields: NDArray[np.uint8]


class ProductIndex:
    """The postings of the whole catalogue as it once was, and those of the few products that have changed since."""

    def __init__(self, whole: Postings, is_current: Flags | None = None, changed: Postings | None = None) -> None:
        self.whole = whole
        self._parts = [whole, changed] if changed else [whole]
        self._pks = np.concatenate([part.pks for part in self._parts])
        self._name_lengths = np.concatenate([part.name_lengths for part in self._parts])
        self._is_current = np.ones(self.size, np.bool_)
        if is_current is not None:
            self._is_current[: len(whole)] = is_current

    @property
    def size(self) -> int:
        return len(self._pks)

    def parse(self, text: str) -> Query:
        return queries.parse(text, self._is_known, self._readings)

    def rank(self, query: Query, limit: int) -> tuple[list[Candidate], int]:
        """The products that fit best, and how many fit in all."""
        matches = [self._matches(word) for word in query.words]
        needed = [each for each in matches if not each.word.is_filler]
        share_of_name = self._total([each.fields >= Field.NAME for each in matches]) / self._name_lengths
        scores = np.minimum(share_of_name, 1, dtype=np.float32) * np.float32(WHOLE_NAME_BONUS)
        scores += FILLER_WEIGHT * self._total([each.fields >= Field.OPTION for each in matches if each.word.is_filler])
        if needed:
            fits = self._score(needed, query, scores)
        else:
            fits = self._is_current if query.asks_for_everything else share_of_name >= 1
        places = np.flatnonzero(fits)
        best = places[np.argsort(-scores[places], kind="stable")[:limit]]
        candidates = [
            Candidate(int(self._pks[at]), float(scores[at]), [each.word for each in needed if not each.fields[at]])
            for at in best
        ]
        return candidates, len(places)

    def _score(self, needed: Sequence[_Matches], query: Query, scores: Scores) -> Flags:
        """Add to `scores`, and return which products fit.

        A product that lacks some words fits if it is the kind of thing that is sought: a shirt for "red shirt", but
        not a red mug. It is offered only if no such product has them all.
        """
        has_all, is_the_kind = self._is_current.copy(), np.zeros(self.size, np.bool_)
        covered, whole_query = np.zeros(self.size, np.float32), 0.0
        for word, word_scores, fields in needed:
            has_it = fields > 0
            importance = 1 + rarity_of(int(np.count_nonzero(has_it)), self.size) / (1 + rarity_of(1, self.size))
            scores += word_scores * importance
            covered += has_it * np.float32(importance)
            whole_query += importance
            has_all &= has_it
            if not query.is_a_guess(word):
                is_the_kind |= fields >= (Field.KEYWORD if query.noun in word.terms else Field.NOUN_OF_NAME)
            if query.noun in word.terms:
                scores += (fields >= Field.KEYWORD) * word_scores * NOUN_BONUS
        if (has_all & is_the_kind).any():
            return has_all
        has_some = is_the_kind | (covered >= whole_query * ENOUGH_OF_THE_QUERY)
        fits: Flags = has_all | has_some & (scores >= scores[has_some].max(initial=0) * NEAR_THE_BEST)
        return fits

    def _matches(self, word: Word) -> _Matches:
        scores, fields = np.zeros(self.size, np.float32), np.zeros(self.size, np.uint8)
        for term, sureness in word.terms.items():
            for part, start in zip(self._parts, (0, len(self.whole)), strict=False):
                places, term_fields = part.of(term)
                if len(places):
                    places = places + start
                    scores[places] = np.maximum(scores[places], _WEIGHTS[term_fields] * sureness)
                    fields[places] = np.maximum(fields[places], term_fields)
        return _Matches(word, scores * self._is_current, fields * self._is_current)

    def _total(self, flags: Sequence[Flags]) -> Scores:
        total = np.zeros(self.size, np.float32)
        for each in flags:
            total += each
        return total

    def _is_known(self, term: str) -> bool:
        return any(len(part.of(term)[0]) for part in self._parts)

    def _readings(self, word: str) -> list[str]:
        if meant := self._nearest(word):
            return [meant]
        return list(dict.fromkeys(each for part in self._parts for each in part.compounds_of(word)))

    def _nearest(self, word: str) -> str:
        meant = [part.naming_words.nearest(word) for part in self._parts]
        if not any(meant) and len(word) > 4:
            meant = [part.describing_words.nearest(word) for part in self._parts]
            ends_alike = [part.reversed_naming_words.nearest(word[::-1])[::-1] for part in self._parts]
            meant += [each for each in ends_alike if distance.OSA.distance(each, word) == 1]
        return next(filter(None, meant), "")
