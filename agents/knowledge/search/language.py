"""What every search knows of words: splitting text, stems, stop words, synonyms, near spellings and rarity."""

import functools
import math
import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from bm25s.stopwords import STOPWORDS_EN_PLUS
from rapidfuzz import distance, process

from chatsite.lib.stems import stems_of
from chatsite.lib.text import ACCENT, without_accents

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]+|[^\W_{_UNSPACED}]+")
STOP_WORDS = {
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
OBJECTS = {"it", "them", "this", "these", "that", "those"}  # They stand inside a phrase: "send it back".


def words_of(text: str) -> list[str]:
    if text.isascii():
        return _WORD.findall(text.lower())
    return _split(without_accents(text.casefold()))


def accented_words_of(text: str) -> list[str]:
    # Folding the Turkish "İ" leaves a dot that would cut its word in two.
    return _split(ACCENT.sub("", unicodedata.normalize("NFKC", text.casefold())))


def _split(text: str) -> list[str]:
    """Scripts without spaces are matched by pairs of characters."""
    unspaced = re.compile(f"[{_UNSPACED}]{{2}}").match
    words = _WORD.findall(text)
    return [piece for word in words for piece in (map("".join, pairwise(word)) if unspaced(word) else [word])]


@functools.cache
def read_synonyms(path: Path) -> dict[str, set[str]]:
    """Map each stemmed word or phrase to its one-word synonyms. After its first line, the file has a group on each."""
    related: dict[str, set[str]] = {}
    for line in path.read_text(encoding="utf-8").splitlines()[1:]:
        entries = line.split(", ")
        singles = {term for entry in entries if " " not in entry for term in stems_of(words_of(entry))}
        for entry in entries:
            related.setdefault(
                " ".join(stems_of([word for word in words_of(entry) if word not in OBJECTS])), set()
            ).update(singles)
    return related


def rarity_of(having: int, among: int) -> float:
    """BM25's weight for a word that so many of the entries have."""
    return math.log(1 + (among - max(having, 1) + 0.5) / (max(having, 1) + 0.5))


class Spellings:
    """Finds the known word that a misspelt one stands for. Its first letter is taken to be right."""

    def __init__(self, known: Iterable[str]) -> None:
        self._by_initial: dict[str, list[str]] = {}
        for word in known:
            if sum(map(str.isdigit, word)) <= 2:  # No misspelt word is near a code, and a table may hold a million.
                self._by_initial.setdefault(word[:1], []).append(word)

    def nearest(self, word: str) -> str:
        if len(word) < 4 or not word.isalpha():
            return ""
        found = process.extractOne(
            word, self._by_initial.get(word[0], []), scorer=distance.OSA.distance, score_cutoff=1 + (len(word) > 6)
        )
        return found[0] if found else ""
