"""Finds the words that name items, and the options that they are named with."""

import functools
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from agents.facts.evidence.records import Part
from agents.facts.reading.dictionary import GOODS, Terms, of_kind, with_broader
from agents.facts.reading.sentences import Sentence
from chatsite.lib.offload import checkpoint

_SIZES = {"small": "s", "medium": "m", "large": "l"}


class Mention(NamedTuple):
    """Words that name an item, and the parts that they may mean."""

    start: int
    end: int
    parts: frozenset[Part]


@functools.lru_cache(maxsize=2048)
def _words_of(name: str) -> tuple[tuple[str, Terms], ...]:
    """The stem of each word in a name, with its meanings in the name's language."""
    checkpoint()
    sentence = Sentence(name[:200], "en")
    words = zip(sentence.words, sentence.meanings, strict=True)
    return tuple((_stem(word), meaning.main) for word, meaning in words if word[0].isalnum())


@functools.lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    return word.removesuffix("s").removesuffix("e") if len(word) > 3 and word.isalpha() else word.replace(",", ".")


def _keys(text: str) -> set[str]:
    keys = {key for stem, meanings in _words_of(text) for key in (stem, *with_broader(meanings))}
    return keys | {letter for size, letter in _SIZES.items() if size in keys}


@functools.lru_cache(maxsize=512)
def option_keys(part: Part) -> Terms:
    return frozenset().union(*map(_keys, part.options))


@functools.lru_cache(maxsize=512)
def all_keys(part: Part) -> Terms:
    """Those of its options and of its name, which may hold a colour or a size too."""
    checkpoint()
    return option_keys(part) | _keys(part.name)


def goods_at(sentence: Sentence, position: int) -> set[str]:
    """The kinds of product that a word may mean. One that the word lists have, such as "parcel", means none."""
    goods = of_kind(sentence.meanings[position].main, *GOODS) if position < len(sentence.words) else set()
    return goods if goods and position not in sentence.listed else set()


def goods_of(part: Part) -> set[str]:
    """What its name says that it is: a Headphone Stand is a stand."""
    return next(filter(None, (of_kind(meanings, *GOODS) for _, meanings in _words_of(part.name)[::-1])), set())


def options_said(sentence: Sentence, where: range | None = None) -> set[str]:
    written = sentence.written if where is None else sentence.written[where.start : where.stop]
    words = {_stem(word.lower()) for word in written if len(word) > 1 or not word.islower()}
    terms = sentence.terms_in(where)
    return words | terms | {letter for size, letter in _SIZES.items() if size in terms}


class Names:
    """The names of some parts, by their words and by their kinds of product."""

    def __init__(self, parts: Iterable[Part]) -> None:
        self._by_stem: dict[str, set[Part]] = defaultdict(set)
        self._by_goods: dict[str, set[Part]] = defaultdict(set)
        self._last_words: set[str] = set()
        for part in parts:
            checkpoint()
            stems = [stem for stem, meanings in _words_of(part.name) if meanings and len(stem) > 2]
            self._last_words.update(stems[-1:])
            for stem in stems:
                self._by_stem[stem].add(part)
            for goods in with_broader(goods_of(part)):
                self._by_goods[goods].add(part)

    def find(self, sentence: Sentence) -> list[Mention]:
        mentions: list[Mention] = []
        for at, meaning in enumerate(sentence.meanings) if self._by_stem else ():
            if not meaning.main:
                continue
            last = mentions[-1] if mentions and mentions[-1].end >= at - (sentence.word(at - 1) == "(") else None
            stem = _stem(sentence.words[at])
            is_name = stem in self._by_stem and (last or self._may_begin_a_name(sentence, at))
            parts = self._by_stem[stem] if is_name else set()
            if not parts and not meaning.main.isdisjoint(self._by_goods):
                parts = parts.union(*(self._by_goods.get(goods, ()) for goods in goods_at(sentence, at)))
            if parts and last and last.parts & parts:
                mentions[-1] = Mention(last.start, at + 1, last.parts & parts)
            elif parts:
                mentions.append(Mention(at, at + 1, frozenset(parts)))
        return mentions

    def _may_begin_a_name(self, sentence: Sentence, at: int) -> bool:
        """In lower case, "down" alone does not name a Light Down Jacket, but "jacket" and "light down" do."""
        stem, following = _stem(sentence.words[at]), _stem(sentence.word(at + 1))
        goes_on = not self._by_stem[stem].isdisjoint(self._by_stem.get(following, ()))
        is_no_common_word = sentence.meanings[at].kinds == {"names"} and len(stem) > 5
        return goes_on or is_no_common_word or not sentence.written[at].islower() or stem in self._last_words
