"""Checks what is said of items: their colour or size, their kind, and whether they are in stock."""

from collections import defaultdict
from collections.abc import Iterator

from agents.facts.checks.scope import Scope
from agents.facts.evidence.mentions import all_keys, goods_at, goods_of, option_keys, options_said
from agents.facts.evidence.records import Fault, with_details
from agents.facts.reading.claims import Claim
from agents.facts.reading.dictionary import Terms, kind_of, of_kind, with_broader

STOCK = "stock"


def options(scope: Scope) -> Iterator[Fault]:
    """A colour or a size that is said of an item is one that it has."""
    evidence = scope.evidence
    for at, key in _options_named(scope) if evidence.parts else ():
        parts = scope.parts_at(at) or evidence.parts
        is_in_its_name = any(key & all_keys(part) or len(word := scope.sentence.words[at]) > 3 and word in part.name.lower() for part in parts)
        # A translated option may be one that the dictionary lacks.
        kinds = {kind_of(each) for part in parts for each in all_keys(part)}
        is_unsure = scope.sentence.lexicon.language != "en" and any(part.options for part in parts) and "colours" not in kinds and bool(of_kind(key, "colours"))
        is_unsure |= scope.sentence.lexicon.language != "en" and scope.sentence.word(at + 1) in ("de", "di", "(")
        is_true = is_in_its_name or is_unsure or any(with_broader(key) & all_keys(part) for part in parts) and scope.sentence.lexicon.language != "en"
        if not (is_true or scope.is_hedged(at) or _has_other_ground(scope, at, key)):
            yield Fault("item", f"No result has “{scope.sentence.written[at]}” for this item.")


def _has_other_ground(scope: Scope, at: int, keys: Terms) -> bool:
    """Whether it is a colour of no item, is in the prose or a request, or is the customer's wish."""
    sentence, evidence = scope.sentence, scope.evidence
    is_of_an_item = scope.parts_at(at) or scope.asked_about or scope.is_listing or evidence.on_sale
    is_of_an_item = is_of_an_item or not evidence.question.terms_in().isdisjoint(("colour", "material"))
    if sentence.meanings[at].main and not is_of_an_item or any(prose.has_any(keys) for prose in evidence.prose[1:]):
        return True
    if "request" in scope.states(at) and evidence.labels.has_any(keys):
        return True
    are_known = any(part.options for part in scope.parts_at(at) or evidence.parts)
    is_a_wish = sentence.has("modal") or "subjects" in sentence.hits or not are_known
    return is_a_wish and evidence.said.has_any(keys)


def _options_named(scope: Scope) -> Iterator[tuple[int, Terms]]:
    sentence = scope.sentence
    for at, meaning in enumerate(sentence.meanings):
        is_by_a_name = any(each.start - 1 <= at <= each.end for each in scope.mentions) or at and sentence.written[at].istitle()
        is_by_a_name &= sentence.written[at].istitle() or sentence.lexicon.language in ("en", "de", "nl")
        is_an_option = of_kind(meaning.main, "colours", "materials") or is_by_a_name and _is_inside_a_name(scope, at)
        if is_an_option and (is_by_a_name or not of_kind(meaning.main, "general", "matters")):
            is_in_a_code = (word := sentence.written[at]).isupper() and (f"-{word}" in sentence.text or f"{word}-" in sentence.text)
            if not (is_in_a_code or at in sentence.listed):
                yield at, meaning.main
    for at, word in enumerate(sentence.written if sentence.has("size") else ()):
        if (word.isdecimal() or word.isupper()) and sentence.has("size", within=at - 1):
            yield at, frozenset({word.lower()})
    if (numbers := scope.of_kind("number")) and not (sentence.has("arithmetic", "whole", "each") or "amounts" in sentence.hits):
        sizes = [text.lower() for part in scope.evidence.parts for text in part.options if text[:1].isdecimal()]
        for value in numbers:  # As in "1000 pieces".
            if any(size.endswith(f" {sentence.word(value.end)}") for size in sizes) and not scope.was_said(value):
                yield value.start, frozenset({value.text})


def _is_inside_a_name(scope: Scope, at: int) -> bool:
    """Whether a word with a capital takes the place of one in an item's name: "Heathland Salmon Kibble"."""
    sentence = scope.sentence
    is_title = sentence.written[at].istitle() and sentence.lexicon.language != "de" and sentence.meanings[at].main
    follows = any(each.end == at and sentence.written[at - 1].istitle() for each in scope.mentions)
    is_followed = sentence.written[at + 1 : at + 2] and sentence.written[at + 1].istitle()
    return bool(is_title and follows and is_followed and scope.evidence.lacks_word(sentence.words[at])) and not any(each.start <= at < each.end for each in scope.mentions)


def extra_items(scope: Scope) -> Iterator[Fault]:
    """In a list of what an order holds, "and a pair of gloves" is an invention if no item is anything like it."""
    sentence, evidence = scope.sentence, scope.evidence
    if not (evidence.ordered and (scope.mentions or sentence.is_list_item and (scope.is_listing or scope.thread.items))) or sentence.has("modal"):
        return
    named = {part.name for mention in scope.mentions for part in mention.parts}
    strangers = {sentence.clause(at): at for at in reversed(range(len(sentence.words))) if _is_an_unknown_item(scope, at)}
    for at in strangers.values():
        unnamed = [part for record in scope.subjects(at) for part in record.parts if part.name not in named]
        # In another language than its name's, an item may go by a word that the dictionary does not link to it.
        is_sure = all(of_kind(goods_of(part), "goods") for part in unnamed) and len(goods_at(sentence, at)) < 3 or sentence.is_list_item and scope.thread.items >= {part.name for part in unnamed}
        if is_sure or len(strangers) > len(unnamed):
            yield Fault("item", f"No result has “{sentence.written[at]}” among the items.")


