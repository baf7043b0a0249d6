"""Checks sums of money: each is in the evidence for the thing that it is said of, or is a step of arithmetic away."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations

from agents.facts.checks.arithmetic import by_role, costs_together, sums_of, totals_of
from agents.facts.checks.figures import is_stated
from agents.facts.checks.scope import Scope
from agents.facts.checks.sums import Sum
from agents.facts.evidence.records import Fault, with_details
from agents.facts.reading.values import numbers_in
from chatsite.lib.offload import checkpoint
from chatsite.lib.texts import Amount

CENT = Decimal("0.01")
_ALSO_IN_PROSE = {"shipping", "discount", "subtotal", "tax"}


def amounts(scope: Scope) -> Iterator[Fault]:
    for value in scope.of_kind("amount"):
        checkpoint()
        is_an_example = scope.sentence.has("example", within=range(value.start - 4, value.start))
        if not (is_an_example or scope.is_set_aside(value) or _is_true(said := Sum(scope, value))):
            role, subjects = min(said.roles, default=""), scope.subjects(value.start)
            true = {Amount(amount, subjects[0].currency) for amount in by_role(subjects, role)}
            yield Fault("amount", f"No result gives {value.text} for this.", scope.truth(value, f"amount.{role}", true))


def _is_true(said: Sum) -> bool:
    if said.is_in_another_currency and not said.scope.evidence.on_sale:
        return is_stated(said.scope, said.value) or said.scope.may_repeat(said.value) or _follows(said, set())
    if _is_the_whole_for_a_part(said):
        return False
    if costs := said.cost_of_several():
        return bool(said.value.numbers & costs)
    own, numbers = said.own_figures(), said.value.numbers
    if numbers & own or _is_roughly(said, own):
        return not _ignores_a_fee(said)
    is_the_shops = own or said.roles & {"refunded", "discount"}
    if (said.sentence.has("negation") or not is_the_shops) and said.scope.may_repeat(said.value):
        return True
    if not own or _is_worked_out(said, own):
        is_for_items = said.roles == {"refunded"} and said.parts and not said.others and not said.is_listed()
        known = costs_together(said.parts) if is_for_items else said.all_figures()
        if numbers & known:  # A charge that is not known is not an item's price.
            is_a_price = said.roles & {"shipping", "tax"} and not (said.others or said.scope.mentions or own)
            return is_stated(said.scope, said.value) if is_a_price else not _ignores_a_fee(said)
        return is_stated(said.scope, said.value) or _is_roughly(said, known) or _follows(said, known)
    if (said.roles & _ALSO_IN_PROSE or not said.roles) and is_stated(said.scope, said.value):
        return True
    shown = [*said.scope.thread.amounts, *(max(other.numbers) for other in said.others)]
    if not said.roles and any(abs(one - other) in numbers for one, other in combinations(shown, 2)):
        return True
    return not said.roles - {"total"} and any(sum(shown[first:]) in numbers for first in range(len(shown) - 1))


def _is_the_whole_for_a_part(said: Sum) -> bool:
    """Whether the order's total is given as the refund for just one of its items."""
    scope = said.scope
    is_a_refund = (
        "refunded" in said.roles or not said.roles and "sending_back" in scope.about and not said.sentence.has("past")
    )
    if not is_a_refund or said.others or scope.is_of_whole(said.value.start) or len(said.records) != 1:
        return False
    asked = {part.name for part in scope.asked_about}
    names, question = {part.name for part in said.records[0].parts}, scope.evidence.question
    is_for_one = len(asked) == 1 and asked < names and not question.has("joiner", "whole")
    is_for_one &= "sending_back" in question.keys("subjects")
    return is_for_one and said.records[0].total in said.value.numbers


