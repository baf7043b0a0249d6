"""The words of a product's texts, and of a query for one."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from unicodedata import east_asian_width

from agents.knowledge.search.language import STOP_WORDS, read_synonyms, words_of
from chatsite.lib.stems import stems_of

MAX_QUERY_WORDS = 24
SYNONYM_WEIGHT = 0.85
SPELLING_WEIGHT = 0.8
NAMED_READINGS = 3
SHORTEST_CODE = 5
"""Among other words, a shorter one is more likely to be a size than a SKU."""

_SYNONYMS = Path(__file__).with_name("synonyms.txt")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_AFTER_APOSTROPHE = re.compile(r"['’](?:s|m|d|t|ll|re|ve)\b", re.IGNORECASE)
_PRICE = re.compile(r"[$€£] ?\d[\d.,]*+|(?<![\d.,])\d[\d.,]*+ ?(?:[$€£]|(?:dollars|euros?|usd|eur|gbp)\b)", re.I)
_FOREIGN_LETTER = re.compile(r"[^\W\x00-\x7f]")
_AFTER_THE_NOUN = re.compile(r"\s(?:with|for|in|by|of|that|[-–—|/])\s|[,(:]", re.IGNORECASE)

_BROWSING = {"product", "products", "item", "items", "sell", "catalogue", "catalog", "everything", "range"}
_ASKING = (
    "any anything something available availability stock buy order purchase get got carry offer need looking look find "
    "show see like come comes much many cost costs price prices priced cheap cheapest cheaper expensive best good nice "
    "size sizes colour colours color colors option options variant variants version kind kinds type types sku model "
    "one ones pair shop store could also still made less instead different another recommend"
)
_FILLERS = (STOP_WORDS | _BROWSING | set(_ASKING.split())) - {"s", "m", "down"}


class Word(NamedTuple):
    """A word of a query."""

    typed: str
    terms: dict[str, float]
    """The terms that stand for it, each with how surely."""
    is_filler: bool
    """A product need not have it, though a name such as "Watering Can" may."""

    @property
    def shown(self) -> str:
        return re.sub(r"(?<=\d)p", ".", self.typed)


class Query(NamedTuple):
    words: list[Word]
    noun: str
    """The term for what is sought, as opposed to how it should be."""
    corrections: dict[str, str]

    @property
    def asks_for_everything(self) -> bool:
        return all(word.is_filler for word in self.words) and any(word.typed in _BROWSING for word in self.words)

    def is_a_guess(self, word: Word) -> bool:
        """Whether it was corrected, but may well be a word of its own: "table" is one letter from "tablet"."""
        meant = self.corrections.get(word.typed, word.typed)
        return len(word.typed) <= 5 and sorted(meant) != sorted(word.typed)


def product_words(text: str) -> list[str]:
    """Split text so that "500ml" is "500 ml", "8.5" is one word, and "men's" holds no size S."""
    spaced = _NUMBER.sub(lambda number: f" {re.sub('[.,]', 'p', number[0])} ", _AFTER_APOSTROPHE.sub("", text))
    return words_of(spaced)


def joined(words: Sequence[str]) -> list[str]:
    """Each word with the next, so that "back pack" finds "backpack" and "tshirt" finds "T-shirt"."""
    return [first + second for first, second in pairwise(words)]


def code_term(code: str) -> str:
    """The term for a whole id or SKU, however it is punctuated."""
    return f"#{''.join(words_of(code))}"


def noun_of(text: str) -> str:
    """The stem of the word that says what a thing is: "mug" in "Blue mug with lid"."""
    for phrase in _AFTER_THE_NOUN.split(text):
        nouns = [word for word in product_words(phrase) if _may_be_a_noun(word)]
        if nouns:
            return stems_of(nouns[-1:])[0]
    return ""


def _may_be_a_noun(word: str) -> bool:
    """In Chinese, Japanese and Korean, one or two characters make a word."""
    return word.isalpha() and word not in _FILLERS and (len(word) > 2 or east_asian_width(word[0]) == "W")


def parse(text: str, is_known: Callable[[str], bool], readings: Callable[[str], list[str]]) -> Query:
    """`is_known` says whether any product has a term, and `readings` which of their words an unknown one may mean."""
    text = " ".join(_PRICE.sub(" ", text).split())
    words = _words_with_codes(text)[:MAX_QUERY_WORDS]
    for pair, both in zip(pairwise(words), joined([word.typed for word in words]), strict=True):
        if stems_of([both])[0] not in pair[0].terms:  # "Navy S" is not the plural of navy.
            for word in pair:
                word.terms.update(_terms_for(both) | word.terms)
    noun, corrections = noun_of(text), {}
    for word in words:
        if not (word.is_filler or any(map(is_known, word.terms))) and (meant := readings(word.typed)):
            corrections[word.typed] = ", ".join(meant[:NAMED_READINGS])
            noun = stems_of(meant)[0] if noun in word.terms else noun
            for each in meant:
                word.terms.update({term: weight * SPELLING_WEIGHT for term, weight in _terms_for(each).items()})
    return Query(words, noun, corrections)


def _words_with_codes(text: str) -> list[Word]:
    """A word also stands for the SKU that it may be a part of."""
    tokens = [(token, product_words(token)) for token in text.split()[: MAX_QUERY_WORDS * 2]]
    is_alone = sum(not _FILLERS.issuperset(parts) for _, parts in tokens) <= 1
    words = []
    for token, parts in tokens:
        codes = {code_term(text): 1.0}
        if is_alone or len(token) >= SHORTEST_CODE and not token.isalpha():
            codes[code_term(token)] = 1.0
        fillers = () if _FOREIGN_LETTER.search(token) else _FILLERS  # The French "thé" is no article.
        words += [Word(part, _terms_for(part) | codes, part in fillers) for part in parts]
    return words


def _terms_for(word: str) -> dict[str, float]:
    (stem,) = stems_of([word])
    synonyms = () if word in _FILLERS else read_synonyms(_SYNONYMS).get(stem, ())
    return dict.fromkeys(synonyms, SYNONYM_WEIGHT) | {stem: 1.0}
