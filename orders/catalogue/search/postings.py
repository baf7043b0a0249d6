"""For each term, the products that have it and where. A child process may build it, so there is no Django here."""

import functools
import hashlib
import re
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from agents.knowledge.search.language import Spellings
from chatsite.lib.stems import stems_of
from orders.catalogue.search.queries import code_term, joined, noun_of, product_words

DENIALS = {"no", "none", "false"}
MOST_COMPOUNDS = 30

_CHINESE_CHARACTER = re.compile("[\u3400-\u9fff]")
_PLURAL = re.compile(r"(?<=e)n$|s$")
_ENGLISH_SUFFIXES = ("able", "ing", "tion", "less", "ent")
"""A word with one is seldom a compound: nothing portable is a kind of table."""


class Field(IntEnum):
    """Where a product has a term. Of several, the highest counts."""

    NOWHERE = 0
    DESCRIPTION = 1
    PART_OF_SKU = 2
    OPTION = 3
    KEYWORD = 4
    NAME = 5
    NOUN_OF_NAME = 6


class Texts(NamedTuple):
    """What a product is found by."""

    pk: int
    revision: int
    id: str
    name: str
    keywords: str
    description: str
    skus: list[str]
    options: list[str]
    """Each variant's, as they are stored."""

    @property
    def length(self) -> int:
        return sum(map(len, (self.name, self.keywords, self.description, *self.skus, *self.options)))


class Postings:
    def __init__(self, products: Sequence[Texts]) -> None:
        self.pks = np.array([product.pk for product in products], np.int64)
        self.revisions = np.array([product.revision for product in products], np.int64)
        self.name_lengths = np.array([len(product_words(product.name)) or 1 for product in products], np.float32)
        naming_words: set[str] = set()
        describing_words: set[str] = set()
        hashes, fields, counts = array("q"), array("B"), []
        for product in products:
            terms = _terms(product, naming_words, describing_words)
            hashes.extend(map(_hash, terms))
            fields.extend(terms.values())
            counts.append(len(terms))
        # Sorted arrays, since unpickling a dict of 100,000 terms would hold the server's GIL.
        order = np.argsort(hashes, kind="stable")
        self._hashes, starts = np.unique(np.asarray(hashes)[order], return_index=True)
        self._starts = np.append(starts, len(order))
        self._places = np.repeat(np.arange(len(products), dtype=np.int32), counts)[order]
        self._fields = np.asarray(fields)[order]
        self.naming_words = Spellings(sorted(naming_words))
        self._reversed_words = sorted(word[::-1] for word in naming_words if len(word) > 5)
        self.reversed_naming_words = Spellings(self._reversed_words)
        """For a slip in the first letter."""
        self.describing_words = Spellings(sorted(word for word in describing_words - naming_words if len(word) > 5))

    def __len__(self) -> int:
        return len(self.pks)

    def of(self, term: str) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
        """The places of the products that have the term, and the field in which each has it."""
        hashed = _hash(term)
        at = int(self._hashes.searchsorted(hashed))
        is_known = at < len(self._hashes) and self._hashes[at] == hashed
        span = slice(self._starts[at], self._starts[at + 1]) if is_known else slice(0)
        return self._places[span], self._fields[span]

    def compounds_of(self, word: str) -> list[str]:
        """The naming words that end in this one, in the singular or plural, as "Regenjacke" does in "Jacke"."""
        singular = _PLURAL.sub("", word)
        if len(singular) < 4 or not word.isalpha() or singular.endswith(_ENGLISH_SUFFIXES):
            return []
        compounds = []
        for plural in ("", "e", "n", "s"):
            ending = (singular + plural)[::-1]
            first = bisect_left(self._reversed_words, ending)
            for each in self._reversed_words[first : first + MOST_COMPOUNDS]:
                if each.startswith(ending) and len(each) >= len(ending) + 3:
                    compounds.append(each[::-1])
        return compounds


def option_phrases(options: Iterable[tuple[str, str]]) -> list[str]:
    """The words that options say of a variant. That it is waterproof is said by `waterproof: yes`."""
    return [name if value.lower() in ("yes", "true") else value for name, value in options]


def _terms(product: Texts, naming_words: set[str], describing_words: set[str]) -> dict[str, Field]:
    """A product's terms. Its words are added to the two sets, to correct spelling by."""
    options = {pair for stored in product.options if stored for pair in msgspec.json.decode(stored).items()}
    option_names = {name for name, value in options if value.lower() not in DENIALS}
    described = set(product_words(" ".join([product.description, *option_names])))
    describing_words |= described
    terms = dict.fromkeys(stems_of(list(described)), Field.DESCRIPTION)
    terms |= dict.fromkeys(stems_of(list(set(product_words(" ".join(product.skus))))), Field.PART_OF_SKU)
    # Other words in Chinese script are found by pairs of characters.
    terms |= dict.fromkeys(_CHINESE_CHARACTER.findall(product.name + product.keywords), Field.KEYWORD)
    naming = {
        Field.OPTION: option_phrases(options),
        Field.KEYWORD: product.keywords.split(","),
        Field.NAME: [product.name],
    }
    for field, phrases in naming.items():
        for words in map(product_words, phrases):
            naming_words.update(words)
            terms |= dict.fromkeys(stems_of(words + joined(words)), field)
    terms |= dict.fromkeys([noun_of(product.name), *map(code_term, [product.id, *product.skus])], Field.NOUN_OF_NAME)
    return terms


@functools.lru_cache(2**14)
def _hash(term: str) -> int:
    """The same in every process, unlike Python's own."""
    return int.from_bytes(hashlib.blake2b(term.encode(), digest_size=8).digest(), signed=True)
