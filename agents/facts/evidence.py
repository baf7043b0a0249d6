"""What a conversation has established, and what the customer has merely said."""

import functools
import logging
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec
from django.utils.functional import cached_property

from agents.core import Message, Tool
from agents.facts.records import Facts, Record
from agents.facts.sentence import Sentence
from agents.facts.values import Date, Day, code_of, find_values, readings_of
from agents.facts.wording import WORD, Wording
from chatsite.lib.offload import checkpoint

logger = logging.getLogger(__name__)

ANY_ACTION = "*"
PASSAGE_CHARACTERS = 2000

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_CODE_PIECE = re.compile(r"(?<![a-z])[a-z]++ ?\d+|\d+")
# The best places to cut a long text at come first: they are the least likely to be inside a date or an amount.
_CUTS = [re.compile(f".*{cut}", re.DOTALL) for cut in (r"\n", r"[a-z][.!?] (?=[A-Z])|.*。", r"[a-z] (?=[a-z])", r"\s")]


class CompletedAction(NamedTuple):
    """Something that a tool call did, such as cancelling an order."""

    action: str
    keys: set[str]
    """The keys of the records that it was done to, if its tool names any."""
    turn: int


@dataclass
class ProseValues:
    """The dates, numbers, codes and names found in some text, without what they refer to."""

    days: set[Day] = field(default_factory=set)
    numbers: set[Decimal] = field(default_factory=set)
    codes: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, texts: Iterable[str], wording: Wording) -> "ProseValues":
        collected = cls()
        for text in (passage for whole in texts for passage in passages(whole)):
            sentence = Sentence(text, wording)
            values = find_values(sentence)
            collected.days.update(day for found in values.dates for day in found.readings if day.day)
            collected.numbers.update(*(amount.readings for amount in values.amounts))
            collected.numbers.update(*map(readings_of, _NUMBER.findall(values.rest)))
            collected.numbers.update(Decimal(wording.numbers[w[0]]) for w in sentence.words if w[0] in wording.numbers)
            collected.codes.update(code.value for code in values.codes)
            collected.codes.update(code_of(piece) for piece in _CODE_PIECE.findall(values.rest))
            collected.names.update(name for _, name, _, _ in names_in(sentence))
        return collected

    def has_day(self, stated: Date) -> bool:
        for other in self.days:
            checkpoint()
            if any(day.fits(other) for day in stated.readings):
                return True
        return False


