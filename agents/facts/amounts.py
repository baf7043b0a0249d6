"""Checks a sentence's sums of money."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations, product

from agents.facts.reading import Reading
from agents.facts.records import Fault, Part, Record, with_details
from agents.facts.values import Amount
from chatsite.lib.offload import checkpoint

SUMMED_AT_MOST = 8
PAIRED_AT_MOST = 60


def amounts(reading: Reading) -> Iterator[Fault]:
    """Yield a fault for each sum of money that the evidence neither holds nor adds up to."""
    sentence, evidence = reading.sentence, reading.evidence
    for amount in reading.values.amounts:
        subjects = reading.subjects(amount.start)
        priced = [record for record in subjects if record.total is not None or record.parts]
        if not amount.currencies and (not priced or sentence.follows("unit", amount.end)):
            continue
        fits_its_role = _fits_its_role(reading, amount, subjects)
        if fits_its_role or fits_its_role is None and _is_true_amount(reading, amount, priced):
            continue
        is_total = bool(priced) and sentence.precedes("total_role", amount.start)
        is_their_own = fits_its_role is False and sentence.precedes("definite", amount.start)
        if not (is_total or is_their_own) and any(amount.readings & prose.numbers for prose in evidence.stated):
            continue
        if not is_total and _follows_from_prose(reading, amount):
            continue
        said = bool(amount.readings & evidence.said.numbers)
        others = [other for other in reading.values.amounts if other is not amount]
        if said and not sentence.precedes("amount_role", amount.start):
            if any(_is_true_amount(reading, other, priced) for other in others):
                continue
        if not reading.is_excused(amount.start, amount.end, said=said):
            yield Fault("amount", f"{sentence.cased[amount.start : amount.end]} is not supported by a tool result.")


def _follows_from_prose(reading: Reading, amount: Amount) -> bool:
    """Whether it is the difference between two figures in the tools' prose, or what several of one would cost."""
    sentence, wording, figures = reading.sentence, reading.wording, reading.evidence.stated[1].numbers
    checkpoint()
    if sentence.follows("comparison_after", amount.end):
        return any(figure + value in figures for figure in figures for value in amount.readings)
    before = sentence.text[: amount.start]
    if not wording.says("what_if", before):
        return False
    counts = {int(word) if word.isdecimal() and len(word) < 4 else wording.numbers.get(word) for word in before.split()}
    return any(value / count in figures for count in counts if count for value in amount.readings)


def _in_its_currency(amount: Amount, records: list[Record]) -> list[Record]:
    return [r for r in records if not (r.currency and amount.currencies) or r.currency.upper() in amount.currencies]


def _fits_its_role(reading: Reading, amount: Amount, records: list[Record]) -> bool | None:
    """Whether an amount that is called the tax, or the like, is that. `None` if this cannot be told."""
    text, wording = reading.sentence.text, reading.wording
    if wording.says("what_if", text[: amount.start]) or reading.sentence.precedes("roughly", amount.start):
        return None
    around = f"{text[max(0, amount.start - 60) : amount.start]}¤{text[amount.end : amount.end + 40]}"
    roles = [role for role, pattern in wording.amount_roles.items() if pattern.search(around)]
    if not (roles and records):
        return None
    alike = with_details(_in_its_currency(amount, records))
    if any(each.amounts.get(role) in amount.readings for each in alike for role in roles):
        return True
    if all(any(role in each.amounts for each in with_details(records)) for role in roles):
        return False
    # A charge that is not known may be worked out from the total, but is not one of the prices.
    prices = {part.price for record in records for part in record.parts} | {record.total for record in records}
    return False if amount.readings & prices and set(roles) <= wording.charges else None


