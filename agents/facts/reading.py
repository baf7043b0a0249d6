"""Works out which records and items a sentence is about."""

import functools
import re
from datetime import date
from typing import NamedTuple

from django.utils.functional import cached_property

from agents.facts.evidence import Evidence
from agents.facts.records import Part, Record, with_details
from agents.facts.sentence import Sentence
from agents.facts.values import Code, code_of, find_values
from agents.facts.wording import WORD, Wording
from chatsite.lib.offload import checkpoint

_UNKNOWN = Record("")


class Mention(NamedTuple):
    """A span of the sentence that names one or more of the records' parts."""

    start: int
    end: int
    parts: frozenset[Part]


@functools.lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Strip a word's plural ending. It is crude, but names and replies are stemmed alike, so they match."""
    checkpoint()
    return re.sub(r"(?:ies|y|ie|es|e|(?<!s)s)$", "", re.sub("fe?$", "v", word)) if len(word) > 3 else word


@functools.lru_cache(maxsize=4096)
def _stems(name: str, wording: Wording) -> frozenset[str]:
    checkpoint()
    words = WORD.findall(name.lower())
    return frozenset(stem(word) for word in words if len(word) > 2 and not wording.grammar["filler"].fullmatch(word))


def _is_slip(number: str, right: str) -> bool:
    """Whether `number` is `right` with one digit changed or two swapped."""
    wrong = sum(mine != theirs for mine, theirs in zip(number, right, strict=False))
    return len(number) == len(right) >= 5 and (wrong == 1 or wrong == 2 and sorted(number) == sorted(right))


class Reading:
    """A sentence, with the values in it and the records that it refers to."""

    def __init__(self, sentence: Sentence, evidence: Evidence, topic: list[Record] | None, today: date) -> None:
        """`topic` is what earlier sentences of the reply named."""
        self.sentence, self.evidence, self.wording, self.today = sentence, evidence, evidence.wording, today
        self.values = find_values(sentence, today)
        self._topic = topic
        self.references = [(code, record) for code in self.values.codes if (record := self._record_named(code))]

    @property
    def topic(self) -> list[Record] | None:
        return [record for _, record in self.references] or self._topic

    def subjects(self, position: int) -> list[Record]:
        """The records that the text at `position` may be about."""
        checkpoint()
        if len(self.references) > 1:
            start, end = self.sentence.clause(position)
            within = [record for code, record in self.references if start <= code.start < end]
            earlier = [record for code, record in self.references if code.start < start]
            if within or earlier:
                return within or earlier[-1:]
        if self.references:
            return [record for _, record in self.references]
        records = self.evidence.records.values()
        if len(records) < 2:
            return self._topic or list(records)
        by_part = [record for record in records if not self.mentioned.isdisjoint(record.parts)]
        if self.wording.says("several", self.sentence.text):
            return list(records)
        return by_part + (self._topic or list(self.evidence.focus.values()))

    def listed_after(self, position: int) -> list[Record]:
        """The first record named in the rest of this clause, and those joined to it as in "A, B and C"."""
        listed: list[Record] = []
        reach = self.sentence.clause(position)[1]
        for code, record in self.references:
            is_joined = self.wording.grammar["joins"].fullmatch(self.sentence.text, position, code.start)
            if code.start >= position and (is_joined if listed else code.start < reach):
                listed.append(record)
                position = code.end
        return listed

    def mentions_near(self, position: int) -> list[Mention]:
        """The mentions in the same clause."""
        start, end = self.sentence.clause(position)
        return [mention for mention in self.mentions if start <= mention.start < end]

    @cached_property
    def mentioned(self) -> set[Part]:
        parts: set[Part] = set()
        for mention in self.mentions:
            checkpoint()
            parts |= mention.parts
        return parts

    @cached_property
    def mentions(self) -> list[Mention]:
        """Runs of words from the names of the records' parts."""
        by_stem: dict[str, set[Part]] = {}
        for record in self.evidence.records.values():
            checkpoint()
            for part in record.parts:
                for name_word in _stems(part.name, self.wording):
                    by_stem.setdefault(name_word, set()).add(part)
        mentions: list[Mention] = []
        for word in self.sentence.words if by_stem else ():
            if parts := by_stem.get(stem(word[0])):
                checkpoint()
                last = mentions[-1] if mentions else None
                if last and word.start() - last.end <= 1 and last.parts & parts:
                    mentions[-1] = Mention(last.start, word.end(), last.parts & parts)
                elif last and word.start() - last.end <= 1:  # In "bike lights", the last word names the thing.
                    mentions[-1] = Mention(last.start, word.end(), frozenset(parts))
                else:
                    mentions.append(Mention(*word.span(), frozenset(parts)))
        return mentions

    @cached_property
    def asked_about(self) -> frozenset[Part]:
        """The parts that the customer's message names."""
        words = {stem(word) for word in self.evidence.question_words}
        records = self.evidence.records.values()
        return frozenset(part for record in records for part in record.parts if words & _stems(part.name, self.wording))

    def is_excused(self, start: int, end: int, *, said: bool) -> bool:
        """Whether a value is not asserted: it is denied, supposed, or quoted from the customer, who `said` it."""
        sentence = self.sentence
        return (
            sentence.is_denied(start, end)
            or sentence.is_supposed(start)
            or said
            and (sentence.is_quoted(start, end) or sentence.precedes("possibility", start))
        )

    def looks_like_key(self, code: Code) -> bool:
        written = self.sentence.cased[code.start : code.end]
        letters = code.value.rstrip("0123456789")
        if len(code.value) - len(letters) < 3 or len(code.value) > 14:
            return False
        like_known = letters and any(key.rstrip("0123456789") == letters for key in self.evidence.records)
        is_garbled = not letters and any(_is_slip(code.value, re.sub(r"\D", "", key)) for key in self.evidence.records)
        has_form = re.fullmatch(r"#[A-Z]*\d{3,}|[A-Z]{2,5}-\d{3,}", written)
        return bool(like_known or has_form or is_garbled) or self.wording.says(
            "key_role", self.sentence.text[: code.start]
        )

    def _record_named(self, code: Code) -> Record | None:
        checkpoint()
        records = self.evidence.records
        if record := records.get(code.value):
            return record
        if code.value.isdigit() and len(code.value) > 2:
            if record := next((r for key, r in records.items() if re.sub(r"^\D+", "", key) == code.value), None):
                return record
        if self.looks_like_key(code) and not self.is_established(code):
            return _UNKNOWN
        return None

    def is_established(self, code: Code) -> bool:
        """Whether a tool's result or the instructions contain the code.

        A short code may match part of a longer one, as when only the last digits are given.
        """
        for record in with_details(self.evidence.records.values()):
            checkpoint()
            texts = (*record.codes.values(), *(text for part in record.parts for text in (part.code, part.name)))
            for text in texts:
                if (
                    code.value in map(code_of, (text, *text.split()))
                    or len(code.value) < 7
                    and code.value in code_of(text)
                ):
                    return True
        return any(code.value in prose.codes for prose in self.evidence.stated)
