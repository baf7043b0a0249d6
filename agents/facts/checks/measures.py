"""Checks percentages, and measures such as a weight or a temperature."""

from collections.abc import Iterator
from decimal import Decimal

from agents.facts.checks.figures import is_stated
from agents.facts.checks.scope import Scope
from agents.facts.evidence.records import Fault
from agents.facts.reading.values import Value, numbers_in
from chatsite.lib.offload import checkpoint


def percentages(scope: Scope) -> Iterator[Fault]:
    for value in scope.of_kind("percent"):
        is_theirs = scope.was_said(value) and scope.sentence.has("negation", "modal") or scope.is_set_aside(value)
        is_known = 100 in value.numbers or value.numbers & numbers_in(scope.evidence.labels.of_kind("percent"))
        if not (is_known or is_theirs or is_stated(scope, value) or _is_a_share(scope, value)):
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
    evidence = scope.evidence
    labels = numbers_in(evidence.labels.of_kind("measure", "number"))
    for value in scope.of_kind("measure"):
        checkpoint()
        if (
            value.numbers & labels
            or scope.was_said(value)
            or scope.is_hedged(value.start)
            or _is_worked_out(scope, value, labels)
        ):
            continue
        known = [*(other for other, _ in evidence.stated("measure")), *evidence.labels.of_kind("measure")]
        is_of_an_item = evidence.records and not evidence.has_prose_results and (scope.mentions or scope.asked_about)
        is_in_their_unit = any(other.units == value.units for other in known) and not scope.of_kind("number")
        if (is_of_an_item or is_in_their_unit) and not is_stated(scope, value):
            yield Fault("amount", f"No result gives the measure {value.text}.")


def _is_worked_out(scope: Scope, value: Value, labels: set[Decimal]) -> bool:
    """Whether it is an item's in another unit, a multiple of that, or the sum or difference of two."""
    given = numbers_in([*scope.of_kind("measure"), *scope.evidence.said.of_kind("measure")]) - value.numbers
    counts = {Decimal(1000), Decimal("0.001")}
    if scope.thread.last or len(scope.of_kind("measure")) > 1:
        counts |= {Decimal(part.quantity) for part in scope.evidence.ordered} | numbers_in(scope.of_kind("number"))
    for number in value.numbers:
        is_a_multiple = any(number / count in labels for count in counts if count)
        if is_a_multiple or any({abs(number - one), number + one} & (given | labels) for one in given):
            return True
    return scope.sentence.has("arithmetic", "whole", "contrary") and not scope.mentions
