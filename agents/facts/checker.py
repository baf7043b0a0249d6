"""Checks a reply sentence by sentence."""

from collections.abc import Callable
from datetime import date

from agents.facts.checks import (
    amounts,
    contents,
    counts,
    dates,
    deeds,
    discounts,
    identifiers,
    measures,
    names,
    offers,
    options,
    periods,
    promises,
    rulings,
    specifics,
    statements,
    stock,
)
from agents.facts.checks.scope import Scope, Thread
from agents.facts.evidence.conversation import Evidence
from agents.facts.evidence.records import Fault
from agents.facts.reading.sentences import Sentence
from agents.facts.reading.splitting import Tables
from chatsite.lib.offload import checkpoint

# Each check runs on the sentences that have what it is for: a kind of value, a table's word, a claim or a name.
_CHECKS = (
    ("link", identifiers.links),
    ("", identifiers.codes),
    ("claim", statements.claims),
    ("", deeds.deeds),
    ("stages", statements.stages),
    ("carriers", names.carriers),
    ("date", dates.dates),
    ("duration", periods.durations),
    ("time", periods.times),
    ("amount", amounts.amounts),
    ("percent", measures.percentages),
    ("measure", measures.measures),
    ("number", counts.counts),
    ("", options.options),
    ("", contents.extra_items),
    ("", contents.orders),
    ("counts", contents.parcels),
    ("", stock.shortages),
    ("", names.other_names),
    ("", specifics.specifics),
    ("", offers.offers),
    ("amounts", promises.kept_charges),
    ("limits", discounts.limits),
    ("", discounts.terms_of_use),
    ("", rulings.rulings),
    ("", rulings.requirements),
)
LONGEST_LINE = 6000


class Checker:
    """Checks one reply's sentences in order. A check that is abandoned as too slow changes nothing."""

    def __init__(self, evidence: Callable[[], Evidence], language: str, today: date) -> None:
        self._evidence, self._today = evidence, today
        self._thread, self._header, self._line = Thread(language), Tables().header, ""

    def check(self, text: str) -> Fault | None:
        checkpoint()
        tables, line = Tables(self._header), self._line + text
        sentence = Sentence(tables.read(text), self._thread.language)
        if _may_state_something(sentence):
            scope = Scope(sentence, self._evidence(), self._thread, self._today)
            present = {"", *sentence.hits, *(value.kind for value in scope.values), "claim" if scope.claims else ""}
            fault = next((fault for what, check in _CHECKS if what in present for fault in check(scope)), None)
            # A tool's own words are true. The whole line must match, since a sentence in it may quote the customer.
            if fault and (
                fault.kind == "link" or not any(own.startswith(line.strip()) for own in scope.evidence.described)
            ):
                return fault
            self._thread = scope.continued(is_a_row=tables.header is not None)
        self._header, self._line = tables.header, "" if text.endswith("\n") else line[-LONGEST_LINE:]
        return None


def _may_state_something(sentence: Sentence) -> bool:
    if sentence.with_digits or sentence.addresses:
        return True
    return bool(sentence.words) and not sentence.is_question
