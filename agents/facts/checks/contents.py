"""Checks which items are said to be in an order or a parcel."""

from collections.abc import Iterator

from agents.facts.checks.scope import Scope
from agents.facts.evidence.mentions import goods_at, goods_of
from agents.facts.evidence.records import Fault, with_details
from agents.facts.reading.dictionary import GOODS, of_kind


def extra_items(scope: Scope) -> Iterator[Fault]:
    """In a list of what an order holds, "and a pair of gloves" is an invention if no item is anything like it."""
    sentence = scope.sentence
    is_in_a_list = sentence.is_list_item and not scope.references and (scope.is_listing or scope.thread.items)
    is_among_items = scope.mentions or is_in_a_list
    if not (scope.evidence.ordered and is_among_items) or sentence.has("modal"):
        return
    named = {part.name for mention in scope.mentions for part in mention.parts}
    strangers = {sentence.clause(at): at for at in sentence.positions_of(*GOODS)[::-1] if _is_unknown(scope, at)}
    for at in strangers.values():
        unnamed = [
            part
            for record in scope.subjects(at)
            for part in record.parts
            if part.name not in named or not goods_of(part)
        ]
        # In another language than its name's, an item may go by a word that the dictionary does not link to it.
        are_understood = all(of_kind(goods_of(part), "goods") for part in unnamed) and len(goods_at(sentence, at)) < 3
        are_listed = sentence.is_list_item and scope.thread.items >= {part.name for part in unnamed}
        if are_understood or are_listed or len(strangers) > len(unnamed):
            yield Fault("item", f"No result has “{sentence.written[at]}” among the items.")


def _is_unknown(scope: Scope, at: int) -> bool:
    """Whether the word is counted or listed as an item of its own, and no result has one of its kind."""
    sentence, evidence = scope.sentence, scope.evidence
    goods, before = goods_at(sentence, at), range(max(at - 4, sentence.clause(at).start), at)
    if not goods or sentence.has("pack", within=at) or scope.is_hedged(at) or _belongs_to_another(scope, at, before):
        return False
    if sentence.meanings[at].kinds.difference(GOODS) or sentence.marks[at]:
        return False
    if sentence.lexicon.language in ("de", "nl") and not sentence.is_list_item:
        goods |= sentence.meanings[at].every  # Any part of a compound may be what the item is called.
    is_counted = sentence.has("one", "pack", within=before) or any(
        each.start in before for each in scope.of_kind("number")
    )
    is_listed = sentence.is_list_item and not scope.mentions or sentence.has("also", within=before)
    return (is_counted or is_listed) and not any(
        prose.has_any(goods) for prose in (evidence.labels, *evidence.prose[1:])
    )


def _belongs_to_another(scope: Scope, at: int, before: range) -> bool:
    """Whether it is part of an item's name, or the second noun in "a basket for laundry"."""
    sentence, clause = scope.sentence, scope.sentence.clause(at)
    is_added = sentence.has("one", within=range(at - 2, at)) and sentence.has(
        "joiner", "also", within=range(at - 3, at)
    )
    for start, end, _ in scope.mentions:
        if start - 2 <= at <= end or start - 3 <= at <= end + 2 and start in clause and not is_added:
            return True
    nouns = (each for each in before if goods_at(sentence, each) and not sentence.has("pack", within=each))
    return any(sentence.has("common", within=each + 1) for each in nouns)


def orders(scope: Scope) -> Iterator[Fault]:
    """An item that is said to be in an order is not in another instead."""
    if len(scope.references) != 1 or len(scope.evidence.records) < 2 or scope.evidence.on_sale:
        return
    at, record = scope.references[0]
    held = {part.name for each in with_details([record]) for part in each.parts}
    beside = {part.name for each in scope.mentions if each.start in scope.sentence.clause(at) for part in each.parts}
    if held and beside and not held & beside and not scope.is_hedged(at):
        yield Fault("item", f"{record.key} does not hold that item.")


def parcels(scope: Scope) -> Iterator[Fault]:
    """Items that are said to be in one parcel are not in several, or still to be sent."""
    items = [ordered for each in scope.mentions if (ordered := each.parts & scope.evidence.ordered)]
    is_all_in_the_same = scope.sentence.has("whole") and "same" in scope.sentence.terms_in()
    if not items and is_all_in_the_same and len(scope.evidence.records) == 1:
        items = [frozenset({part}) for part in scope.evidence.ordered]
    names = {frozenset(part.name for part in parts) for parts in items}
    if len(names) < 2 or not _is_of_one_parcel(scope):
        return
    details = (pair for record in scope.subjects(0) for pair in record.details.items())
    boxes = [{part.name for part in each.parts} for name, each in details if name.startswith("parcel") and each.parts]
    is_unsent = any(all("shipped" in part.lacks for part in parts) for parts in items)
    if is_unsent or boxes and not any(all(each & box for each in names) for box in boxes):
        yield Fault("item", "These items are not in one parcel.")


def _is_of_one_parcel(scope: Scope) -> bool:
    sentence = scope.sentence
    places = [hit.start for hit in sentence.hits["counts"] if hit.key == "parcels"]
    if len(places) != 1 or sentence.has("negation", "contrary", "future", "modal", "condition", "apart"):
        return False
    (at,) = places
    is_counted = sentence.has("whole", within=range(at - 2, at)) or any(
        value.end == at and 1 not in value.numbers for value in scope.values
    )
    has_two_of_a_kind = len(scope.of_kind("date")) > 1 or len(sentence.keys("carriers")) > 1 or ";" in sentence.words
    return not (is_counted or has_two_of_a_kind)
