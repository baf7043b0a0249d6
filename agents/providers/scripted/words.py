"""Turns a message into the terms by which it is matched."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from rapidfuzz import distance, process

READ_WORDS, LONGEST_WORD = 120, 30
CODE = "#"
"""The term that stands for any code, such as an order's number."""
NOT = "not "
"""Begins a term that the customer denied."""
DENIED_BY_A_WISH = 2
"""How many terms "I don't want" denies. A plain "not" denies one."""

_CODE = re.compile(
    r"(?<![\w$€£.,@+-])(?:#?[A-Za-z]{1,6}-?\d[\w-]{0,60}+|#\d[\w-]{0,60}+|\d{3}[\w-]{0,60}+)(?!@|[.,]\d)"
)
_MEASURE = re.compile(r"\d++ ?(?:k?g|ml|l|[cm]m|oz|lbs?|days|%)(?!\w)", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")
_CLAUSE_END = re.compile(r"[,.;:!?\n]+")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold().replace("'", "").replace("’", ""))[:READ_WORDS]


def codes_in(text: str) -> list[str]:
    """What looks like a code, such as ORD-1001 or #1001, and not like a price or a weight."""
    return [found[0] for found in _CODE.finditer(text) if not _MEASURE.match(text, found.start())]


def without_codes(text: str) -> str:
    return _CODE.sub(" ", text)


def is_misspelling(typed: str, word: str) -> bool:
    """Whether one slip, or two in a long word, explains the difference. In a short word, a wrong letter is no slip."""
    if min(len(typed), len(word)) < 3 or max(len(typed), len(word)) < 4 or typed[0] != word[0]:
        return False
    if len(typed) <= 5 and len(typed) == len(word) and sorted(typed) != sorted(word):
        return False
    most = 1 if len(word) < 8 else 2
    return distance.OSA.distance(typed, word, score_cutoff=most) <= most


class Vocabulary:
    def __init__(self, classes: Mapping[str, list[str]], synonyms: Iterable[str], examples: Iterable[str]) -> None:
        """`classes` are the table `words` of the files. Each line of `synonyms` begins with the term for them all."""
        self.classes = {name: frozenset(words_of_each(lines)) for name, lines in classes.items()}
        self._terms: dict[str, str] = {}
        for line in synonyms:
            entries = [" ".join(words_of(entry)) for entry in line.split(",")]
            self._terms |= dict.fromkeys(entries, entries[0])
        self._known = set(words_of_each([*self._terms, *examples])).union(*self.classes.values())
        self._by_initial: dict[str, list[str]] = defaultdict(list)
        for word in sorted(self._known):
            self._by_initial[word[0]].append(word)

    def knows(self, word: str) -> bool:
        return word in self._known

    def terms(self, text: str) -> frozenset[str]:
        terms = {CODE} if codes_in(text) else set()
        room = READ_WORDS
        for clause in _CLAUSE_END.split(without_codes(text), READ_WORDS)[:READ_WORDS]:
            words = words_of(clause)[:room]
            room -= len(words)
            terms.update(self._with_denials(self._as_terms([each for word in words for each in self._mended(word)])))
        return frozenset(terms)

    def _mended(self, word: str) -> Collection[str]:
        """The known word that was meant, or the two that were run together."""
        if word in self._known or len(word) > LONGEST_WORD:
            return [word]
        alike = self._by_initial.get(word[0], [])
        for near, *_ in process.extract(word, alike, scorer=distance.OSA.distance, score_cutoff=2):
            if is_misspelling(word, near):
                return [near]
        for cut in range(2, len(word) - 1):
            if word[:cut] in self._known and word[cut:] in self._known:
                return [word[:cut], word[cut:]]
        return [word]

    def _as_terms(self, words: list[str]) -> Iterable[str]:
        position = 0
        while position < len(words):
            phrases = (words[position : position + size] for size in (3, 2))
            phrase = next((each for each in phrases if " ".join(each) in self._terms), [words[position]])
            yield self._terms.get(" ".join(phrase), phrase[0])
            position += len(phrase)

    def _with_denials(self, terms: Iterable[str]) -> Iterable[str]:
        to_deny = 0
        for term in terms:
            if term in self.classes["denying"]:
                to_deny = 1
            elif term in self.classes["wishing"]:
                to_deny = DENIED_BY_A_WISH if to_deny else 0
            elif term in self.classes["light"]:
                yield term
            elif term not in self.classes["ignored"]:
                yield NOT + term if to_deny else term
                to_deny = max(0, to_deny - 1)


def words_of_each(lines: Iterable[str]) -> Iterable[str]:
    return (word for line in lines for word in words_of(line))
