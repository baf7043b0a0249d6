"""Checks that a discount code is given only its own terms. Its figures have checks of their own."""

from collections.abc import Iterator
from datetime import date

from agents.facts.checks.dates import days_of
from agents.facts.checks.scope import Scope
from agents.facts.evidence.records import Fault
from agents.facts.reading.dictionary import of_kind, with_broader
from agents.facts.reading.prose import Statement
from agents.facts.reading.values import codes_in

_ONLY_IF_ALLOWED = {"combining": "combined", "afterwards": "added afterwards"}
_ENDING, _WORKING = {"expire", "end", "until"}, {"valid", "work", "use", "apply", "active"}


def limits(scope: Scope) -> Iterator[Fault]:
    """Codes may be combined or added later only if the prose says so, and a minimum that it sets may not be denied."""
    sentence, evidence = scope.sentence, scope.evidence
    for hit in sentence.hits["limits"] if evidence.has_prose_results and not sentence.is_question else ():
        mentions = evidence.mentions(hit.key)
        mentions = [(at, each) for at, each in mentions if scope.offer_codes & codes_in(each.sentence)] or mentions
        affirmed = [each.affirms(at) for at, each in mentions]
        # "One code per order" rules out combining without naming it.
        if hit.key in _ONLY_IF_ALLOWED and not any(affirmed) and _is_said_of_codes(scope, hit.start):
            yield Fault("offer", f"No result says that codes can be {_ONLY_IF_ALLOWED[hit.key]}.")
        before = range(max(sentence.clause(hit.start).start, hit.start - 4), hit.start)
        if hit.key == "minimum" and affirmed and all(affirmed) and sentence.has("negation", within=before):
            yield Fault("offer", "The results do set a minimum.")


def _is_said_of_codes(scope: Scope, position: int) -> bool:
    sentence, evidence = scope.sentence, scope.evidence
    if evidence.focus or scope.is_hedged(position) or sentence.has("regret"):
        return False
    names_one = any(codes_in(each) or "code" in each.keys("kinds") for each in (sentence, evidence.question))
    return names_one or sentence.has("assent") and bool(evidence.stated("code"))


def terms_of_use(scope: Scope) -> Iterator[Fault]:
    sentence, evidence = scope.sentence, scope.evidence
    for code in scope.offer_codes if evidence.has_prose_results and not sentence.is_question else ():
        terms = [each for prose in evidence.prose for _, each in prose.terms.get(f"codes:{code}", ())]
        if terms and _calls_it_usable(scope) and _has_ended(scope, code, terms):
            yield Fault("offer", f"{code} has expired.")
        if terms and not sentence.has("negation", "exclusion", "regret", "condition") and _widens(scope, terms):
            yield Fault("offer", f"No result says that {code} is for this.")


def _has_ended(scope: Scope, code: str, terms: list[Statement]) -> bool:
    """Whether every last day that the prose gives it has passed. One may be in the sentence after its own."""
    own = [each.sentence for each in terms]
    last_days: set[date] = set()
    for value, each in scope.evidence.stated("date"):
        before = range(max(value.start - 4, 0), value.start)
        is_its_own = (
            code in codes_in(each.sentence)
            or not codes_in(each.sentence)
            and any(earlier in own for earlier in each.context)
        )
        if is_its_own and (
            "deadline" in each.sentence.keys("dates", before) or each.sentence.terms_in(before) & _ENDING
        ):
            last_days |= days_of(scope, [value])
    return bool(last_days) and max(last_days) < scope.today


def _calls_it_usable(scope: Scope) -> bool:
    sentence = scope.sentence
    # In "It works and has not expired", the opening decides.
    opening = range(sentence.clause(len(sentence.words) // 3).stop)
    is_bad_news = sentence.has("negation", "regret", "reported", within=opening) or "expire" in sentence.terms_in(
        opening
    )
    if is_bad_news or any(day < scope.today for day in days_of(scope, scope.values)):
        return False
    says_it_works = (
        sentence.terms_in() & _WORKING or "valid" in sentence.keys("kinds") or scope.of_kind("percent", "amount")
    )
    return bool(says_it_works) and (
        not sentence.has("past") or sentence.has("assent", "remaining") or "still" in sentence.terms_in()
    )


def _widens(scope: Scope, terms: list[Statement]) -> bool:
    """Whether a code for some goods, or for a first order, is said to be for others or for all."""
    sentence = scope.sentence
    own = set[str]().union(*(each.affirmed_terms() for each in terms))
    said, goods = with_broader(sentence.terms_in()), of_kind(own, "goods")
    nouns = (hit.start for hit in sentence.hits.get("counts", ()))
    is_unlimited = sentence.has("whole", unless="assent") or "every" in said
    is_unlimited |= any(sentence.has("general", within=at - 1) for at in nouns)  # As in "any item".
    is_for_anyone = is_unlimited or "next" in said or sentence.has("also") and sentence.has("already")
    if "conditions:first_order" in own - said and is_for_anyone:
        return True
    places = [at for at in sentence.positions_of("goods") if at not in sentence.listed]
    if not goods or not places:
        return bool(goods) and is_unlimited
    matching = [at for at in places if with_broader(sentence.terms[at]) & with_broader(own)]
    if not matching:
        return sentence.has("assent", "also") and not scope.of_kind("amount", "number")
    # "Strings and drumsticks" are two kinds, and "guitar strings" one.
    others = [at for at in places if at not in matching and sentence.meanings[at].kinds == {"goods"}]
    return any(
        all(sentence.has("joiner", "also", within=range(*sorted((at, each)))) for each in matching) for at in others
    )