def passages(text: str) -> Iterator[str]:
    """Cut a text into pieces of bounded length, so that no regular expression runs for long."""
    start = 0
    while start < len(text):
        checkpoint()
        end = start + PASSAGE_CHARACTERS
        if end < len(text):
            cuts = (cut.match(text, end - PASSAGE_CHARACTERS // 2, end) for cut in _CUTS)
            end = next((cut.end() for cut in cuts if cut), end)
        yield text[start:end]
        start = end


def names_in(sentence: Sentence) -> Iterator[tuple[str, str, int, int]]:
    """Yield the kind, usual spelling, start and end of each known name, such as a carrier's."""
    covered = 0
    for word in sentence.words:
        if (candidates := sentence.wording.names.get(word[0])) and word.start() >= covered:
            found = [
                (m.end(), kind, name) for kind, name, p in candidates if (m := p.match(sentence.cased, word.start()))
            ]
            if found:
                covered, kind, name = max(found)
                yield kind, name, word.start(), covered


@functools.lru_cache(maxsize=512)
def _values_in_instructions(instructions: str, wording: Wording) -> ProseValues:
    return ProseValues.of([instructions], wording)


class Evidence:
    """What a reply is checked against: the tools' results, the instructions and the customer's own words."""

    def __init__(self, instructions: str, messages: Sequence[Message], tools: Iterable[Tool], wording: Wording) -> None:
        self.wording = wording
        self.records: dict[str, Record] = {}
        self.focus: dict[str, Record] = {}
        """The records of the latest turn that had any."""
        self.completed_actions: list[CompletedAction] = []
        self.turn = 0
        self.counts: dict[str, int] = {}
        self.loose_states: Set[str] = frozenset()
        self.instructions, self.prose, self._said = instructions, [""], [""]
        self._tools = {tool.name: tool for tool in tools}
        self._undeclared: list[str] = []
        self._latest_results: list[Message] = []
        self._in_new_turn = False
        self._question_says: dict[str, bool] = {}
        for message in messages:
            checkpoint()
            self._add(message)

    def _add(self, message: Message) -> None:
        if message.role != "tool":
            self._latest_results = []
        if message.role == "user" or message.hearsay:
            self._said.append(message.text)
            self._in_new_turn |= message.role == "user"
            self.turn += message.role == "user"
        elif message.role == "tool" and message.text:
            self._establish(self._facts_of(message))
            self._latest_results.append(message)

    @cached_property
    def stated(self) -> tuple[ProseValues, ProseValues]:
        """The values in the agent's instructions, and those in the tools' prose. A reply may repeat them."""
        return _values_in_instructions(self.instructions, self.wording), ProseValues.of(self.prose, self.wording)

    @cached_property
    def said(self) -> ProseValues:
        """The values in the customer's recent messages. A reply may quote them, but they prove nothing."""
        return ProseValues.of(self._said[-10:], self.wording)

    @cached_property
    def question(self) -> str:
        return self._said[-1].lower()

    @cached_property
    def question_words(self) -> set[str]:
        return {word for passage in passages(self.question) for word in WORD.findall(passage)}

    def question_says(self, rule: str) -> bool:
        if rule not in self._question_says:
            self._question_says[rule] = any(self.wording.says(rule, passage) for passage in passages(self.question))
        return self._question_says[rule]

    def has_plain_word(self, phrase: str) -> bool:
        """Whether the phrase occurs in the result of a tool that declares no facts."""
        return any(phrase in text for text in self._undeclared)

    def is_described(self, line: str) -> bool:
        """Whether a line so far is how a tool itself puts one of the latest results, which is always true."""
        return any(described.startswith(line.strip()) for described in self._described_lines)

    @cached_property
    def _described_lines(self) -> list[str]:
        lines = []
        for result in self._latest_results:
            tool, value = self._tools.get(result.tool), msgspec.json.decode(result.text)
            if tool and tool.describe and not (isinstance(value, dict) and "error" in value):
                try:
                    lines += str(tool.describe(value)).splitlines()
                except Exception:
                    logger.exception("The result of %s could not be described.", tool.name)
        return lines

    def _facts_of(self, result: Message) -> Facts:
        tool, value = self._tools.get(result.tool), msgspec.json.decode(result.text)
        failed = isinstance(value, dict) and "error" in value
        if tool and tool.facts:
            try:
                facts: Facts = tool.facts(value)
                return facts
            except Exception:
                logger.exception("The facts of %s could not be read.", tool.name)
        acted = tool and not tool.read_only and not failed
        text = " ; ".join(_leaves(value))
        self._undeclared.append(text.lower().replace("_", " "))
        return Facts(actions={ANY_ACTION} if acted else set(), text=text)

    def _establish(self, facts: Facts) -> None:
        if facts.records and self._in_new_turn:
            self.focus, self._in_new_turn = {}, False
        for record in facts.records:
            if earlier := self.records.get(key := code_of(record.key)):
                given = {name: value for name, value in msgspec.structs.asdict(record).items() if value or value == 0}
                given |= {name: {**getattr(earlier, name), **getattr(record, name)} for name in ("dates", "details")}
                record = msgspec.structs.replace(earlier, **given)
            self.records[key] = self.focus[key] = record
        keys = {record.key for record in facts.records}
        self.completed_actions += [CompletedAction(action, keys, self.turn) for action in facts.actions]
        self.completed_actions += [CompletedAction(action, keys, self.turn - 1) for action in facts.earlier_actions]
        self.loose_states = facts.states or self.loose_states
        self.counts |= facts.counts
        self.prose.append(facts.text)


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from _leaves(entry)
    elif value is not None:
        yield str(value)
