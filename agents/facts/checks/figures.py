"""Checks that a figure from prose is said of the thing that the prose says it of."""

from collections.abc import Iterator

from agents.facts.checks.scope import Scope
from agents.facts.evidence.records import Fault
from agents.facts.reading.prose import Statement, concepts
from agents.facts.reading.sentences import Sentence
from agents.facts.reading.values import Value, codes_in, numbers_in


def is_stated(scope: Scope, value: Value) -> bool:
    """Whether the prose has this figure for this thing, and no other that fits the reply's words better."""
    sentence, clause = scope.sentence, scope.sentence.clause(value.start)
    alike = [found for found in scope.evidence.stated(value.kind, "number") if _is_comparable(value, *found)]
    if sentence.has("exclusion", within=clause):  # What it does not apply to.
        return any(other.numbers & value.numbers for other, _ in alike)
    goods, said = sentence.keys("goods", range(clause.stop)), numbers_in(scope.of_kind(value.kind))
    same = [each for other, each in alike if other.numbers & value.numbers and not _is_for_other(scope, each, goods)]
    rivals = [each for other, each in alike if other.kind == value.kind and not other.numbers & said]
    # A figure for the UK is none for Spain, if Spain or the EU has its own.
    places = {key for table in ("countries", "regions", "members") for key in sentence.keys(table, range(clause.stop))}
    if any(places & _places(rival.sentence) for rival in rivals):
        same = [
            each
            for each in same
            if places & _places(each.sentence) or not _places(each.sentence) or each.sentence.has("some")
        ]
    about = concepts(sentence, clause) | scope.offer_codes
    fits = [about & (each.about | each.heading) for each in same]
    return bool(same) and not any(all(about & rival.about > fit for fit in fits) for rival in rivals)


def _is_for_other(scope: Scope, statement: Statement, goods: set[str]) -> bool:
    """A figure for tents is none for backpacks, and one for a code is none for another."""
    codes = scope.offer_codes & codes_in(scope.sentence)
    pairs = ((goods, statement.sentence.keys("goods")), (codes, codes_in(statement.sentence)))
    return any(ours and theirs and not ours & theirs for ours, theirs in pairs)


def _places(sentence: Sentence) -> set[str]:
    return sentence.keys("countries") | sentence.keys("regions")


def _is_comparable(value: Value, other: Value, statement: Statement) -> bool:
    if other.kind != value.kind:  # A table may have the unit in its header.
        return value.kind == "amount" or bool(value.units & statement.sentence.keys("units", range(other.start)))
    return value.kind != "amount" or not (value.units and other.units) or bool(value.units & other.units)


def percentages(scope: Scope) -> Iterator[Fault]:
    for value in scope.of_kind("percent"):
        is_theirs = scope.was_said(value) and scope.sentence.has("negation", "modal") or scope.is_set_aside(value)
        if not (100 in value.numbers or is_theirs or is_stated(scope, value) or _is_a_share(scope, value)):
            yield Fault("percent", f"No result gives {value.text}% for this.")


def _is_a_share(scope: Scope, value: Value) -> bool:
    """Whether it is what a record's discount or tax comes to."""
    for record in scope.subjects(value.start):
        lines = [part.quantity * (part.price or 0) for part in record.parts[:50]]
        wholes = [whole for whole in (record.total, record.amounts.get("subtotal"), *lines) if whole]
        for share in filter(None, (record.amounts.get("tax"), record.amounts.get("discount"))):
            bases = {base for whole in wholes for base in (whole, whole - share, whole + share) if base}
            if any(abs(100 * share / base - number) < 0.3 for base in bases for number in value.numbers):
                return True
    return False


def measures(scope: Scope) -> Iterator[Fault]:
    """Such as 30 °C or 250 ml. One in a unit that the prose never uses may have been converted."""
    evidence, sentence = scope.evidence, scope.sentence
    for value in (
        () if evidence.records or sentence.has("arithmetic", "whole", "contrary") else scope.of_kind("measure")
    ):
        known = [*(other for other, _ in evidence.stated("measure", "number")), *evidence.labels.of_kind("measure")]
        if any(other.units == value.units for other in known) and not scope.was_said(value):
            if not value.numbers & numbers_in(known) and not scope.of_kind("number"):
                yield Fault("amount", f"No result gives the measure {value.text}.")
