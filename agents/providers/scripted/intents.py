"""What a customer can ask for, read from each app's `scripted.toml`, and which of it a message asks for."""

import functools
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from msgspec import Struct

from agents.core import Tool
from agents.providers.scripted.words import CODE, Vocabulary

NAMED_TOOLS, NAME_WORDS = 50, 6
"""The most that is read of tools without examples, which a client may declare."""


class Intent(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """One table of `scripted.toml`: a tool's, or small talk's."""

    examples: list[str] = []
    priority: int = 1
    """Of two things that one message asks for, the higher is done."""
    must_be_asked_for: bool = False
    """A question about what has happened, as in "Did you cancel it?", is no request for it."""
    ignores_codes: bool = False
    """A message with a code in it goes to a tool that can use the code, unless an example here has one."""
    plan: str = ""
    """The dotted path of a function that takes a `Scene` and returns the answer."""
    suggestion: str = ""
    """Offered as something to try."""
    takes_other_questions: bool = False
    takes_keywords: bool = False
    """A few words that match nothing, such as a product's name, go to this tool."""
    reply: str = ""
    """Small talk's answer."""
    offers_help: bool = False
    """The reply is followed by things to try."""
    tool: str = ""


class _File(Struct, forbid_unknown_fields=True):
    tools: dict[str, Intent] = {}
    small_talk: dict[str, Intent] = {}
    synonyms: list[str] = []
    words: dict[str, list[str]] = {}
    scales: dict[str, list[str]] = {}
    replies: dict[str, str] = {}


class Match(NamedTuple):
    intent: Intent
    terms: frozenset[str]
    """Those of the example that was matched."""


class Script:
    """All the apps' files together."""

    def __init__(self, files: list[_File]) -> None:
        self.replies = {name: text for file in files for name, text in file.replies.items()}
        self.scales = {name: _ranked(lines) for file in files for name, lines in file.scales.items()}
        self.tools = _merged(files)
        intents = [*self.tools.values(), *(intent for file in files for intent in file.small_talk.values())]
        classes: dict[str, list[str]] = defaultdict(list)
        for file in files:
            for name, lines in file.words.items():
                classes[name] += lines
        self.vocabulary = Vocabulary(
            classes,
            (line for file in files for line in file.synonyms),
            (example for intent in intents for example in intent.examples),
        )
        self._examples: list[Match] = []
        self._intents_using: Counter[str] = Counter()
        for intent in intents:
            examples = dict.fromkeys(filter(None, map(self.vocabulary.terms, intent.examples)))
            self._examples += [Match(intent, terms) for terms in examples]
            self._intents_using.update(frozenset[str]().union(*examples))

    def match(self, terms: frozenset[str], tools: Iterable[Tool], *, is_inquiry: bool = False) -> Match | None:
        """An example matches if the message has all its terms. A fuller one overrules it: "return policy", "return"."""
        unscripted = [tool for tool in tools if tool.name not in self.tools][:NAMED_TOOLS]
        examples = [*self._examples, *(example for tool in unscripted for example in self._from_name(tool))]
        found = [example for example in examples if example.terms <= terms]
        if is_inquiry:
            found = [example for example in found if not example.intent.must_be_asked_for]
        heaviest_with: dict[str, Match] = {}
        for example in sorted(found, key=self._weight):
            heaviest_with |= dict.fromkeys(example.terms, example)
        standing = [each for each in found if heaviest_with[self._key_term(each)].intent is each.intent]
        best = max(standing, key=lambda each: (each.intent.priority, self._weight(each)), default=None)
        if best and best.intent.ignores_codes and CODE not in best.terms:
            return max((each for each in found if CODE in each.terms), key=self._weight, default=best)
        return best

    def _weight(self, example: Match) -> float:
        return sum(map(self._rarity, sorted(example.terms)))

    def _key_term(self, example: Match) -> str:
        return max(sorted(example.terms), key=self._rarity)

    def _rarity(self, term: str) -> float:
        if term in self.vocabulary.classes["light"]:
            return 0.1
        return float(max(1, self._intents_using[term]) ** -0.5)

    def _from_name(self, tool: Tool) -> list[Match]:
        """The words of a tool's name. One of three or more may be left out, but not the verb of a change."""
        words = tool.name.replace("-", "_").split("_")[:NAME_WORDS]
        terms = self.vocabulary.terms(" ".join(words)) - self.vocabulary.classes["light"]
        if not terms:
            return []
        needed = frozenset[str]() if tool.read_only else self.vocabulary.terms(words[0])
        shorter = [terms - {term} for term in sorted(terms - needed)] if len(terms) > 2 else []
        intent = Intent(tool=tool.name, priority=2)
        return [Match(intent, each) for each in (terms, *shorter)]


def _ranked(lines: list[str]) -> dict[str, int]:
    return {entry: rank for rank, line in enumerate(lines, 1) for entry in line.split(", ")}


def _merged(files: list[_File]) -> dict[str, Intent]:
    """An app may add examples to another's tool."""
    tables: dict[str, dict[str, Any]] = {}
    for file in files:
        for name, intent in file.tools.items():
            table = tables.get(name, {"tool": name, "examples": []})
            tables[name] = table | msgspec.to_builtins(intent) | {"examples": table["examples"] + intent.examples}
    return msgspec.convert(tables, dict[str, Intent])


@functools.cache
def script() -> Script:
    paths = [Path(app.path, "scripted.toml") for app in apps.get_app_configs()]
    return Script([_read(path) for path in paths if path.exists()])


def _read(path: Path) -> _File:
    try:
        return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8")), _File)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise ImproperlyConfigured(f"{path}: {error}") from None
