"""Finds the subjects that a text speaks of, such as refunds, so that a question and its answer need share no word.

Each language has a file in `vocabulary`. A line gives a subject's name, which is the same in all of them, and the words
and phrases that shoppers and shops use for it. Here a `#` tells the name from a word.
"""

import functools
from collections.abc import Iterable
from pathlib import Path

from agents.knowledge.search.language import OBJECTS
from agents.knowledge.search.terms import Stemmed, has_compounds, parts_of

_FILES = {path.stem: path for path in Path(__file__).with_name("vocabulary").glob("*.txt")}
LANGUAGES = tuple(_FILES)
_LONGEST_PHRASE = 4
_ALSO_UNDER = {
    "#away": "#shipping",
    "#card": "#payment",
    "#damaged": "#faulty",
    "#declined": "#payment",
    "#exchange": "#return",
    "#express": "#shipping",
    "#abroad": "#shipping",
    "#customs": "#abroad",
    "#faulty": "#damaged",
    "#hours": "#contact",
    "#instalments": "#payment",
    "#late": "#lost",
    "#password": "#account",
    "#refund": "#return",
    "#repair": "#warranty",
    "#store": "#contact",
    "#tracking": "#shipping",
}
"""The title under which a shop is likely to answer a subject that has no article of its own."""
_TITLE_WEIGHT = 0.5
_NEIGHBOUR_WEIGHT = 0.8


class _Vocabulary:
    def __init__(self, language: str) -> None:
        self.subjects: dict[str, set[str]] = {}
        """For the stems of a word or phrase, joined by spaces."""
        self.openers: set[str] = set()
        """The first stem of each phrase."""
        for line in _FILES[language].read_text(encoding="utf-8").splitlines():
            name, _, entries = line.partition(": ")
            for entry in entries.split(", "):
                stems = Stemmed(entry, language).without(OBJECTS)
                # A compound begins with the whole word, which a stemmer may have changed.
                for form in (" ".join(stems), entry.lower()):
                    self.subjects.setdefault(form, set()).add(f"#{name}")
                if len(stems) > 1:
                    self.openers.add(stems[0])


_vocabulary_of = functools.cache(_Vocabulary)


def subjects_in(text: Stemmed) -> list[str]:
    """A subject for each mention. The longest phrase counts, so that "gift card" says nothing of gift wrapping."""
    if (language := text.language) not in _FILES:
        return []
    vocabulary, stems = _vocabulary_of(language), text.without(OBJECTS)
    is_compounding = has_compounds(language)
    found: list[str] = []
    end = 0
    for start, stem in enumerate(stems):
        if start < end:
            continue
        if stem in vocabulary.openers:
            phrases = (" ".join(stems[start : start + size]) for size in range(_LONGEST_PHRASE, 1, -1))
            stem = next(filter(vocabulary.subjects.__contains__, phrases), stem)
            end = start + stem.count(" ") + 1
        if stem in vocabulary.subjects:
            found += vocabulary.subjects[stem]
        elif is_compounding:
            found += _subjects_of_parts(stem, language)
    return found


@functools.lru_cache(maxsize=20_000)
def _subjects_of_parts(stem: str, language: str) -> tuple[str, ...]:
    known = _vocabulary_of(language).subjects
    return tuple({subject for part in parts_of(stem, language, known) for subject in known[part]})


def titled(subjects: Iterable[str]) -> list[str]:
    """Most articles mention delivery in passing, so a title's subjects are also indexed under names of their own."""
    return [f"^{subject}" for subject in subjects]


def subjects_asked_for(question: str, languages: Iterable[str]) -> dict[str, float]:
    """What to look for, and with what weight, if the question is read in each of these languages."""
    named = {subject for language in languages for subject in subjects_in(Stemmed(question, language))}
    neighbours = {_ALSO_UNDER[subject] for subject in named & _ALSO_UNDER.keys()} - named
    weights = dict.fromkeys(titled(neighbours), _NEIGHBOUR_WEIGHT) | dict.fromkeys(titled(named), _TITLE_WEIGHT)
    return weights | dict.fromkeys(named, 1)
