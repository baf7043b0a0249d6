"""Tells which passages support a reply, so that no other is cited as its source."""

from collections.abc import Sequence
from typing import NamedTuple

from agents.facts.reading.prose import Prose, Statement, concepts, substance
from agents.facts.reading.values import figures_in

SHARED = 0.5
"""The part of a sentence's substance that must be in one sentence of a passage."""
COMPARED_SENTENCES = 40


class _Gist(NamedTuple):
    language: str
    figures: set[object]
    stems: set[str]
    concepts: set[str]
    is_denial: bool

    @classmethod
    def of(cls, statement: Statement) -> "_Gist":
        sentence, keys = statement.sentence, substance(statement.sentence)
        is_denial = sum(sentence.is_denied(at) for at, _ in keys) > len(keys) / 2
        about = concepts(sentence) | sentence.keys("brands")
        return cls(sentence.lexicon.language, figures_in(statement.values), {key for _, key in keys}, about, is_denial)

    def is_about_the_same(self, other: "_Gist") -> bool:
        ours, theirs = (self.stems, other.stems) if self.language == other.language else (self.concepts, other.concepts)
        return len(ours & theirs) >= max(2, SHARED * len(ours))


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
    if ours.figures:
        return any(ours.figures & theirs.figures for theirs in written) or None
    alike = [theirs.is_denial == ours.is_denial for theirs in written if ours.is_about_the_same(theirs)]
    return any(alike) if alike else None
