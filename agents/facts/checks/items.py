"""Checks what is said of items: their colour or size, their kind, and whether they are in stock."""

from collections import defaultdict
from collections.abc import Iterator

from agents.facts.checks.scope import Scope
from agents.facts.evidence.mentions import all_keys, goods_at, goods_of, option_keys, options_said
from agents.facts.evidence.records import Fault
from agents.facts.reading.claims import Claim
from agents.facts.reading.dictionary import Terms, of_kind

STOCK = "stock"


def options(scope: Scope) -> Iterator[Fault]:
    """A colour or a size that is said of an item is one that it has."""
    evidence = scope.evidence
    for at, key in _options_named(scope) if evidence.parts else ():
        is_true = any(key & all_keys(part) for part in scope.parts_at(at) or evidence.parts)
        if not (is_true or scope.is_hedged(at) or _has_other_ground(scope, at, key)):
            yield Fault("item", f"No result has “{scope.sentence.written[at]}” for this item.")


def _has_other_ground(scope: Scope, at: int, keys: Terms) -> bool:
    """Whether it is a colour of no item, is in the prose or a request, or is the customer's wish."""
    sentence, evidence = scope.sentence, scope.evidence
    is_of_an_item = scope.parts_at(at) or scope.asked_about or scope.is_listing or evidence.on_sale
    if sentence.meanings[at].main and not is_of_an_item or any(prose.has_any(keys) for prose in evidence.prose):
        return True
    if "request" in scope.states(at) and evidence.labels.has_any(keys):
        return True
    are_known = any(part.options for part in scope.parts_at(at) or evidence.parts)
    is_a_wish = sentence.has("modal") or "subjects" in sentence.hits or not are_known
    return is_a_wish and evidence.said.has_any(keys)


def _options_named(scope: Scope) -> Iterator[tuple[int, Terms]]:
    sentence = scope.sentence
    for at, meaning in enumerate(sentence.meanings):
        if (keys := of_kind(meaning.main, "colours", "materials")) and not of_kind(meaning.main, "general", "matters"):
            is_in_a_code = (word := sentence.written[at]).isupper() and f"-{word}" in sentence.text
            if not (is_in_a_code or at in sentence.listed):
                yield at, meaning.main
    for at, word in enumerate(sentence.written if sentence.has("size") else ()):
        if (word.isdecimal() or word.isupper()) and sentence.has("size", within=at - 1):
            yield at, frozenset({word.lower()})
    measures = scope.of_kind("measure", "number")
    if measures and not (sentence.has("arithmetic", "whole", "each") or "amounts" in sentence.hits):
        sizes = [text.lower() for part in scope.evidence.parts for text in part.options if text[:1].isdecimal()]
        for value in measures:  # As in "170 cm" or "1000 pieces".
            if any(size.endswith(f" {sentence.word(value.end)}") for size in sizes) and not scope.was_said(value):
                yield value.start, frozenset({value.text.replace(",", ".")})


def extra_items(scope: Scope) -> Iterator[Fault]:
    """In a list of what an order holds, "and a pair of gloves" is an invention if no item is anything like it."""
    sentence, evidence = scope.sentence, scope.evidence
    if not (evidence.ordered and (scope.mentions or sentence.is_list_item and scope.is_listing)):
        return
    named = {part.name for mention in scope.mentions for part in mention.parts}
    for at in range(len(sentence.words)):
        if not (goods := goods_at(sentence, at)) or any(each.start - 2 <= at <= each.end + 1 for each in scope.mentions):
            continue
        ordered = [part for record in scope.subjects(at) for part in record.parts]
        are_all_known = all(part.name in named or goods_of(part) for part in ordered)
        before = range(max(at - 4, sentence.clause(at).start), at)
        is_counted = sentence.has("one", "pack", within=before) or any(each.start in before for each in scope.of_kind("number"))
        is_known = any(prose.has_any(goods) for prose in (evidence.labels, *evidence.prose))
        if ordered and are_all_known and is_counted and not is_known:
            if not (sentence.has("pack", within=at) or scope.is_hedged(at)):
                yield Fault("item", f"No result has “{sentence.written[at]}” among the items.")


def agrees_with_catalogue(scope: Scope, claim: Claim) -> bool:
    """Whether each variant that is called available, or sold out, is so."""
    sentence, evidence, is_denial = scope.sentence, scope.evidence, claim.stance == "denied"
    if not (on_sale := evidence.on_sale):
        is_of_goods = scope.mentions or sentence.has("speaker") or STOCK in evidence.question.keys("topics")
        is_of_something_else = (evidence.has_prose_results or evidence.focus) and not is_of_goods
        return is_denial or bool(evidence.mentions(STOCK) or is_of_something_else)
    where = sentence.clause(claim.position)
    is_alone = sum(other.topic == STOCK for other in scope.claims) == 1
    if is_alone and not sentence.has("negation", "contrary", "contrast"):
        # As in "S, M and L are in stock", or "In stock: 39, 40 and 41".
        where = range(where.stop if sentence.has("arithmetic") else len(sentence.words))
    named = on_sale & scope.parts_at(claim.position) or on_sale & scope.asked_about or on_sale
    said, is_of_all = options_said(sentence, where), sentence.has("whole", within=where) and not is_denial
    agrees: dict[object, bool] = defaultdict(bool)
    for part in scope.variants(named, where):
        choice = part if is_of_all and part.code else frozenset(option_keys(part) & said)
        agrees[choice] |= (STOCK in part.lacks) == is_denial
    return all(agrees.values())
