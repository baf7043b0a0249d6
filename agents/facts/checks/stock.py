"""Checks what is said to be in stock, or sold out."""

from collections import defaultdict
from collections.abc import Iterator

from agents.facts.checks.scope import Scope
from agents.facts.evidence.mentions import option_keys, options_said
from agents.facts.evidence.records import Fault
from agents.facts.reading.claims import Claim

STOCK = "stock"


def agrees_with_catalogue(scope: Scope, claim: Claim) -> bool:
    """Whether each variant that is called available, or sold out, is so."""
    sentence, on_sale, is_denial = scope.sentence, scope.evidence.on_sale, claim.stance == "denied"
    if not on_sale:
        return _holds_without_a_catalogue(scope, is_denial)
    where = _words_of(scope, claim)
    named = on_sale & scope.parts_at(claim.position) or on_sale & scope.asked_about or on_sale
    said, is_of_all = options_said(sentence, where), sentence.has("whole", within=where) and not is_denial
    is_unnamed = not any(option_keys(part) & said for part in named)
    if is_denial and is_unnamed and (scope.thread.last or len(scope.claims) > 1) and not sentence.has("whole"):
        is_of_another = sentence.has("contrast") or sentence.has("negation") and not scope.mentions
        return is_of_another or any(STOCK in part.lacks for part in named)
    if not is_denial and is_unnamed and sentence.has("contrary") and scope.thread.last:
        return any(STOCK not in part.lacks for part in named)  # It has moved on to a variant that is not recognised.
    agrees: dict[object, bool] = defaultdict(bool)
    for part in scope.variants(named, where):
        choice = part if is_of_all and part.code else option_keys(part) & said
        agrees[choice] |= (STOCK in part.lacks) == is_denial
    return all(agrees.values())


def _holds_without_a_catalogue(scope: Scope, is_denial: bool) -> bool:
    evidence = scope.evidence
    if evidence.mentions(STOCK):
        return True
    if evidence.focus and any(each.topic == "cancelled" for each in scope.claims):
        return False  # It invents the cause of a cancellation.
    is_of_goods = scope.mentions or scope.sentence.has("speaker") or STOCK in evidence.question.keys("topics")
    return is_denial or bool(evidence.has_prose_results or evidence.focus) and not is_of_goods


def _words_of(scope: Scope, claim: Claim) -> range:
    """Those that name the variants of which the claim is made."""
    sentence, where = scope.sentence, scope.sentence.clause(claim.position)
    is_alone = len({sentence.clause(hit.start) for hit in sentence.hits["topics"] if hit.key == STOCK}) == 1
    if is_alone and sentence.word(where.start) != "(" and not sentence.has("negation", "contrary", "contrast"):
        # As in "S, M and L are in stock", or "In stock: 39, 40 and 41".
        where = range(where.stop if sentence.has("arithmetic") else len(sentence.words))
    only = [
        at
        for at in range(claim.position)
        if sentence.has("only", within=at) and not sentence.has("contrary", within=range(at, claim.position))
    ]
    return range(only[-1], where.stop) if only and is_alone and "," in sentence.words[: claim.position] else where


def shortages(scope: Scope) -> Iterator[Fault]:
    """No order says why it is late or was cancelled, so "because it sold out" needs another result."""
    sentence, evidence = scope.sentence, scope.evidence
    if not evidence.focus or evidence.on_sale or evidence.has_prose_results or sentence.has("modal", "estimate"):
        return
    if not (scope.mentions or scope.is_of_whole(0)):
        return
    for at, terms in enumerate(sentence.terms):
        if "backorder" in terms and "pending" not in terms and not scope.is_hedged(at):
            yield Fault("statement", "No result says that it is out of stock.")
