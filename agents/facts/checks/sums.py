"""Works out what a sum of money is said of, and so which figures it may be."""

from decimal import Decimal

from agents.facts.checks.arithmetic import by_role, costs_of, costs_together, sums_of, totals_of
from agents.facts.checks.scope import Scope
from agents.facts.evidence.records import Part, with_details
from agents.facts.reading.values import Value, numbers_in

_OF_ITEMS = {"total", "refunded", "discount", "price_difference"}
"""The roles that hold even if an item is named nearer to the sum: "the refund for the jacket is"."""


class Sum:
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
        if not (self.others or self.sentence.has("whole", "arithmetic", unless="each")):  # As in "each lamp cost".
            self.is_for_each |= any(
                self.sentence.has("each", within=each.start - 1) and each.start == 1 for each in scope.mentions
            )
        self.roles, self.parts = self._label()

    def _label(self) -> tuple[set[str], list[Part]]:
        scope, value, clause = self.scope, self.value, self.sentence.clause(self.value.start)
        hits = scope.labels("amounts", value)
        first = max((other.end for other in self.others if other.end <= value.start), default=0)
        if (
            first
            and clause.start > first
            and (hits or any(first <= each.start < first + 4 for each in scope.mentions) and not self.is_for_each)
        ):  # In "5 for the lamp, 2 for shipping", the lamp has its sum.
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

    def own_figures(self) -> set[Decimal]:
        """What it may be, going by what it is called. If that does not tell, there are none."""
        if self.roles - {"total"}:
            return self._charges()
        if not (self.roles or self.others) and any(each[:2] == ("refunded", "asserted") for each in self.scope.claims):
            return by_role(self.records, "refunded") | costs_together(self.parts)
        if self.is_for_each and any(part.quantity for part in self.parts):
            units = [1, 2] if "pair" in self.sentence.terms_in() else [1]
            return {cost for part in self.parts for cost in costs_of(part, units)}
        if self.roles and by_role(self.records, "total"):
            return self._totals() | self._item_costs()
        if self.roles or self.scope.is_of_whole(self.value.start):
            return set()
        names = {part.name for part in self.parts}
        is_inclusive = self.sentence.has("including") or "include" in self.sentence.terms_in()
        is_inclusive &= bool(self.sentence.keys("amounts") & {"tax", "shipping"})
        may_be_all = len(names) > 1 or is_inclusive and not self.others
        wholes = (each for each in self.records if may_be_all and names >= {part.name for part in each.parts})
        return self._item_costs().union(totals_of(wholes))

    def _charges(self) -> set[Decimal]:
        """The sums of its role, that role's on all orders, and several together, as in "shipping and tax"."""
        own = {amount for role in self.roles for amount in by_role(self.records, role)}
        summed = self.sentence.keys("amounts") - {"total"} if self.sentence.has("equals") else set()
        together = [[max(found) for role in summed if (found := by_role(self.records, role))]]
        together += [
            [each.amounts.get(role, Decimal(0)) for each in self.scope.evidence.records.values()] for role in self.roles
        ]
        return own and own | {sum(each, Decimal(0)) for each in together} - {0}

    def _totals(self) -> set[Decimal]:
        scope, own = self.scope, by_role(self.records, "total")
        own |= {total + change for total in own for change in by_role(self.records, "change_of_total")}
        own |= (
            by_role(self.records, "subtotal")
            if "parts" in self.sentence.keys("counts", self.sentence.clause(self.value.start))
            else set()
        )
        lines = costs_together([*scope.asked_about & scope.evidence.ordered])
        if self.others:  # As in a table's "line total", and what is left after a refund.
            own |= {total - refund for total in own for refund in by_role(self.records, "refunded")}
            lines |= costs_together([part for each in scope.mentions for part in each.parts])
        return own | lines - {0} | sums_of(totals_of(scope.evidence.records.values()))

    def _item_costs(self) -> set[Decimal]:
        costs = costs_together(self.parts)
        kept = {cost - refund for cost in costs for refund in by_role(self.records, "refunded")} - {0}
        on_sale = [part for part in self.parts if not part.quantity]
        return costs.union(kept, *(costs_of(part, map(int, self.counts())) for part in on_sale))

    def cost_of_several(self) -> set[Decimal]:
        """What "both cables" or "the three bands together" cost, if the clause says just that."""
        scope, clause = self.scope, self.sentence.clause(self.value.start)
        if self.is_for_each or self.roles - {"total", "refunded"}:
            return set()
        parts = {*self.parts} or scope.asked_about & scope.evidence.ordered
        is_alone = (
            not self.others or scope.is_first(self.value) and all(each.start not in clause for each in self.others)
        )
        if len(parts) != 1 or not is_alone:
            return set()
        (part,) = parts
        numbers = [each for each in scope.of_kind("number") if each.start in clause]
        counts = numbers_in(each for each in numbers if self.sentence.word(each.end) not in "x×")
        is_both = (
            self.sentence.has("whole", within=clause) or part.quantity == 2 and "pair" in self.sentence.terms_in(clause)
        )
        is_summed = (
            is_both or self.roles or self.sentence.has("arithmetic", within=clause) and not self.sentence.has("modal")
        )
        is_of_all = part.quantity > 1 and (part.quantity in counts or is_both and not counts) and is_summed
        if not is_of_all or scope.is_of_whole(self.value.start) or scope.evidence.on_sale or self.is_listed():
            return set()
        costs = costs_of(part, [part.quantity]) | by_role(self.records, "refunded")
        if len(self.records) == 1 and len(self.records[0].parts) == 1:
            costs |= {*totals_of(self.records)}
        fees = numbers_in(fee for fee, _ in scope.evidence.stated("amount"))
        return costs | {cost - fee for cost in costs for fee in fees} if "refunded" in self.roles else costs

    def is_listed(self) -> bool:
        """Whether an item is one of several. Of "the boots and the spade", only one may have been recognised."""
        edges = (at for mention in self.scope.mentions for at in (mention.start - 1, mention.end))
        return any(self.sentence.has("joiner", within=at) for at in edges)

    def counts(self) -> set[Decimal]:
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

    def all_figures(self) -> set[Decimal]:
        """Every sum that the records and the catalogue hold, and what their items and totals add up to."""
        evidence = self.scope.evidence
        figures = {amount for each in with_details(self.records) for amount in each.amounts.values()}
        figures |= {count * (part.price or 0) for count in (Decimal(1), *self.counts()) for part in evidence.on_sale}
        figures |= sums_of(totals_of(evidence.records.values()))
        return figures.union(*(costs_together(record.parts) for record in self.records))


def _answers_for_one_item(scope: Scope) -> bool:
    is_one = len({part.name for part in scope.asked_about}) == 1
    question = scope.evidence.question
    is_how_much = "quantity" in question.keys("counts")
    asks_the_price = is_how_much or question.terms_in() & {"cost", "price", "pay", "much", "charge"}
    return is_one and bool(asks_the_price) and not scope.claims and "sending_back" not in scope.about
