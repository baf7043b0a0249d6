"""Tells which passages support a reply, so that no other is cited as its source."""

from collections.abc import Sequence
from typing import NamedTuple

from agents.facts.reading.dictionary import Terms, of_kind
from agents.facts.reading.prose import Prose, Statement
from agents.facts.reading.values import figures_in
from chatsite.lib.offload import checkpoint

SHARED = 0.5
"""The part of a sentence's substance that must be in one sentence of a passage."""
COMPARED_SENTENCES = 40


class _Gist(NamedTuple):
    figures: set[object]
    words: list[Terms]
    is_denial: bool

    @classmethod
    def of(cls, statement: Statement) -> "_Gist":
        checkpoint()
        sentence = statement.sentence
        words = {at: terms for at, terms in enumerate(sentence.terms) if terms - of_kind(terms, "general")}
        is_denial = sum(map(sentence.is_denied, words)) > len(words) / 2
        return cls(figures_in(statement.values), list(words.values()), is_denial)

    def is_about_the_same(self, other: "_Gist") -> bool:
        theirs = set[str]().union(*other.words)
        return sum(not terms.isdisjoint(theirs) for terms in self.words) >= max(2, SHARED * len(self.words))


def supporting(reply: str, passages: Sequence[str], language: str) -> list[int]:
    """The positions of the passages that say what some sentence says, and the opposite of none."""
    said = [_Gist.of(each) for each in Prose([reply], language).statements[:COMPARED_SENTENCES]]
    found = []
    for position, passage in enumerate(passages):
        written = [_Gist.of(each) for each in Prose([passage], language).statements]
        verdicts = [_agreement(ours, written) for ours in said]
        if any(verdicts) and False not in verdicts:
            found.append(position)
    return found


def _agreement(ours: _Gist, written: list[_Gist]) -> bool | None:
    """Whether the passage agrees with a sentence, or `None` if it says nothing of the matter."""
    checkpoint()
    if ours.figures:
        return any(ours.figures & theirs.figures for theirs in written) or None
    alike = [theirs.is_denial == ours.is_denial for theirs in written if ours.is_about_the_same(theirs)]
    return any(alike) if alike else None