def _is_worked_out(said: Sum, own: set[Decimal]) -> bool:
    """Whether the sentence calculates or supposes, so that the sum need not be what it is called."""
    sentence, value = said.sentence, said.value
    near = range(sentence.clause(value.start).start - 2, value.end + 4)
    is_one_step_of_several = said.others and not (said.is_for_each or said.roles - {"total"})
    labels = {
        at for hit in sentence.hits.get("amounts", ()) if hit.key in said.roles for at in range(hit.start, hit.end)
    }
    places = range(len(sentence.words)) if is_one_step_of_several else near
    if any(sentence.has("arithmetic", within=at, unless="equals") for at in places if at not in labels):
        return True
    if any(0 < value.start - each.start < 7 for each in said.scope.of_kind("percent")):
        return True  # As in "10% of 463".
    if said.is_for_each and said.others and not said.scope.evidence.records:
        return True  # As in "179, or 59.67 for each instalment".
    is_a_rest = sentence.has("some", within=range(value.start - 2, value.start))
    if is_a_rest and sentence.has("joiner", within=range(value.start)):
        return True  # As in "the strings and the tax make up the other 66.27".
    if said.roles - {"total"} and numbers_in(said.others) & own:
        return True  # As in "13.60 off 136".
    up_to_it = range(sentence.clause(value.start).stop)
    is_supposed = sentence.is_question or sentence.has("condition", "modal", within=up_to_it, unless="must")
    return is_supposed and "refunded" not in said.roles or not said.roles and said.is_listed()


def _is_roughly(said: Sum, figures: set[Decimal]) -> bool:
    if not said.sentence.has("roughly", within=range(said.value.start - 3, said.value.start)):
        return False
    return any(abs(number - true) <= true / 8 for number in said.value.numbers for true in figures)


def _ignores_a_fee(said: Sum) -> bool:
    """Whether the whole price is promised back, though the evidence takes a fee off a return."""
    if "refunded" not in said.roles or by_role(said.records, "refunded") or said.others:
        return False
    if said.sentence.has("arithmetic") or said.scope.about & {"faulty", "lost_parcel", "cancelled"}:
        return False
    kept = (each.sentence.keys("subjects", words) for each, words in said.scope.evidence.rulings)
    if any(subjects >= {"sending", "refunding"} for subjects in kept):  # The delivery charge is not refunded.
        if not said.value.numbers & costs_together([part for each in said.records for part in each.parts]):
            return bool(said.value.numbers & {*totals_of(said.records)})
    fees = (each.sentence for fee, each in said.scope.evidence.stated("amount") if fee.units & said.value.units)
    return any(each.has("arithmetic") and each.keys("subjects") >= {"sending_back", "refunding"} for each in fees)


def _follows(said: Sum, known: set[Decimal]) -> bool:
    """Whether it is one step from a known figure, by a charge, a rate or a figure that has been named."""
    scope, evidence, value = said.scope, said.scope.evidence, said.value
    theirs = evidence.said.of_kind("amount") or [
        each for each in evidence.said.of_kind("number") if max(each.numbers, default=0) > 9
    ]
    named = {*scope.thread.amounts} | numbers_in([*said.others, *theirs]) - value.numbers
    charges = numbers_in(other for other, _ in evidence.stated("amount") if other.units & value.units)
    charges |= {amount for each in with_details(said.records) for amount in each.amounts.values()}
    is_a_rest = said.sentence.has("arithmetic", "some") or said.roles & {"shipping", "tax"}
    terms = named | charges | (known if is_a_rest else set())
    percents = numbers_in([*scope.of_kind("percent"), *(other for other, _ in evidence.stated("percent"))])
    is_a_share = said.roles or not said.sentence.terms_in(said.sentence.clause(value.start)) & {"cost", "pay"}
    factors = {1 - percent / 100 for percent in percents} | {percent / 100 for percent in percents if is_a_share}
    factors |= {1 + percent / 100 for percent in numbers_in(scope.of_kind("percent"))}
    factors |= {100 / percent for percent in percents if percent and said.others and not evidence.records}
    is_divided = said.is_for_each or said.sentence.has("arithmetic", "half", "each") or scope.of_kind("number")
    factors |= said.counts() | {1 / count for count in said.counts() if is_divided}
    if "price_difference" in said.roles:
        named |= charges
    for base in known | named | (charges if said.counts() or scope.of_kind("percent") else set()):
        checkpoint()
        for number in value.numbers:
            is_a_sum = (base in known or base in named) and {abs(number - base), number + base} & (terms - {base})
            if is_a_sum or any(abs(base * factor - number) < CENT for factor in factors):
                return True
    gaps = {abs(one - other) for one, other in combinations(named, 2)}
    return bool(value.numbers & sums_of(sorted(named))) or _is_roughly(said, gaps)
