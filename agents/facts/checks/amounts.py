"""Checks sums of money: each is in the evidence for the thing that it is said of, or is a step of arithmetic away."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations

from agents.facts.checks.arithmetic import by_role, costs_of, costs_together, sums_of, totals_of
from agents.facts.checks.figures import is_stated
from agents.facts.checks.scope import Scope
from agents.facts.evidence.records import Fault, Part, with_details
from agents.facts.reading.values import Value, numbers_in
from chatsite.lib.offload import checkpoint
from chatsite.lib.texts import Amount

CENT = Decimal("0.01")
_OF_ITEMS = {"total", "refunded", "discount", "price_difference"}
"""The roles that hold even if an item is named nearer to the sum: "the refund for the jacket is"."""
_ALSO_IN_PROSE = {"shipping", "discount", "subtotal", "tax"}


def amounts(scope: Scope) -> Iterator[Fault]:
    for value in scope.of_kind("amount"):
        checkpoint()
        is_an_example = scope.sentence.has("example", within=range(value.start - 4, value.start))
        if not (is_an_example or scope.is_set_aside(value) or (said := _Sum(scope, value)).is_true()):
            role, subjects = min(said.roles, default=""), scope.subjects(value.start)
            true = {Amount(amount, subjects[0].currency) for amount in by_role(subjects, role)}
            yield Fault("amount", f"No result gives {value.text} for this.", scope.truth(value, f"amount.{role}", true))


class _Sum:
    """A sum in a sentence, with what it is called and the items that it is said of."""

    def __init__(self, scope: Scope, value: Value) -> None:
        self.scope, self.value, self.sentence = scope, value, scope.sentence
        subjects = scope.subjects(value.start)
        self.records = [
            each for each in subjects if not (value.units and each.currency) or each.currency in value.units
        ]
        self.is_in_another_currency = bool(subjects) and not self.records
        self.others = [other for other in scope.of_kind("amount") if other is not value]
        self.is_for_each = self.sentence.has("each", within=range(value.start - 2, value.end + 3))
        self.roles, self.parts = self._label()

    def _label(self) -> tuple[set[str], list[Part]]:
        scope, value, clause = self.scope, self.value, self.sentence.clause(self.value.start)
        hits = scope.labels("amounts", value)
        first = max((other.end for other in self.others if other.end <= value.start), default=0)
        if first and clause.start > first and hits:  # In "5 for the lamp, 2 for shipping", the lamp has its sum.
            first = self.sentence.clause(first - 1).stop
        before = [mention for mention in scope.mentions if first <= mention.start < value.start]
        after = [mention for mention in scope.mentions if value.start < mention.start in clause]
        parts = {part for mention in before + after[:1] for part in mention.parts}
        if not parts and self.is_for_each:
            parts = {*scope.parts_at(value.start)}
        if not (parts or self.others or scope.references or scope.is_of_whole(value.start)) and scope.is_first(value):
            parts = {*scope.asked_about} if _answers_for_one_item(scope) else set()
        priced = [part for part in parts if part.price is not None]
        if len({part.name for part in priced}) == 1 and not self.others:
            priced = scope.variants(priced, value.start)
        is_what_was_paid = any(each.topic == "paid" and each.position in clause for each in scope.claims)
        is_what_was_paid |= "total" in self.sentence.keys("amounts", range(value.start))
        if is_what_was_paid and not (hits or parts or self.others or scope.thread.parts or scope.asked_about):
            return {"total"}, []
        is_item_nearer = before and hits and not before[-1].start < hits[0].start < value.start
        roles = {hit.key for hit in hits if hit.key in _OF_ITEMS or not is_item_nearer}
        if roles == {"total"} and not self.others and "refunded" in self.sentence.keys("amounts", clause):
            roles = {"refunded"}  # As in "the refund comes to a total of".
        return roles, priced

    def is_true(self) -> bool:
        if self.is_in_another_currency and not self.scope.evidence.on_sale:
            return is_stated(self.scope, self.value) or self.scope.may_repeat(self.value) or self._follows(set())
        if self._is_the_whole_for_a_part():
            return False
        if costs := self._cost_of_several():
            return bool(self.value.numbers & costs)
        own, numbers = self._own_figures(), self.value.numbers
        if numbers & own or self._is_roughly(own):
            return not self._ignores_a_fee()
        is_the_shops = own or self.roles & {"refunded", "discount"}
        if (self.sentence.has("negation") or not is_the_shops) and self.scope.may_repeat(self.value):
            return True
        if not own or self._is_worked_out(own):
            is_for_items = self.roles == {"refunded"} and self.parts and not self.others and not self._is_listed()
            known = costs_together(self.parts) if is_for_items else self._all_figures()
            if numbers & known:  # A charge that is not known is not an item's price.
                is_a_price = self.roles & {"shipping", "tax"} and not (self.others or self.scope.mentions or own)
                return is_stated(self.scope, self.value) if is_a_price else not self._ignores_a_fee()
            return is_stated(self.scope, self.value) or self._is_roughly(known) or self._follows(known)
        if (self.roles & _ALSO_IN_PROSE or not self.roles) and is_stated(self.scope, self.value):
            return True
        shown = [*self.scope.thread.amounts, *(max(other.numbers) for other in self.others)]
        if not self.roles and any(abs(one - other) in numbers for one, other in combinations(shown, 2)):
            return True
        return not self.roles - {"total"} and any(sum(shown[first:]) in numbers for first in range(len(shown) - 1))

    def _is_the_whole_for_a_part(self) -> bool:
        """Whether the order's total is given as the refund for just one of its items."""
        scope, asked = self.scope, {part.name for part in self.scope.asked_about}
        is_a_refund = "refunded" in self.roles or not self.roles and "sending_back" in scope.about
        if not is_a_refund or self.others or scope.is_of_whole(self.value.start) or len(self.records) != 1:
            return False
        names, question = {part.name for part in self.records[0].parts}, scope.evidence.question
        is_for_one = len(asked) == 1 and asked < names and not question.has("joiner", "whole")
        is_for_one &= "sending_back" in question.keys("subjects")
        return is_for_one and self.records[0].total in self.value.numbers

    def _cost_of_several(self) -> set[Decimal]:
        """What "both cables" or "the three bands together" cost, if the clause says just that."""
        scope, clause = self.scope, self.sentence.clause(self.value.start)
        parts = {*self.parts} or scope.asked_about & scope.evidence.ordered
        is_alone = (
            not self.others or scope.is_first(self.value) and all(each.start not in clause for each in self.others)
        )
        if len(parts) != 1 or self.is_for_each or self.roles - {"total", "refunded"} or not is_alone:
            return set()
        (part,) = parts
        numbers = [each for each in scope.of_kind("number") if each.start in clause]
        counts = numbers_in(each for each in numbers if self.sentence.word(each.end) not in "x×")
        is_both = self.sentence.has("whole", within=clause) or "pair" in self.sentence.terms_in(clause)
        is_summed = (
            is_both or self.roles or self.sentence.has("arithmetic", within=clause) and not self.sentence.has("modal")
        )
        is_of_all = part.quantity > 1 and (part.quantity in counts or is_both and not counts) and is_summed
        if not is_of_all or scope.is_of_whole(self.value.start) or scope.evidence.on_sale or self._is_listed():
            return set()
        costs = costs_of(part, [part.quantity]) | by_role(self.records, "refunded")
        if len(self.records) == 1 and len(self.records[0].parts) == 1:
            costs |= {*totals_of(self.records)}
        fees = numbers_in(fee for fee, _ in scope.evidence.stated("amount"))
        return costs | {cost - fee for cost in costs for fee in fees} if "refunded" in self.roles else costs

    def _own_figures(self) -> set[Decimal]:
        """What it may be, going by what it is called. If that does not tell, there are none."""
        own = {amount for role in self.roles for amount in by_role(self.records, role)}
        if self.roles - {"total"}:
            summed = self.sentence.keys("amounts") - {"total"} if self.sentence.has("equals") else set()
            charges = [max(found) for role in summed if (found := by_role(self.records, role))]
            every = self.scope.evidence.records.values()
            of_all = {sum((each.amounts.get(role, 0) for each in every), Decimal(0)) for role in self.roles}
            # As in "shipping and tax together", and the tax on two orders.
            return own and own | {sum(charges, Decimal(0)), *of_all} - {0}
        if not (self.roles or self.others) and any(each[:2] == ("refunded", "asserted") for each in self.scope.claims):
            return by_role(self.records, "refunded") | costs_together(self.parts)
        if self.is_for_each and any(part.quantity for part in self.parts):
            return {
                cost
                for part in self.parts
                for cost in costs_of(part, [1, 2] if "pair" in self.sentence.terms_in() else [1])
            }
        if own:
            own |= {total + change for total in own for change in by_role(self.records, "change_of_total")}
            own |= {total - refund for total in own for refund in by_role(self.records, "refunded") if self.others}
            own |= costs_together([*self.scope.asked_about & self.scope.evidence.ordered]) - {0}
            if self.others:  # As in a table's "line total".
                own |= costs_together([part for each in self.scope.mentions for part in each.parts]) - {0}
            own |= sums_of(totals_of(self.scope.evidence.records.values()))
        elif self.roles or self.scope.is_of_whole(self.value.start):
            return set()
        elif (
            len(names := {part.name for part in self.parts}) > 1
            or self.sentence.keys("amounts") & {"tax", "shipping"}
            and not self.others
        ):
            own = {*totals_of(each for each in self.records if names >= {part.name for part in each.parts})}
        own |= (
            {cost - refund for cost in costs_together(self.parts) for refund in by_role(self.records, "refunded")} - {0}
            if self.parts
            else set()
        )
        on_sale = [part for part in self.parts if not part.quantity]
        return own.union(costs_together(self.parts), *(costs_of(part, map(int, self._counts())) for part in on_sale))

    def _is_worked_out(self, own: set[Decimal]) -> bool:
        """Whether the sentence calculates or supposes, so that the sum need not be what it is called."""
        sentence, value = self.sentence, self.value
        near = range(sentence.clause(value.start).start - 2, value.end + 4)
        is_one_step_of_several = self.others and not (self.is_for_each or self.roles - {"total"})
        labels = {
            at for hit in sentence.hits.get("amounts", ()) if hit.key in self.roles for at in range(hit.start, hit.end)
        }
        places = range(len(sentence.words)) if is_one_step_of_several else near
        if any(sentence.has("arithmetic", within=at, unless="equals") for at in places if at not in labels):
            return True
        if any(0 < value.start - each.start < 7 for each in self.scope.of_kind("percent")):
            return True  # As in "10% of 463".
        if self.is_for_each and self.others and not self.scope.evidence.records:
            return True  # As in "179, or 59.67 for each instalment".
        if sentence.has("some", within=range(value.start - 2, value.start)) and sentence.has(
            "joiner", within=range(value.start)
        ):
            return True  # As in "the strings and the tax make up the other 66.27".
        if self.roles - {"total"} and numbers_in(self.others) & own:
            return True  # As in "13.60 off 136".
        up_to_it = range(sentence.clause(value.start).stop)
        is_supposed = sentence.is_question or sentence.has("condition", "modal", within=up_to_it, unless="must")
        return is_supposed and "refunded" not in self.roles or not self.roles and self._is_listed()

    def _is_listed(self) -> bool:
        """Whether an item is one of several. Of "the boots and the spade", only one may have been recognised."""
        edges = (at for mention in self.scope.mentions for at in (mention.start - 1, mention.end))
        return any(self.sentence.has("joiner", within=at) for at in edges)

    def _is_roughly(self, figures: set[Decimal]) -> bool:
        if not self.sentence.has("roughly", within=range(self.value.start - 3, self.value.start)):
            return False
        return any(abs(number - true) <= true / 8 for number in self.value.numbers for true in figures)

    def _ignores_a_fee(self) -> bool:
        """Whether the whole price is promised back, though the evidence takes a fee off a return."""
        if "refunded" not in self.roles or by_role(self.records, "refunded") or self.others:
            return False
        if self.sentence.has("arithmetic") or self.scope.about & {"faulty", "lost_parcel", "cancelled"}:
            return False
        kept = (each.sentence.keys("subjects", words) for each, words in self.scope.evidence.rulings)
        if any(subjects >= {"sending", "refunding"} for subjects in kept):  # The delivery charge is not refunded.
            if not self.value.numbers & costs_together([part for each in self.records for part in each.parts]):
                return bool(self.value.numbers & {*totals_of(self.records)})
        fees = (each.sentence for fee, each in self.scope.evidence.stated("amount") if fee.units & self.value.units)
        return any(each.has("arithmetic") and each.keys("subjects") >= {"sending_back", "refunding"} for each in fees)

    def _counts(self) -> set[Decimal]:
        """The numbers that a price may be multiplied or divided by."""
        said = [*self.scope.of_kind("number", "measure"), *self.scope.evidence.said.of_kind("number")]
        said += [each for each, _ in self.scope.evidence.stated("number")] if self.scope.of_kind("duration") else []
        said += self.scope.evidence.labels.of_kind("measure") if self.is_for_each else []
        months = {
            days / 30 for each in self.scope.of_kind("duration") if "month" in each.units for days in each.numbers
        }
        implied = {Decimal(2), Decimal(3)} if self.is_for_each or self.sentence.has("half") else set()
        implied |= {Decimal(2)} if self.sentence.has("whole") else set()  # As in "both wheels".
        return {count for count in numbers_in(said) | implied | months if 1 < count <= 100}

    def _all_figures(self) -> set[Decimal]:
        """Every sum that the records and the catalogue hold, and what their items and totals add up to."""
        evidence = self.scope.evidence
        figures = {amount for each in with_details(self.records) for amount in each.amounts.values()}
        figures |= {count * (part.price or 0) for count in (Decimal(1), *self._counts()) for part in evidence.on_sale}
        figures |= sums_of(totals_of(evidence.records.values()))
        return figures.union(*(costs_together(record.parts) for record in self.records))

    def _follows(self, known: set[Decimal]) -> bool:
        """Whether it is one step from a known figure, by a charge, a rate or a figure that has been named."""
        scope, evidence, value = self.scope, self.scope.evidence, self.value
        said = evidence.said.of_kind("amount") or [
            each for each in evidence.said.of_kind("number") if max(each.numbers, default=0) > 9
        ]
        named = {*scope.thread.amounts} | numbers_in([*self.others, *said]) - value.numbers
        charges = numbers_in(other for other, _ in evidence.stated("amount") if other.units & value.units)
        charges |= {amount for each in with_details(self.records) for amount in each.amounts.values()}
        is_a_rest = self.sentence.has("arithmetic", "some") or self.roles & {"shipping", "tax"}
        terms = named | charges | (known if is_a_rest else set())
        percents = numbers_in([*scope.of_kind("percent"), *(other for other, _ in evidence.stated("percent"))])
        is_a_share = self.roles or not self.sentence.terms_in(self.sentence.clause(value.start)) & {"cost", "pay"}
        factors = {1 - percent / 100 for percent in percents} | {percent / 100 for percent in percents if is_a_share}
        factors |= {1 + percent / 100 for percent in numbers_in(scope.of_kind("percent"))}
        factors |= {100 / percent for percent in percents if percent and self.others and not evidence.records}
        is_divided = self.is_for_each or self.sentence.has("arithmetic", "half", "each") or scope.of_kind("number")
        factors |= self._counts() | {1 / count for count in self._counts() if is_divided}
        if "price_difference" in self.roles:
            named |= charges
        for base in known | named | (charges if self._counts() or scope.of_kind("percent") else set()):
            checkpoint()
            for number in value.numbers:
                is_a_sum = (base in known or base in named) and {abs(number - base), number + base} & (terms - {base})
                if is_a_sum or any(abs(base * factor - number) < CENT for factor in factors):
                    return True
        return bool(value.numbers & sums_of(sorted(named)))


def _answers_for_one_item(scope: Scope) -> bool:
    is_one = len({part.name for part in scope.asked_about}) == 1
    question = scope.evidence.question
    asks_the_price = question.terms_in() & {"cost", "price", "pay", "much", "charge"} or "quantity" in question.keys(
        "counts"
    )
    return is_one and bool(asks_the_price) and not scope.claims and "sending_back" not in scope.about