def _is_an_unknown_item(scope: Scope, at: int) -> bool:
    sentence, evidence, clause = scope.sentence, scope.evidence, scope.sentence.clause(at)
    if not (goods := goods_at(sentence, at)) or sentence.has("pack", within=at) or scope.is_hedged(at):
        return False
    before = range(max(at - 4, clause.start), at)
    is_own_article = sentence.has("one", within=range(at - 2, at)) and sentence.has("joiner", "also", within=range(at - 3, at))
    if any(each.start - 3 <= at <= each.end + 2 and each.start in clause and not is_own_article or each.start - 2 <= at < each.end for each in scope.mentions):
        return False
    if any(goods_at(sentence, each) and not sentence.has("pack", within=each) and sentence.has("common", within=each + 1) for each in before):
        return False  # It is the second noun in "a basket for laundry".
    goods |= sentence.meanings[at].every if sentence.lexicon.language in ("de", "nl") and not scope.sentence.is_list_item else set()
    is_counted = sentence.has("one", "pack", within=before) or any(each.start in before for each in scope.of_kind("number"))
    is_listed = sentence.is_list_item or sentence.has("also", within=before)
    return (is_counted or is_listed) and not any(prose.has_any(goods) for prose in (evidence.labels, *evidence.prose[1:]))


def orders(scope: Scope) -> Iterator[Fault]:
    """An item that is said to be in an order is not in another instead."""
    if len(scope.references) != 1 or len(scope.evidence.records) < 2 or scope.is_hedged(scope.references[0][0]):
        return
    at, record = scope.references[0]
    held = {part.name for each in with_details([record]) for part in each.parts}
    beside = [each for each in scope.mentions if each.start in scope.sentence.clause(at)]
    if held and beside and not any(part.name in held for each in beside for part in each.parts):
        if not scope.evidence.on_sale:
            yield Fault("item", f"{record.key} does not hold that item.")


def parcels(scope: Scope) -> Iterator[Fault]:
    """Items that are said to be in one parcel are not in several, or still to be sent."""
    sentence = scope.sentence
    is_a_parcel = [hit for hit in sentence.hits["counts"] if hit.key == "parcels"]
    is_loose = len(scope.of_kind("date")) > 1 or sentence.has("negation", "contrary", "future", "modal", "condition") or sentence.terms_in() & {"other", "second", "later", "separate", "still"}
    if len(is_a_parcel) != 1 or is_loose or sentence.has("whole", within=range(is_a_parcel[0].start - 2, is_a_parcel[0].start)) or len(sentence.keys("carriers")) > 1 or any(value.end == is_a_parcel[0].start for value in scope.values):
        return
    names = [{part.name for part in each.parts} for each in scope.mentions if each.parts & scope.evidence.ordered]
    if len({frozenset(each) for each in names}) < 2 or ";" in sentence.words:
        return
    holders = [each for record in scope.subjects(0) for name, each in record.details.items() if name.startswith("parcel") and each.parts]
    is_unsent = any(all("shipped" in part.lacks for part in each.parts & scope.evidence.ordered) for each in scope.mentions if each.parts & scope.evidence.ordered)
    is_together = any(all(each & {part.name for part in holder.parts} for each in names) for holder in holders)
    if is_unsent or holders and not is_together:
        yield Fault("item", "These items are not in one parcel.")


def agrees_with_catalogue(scope: Scope, claim: Claim) -> bool:
    """Whether each variant that is called available, or sold out, is so."""
    sentence, evidence, is_denial = scope.sentence, scope.evidence, claim.stance == "denied"
    if not (on_sale := evidence.on_sale):
        is_of_goods = scope.mentions or sentence.has("speaker") or STOCK in evidence.question.keys("topics")
        is_of_something_else = (evidence.has_prose_results or evidence.focus) and not is_of_goods
        is_a_cause = evidence.focus and any(each.topic == "cancelled" for each in scope.claims)
        return is_denial and not is_a_cause or bool(evidence.mentions(STOCK) or is_of_something_else and not is_a_cause)
    where = sentence.clause(claim.position)
    is_alone = sum(other.topic == STOCK for other in scope.claims) == 1
    if is_alone and not sentence.has("negation", "contrary", "contrast"):
        # As in "S, M and L are in stock", or "In stock: 39, 40 and 41".
        where = range(where.stop if sentence.has("arithmetic") else len(sentence.words))
    if any("only" in terms for terms in sentence.terms[: claim.position]) and "," in sentence.words[: claim.position]:
        where = range(max(at for at in range(claim.position) if "only" in sentence.terms[at]), where.stop)
    named = on_sale & scope.parts_at(claim.position) or on_sale & scope.asked_about or on_sale
    said, is_of_all = options_said(sentence, where), sentence.has("whole", within=where) and not is_denial
    is_unnamed = not any(option_keys(part) & said for part in named)
    if is_denial and is_unnamed and (scope.thread.last or len(scope.claims) > 1) and not sentence.has("whole"):
        return any(STOCK in part.lacks for part in named) or sentence.has("contrast") or bool(sentence.has("negation") and not scope.mentions)
    agrees: dict[object, bool] = defaultdict(bool)
    for part in scope.variants(named, where):
        choice = part if is_of_all and part.code else frozenset(option_keys(part) & said)
        agrees[choice] |= (STOCK in part.lacks) == is_denial
    return all(agrees.values())
