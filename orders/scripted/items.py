"""Which items the customer means, how many of them, and which variant they would rather have."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from agents.providers.scripted.intents import script
from agents.providers.scripted.scene import Answer, Scene, question
from agents.providers.scripted.words import CODE, NOT, is_misspelling, without_codes, words_of
from orders.data.items import label

T = TypeVar("T")
Entry = dict[str, Any]

NAME_WORDS, MOST_CHOICES, MOST_VARIANTS = 8, 12, 100
WORDS_BEFORE_AN_ITEM = 6
"""How far before an item's name its number may stand, as in "one of the two espresso cups"."""

_KEPT = re.compile(
    r"(?:\b(?:keep|keeping|except|apart from|but not)|, not)\b.*?(?=[,.;!?]|\bbut\b|\b(?:return|send)\b|$)",
    re.IGNORECASE,
)


class Chosen(NamedTuple):
    item: Entry
    quantity: int | None = None

    @property
    def arguments(self) -> Entry:
        return {"item": self.item.get("sku") or _label(self.item)} | (
            {"quantity": self.quantity} if self.quantity else {}
        )


def word_class(name: str) -> frozenset[str]:
    return script().vocabulary.classes[name]


def picked(scene: Scene, asked: Answer, choices: Sequence[T]) -> T:
    """The choice that an answer such as "the second one" picks. Without one, the question is asked."""
    for answer in scene.answers_to(asked):
        if (choice := at_position(answer, choices)) is not None:
            return choice
    raise asked


def at_position(text: str, choices: Sequence[T]) -> T | None:
    words, positions = words_of(text), _numbered("positions")
    ranks = [positions[word] for word in words if word in positions]
    if len(words) == 1 and words[0].isdecimal() and len(words[0]) == 1:
        ranks = [int(words[0])]
    return choices[ranks[0] - 1] if ranks and 1 <= ranks[0] <= len(choices) else None


def may_name_an_item(scene: Scene) -> bool:
    """Whether the request has a word after "the" or "my" that no example or synonym has."""
    words = words_of(without_codes(scene.turns[0].text))
    after_article = (word for before, word in pairwise(words) if before in word_class("pointing"))
    return not all(map(script().vocabulary.knows, after_article))


def own_words(text: str) -> set[str]:
    """The words that no example or synonym has. They name what the message is about."""
    return {word for word in words_of(text) if not script().vocabulary.knows(word)}


def means_whole_order(scene: Scene) -> bool:
    if _wanted_and_kept(scene.texts[0])[1]:
        return False
    if "everything" in scene.turns[-1].terms:
        return True
    names_the_order = bool(scene.turns[0].terms & {CODE, "order"})
    return (
        names_the_order
        and len(scene.turns) == 1
        and word_class("part").isdisjoint(words_of(scene.texts[0]))
        and not may_name_an_item(scene)
    )


def _wanted_and_kept(text: str) -> tuple[str, str]:
    """Split off what is to be left alone, as in "return the teapot but keep the tea"."""
    if f"{NOT}keep" in script().vocabulary.terms(text):
        return text, ""
    return _KEPT.sub(" ", text), " ".join(_KEPT.findall(text))


def best_named(texts: Sequence[str], groups: Sequence[Iterable[str]]) -> list[int]:
    """The positions of the groups of names that the customer's latest fitting message names best."""
    for text in texts:
        said = _Said(text)
        scores = [max((said.score(name) for name in names), default=0) for names in groups]
        if best := max(scores, default=0):
            return [position for position, score in enumerate(scores) if score == best]
    return []


