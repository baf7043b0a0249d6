"""Checks that a discount code is given only its own terms. Its figures have checks of their own."""

from collections.abc import Iterator

from agents.facts.checks.dates import days_of
from agents.facts.checks.scope import Scope
from agents.facts.evidence.records import Fault
from agents.facts.reading.dictionary import of_kind, with_broader
from agents.facts.reading.prose import Statement
from agents.facts.reading.values import codes_in

_ENDING = {"expire", "end"}


def discounts(scope: Scope) -> Iterator[Fault]:
    sentence, evidence = scope.sentence, scope.evidence
    if sentence.is_question or not evidence.has_prose_results:
        return
    asked = evidence.question
    is_of_codes = any(codes_in(each) or "code" in each.keys("kinds") for each in (sentence, asked))
    is_of_codes |= sentence.has("assent") and bool(evidence.stated("code"))
    for hit in sentence.hits.get("limits", ()):
        mentions, clause = evidence.mentions(hit.key), sentence.clause(hit.start)
        mentions = [(at, each) for at, each in mentions if scope.offer_codes & codes_in(each.sentence)] or mentions
        is_affirmed = any(each.affirms(at) for at, each in mentions)
        # "One code per order" rules out combining without naming it.
        if hit.key == "combining" and is_of_codes and not (is_affirmed or evidence.focus or scope.is_hedged(hit.start) or sentence.has("regret")):
            yield Fault("offer", "No result says that codes can be combined.")
        if hit.key == "minimum" and _has_a_minimum(scope, mentions) and sentence.has("negation", within=range(max(clause.start, hit.start - 4), hit.start)):
            yield Fault("offer", "The results do set a minimum.")
    for code in scope.offer_codes:
        terms = [each for prose in evidence.prose for _, each in prose.terms.get(f"codes:{code}", ())]
        if terms and not sentence.has("negation", "exclusion", "regret", "condition"):
            if all(_has_ended(scope, each) for each in terms) and _calls_it_usable(scope):
                yield Fault("offer", f"{code} has expired.")
            if _widens(scope, terms):
                yield Fault("offer", f"No result says that {code} is for this.")


def _has_a_minimum(scope: Scope, mentions: list[tuple[int, Statement]]) -> bool:
    return bool(mentions) and all(each.affirms(at) for at, each in mentions)


def _has_ended(scope: Scope, statement: Statement) -> bool:
    days = days_of(scope, statement.values)
    return bool(days) and max(days) < scope.today and bool(statement.sentence.terms_in() & {*_ENDING, "until"})


def _calls_it_usable(scope: Scope) -> bool:
    said = scope.sentence.terms_in()
    is_past = said & _ENDING or any(day < scope.today for day in days_of(scope, scope.values))
    return not (is_past or scope.sentence.has("past") and not scope.sentence.has("assent", "remaining", "modal"))


def _widens(scope: Scope, terms: list[Statement]) -> bool:
    """Whether a code for some goods, or for a first order, is said to be for others or for all."""
    sentence = scope.sentence
    own = {term for each in terms for at, found in enumerate(each.sentence.terms) if each.affirms(at) for term in found}
    said, goods = with_broader(sentence.terms_in()), of_kind(own, "goods")
    others = of_kind((term for each in sentence.meanings for term in each.main), "goods")
    if goods and others and not said & goods and sentence.has("assent", "also") and not scope.of_kind("amount", "number"):
        return True
    is_unlimited = any(sentence.has("whole", within=at) or terms & {"any", "every"} for at, terms in enumerate(sentence.terms))
    is_for_a_first = "conditions:first_order" in own - said
    return bool(goods and not said & goods or is_for_a_first) and is_unlimited or is_for_a_first and "next" in said
