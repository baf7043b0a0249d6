"""Trains the classifier of stances on labelled sentences, `phrases/LANGUAGE.txt` in any installed app."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.facts.reading.claims import SHARED, STANCES, Stance, Weights, candidates, likelihoods, packed
from agents.facts.reading.lexicon import phrase_files
from agents.facts.reading.sentences import Sentence

PASSES, STEP, DECAY = 14, 0.08, 0.001
AVERAGED_PASSES = 8
"""The mean of so many last passes depends far less on the order of the examples than the very last."""
LEAST_WEIGHT = 0.12
_SIGNS: dict[str, Stance] = {"-": "denied", ">": "promised"}


class Example(NamedTuple):
    sentence: Sentence
    claims: set[tuple[str, Stance]]


def examples() -> Iterator[Example]:
    for path in phrase_files(".txt"):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line and not line.startswith("#"):
                labels, _, text = line.partition(" | ")
                claims = {(label.lstrip("->"), _SIGNS.get(label[0], "asserted")) for label in labels.split()}
                yield Example(Sentence(text, path.stem), claims - {(".", "asserted")})


def train(labelled: Sequence[Example]) -> Weights:
    """Fit a logistic regression with AdaGrad.

    A label does not say which word makes the claim, so each step credits the one that fits best so far.
    """
    found = [[(hit.key, sorted(features)) for hit, features in candidates(each.sentence)] for each in labelled]
    seen = Counter(
        (table, name) for hits in found for topic, names in hits for table in (SHARED, topic) for name in names
    )
    rows = {feature: row for row, feature in enumerate(feature for feature, count in seen.items() if count > 2)}
    tasks = []
    for example, hits in zip(labelled, found, strict=True):
        by_topic = defaultdict(list)
        for topic, names in hits:
            features = ((table, name) for table in (SHARED, topic) for name in names)
            by_topic[topic].append(np.array([rows[feature] for feature in features if feature in rows]))
        for topic, words in by_topic.items():
            stances = sorted(STANCES.index(stance) for claimed, stance in example.claims if claimed == topic)
            tasks += [(words, [stance]) for stance in stances]
            if len(words) > len(stances):  # Any word may be a mere mention, but none may claim anything else.
                tasks += [([word], [0, *stances]) for word in words]

    weights, squares = np.zeros((len(rows), len(STANCES) + 1)), np.ones((len(rows), len(STANCES) + 1))
    # Whether a word means its topic is learnt for each topic alone, so that sure grammar cannot make up for it.
    is_learnt = np.array([[True] * len(STANCES) + [table != SHARED] for table, _ in rows])
    shuffler = random.Random(1)  # noqa: S311  (for a repeatable order)
    mean = np.zeros_like(weights)
    for passes_left in range(PASSES, 0, -1):
        shuffler.shuffle(tasks)
        for words, stances in tasks:
            word, stance = words[0], stances[0]
            if len(words) > 1 or len(stances) > 1:
                chances = [likelihoods(weights[each].sum(0)) for each in words]
                _, best, stance = max((each[one], place, one) for place, each in enumerate(chances) for one in stances)
                word = words[best]
            gradient = (_gradient(weights[word].sum(0), stance) + DECAY * weights[word]) * is_learnt[word]
            squares[word] += gradient**2
            weights[word] -= STEP * gradient / np.sqrt(squares[word])
        if passes_left <= AVERAGED_PASSES:
            mean += weights / AVERAGED_PASSES

    trained: Weights = defaultdict(dict)
    for (table, name), row in sorted(rows.items()):
        if np.abs(mean[row]).max() >= LEAST_WEIGHT or not name:
            trained[table][name] = packed(mean[row].tolist())
    return dict(trained)


def _gradient(scores: NDArray[np.float64], stance: int) -> NDArray[np.float64]:
    """That of the negative log of `likelihoods(scores)[stance]`."""
    odds = np.exp(scores)
    chances, means_topic = odds[:-1] / odds[:-1].sum(), odds[-1] / (1 + odds[-1])
    does_here = 1 if stance else means_topic * chances[0] / (means_topic * chances[0] + 1 - means_topic + 1e-9)
    chances[stance] -= 1
    return np.append(does_here * chances, means_topic - does_here)
