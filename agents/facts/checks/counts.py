"""Checks how many there are said to be of an item, or of orders."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from agents.facts.checks.scope import Scope
from agents.facts.evidence.mentions import all_keys, goods_at
from agents.facts.evidence.records import Fault, Part, Record
from agents.facts.reading.values import Value, numbers_in
from chatsite.lib.offload import checkpoint

LARGEST_COUNT = 30
"""A larger number is more often a size, unless an item's name follows it."""


def counts(scope: Scope) -> Iterator[Fault]:
    for value in scope.of_kind("number"):
        if not scope.evidence.records and scope.evidence.on_sale and _is_a_stock_level(scope, value):
            yield Fault("count", "No result says how many are left.")
        if _differs_from_prose(scope, value):
            yield Fault("count", f"No result gives {value.text} for this.")
        if not _is_a_count(scope, value):
            continue
        true = _true_counts(scope, value) - {0} if scope.evidence.records and len(scope.references) < 2 else set()
        if true and not value.numbers & true and not (min(value.numbers) < max(true) and _is_of_some(scope, value)):
            yield Fault("count", f"It says {value.text}, and the results have {' or '.join(map(str, sorted(true)))}.")


def _is_a_count(scope: Scope, value: Value) -> bool:
    """Whether it is a whole number that is asserted, and is no size, factor of a price or part of a name."""
    sentence, sums = scope.sentence, numbers_in(scope.of_kind("amount"))
    if not value.numbers or min(value.numbers) % 1 or scope.is_hedged(value.start):
        return False
    is_a_what_if = sentence.has("modal") and not scope.is_asked_how_many and not scope.is_listing
    is_large = max(value.numbers) > LARGEST_COUNT and not any(each.start == value.end for each in scope.mentions)
    is_a_size = is_large or sentence.has("size", within=range(value.start - 2, value.start))
    is_a_factor = not scope.mentions and any(min(value.numbers) * each in sums - {each} for each in sums)
    others = numbers_in(each for each in scope.of_kind("number") if each is not value)
    is_a_factor |= any(one * other in value.numbers for one, other in combinations(others, 2))  # "2 sets of 3, so 6"
    if "parcels" in sentence.keys("counts", value.start - 1 - (sentence.word(value.start - 1) == ":")):
        return False  # As in "parcel 1".
    is_times = sentence.word(value.end) in ("x", "×")
    is_in_a_name = not is_times and any(value.text in all_keys(part) for part in scope.parts_at(value.start))
    is_in_a_compound = f"{value.text}-{sentence.word(value.end)}" in sentence.text.lower()  # As in "11-speed".
    is_in_a_name |= is_in_a_compound and not sentence.has("pack", within=value.end)
    return not (is_a_what_if or is_a_size or is_a_factor or is_in_a_name)


def _is_a_stock_level(scope: Scope, value: Value) -> bool:
    sentence = scope.sentence
    is_of_items = "parts" in sentence.keys("counts", value.end)
    is_units = is_of_items or sentence.has("pack", "remaining", "common", within=value.end)
    is_left = sentence.has("remaining", within=range(value.start - 3, value.end + 3))
    is_left |= "stock" in sentence.terms_in(range(value.end, value.end + 2))
    is_of_several = len(scope.of_kind("number")) > 1 and sentence.has("common", within=value.end)  # "Two of the three"
    is_a_size = sentence.has("size") or sentence.word(value.start - 1) in ("x", "×")
    is_something_else = is_of_several or is_a_size or scope.offer_codes
    return is_units and is_left and not (is_something_else or scope.is_hedged(value.start) or scope.was_said(value))


def _differs_from_prose(scope: Scope, value: Value) -> bool:
    """As in "three samples", where the article counts two, and has no three at all."""
    sentence, evidence = scope.sentence, scope.evidence
    if evidence.parts or max(value.numbers, default=0) < 3 or scope.was_said(value) or scope.is_hedged(value.start):
        return False
    stated = evidence.stated("number")
    is_worked_out = len(evidence.said.of_kind("number")) > 1 or sentence.has("arithmetic", "example", unless="roughly")
    if is_worked_out or any(other.numbers & value.numbers for other, _ in stated):
        return False
    ours = sentence.terms_in(range(max(value.start - 3, 0), value.end + 1))
    is_large = max(value.numbers) > LARGEST_COUNT and sentence.terms_in(range(value.end, value.end + 1))
    return any(
        is_large or ours & each.sentence.terms_in(range(max(other.start - 1, 0), other.end + 2))
        for other, each in stated
    )


