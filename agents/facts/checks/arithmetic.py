"""The sums that follow from records and their items."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import combinations

from agents.facts.evidence.records import Part, Record, with_details
from chatsite.lib.offload import checkpoint

SUMMED_AT_MOST, PAIRED_AT_MOST = 6, 40


def totals_of(records: Iterable[Record]) -> list[Decimal]:
    return [record.total for record in records if record.total is not None]


def by_role(records: Sequence[Record], role: str) -> set[Decimal]:
    totals = totals_of(records) if role == "total" else []
    return {*totals, *(each.amounts[role] for each in with_details(records) if role in each.amounts)}


def costs_of(part: Part, counts: Iterable[int]) -> set[Decimal]:
    """What so many of its units cost, before and after its discount."""
    prices = () if part.price is None else (part.price, part.price - part.discount / (part.quantity or 1))
    return {round(count * price, 2) for count in counts for price in prices}


def costs_together(parts: Sequence[Part]) -> set[Decimal]:
    lines = [part.quantity * part.price for part in parts if part.quantity and part.price is not None]
    some_units = (costs_of(part, {*range(1, min(part.quantity, 24)), part.quantity or 1}) for part in parts)
    return sums_of(lines).union(*some_units)


def sums_of(amounts: list[Decimal]) -> set[Decimal]:
    checkpoint()
    sizes = range(2, len(amounts)) if len(amounts) <= SUMMED_AT_MOST else [2]
    chosen = [amounts, *(each for size in sizes for each in combinations(amounts[:PAIRED_AT_MOST], size))]
    return {*amounts, *(sum(each, Decimal(0)) for each in chosen if each)}
