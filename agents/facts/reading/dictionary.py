"""Gives a word's meanings as English headwords, from `phrases/LANGUAGE.words` in any installed app."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agents.facts.reading.lexicon import phrase_files
from chatsite.lib.offload import checkpoint
from chatsite.lib.stems import stems_of

_STEMMED = ("da", "de", "en", "es", "fi", "fr", "it", "nl", "no", "pt", "sv")
_WITH_COMPOUNDS = ("da", "de", "fi", "nl", "no", "sv")
_BROADER = "broader"
GOODS = ("goods", "things")
"""The sections whose words can name an item."""
SHORTEST_PART, LONGEST_WORD = 4, 40

Terms = frozenset[str]


class Meaning(NamedTuple):
    """A word that no dictionary has means its own stem, so that a name matches itself in any language."""

    main: Terms = frozenset()
    """Of a compound, those of its last part: a "Lampenschirm" is a shade."""
    every: Terms = frozenset()
    kinds: frozenset[str] = frozenset()
    """Those of its main meanings."""

    @classmethod
    def of(cls, main: Terms, others: Terms = frozenset()) -> "Meaning":
        return cls(main, main | others if others else main, frozenset(map(kind_of, main)))


def _lines(language: str) -> Iterator[tuple[str, str, list[str]]]:
    """Each entry's section, headword and other words."""
    for path in phrase_files(".words"):
        section = ""
        for line in path.read_text(encoding="utf-8-sig").lower().splitlines() if path.stem == language else ():
            checkpoint()
            words = line.partition("#")[0].replace(":", " ").replace(",", " ").split()
            if words and words[0].startswith("["):
                section = "".join(words).strip("[]")
            elif words:
                yield section, words[0], words[1:]


@functools.cache
def sections() -> dict[str, str]:
    """What kind of thing each headword is. An entry under no section only adds synonyms."""
    return {headword: section for section, headword, _ in _lines("en") if section and section != _BROADER}


@functools.lru_cache(maxsize=8192)
def kind_of(term: str) -> str:
    """Its section of the dictionary, or its table of the word lists, or `names` if neither has it."""
    return sections().get(term) or (term.partition(":")[0] if ":" in term else "names")


def of_kind(terms: Iterable[str], *kinds: str) -> set[str]:
    return {term for term in terms if kind_of(term) in kinds}


@functools.cache
def _broader() -> dict[str, list[str]]:
    found = defaultdict(list)
    for section, headword, words in _lines("en"):
        for word in words if section == _BROADER else ():
            found[word].append(headword)
    return dict(found)


def with_broader(headwords: Iterable[str]) -> set[str]:
    """A stool is also furniture, and navy is also blue."""
    return {each for headword in headwords for each in (headword, *_broader().get(headword, ()))}


def _stem(word: str, language: str) -> str:
    return f"{stems_of([word], language)[0] if language in _STEMMED else word}-"


@functools.cache
def _index(language: str) -> dict[str, str]:
    """The headwords of each stem, and of each word that has fewer than its stem. Text takes less memory than sets."""
    by_word, by_stem, stems = defaultdict(set), defaultdict(set), dict[str, str]()
    for section, headword, words in _lines(language):
        for word in [] if section == _BROADER else [headword, *words] if language == "en" else words:
            by_word[word].add(headword)
            by_stem[stems.setdefault(word, _stem(word, language))].add(headword)
    exact = {word: found for word, found in by_word.items() if found != by_stem[stems[word]]}
    return {key: " ".join(found) for key, found in (by_stem | exact).items()}


def _look_up(word: str, language: str) -> frozenset[str]:
    index = _index(language)
    for form in (word, word.removesuffix("s"), word.removesuffix("e")):  # The stemmers miss some of these endings.
        if found := index.get(form) or index.get(_stem(form, language)):
            return frozenset(found.split())
    return frozenset()


@functools.lru_cache(maxsize=4096)
def meaning_of(word: str, language: str) -> Meaning:
    """Products often have English names, so English is tried for a word that its own language does not have."""
    word = word[:LONGEST_WORD]
    if found := _look_up(word, language) or _look_up(word, "en"):
        return Meaning.of(found)
    own = frozenset({_stem(word, "en")})
    for cut in range(SHORTEST_PART - 1, len(word) - SHORTEST_PART + 1) if language in _WITH_COMPOUNDS else ():
        if last := _look_up(word[cut:], language):
            first = meaning_of(word[:cut], language).every | _look_up(word[:cut].removesuffix("s"), language)
            if (known := first & sections().keys()) or len(word) - cut > SHORTEST_PART + 1:
                return Meaning.of(last, own | known)
    return Meaning.of(own)