def _is_of_some(scope: Scope, value: Value) -> bool:
    """Whether it may count only some of the units, such as those to be returned."""
    sentence = scope.sentence
    is_of_a_request = sentence.keys("subjects") - {"sending"} or "request" in sentence.keys("topics")
    if sentence.has("some") or is_of_a_request or scope.may_repeat(value):
        return True
    if scope.was_said(value) and scope.of_kind("amount"):
        return True
    is_just_one = sentence.has("one", within=value.start - 1) or value.end > value.start + 1
    is_an_article = 1 in value.numbers and not (scope.is_listing or is_just_one)
    return is_an_article or sentence.has("each") and not scope.of_kind("amount")


def _true_counts(scope: Scope, value: Value) -> set[int]:
    """What the number may be, or nothing if it counts nothing that is known."""
    sentence, subjects = scope.sentence, scope.subjects(value.start)
    noun = min(sentence.keys("counts", range(value.end, value.end + 2)), default="")
    if noun not in ("", "parts"):
        return set(range(scope.evidence.counts.get(noun, -1) + 1))
    if counted := _counted_items(scope, value, noun):
        return _quantities(counted, subjects)
    is_counted = sentence.has("pack", within=value.end) or goods_at(sentence, value.end)
    is_in_a_list = scope.is_listing and sentence.word(value.end).isalpha() and not sentence.marks[value.end]
    if not (noun or is_counted or is_in_a_list or scope.is_asked_how_many and scope.is_first(value)):
        return set()
    parts = [part for record in subjects for part in record.parts]
    wholes = {len(each.parts) for each in subjects} | {sum(part.quantity for part in parts)}
    wholes |= {sum(part.quantity for part in each.parts) for each in scope.facets(value.start)}
    if sentence.has("pack", within=value.end):  # "Two boxes" may be parcels.
        wholes |= {sum(name.startswith("parcel") for name in each.details) for each in subjects}
    wholes |= {sum(part.quantity for part in parts if any(part in each.parts for each in scope.mentions))}
    is_of_all = noun and not (sentence.has("some") or scope.mentions or sentence.has("pack", within=value.end))
    return wholes if is_of_all else wholes.union(*(_quantities([part], subjects) for part in parts))


def _counted_items(scope: Scope, value: Value, noun: str) -> frozenset[Part]:
    """The item before the number in "Lamp × 2" or "Lamp: 2", the one after it in "2 lamps", or the one asked about."""
    sentence, before = scope.sentence, scope.sentence.word(value.start - 1)
    earlier = [mention for mention in scope.mentions if mention.end <= value.start]
    reach = range(value.end, min(value.end + 5, sentence.clause(value.start).stop))
    later = [mention for mention in scope.mentions if mention.start in reach]
    is_labelled = "quantity" in sentence.keys("counts", range(value.start - 3, value.start))
    is_times = before in ("x", "×") and not later and not sentence.word(value.start - 2).isdecimal()
    is_last = before in ":–-(" and sentence.word(value.end) in ";.)"
    if earlier and (is_labelled or is_times or is_last and earlier[-1].end >= value.start - 4):
        return earlier[-1].parts
    if later or is_last and scope.mentions and not earlier:
        return (later or scope.mentions)[0].parts
    return scope.asked_about if scope.is_asked_how_many and scope.is_first(value) and not noun else frozenset()


def _quantities(meant: Iterable[Part], subjects: Sequence[Record]) -> set[int]:
    """Each one's own, their sum, and that of the contents where each is a pack."""
    checkpoint()
    parts = [part for record in subjects for part in record.parts if part in meant]
    own = {count for part in parts for count in (part.quantity, *part.shares)}
    packed = {part.quantity * int(key) for part in parts for key in all_keys(part) if key.isdecimal() and len(key) < 4}
    return own | packed | {sum(part.quantity for part in parts)}
