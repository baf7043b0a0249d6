"""Reads what a sentence claims. The word lists find its topics, and a linear classifier its stance on each."""

import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from agents.facts.reading.sentences import Hit, Sentence

Stance = Literal["mentioned", "asserted", "denied", "promised"]
STANCES: tuple[Stance, ...] = ("mentioned", "asserted", "denied", "promised")
WEIGHTS_FILE = Path(__file__).parents[2] / "phrases" / "weights.json"
SHARED = ""
"""The name of the weights that hold for every topic, so that one without examples can be read too."""
SURE = 0.7
"""A stance that is less likely than this is taken as a mere mention."""
REACH, STEM = 9, 6
_NONE: frozenset[str] = frozenset()
_DECISIVE = {"negation", "condition", "modal", "future", "estimate", "past", "speaker"}

_BITS = 12
_HALF = 1 << (_BITS - 1)

Weights = dict[str, dict[str, int]]
"""For each topic and feature, what it adds to the scores of `likelihoods`, as `packed` gives it."""


class Claim(NamedTuple):
    topic: str
    stance: Stance
    position: int


def read_claims(sentence: Sentence, weights: Weights | None = None, least: float = SURE) -> list[Claim]:
    """What the sentence asserts, denies or promises, with at least this likelihood."""
    claims, weights = [], weights or trained_weights()
    for hit, features in candidates(sentence):
        total = sum(sum(map(weights.get(name, {}).get, features, repeat(0))) for name in (SHARED, hit.key))
        chances = likelihoods(_unpacked(total))
        claims += [Claim(hit.key, STANCES[each], hit.end - 1) for each in (1, 2, 3) if chances[each] >= least]
    return claims


def is_telling(topic: str, word: str) -> bool:
    """Whether the word means its topic wherever it stands, as "shipped" does and "half" does not."""
    own = trained_weights().get(topic)
    return not own or _unpacked(sum(own.get(each, 0) for each in ("", f"={word}", f"≈{word[:STEM]}")))[-1] >= 0.7


def packed(scores: Iterable[float]) -> int:
    """Scores in twentieths, side by side in one integer. That takes little memory, and one sum adds them all."""
    return sum(round(20 * score) << (_BITS * place) for place, score in enumerate(scores))


def _unpacked(total: int) -> list[float]:
    scores = []
    for _ in range(len(STANCES) + 1):
        total, rest = divmod(total + _HALF, 2 * _HALF)
        scores.append((rest - _HALF) / 20)
    return scores


def likelihoods(scores: Sequence[float]) -> list[float]:
    """The chance of each stance, from a score for each and a last one for whether the word means its topic at all."""
    *odds, for_the_topic = map(math.exp, scores)
    share = for_the_topic / (1 + for_the_topic) / sum(odds)
    claimed = [each * share for each in odds[1:]]
    return [1 - sum(claimed), *claimed]


def candidates(sentence: Sentence) -> Iterator[tuple[Hit, list[str]]]:
    """Each word that may state a topic, with the features of its surroundings."""
    if not (found := sentence.hits.get("topics")):
        return
    hits = [hit for hit in found if not any(other.key == hit.key and other.covers(hit) for other in found)]
    words, kinds = sentence.words.copy(), sentence.marks.copy()
    for position in sentence.with_digits:
        words[position] = "0"
    for hit in (*hits, *sentence.hits.get("counts", ())):
        kinds[hit.start] |= {f"~{hit.key}"}
    known: dict[tuple[int, int], list[str]] = {}
    for hit in hits:
        if (hit.start, hit.end) not in known:
            known[hit.start, hit.end] = list(set(_features(sentence, words, kinds, hit)))
        yield hit, known[hit.start, hit.end]


def _features(sentence: Sentence, words: list[str], kinds: list[frozenset[str]], hit: Hit) -> list[str]:
    start, end = hit.start, hit.end
    clause = range(sentence.clause(start).start, sentence.clause(end - 1).stop)
    left, right = slice(max(clause.start, start - REACH), start), slice(end, min(clause.stop, end + REACH))
    earlier, later = slice(max(0, clause.start - 2 * REACH), clause.start), slice(clause.stop, clause.stop + REACH)
    second_before, before = ["^", "^", *words[max(0, start - 2) : start]][-2:]
    after, second_after = [*words[end : end + 2], "$", "$"][:2]
    word, language = " ".join(words[start:end]), sentence.lexicon.language
    stem, grammar = word[:STEM], sorted(_NONE.union(*kinds[left], *kinds[start:end]) & _DECISIVE)
    ending = f"{language}-{word[-2:]}"
    features = [
        *("", f"={word}", f"≈{stem}", f"{language}-{word[-1:]}", ending, f"{language}-{word[-3:]}"),
        *(f"{before}_", f"{second_before} {before}_", f"{before}_{word[-2:]}", f"{before}|{stem}"),
        *(f"_{after}", f"_{after} {second_after}", f"{stem}|{after}", f"^{words[clause.start]}", f"^^{words[0]}"),
        *(
            f"?{sentence.is_question}",
            f"•{sentence.is_list_item}",
            f"ends {end == clause.stop}",
            f"short {len(words) < 6}",
            f"letters {min(len(word), 12) // 3}",
        ),
        *("&".join(["", *grammar]), "&".join([ending, *grammar]), *(f"{stem}&{kind}" for kind in grammar)),
    ]
    features += [f"<{each[:STEM]}" for each in words[left]] + [f">{each[:STEM]}" for each in words[right]]
    near = {"<1": slice(max(clause.start, start - 2), start), "=": slice(start, end), ">1": slice(end, end + 1)}
    places = {"<": left, ">": right, "<<": earlier, ">>": later, **near}
    features += [
        f"{name}:{kind}" for name, where in places.items() for kind in _NONE.union(*kinds[where]) if kind != "common"
    ]
    return features


@functools.cache
def trained_weights() -> Weights:
    return msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=Weights)