def choose(scene: Scene, order: Entry, asking: str) -> list[Chosen]:
    """The items of the order that are meant. If that is not clear, it asks the question named `asking`."""
    entries, answers = order["items"], scene.texts[:-1]
    for text in scene.texts:
        said, about_kept = map(_Said, _wanted_and_kept(text))
        kept = about_kept.among(entries)
        if kept and "everything" in scene.terms and (others := [each for each in entries if each not in kept]):
            return [Chosen(entry) for entry in others if scene.tool not in entry.get("cannot", ())] or [
                Chosen(others[0])
            ]
        if named := said.among(entries):
            if len({entry["name"] for entry in named}) < len(named) and "everything" not in scene.terms:
                entries = named  # Two variants of one product, and nothing to tell them apart.
                break
            return [Chosen(entry, _counted(scene, entry, said.quantity_of(entry))) for entry in named]
    found = next(filter(None, (_Said(text).by_options(entries) for text in answers)), None)
    if len(entries) == 1 and (answers or not may_name_an_item(scene) or "it" in scene.terms):
        found = entries[0]
    if found is None:
        lines = [f"{entry['quantity']} × {_label(entry)}" for entry in entries[:MOST_CHOICES]]
        found = picked(scene, question(asking, lines, number=order["order_number"]), entries)
    return [Chosen(found, _counted(scene, found))]


def new_variant(scene: Scene, item: Entry, product: Entry) -> str:
    """The SKU of the variant that is wanted instead. Options that the customer does not mention stay as they are."""
    variants = product["variants"][:MOST_VARIANTS]
    present = next((each["options"] for each in variants if each["sku"] == item["sku"]), item.get("options", {}))
    others = [each for each in variants if each["sku"] != item["sku"]]
    wanted: dict[str, str] = {}
    for text in reversed(scene.texts):
        said = _Said(text)
        if by_sku := [each for each in others if said.has(each["sku"])]:
            return str(by_sku[-1]["sku"])
        wanted |= said.next_size(present, others)
        for variant in others:
            wanted |= {
                key: value
                for key, value in variant["options"].items()
                if value != present.get(key) and said.has_option(value)
            }
    fitting = [each for each in others if wanted and wanted.items() <= each["options"].items()]
    alike = [each for each in fitting if each["options"] == present | wanted] or fitting
    if len(alike) == 1:
        return str(alike[0]["sku"])
    choices = [each for each in alike or others if each["available"]][:MOST_CHOICES]
    lines = [", ".join(each["options"].values()) or each["sku"] for each in choices]
    return str(picked(scene, question("which_variant", lines, item=label(item["name"], present)), choices)["sku"])


