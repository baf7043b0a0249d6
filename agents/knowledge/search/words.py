"""Search by words: BM25, widened by stems, subjects and near spellings. It needs no download."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import bm25s
import numpy as np
from numpy.typing import NDArray

from agents.knowledge.search.affixes import other_forms
from agents.knowledge.search.language import Spellings, rarity_of
from agents.knowledge.search.subjects import LANGUAGES, subjects_asked_for, subjects_in, titled
from agents.knowledge.search.terms import Compounds, Stemmed, general_terms
from chatsite.lib.languages import language_of

Scores = NDArray[np.float32]

TITLE_WEIGHT = 2
TRANSLATED_WEIGHT = 0.7
"""For a subject that the question names in another language than the passage's."""
COMPOUND_WEIGHT = 0.8
SPELLING_WEIGHT = 0.6
LENGTH_DISCOUNT = 0.5
"""At 1 a score is the share of the question that is covered, and at 0 a long question loses nothing by its length."""
LEAST_PASSAGES = 20
MAX_QUERY_TERMS = 40
GOOD_SCORE = 0.22
"""Enough to show a passage to the model. That is the lesser risk, since it can see that one does not answer."""
SURE_SCORE = 0.4
"""Enough to take a question for answered, so that it is no gap."""
SMALL_HELP_CENTRE = 30
"""Up to this many passages in a language, a question's other words are missing mostly because there is little text."""
SMALL_BONUS = 1.3
MOST_OF_A_QUESTION = 0.55
"""One word of two is not enough: "job openings" is not answered by opening hours."""

logging.getLogger("bm25s").setLevel(logging.WARNING)  # It sets itself to DEBUG.


class Entry(NamedTuple):
    """A passage to index. Its language is empty if it is not known."""

    article_id: int
    language: str
    title: str
    text: str


class Matches(NamedTuple):
    scores: Scores
    """For each passage, on a scale that is the same for all questions. Few are over 1."""
    has_the_words: NDArray[np.bool_]
    """Whether it has so much of the question that it counts as an answer, however low it scores."""


class WordIndex:
    """Each language has an index of its own, in which a question is read by that language's rules."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._count = len(entries)
        known = Counter(entry.language for entry in entries if entry.language)
        usual = max(known, key=known.__getitem__, default="en")
        places: dict[str, list[int]] = {}
        for place, entry in enumerate(entries):
            places.setdefault(entry.language or usual, []).append(place)
        self._parts = {
            language: (np.array(own), _LanguageIndex([entries[place] for place in own], language))
            for language, own in places.items()
        }

    def matches(self, question: str) -> Matches:
        found = Matches(np.zeros(self._count, np.float32), np.zeros(self._count, np.bool_))
        asked_in = language_of(question)
        # A few keywords do not tell their language, which is then probably one of the help centre's.
        named = subjects_asked_for(question, [asked_in] if asked_in else self._parts)
        if not named and not asked_in:
            named = subjects_asked_for(question, LANGUAGES)
        for places, part in self._parts.values():
            found.scores[places], found.has_the_words[places] = part.matches(question, asked_in, named)
        return found


def answering_articles(entries: Sequence[Entry], questions: Sequence[str]) -> list[set[int]]:
    """For each question, the ids of the articles that surely answer it. A search also offers likely ones."""
    index = WordIndex(entries)
    return [
        {entries[place].article_id for place in np.flatnonzero((scores >= SURE_SCORE) | has_the_words).tolist()}
        for scores, has_the_words in map(index.matches, questions)
    ]


class _LanguageIndex:
    def __init__(self, entries: Sequence[Entry], language: str) -> None:
        self._language = language
        self._ids: dict[str, int] = {}
        ids = self._ids
        documents = [[ids.setdefault(term, len(ids)) for term in self._indexed(entry)] for entry in entries]
        ids.setdefault("", len(ids))
        self._count = len(documents)
        # Among a handful of articles every word looks common, so blank ones make up the number.
        documents += [[ids[""]] * (sum(map(len, documents)) // self._count)] * (LEAST_PASSAGES - self._count)
        self._size = len(documents)
        bm25 = bm25s.BM25(k1=1.2)
        bm25.index(
            ([each or [ids[""]] for each in documents], dict(ids)), show_progress=False, create_empty_token=False
        )
        # Read directly, a term's scores take a tenth of the time that the library's own lookup does.
        self._starts, self._places, self._scores = (bm25.scores[name] for name in ("indptr", "indices", "data"))
        self._spellings = Spellings(ids)
        self._compounds = Compounds(ids, language)

    def _indexed(self, entry: Entry) -> list[str]:
        title, text = Stemmed(entry.title, self._language), Stemmed(entry.text, self._language)
        headed = subjects_in(title)
        return (title.terms() + headed) * TITLE_WEIGHT + text.terms() + subjects_in(text) + titled(headed)

    def matches(self, question: str, asked_in: str, named: dict[str, float]) -> Matches:
        total, possible = np.zeros(self._size, np.float32), 0.0
        covered, wanted = np.zeros(self._size, np.float32), 0.0
        for term in list(dict.fromkeys(Stemmed(question, self._language).terms(asked_in)))[:MAX_QUERY_TERMS]:
            own = self._of_forms(term)
            has_it = own > 0
            having = int(np.count_nonzero(has_it))
            rarity = self._rarity(having)
            # A missing word counts against no passage if its subject is searched for in its place.
            if having or not subjects_in(Stemmed(term, self._language)):
                possible += rarity
                if not having and asked_in in ("", self._language):  # Another language's word is not a misspelling.
                    own = self._of(self._spellings.nearest(term)) * SPELLING_WEIGHT
            total += own
            covered += has_it * np.float32(rarity)
            if having or term not in general_terms(self._language):
                wanted += rarity
        translated = {subject: weight * TRANSLATED_WEIGHT for subject, weight in named.items()}
        for subject, weight in sorted((translated | subjects_asked_for(question, [self._language])).items()):
            total += self._of(subject) * weight
        scale = max(possible, self._rarity(self._size // 4)) ** LENGTH_DISCOUNT
        scale *= (2 * self._rarity(1)) ** (1 - LENGTH_DISCOUNT)
        if self._count <= SMALL_HELP_CENTRE:
            scale /= SMALL_BONUS
        return Matches(total[: self._count] / scale, covered[: self._count] > wanted * MOST_OF_A_QUESTION)

    def _of_forms(self, term: str) -> Scores:
        """Each passage's best score for the term itself, with other affixes, or in a compound."""
        best = self._of(term)
        most = self._rarity(len(self._having(term)[0]))
        related = dict.fromkeys(self._compounds.related(term), COMPOUND_WEIGHT)
        related |= dict.fromkeys(other_forms(term, self._ids) if term else (), 1)
        for other, weight in related.items():
            places, scores = self._having(other)
            # A rare one counts for no more than the word that it stands for.
            best[places] = np.maximum(best[places], scores * weight * min(1, most / self._rarity(len(places))))
        return best

    def _of(self, term: str) -> Scores:
        everywhere = np.zeros(self._size, np.float32)
        places, scores = self._having(term)
        everywhere[places] = scores
        return everywhere

    def _having(self, term: str) -> tuple[NDArray[np.int32], Scores]:
        """The places of the passages that have the term, and their scores for it."""
        number = self._ids.get(term) if term else None
        span = slice(0) if number is None else slice(*self._starts[number : number + 2])
        return self._places[span], self._scores[span]

    def _rarity(self, passages: int) -> float:
        return rarity_of(passages, self._size)
