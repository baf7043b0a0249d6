"""Checks what is said of items: how many, in which colour or size, of which kind, and whether they are in stock."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from agents.facts.checks.scope import Scope
from agents.facts.reading.claims import Claim
from agents.facts.reading.mentions import keys_of, option_keys, options_said
from agents.facts.reading.values import Value, numbers_in
from agents.facts.records import Fault, Part, Record

LARGEST_COUNT = 30
"""A larger number beside an item is more often its size."""
STOCK = "stock"


def counts(scope: Scope) -> Iterator[Fault]:
    sentence = scope.sentence
    for value in scope.of_kind("number"):
        if not value.numbers or min(value.numbers) % 1:
            continue
        is_a_what_if = sentence.has("modal") and not scope.is_asked_how_many and not scope.is_listing
        is_a_size = max(value.numbers) > LARGEST_COUNT and not any(each.start == value.end for each in scope.mentions)
        sums = numbers_in(scope.of_kind("amount"))
        is_a_factor = any(min(value.numbers) * each in sums - {each} for each in sums) and not scope.mentions
        if is_a_what_if or is_a_size or is_a_factor or scope.is_hedged(value.start) or _is_in_a_name(scope, value):
            continue
        if not scope.evidence.records:
            if _is_a_stock_level(scope, value):
                yield Fault("count", "No result says how many are left.")
            continue
        true = _true_counts(scope, value) - {0} if len(scope.references) < 2 else set()
        if true and not value.numbers & true and not (min(value.numbers) < max(true) and _is_of_some(scope, value)):
            yield Fault("count", f"It says {value.text}, and the results have {' or '.join(map(str, sorted(true)))}.")


def _is_in_a_name(scope: Scope, value: Value) -> bool:
    """As in "Set of 4 Coasters", or "size 8"."""
    if scope.sentence.has("size", within=range(value.start - 2, value.start)):
        return True
    is_times = scope.sentence.word(value.end) in ("x", "×")
    return not is_times and any(value.text in _keys(part) for part in scope.parts_at(value.start))


def _is_a_stock_level(scope: Scope, value: Value) -> bool:
    sentence = scope.sentence
    is_units = sentence.has("pack", "remaining", within=value.end) or "parts" in sentence.keys("counts", value.end)
    is_left = sentence.has("remaining", within=range(value.start - 3, value.end + 3))
    return (
        bool(scope.evidence.on_sale)
        and (is_units or sentence.has("common", within=value.end))
        and is_left
        and not scope.was_said(value)
    )


def _is_of_some(scope: Scope, value: Value) -> bool:
    """Whether it may count only some of the units, such as those to be returned."""
    sentence = scope.sentence
    if sentence.has("some") or sentence.keys("subjects") - {"sending"} or scope.may_repeat(value):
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
    is_counted = sentence.has("pack", within=value.end) or sentence.keys("goods", value.end)
    is_in_a_list = scope.is_listing and sentence.word(value.end).isalpha() and not sentence.marks[value.end]
    if not (noun or is_counted or is_in_a_list or scope.is_asked_how_many and scope.is_first(value)):
        return set()
    parts = [part for record in subjects for part in record.parts]
    wholes = {len(each.parts) for each in subjects} | {sum(part.quantity for part in parts)}
    wholes |= {sum(part.quantity for part in each.parts) for each in scope.facets(value.start)}
    wholes |= {sum(part.quantity for part in parts if any(part in each.parts for each in scope.mentions))}
    is_of_all = noun and not (sentence.has("some") or scope.mentions)
    return wholes if is_of_all else wholes.union(*(_quantities([part], subjects) for part in parts))


def _counted_items(scope: Scope, value: Value, noun: str) -> frozenset[Part]:
    """The item before the number in "Lamp × 2" or "Lamp: 2", the one after it in "2 lamps", or the one asked about."""
    sentence, before = scope.sentence, scope.sentence.word(value.start - 1)
    earlier = [mention for mention in scope.mentions if mention.end <= value.start]
    reach = range(value.end, min(value.end + 4, sentence.clause(value.start).stop))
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
    parts = [part for record in subjects for part in record.parts if part in meant]
    packed = {part.quantity * int(key) for part in parts for key in _keys(part) if key.isdecimal() and len(key) < 4}
    return (
        packed | {sum(part.quantity for part in parts)} | {n for part in parts for n in (part.quantity, *part.shares)}
    )


def _keys(part: Part) -> set[str]:
    return option_keys(part).union(keys_of(part.name, "options"))


def options(scope: Scope) -> Iterator[Fault]:
    """A colour or a size that is said of an item is one that it has."""
    sentence, evidence = scope.sentence, scope.evidence
    for at, key in _options_named(scope) if evidence.parts else ():
        parts, name = scope.parts_at(at) or evidence.parts, key.removeprefix("options:")
        is_of_an_item = scope.parts_at(at) or scope.asked_about or scope.is_listing or evidence.on_sale or key == name
        if not is_of_an_item or any(key in _keys(part) for part in parts) or scope.is_hedged(at):
            continue
        is_requested = "request" in scope.states(at) and (
            key in evidence.labels.words or name in evidence.labels.mentions
        )
        if is_requested or evidence.mentions(name) or any(key in prose.words for prose in evidence.prose):
            continue
        is_a_wish = sentence.has("modal") or "subjects" in sentence.hits or not any(part.options for part in parts)
        if not (is_a_wish and (name in evidence.said.mentions or name in evidence.said.words)):
            yield Fault("item", f"No result has “{sentence.written[at]}” for this item.")


def _options_named(scope: Scope) -> Iterator[tuple[int, str]]:
    sentence = scope.sentence
    for hit in sentence.hits.get("options", ()):
        if not sentence.keys("carriers", range(hit.start - 1, hit.end)):
            yield hit.start, f"options:{hit.key}"
    for at, word in enumerate(sentence.written if sentence.has("size") else ()):
        if (word.isdecimal() or word.isupper()) and sentence.has("size", within=at - 1):
            yield at, word.lower()
    measures = scope.of_kind("measure", "number")
    if measures and not (sentence.has("arithmetic", "whole", "each") or "amounts" in sentence.hits):
        sizes = [text.lower() for part in scope.evidence.parts for text in part.options if text[:1].isdecimal()]
        for value in measures:  # As in "170 cm" or "1000 pieces".
            if any(size.endswith(f" {sentence.word(value.end)}") for size in sizes) and not scope.was_said(value):
                yield value.start, value.text.replace(",", ".")


def extra_items(scope: Scope) -> Iterator[Fault]:
    """Once all that an order holds has been named, "and a pair of gloves" is an invention."""
    sentence = scope.sentence
    for hit in sentence.longest_hits("goods") if scope.mentions else ():
        named = {part.name for mention in scope.mentions for part in mention.parts}
        ordered = {part.name for record in scope.subjects(hit.start) for part in record.parts}
        is_beside_a_name = any(each.start - 1 <= hit.start <= each.end for each in scope.mentions)
        is_counted = sentence.has("one", "pack", within=range(hit.start - 3, hit.start))
        if ordered and ordered <= named and is_counted and scope.is_listing and not is_beside_a_name:
            if not (sentence.has("pack", within=hit.start) or sentence.is_denied(hit.start)):
                yield Fault("item", f"No result has “{sentence.written[hit.start]}” among the items.")


def agrees_with_catalogue(scope: Scope, claim: Claim) -> bool:
    """Whether each variant that is called available, or sold out, is so."""
    sentence, on_sale, is_denial = scope.sentence, scope.evidence.on_sale, claim.stance == "denied"
    if not on_sale:
        is_of_something_else = scope.evidence.prose[2:] or scope.evidence.focus
        is_asked = STOCK in scope.evidence.question.keys("topics") or sentence.has("speaker")
        return is_denial or bool(
            scope.evidence.mentions(STOCK) or is_of_something_else and not (is_asked or scope.mentions)
        )
    where = sentence.clause(claim.position)
    if sum(other.topic == STOCK for other in scope.claims) == 1 and not sentence.has(
        "negation", "contrary", "contrast"
    ):
        # As in "S, M and L are in stock", or "In stock: 39, 40 and 41".
        where = range(where.stop if sentence.has("arithmetic") else len(sentence.words))
    named = on_sale & scope.parts_at(claim.position) or on_sale & scope.asked_about or on_sale
    said, is_of_all = options_said(sentence, where), sentence.has("whole", within=where) and not is_denial
    agrees: dict[object, bool] = defaultdict(bool)
    for part in scope.variants(named, where):
        agrees[part if is_of_all and part.code else frozenset(option_keys(part) & said)] |= (
            STOCK in part.lacks
        ) == is_denial
    return all(agrees.values())