class _Said:
    """A message, in which items and their options are looked for."""

    def __init__(self, text: str) -> None:
        self._words = words_of(text)
        self._line = f" {' '.join(self._words)} "
        self._positions: dict[str, int | None] = {
            _singular(word): at for at, word in reversed(list(enumerate(self._words)))
        }
        knows = script().vocabulary.knows
        self._unknown = [(word, at) for word, at in self._positions.items() if len(word) > 3 and not knows(word)][:10]

    def has(self, phrase: str) -> bool:
        return bool(words := words_of(phrase)) and f" {' '.join(words)} " in self._line

    def has_option(self, value: str) -> bool:
        if (rank := _size_rank(value)) is not None:
            return rank in self._sizes
        return self.has(value) or "".join(words_of(value)) in self._words

    def score(self, name: str) -> int:
        """How well it names this. A name's last word says what the thing is, so it counts double."""
        found = self._found(name)
        return len(found) + (bool(found) and _name_words(name)[-1] in found)

    def among(self, entries: list[Entry]) -> list[Entry]:
        """The items that it names. A word that names one item better does not also name another."""
        if by_sku := [entry for entry in entries if self.has(entry.get("sku", "")) and self._is_a_code(entry)]:
            return by_sku
        named: list[Entry] = []
        used: set[str] = set()
        for name in sorted(dict.fromkeys(entry["name"] for entry in entries), key=self.score, reverse=True):
            if (found := self._found(name).keys()) - used:
                used |= found
                variants = [entry for entry in entries if entry["name"] == name]
                named += [one] if (one := self.by_options(variants)) else variants
        return named

    def by_options(self, entries: list[Entry]) -> Entry | None:
        found = [entry for entry in entries if any(map(self.has_option, entry.get("options", {}).values()))]
        return found[0] if len(found) == 1 else None

    def quantity_of(self, entry: Entry) -> int | None:
        if entry["quantity"] == 1 or not (found := self._found(entry["name"])):
            return None
        start = min(found.values())
        before = self._words[max(0, start - WORDS_BEFORE_AN_ITEM) : start]
        begins = max((at + 1 for at, word in enumerate(before) if word in word_class("joining")), default=0)
        return _count_in(before[begins:], with_articles=True)

    def next_size(self, present: dict[str, str], others: list[Entry]) -> dict[str, str]:
        """The option that "a bigger one" asks for."""
        words = set(self._words)
        step = bool(words & word_class("bigger")) - bool(words & word_class("smaller"))
        for key, value in present.items():
            if step and (rank := _size_rank(value)) is not None:
                values = (each["options"].get(key, "") for each in others)
                return next(({key: each} for each in values if _size_rank(each) == rank + step), {})
        return {}

    def _is_a_code(self, entry: Entry) -> bool:
        return not entry["sku"].isalpha()

    def _found(self, name: str) -> dict[str, int]:
        """The words of the name that it has, with their positions."""
        positions = {word: self._position_of(word) for word in _name_words(name)}
        return {word: position for word, position in positions.items() if position is not None}

    def _position_of(self, word: str) -> int | None:
        if word not in self._positions:
            near = (at for typed, at in self._unknown if is_misspelling(typed, word) or typed[1:] == word)
            self._positions[word] = next(near, None)
        return self._positions[word]

    @cached_property
    def _sizes(self) -> set[int]:
        """Longer names first, so that "extra large" is not also "large". "Too small" asks for no size."""
        line, ranks = re.sub(r" too \w+ ", " ", self._line), set()
        for name, rank in sorted(_numbered("sizes").items(), key=lambda pair: -len(pair[0])):
            if f" {name} " in line:
                line = line.replace(f" {name} ", " ")
                ranks.add(rank)
        return ranks


def _counted(scene: Scene, entry: Entry, beside_name: int | None = None) -> int | None:
    """How many are meant, or `None` for all. The number may stand apart from the name: "one of them", "no, both"."""
    if entry["quantity"] == 1:
        return None
    for words in map(words_of, scene.texts[:-1]):
        if not word_class("all").isdisjoint(words):
            return None
        is_a_choice = not word_class("articles").isdisjoint(words)  # As in "the large one".
        if not is_a_choice and (count := _count_in(words, with_articles=False)):
            return count
    for words in map(words_of, scene.texts):
        if not beside_name and "of" in words[1:]:
            return _count_in([words[words.index("of", 1) - 1]], with_articles=False)
    return beside_name


def _count_in(words: list[str], *, with_articles: bool) -> int | None:
    for word in words:
        if word in word_class("all"):
            return None
        if word in _numbered("counts"):
            return _numbered("counts")[word]
        if word.isascii() and word.isdigit() and len(word) < 3:
            return int(word) or None
    return 1 if with_articles and words and words[-1] in word_class("one_of_them") else None


def _numbered(name: str) -> dict[str, int]:
    return script().scales[name]


def _size_rank(value: str) -> int | None:
    return _numbered("sizes").get(" ".join(words_of(value)))


@lru_cache(1024)
def _name_words(name: str) -> list[str]:
    words = [_singular(word) for word in words_of(name)[:NAME_WORDS] if len(word) > 2]
    return [word for word in words if word not in word_class("ignored") and word not in word_class("never_an_item")]


def _singular(word: str) -> str:
    return word.removesuffix("s") if len(word) > 3 else word


def _label(entry: Entry) -> str:
    return label(entry["name"], entry.get("options", {}))
