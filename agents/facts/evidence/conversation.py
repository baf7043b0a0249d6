"""What a conversation has established, and what the customer has merely said."""

import functools
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import pairwise
from typing import Any

import msgspec
from django.utils.functional import cached_property

from agents.core import Message, Tool
from agents.facts.evidence.mentions import Names
from agents.facts.evidence.records import Facts, Part, Record, with_details
from agents.facts.reading.dictionary import with_broader
from agents.facts.reading.prose import Prose, Statement
from agents.facts.reading.sentences import LONGEST_SENTENCE, Sentence, addresses_in
from agents.facts.reading.values import Value, code_of
from chatsite.lib.offload import checkpoint

logger = logging.getLogger(__name__)

REMEMBERED_CHARACTERS = 6000
_WORD = re.compile(r"\w+|[^\w\s]")


@functools.lru_cache(maxsize=48)
def _remembered(text: str, language: str) -> Prose:
    return Prose([text], language)


class Evidence:
    """What a reply is checked against. Whatever takes time to read is read when a check first asks for it."""

    def __init__(self, instructions: str, messages: Sequence[Message], tools: Iterable[Tool], language: str) -> None:
        self.language = language
        self.records: dict[str, Record] = {}
        """By `code_of` their keys."""
        self.focus: dict[str, Record] = {}
        """The records of the latest turn that had any."""
        self.on_sale: set[Part] = set()
        self.actions: dict[str, set[str]] = defaultdict(set)
        """What has been done, with the keys of the records that it was done to. An empty key stands for any."""
        self.counts: dict[str, int] = {}
        self.states: Set[str] = frozenset()
        self.prospects: set[str] = set()
        self._tools = {tool.name: tool for tool in tools}
        self._texts, self._undeclared, self._said = {instructions: None}, [""], [""]
        self._results: list[tuple[Tool | None, Any]] = []
        self._refusals: list[str] = []
        self._is_new_turn = self.has_new_results = False
        for message in messages:
            checkpoint()
            if message.role == "user" or message.hearsay:
                self._said.append(message.text)
                self._is_new_turn |= message.role == "user"
                self.has_new_results &= message.role != "user"
            elif message.role == "tool" and message.text:
                self.has_new_results = True
                self._establish(self._facts_of(self._tools.get(message.tool), msgspec.json.decode(message.text)))

    def _facts_of(self, tool: Tool | None, result: Any) -> Facts:
        has_failed = isinstance(result, dict) and "error" in result
        if has_failed:
            self._refusals.append(str(result.get("message", "")))
        else:  # An error may repeat a link from the model's own arguments.
            self._results.append((tool, result))
        if tool and tool.facts:
            try:
                facts: Facts = tool.facts(result)
                return facts
            except Exception:
                logger.exception("The facts of %s could not be read.", tool.name)
        if has_failed:
            return Facts()
        self._undeclared.append(text := "\n".join(_lines(result)))
        if not tool or tool.read_only:
            return Facts(text=text)
        # Its name says what it did: cancel_subscription excuses no refund.
        return Facts(text=text, actions=Sentence(tool.name, "en").keys("topics") | {"other_action"})

    def _establish(self, facts: Facts) -> None:
        if facts.records and self._is_new_turn:
            self.focus, self._is_new_turn = {}, False
        for record in facts.records:
            if earlier := self.records.get(key := code_of(record.key)):
                given = {name: value for name, value in msgspec.structs.asdict(record).items() if value or value == 0}
                given |= {name: {**getattr(earlier, name), **getattr(record, name)} for name in ("dates", "details")}
                record = msgspec.structs.replace(earlier, **given)
            self.records[key] = self.focus[key] = record
        for action in facts.actions:
            self.actions[action] |= {record.key for record in facts.records} or {""}
        renewed = {(part.name, part.options) for part in facts.on_sale}
        self.on_sale = {part for part in self.on_sale if (part.name, part.options) not in renewed}.union(facts.on_sale)
        self.states = facts.states or self.states
        self.prospects |= facts.prospects
        self.counts |= facts.counts
        self._texts[facts.text] = None

    @cached_property
    def prose(self) -> list[Prose]:
        """The instructions, and what the results say in words."""
        return [
            _remembered(text, self.language) if len(text) < REMEMBERED_CHARACTERS else Prose([text], self.language)
            for text in self._texts
        ]

    @property
    def has_prose_results(self) -> bool:
        """Whether a tool has given an article, a description or the like."""
        return any(list(self._texts)[1:])

    def stated(self, *kinds: str) -> list[tuple[Value, Statement]]:
        checkpoint()
        return [found for prose in self.prose for kind in kinds for found in prose.values.get(kind, ())]

    def mentions(self, key: str, *, in_results: bool = False) -> list[tuple[int, Statement]]:
        checkpoint()
        return [found for prose in self.prose[in_results:] for found in prose.mentions.get(key, ())]

    @cached_property
    def rulings(self) -> list[tuple[Statement, range]]:
        """What the results say is not so."""
        return [(each, words) for prose in self.prose[1:] for each in prose.statements for words in each.ruled_out]

    @cached_property
    def affirmed(self) -> list[set[str]]:
        """For each statement, the terms that it affirms."""
        return [with_broader(each.affirmed_terms()) for prose in self.prose[1:] for each in prose.statements]

    @cached_property
    def all_affirmed(self) -> set[str]:
        return set[str]().union(*self.affirmed)

    def lacks_word(self, word: str) -> bool:
        """Whether neither the evidence nor the customer has this word, in the singular or the plural."""
        forms = {word, word.removesuffix("s"), word.removesuffix("es"), f"{word}s"}
        return not any(forms & prose.words for prose in (self.labels, self.said, *self.prose))

    @cached_property
    def undeclared(self) -> Prose:
        """The results of tools that declare no facts. A state that one names may be asserted."""
        return Prose(self._undeclared, self.language)

    @cached_property
    def said(self) -> Prose:
        """The customer's recent messages. A reply may quote them, but they prove nothing."""
        return Prose(self._said[-10:], self.language)

    @cached_property
    def question(self) -> Sentence:
        return Sentence(self._said[-1][-LONGEST_SENTENCE:], self.language)

    @cached_property
    def addresses(self) -> set[str]:
        """Every link and e-mail address in the instructions and results."""
        texts = [*self._texts, *(line for _, result in self._results for line in _lines(result))]
        whole = {text.partition(": ")[2] for text in texts if text.partition(": ")[2].startswith("http")}
        return whole | {address for text in texts for address in addresses_in(text)}

    @cached_property
    def _label_texts(self) -> set[str]:
        records = with_details(self.records.values())
        texts = {text for record in records for text in (record.key, *record.codes.values(), *record.names.values())}
        return texts.union(*((part.name, part.code, *part.options) for part in self.parts))

    @cached_property
    def labels(self) -> Prose:
        """The names, codes and addresses that the records and variants hold."""
        return Prose(self._label_texts, "en")

    @cached_property
    def label_pairs(self) -> set[tuple[str, str]]:
        """The words that follow each other in one of them. These are far quicker to find than to read it."""
        return {pair for text in self._label_texts for pair in pairwise(_WORD.findall(text.lower()))}

    @cached_property
    def ordered(self) -> set[Part]:
        return {part for record in self.records.values() for part in record.parts}

    @cached_property
    def parts(self) -> list[Part]:
        return [
            *(part for record in with_details(self.records.values()) for part in record.parts),
            *self.on_sale,
        ]

    @cached_property
    def names(self) -> Names:
        return Names(self.parts)

    @cached_property
    def described(self) -> list[str]:
        """The lines in which the tools themselves put their latest results, which are true."""
        lines = self._refusals[-10:]
        for tool, result in self._results[-10:]:
            checkpoint()
            try:
                lines += str(tool.describe(result)).splitlines() if tool and tool.describe else []
            except Exception:
                logger.exception("The result of %s could not be described.", tool and tool.name)
        return lines


def _lines(value: Any, name: str = "") -> Iterator[str]:
    """A result as lines of "name: value"."""
    if isinstance(value, dict | list):
        for key, entry in value.items() if isinstance(value, dict) else ((name, entry) for entry in value):
            yield from _lines(entry, key)
    elif value is not None:
        yield f"{name}: {'no' if value is False else value}"
