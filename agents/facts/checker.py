"""Checks a reply sentence by sentence."""

from collections.abc import Callable
from datetime import date

from agents.facts import value_checks
from agents.facts.amounts import amounts
from agents.facts.claims import claims
from agents.facts.counts import counts
from agents.facts.evidence import Evidence
from agents.facts.reading import Reading
from agents.facts.records import Fault, Record
from agents.facts.sentence import Sentence

_CHECKS = (value_checks.identifiers, claims, value_checks.names, value_checks.dates, amounts, counts)


class Checker:
    """Checks one reply's sentences in order, and remembers which records the earlier ones were about."""

    def __init__(self, evidence: Callable[[], Evidence], today: date) -> None:
        self._evidence, self._today = evidence, today
        self._topic: list[Record] | None = None
        self._last: tuple[str, Reading, Fault | None] | None = None

    def check(self, text: str, header: list[str] | None, *, is_whole: bool) -> Fault | None:
        """The first fault in a sentence, if it has one.

        `header` holds the column names when the text is a table's row.
        """
        if header is not None:
            text = _row_as_sentence(text, header)
        if not (self._last and self._last[0] == text.rstrip()):
            evidence = self._evidence()
            reading = Reading(Sentence(text, evidence.wording), evidence, self._topic, self._today)
            self._last = text.rstrip(), reading, next((fault for check in _CHECKS for fault in check(reading)), None)
        if is_whole:
            self._topic = self._last[1].topic
        return self._last[2]


def cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip().strip("|").split("|")]


def _row_as_sentence(row: str, header: list[str]) -> str:
    values = cells(row)
    if len(header) <= 2 and not any(map(str.isdigit, values)):
        return ": ".join(values)
    return "; ".join(
        f"{name}: {value or '-'}" for name, value in zip(header + [""] * len(values), values, strict=False)
    )
