"""Finds the words that name items, and the options that they are named with."""

import functools
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from agents.facts.evidence.records import Part
from agents.facts.reading.lexicon import lexicons
from agents.facts.reading.sentences import Sentence
from chatsite.lib.offload import checkpoint


class Mention(NamedTuple):
    """Words that name an item, and the parts that they may mean."""

    start: int
    end: int
    parts: frozenset[Part]


@functools.lru_cache(maxsize=2048)
def keys_of(name: str, table: str) -> tuple[str, ...]:
    """A name's concepts in any language, and then its words. An option keeps even common words, as in size S."""
    checkpoint()
    words = Sentence(name[:200], "en").words
    found = [lexicon.find(words) for lexicon in lexicons().values()]
    entries = [entry for _, hits in found for entry, _ in hits]
    common = {
        word
        for marks, _ in found
        for word, own in zip(words, marks, strict=True)
        if "common" in own and table != "options"
    }
    own = [_stem(word) for word in words if word[0].isalnum() and word not in common]
    return (*{f"{table}:{entry.key}" for entry in entries if entry.table == table}, *own)


@functools.lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    return word.removesuffix("s").removesuffix("e") if len(word) > 3 and word.isalpha() else word.replace(",", ".")


def option_keys(part: Part) -> set[str]:
    return {key for text in part.options for key in keys_of(text, "options")}


def all_keys(part: Part) -> set[str]:
    """Those of its options and of its name, which may hold a colour or a size too."""
    return option_keys(part).union(keys_of(part.name, "options"))


def options_said(sentence: Sentence, where: range | None = None) -> set[str]:
    written = sentence.written if where is None else sentence.written[where.start : where.stop]
    words = {_stem(word.lower()) for word in written if len(word) > 1 or not word.islower()}
    return words | {f"options:{key}" for key in sentence.keys("options", where)}


class Names:
    """The names of some parts, by their words and by their kinds of product."""

    def __init__(self, parts: Iterable[Part]) -> None:
        self._by_key: dict[str, set[Part]] = defaultdict(set)
        self._last_words: set[str] = set()
        for part in parts:
            checkpoint()
            keys = [key for key in keys_of(part.name, "goods") if len(key) > 2 and not key[0].isdigit()]
            self._last_words.update(keys[-1:])
            for key in keys:
                self._by_key[key].add(part)

    def find(self, sentence: Sentence) -> list[Mention]:
        kinds = {at: f"goods:{hit.key}" for hit in sentence.longest_hits("goods") for at in range(hit.start, hit.end)}
        mentions: list[Mention] = []
        for at, stem in enumerate(map(_stem, sentence.words) if self._by_key else ()):
            if stem not in self._by_key and at not in kinds:
                continue
            last = mentions[-1] if mentions and mentions[-1].end >= at - (sentence.word(at - 1) == "(") else None
            # In lower case, "down" alone does not name a Down Jacket, but "jacket" does.
            is_name = last or not sentence.written[at].islower() or stem in self._last_words
            parts = is_name and self._by_key.get(stem) or self._by_key.get(kinds.get(at, ""))
            if parts and last and last.parts & parts:
                mentions[-1] = Mention(last.start, at + 1, last.parts & parts)
            elif parts:
                mentions.append(Mention(at, at + 1, frozenset(parts)))
        return mentions