def _is_true_amount(reading: Reading, amount: Amount, records: list[Record]) -> bool:
    checkpoint()
    sentence = reading.sentence
    records = _in_its_currency(amount, records)
    named = {value for record in with_details(records) for value in record.amounts.values()}
    totals = {record.total for record in records if record.total is not None}
    parts = [part for record in records for part in record.parts if part.price is not None]
    lines = [part.quantity * (part.price or Decimal(0)) for part in parts]
    everything = [r.total for r in reading.evidence.records.values() if r.total is not None]
    whole = totals | {sum(lines, Decimal(0))} | (_sums(everything) if len(everything) > 1 and totals else set())
    mentioned = reading.mentioned

    if records and sentence.precedes("roughly", amount.start):
        return any(abs(value - true) <= true / 8 for value in amount.readings for true in (*whole, *lines))
    is_supposed = reading.wording.says("what_if", sentence.text[: amount.start])
    if sentence.precedes("total_role", amount.start) and not (mentioned or reading.asked_about or is_supposed):
        return bool(totals and amount.readings & whole)
    worked_out = {value for record in records for value in _other_totals(record)}
    if amount.readings & (named | worked_out) and not sentence.precedes("price_role", amount.start):
        return True
    nearest = reading.mentions_near(amount.start)
    is_sum, is_unit = reading.wording.says("arithmetic", sentence.text), sentence.follows("each_after", amount.end)
    if len(nearest) == 1 and not is_sum:
        own = {multiple for part in nearest[0].parts for multiple in _multiples(part)}
        prices = {price for part in nearest[0].parts for price in _costs(part, 1)}
        if len(mentioned) == len(nearest[0].parts) or is_unit:
            return bool(records and amount.readings & (prices if is_unit else own | totals))
    simple = whole | _sums(lines) | {multiple for part in parts for multiple in _multiples(part)}
    if records and amount.readings & simple:
        return True
    if not records:
        return False
    # The difference from a figure that the customer gave is a true statement about both.
    theirs = reading.evidence.said.numbers
    for true, value in product(simple, amount.readings):
        checkpoint()
        if any(other in theirs and other * 2 > true for other in (true - value, true + value)):
            return True
    if is_supposed and any(
        _is_up_to_a_dozen(value - base, parts) for value in amount.readings for base in (Decimal(0), *totals)
    ):
        return True
    if not is_sum:
        return False
    stated = [prose.numbers for prose in reading.evidence.stated]
    for true, value in product(whole, amount.readings):
        checkpoint()
        if true - value in simple or any(true - value in numbers or value - true in numbers for numbers in stated):
            return True
    others = {sign * value + (part.price or 0) for part in parts for value in amount.readings for sign in (1, -1)}
    if mentioned | reading.asked_about and others & stated[1]:  # What another variant costs more or less.
        return True
    if amount.readings & _sums(sorted(named)[:4] + sorted(totals)[:1]):
        return True
    results = {one - other for one in simple - whole for other in simple - whole} if len(simple) < 40 else set()
    shares = (total / count for total in totals for count in (2, 3, 4))
    return bool(amount.readings & results) or any(round(share, 2) in amount.readings for share in shares)


def _is_up_to_a_dozen(cost: Decimal, parts: list[Part]) -> bool:
    """Whether `cost` is the price of 1 to 12 units of one of the parts."""
    for part in parts:
        checkpoint()
        if any(count * (part.price or 0) == cost for count in range(1, 13)):
            return True
    return False


def _multiples(part: Part) -> set[Decimal]:
    checkpoint()
    counts = {*range(1, min(part.quantity, 50) + 1), part.quantity}
    return {cost for count in counts for cost in _costs(part, count)}


def _costs(part: Part, count: int) -> set[Decimal]:
    """What some of its units cost, before and after its discount."""
    if part.price is None:
        return set()
    if not (part.discount and part.quantity):
        return {count * part.price}
    return {count * part.price, round(count * (part.price - part.discount / part.quantity), 2)}


def _other_totals(record: Record) -> set[Decimal]:
    """The subtotal after the discount, the total before tax, and the total after a change of its parts."""
    known = {role: value for each in with_details([record]) for role, value in each.amounts.items()}
    totals = {known["subtotal"] - known["discount"]} if known.keys() >= {"subtotal", "discount"} else set()
    if record.total is not None:
        totals |= {record.total - known.get("tax", 0), record.total + known.get("change_of_total", 0)} - {record.total}
    return totals


def _sums(values: list[Decimal]) -> set[Decimal]:
    checkpoint()
    if len(values) > SUMMED_AT_MOST:
        pairs = {first + second for first, second in combinations(values[:PAIRED_AT_MOST], 2)}
        return {*values, *pairs, sum(values, Decimal(0))}
    return {sum(chosen, Decimal(0)) for size in range(1, len(values) + 1) for chosen in combinations(values, size)}
