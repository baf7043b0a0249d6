"""What exchanging an item and changing it before shipping share: another variant takes its place."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import Field

from chatsite.lib.texts import Amount, Joined, Text, Wording
from orders import wording
from orders.calculations import amounts
from orders.calculations.amounts import Fee
from orders.calculations.lines import Line
from orders.calculations.situation import Situation
from orders.data import AskedItem, OrderData
from orders.data.items import Replacement
from orders.models import Variant
from orders.requests.action import Action, Obstacle
from orders.shops.base import variants_in_any_case, with_skus
from orders.store import money
from orders.tools.actions.choosing import AS_LIST, Choice, Wanted, asked_item, choose


class WantedSwap(Wanted):
    new_sku: Annotated[str, Field(max_length=100, description="Another variant of the same product, from get_product.")]


Swaps = Annotated[list[WantedSwap], Field(min_length=1, max_length=50), AS_LIST]


class Swap(Action):
    is_for_items = True

    items: list[AskedItem]
    difference: Decimal | None = None
    """What the new items cost more than the old ones, if all their prices are known."""
    fee: Fee | None = None
    is_before_tax: bool = False
    currency: str | None = None
    is_unpaid: bool = False

    @classmethod
    def of(
        cls,
        situation: Situation,
        wanted: Sequence[WantedSwap],
        available: Callable[[Line], int],
        *,
        is_sent_back: bool,
        fee: Fee | None = None,
    ) -> Self:
        """Check the swaps against the rules and the catalogue as it is now."""
        cls.check(situation)
        choices = choose(cls, situation, wanted, available)
        old_skus = {situation.sku_of(each.line.item) for each in choices}
        variants = _variants(old_skus | {each.wanted.new_sku.strip() for each in choices})
        items = []
        for choice in choices:
            new = _replacement(situation, choice, variants)
            if isinstance(new, Obstacle):
                raise new.refusal(situation.order, cls.kind)
            items.append(asked_item(choice.line, choice.quantity, is_sent_back=is_sent_back, new=new))
        currency, is_unpaid = situation.order.currency, situation.order.status == "awaiting_payment"
        if difference := amounts.price_difference(items, currency):
            # After a discount, less may have been paid than a cheaper variant would give back.
            difference = max(difference, -amounts.paid_for(situation, [(each.line, each.quantity) for each in choices]))
        return cls(items, difference, fee, amounts.adds_tax(situation), currency, is_unpaid)

    @classmethod
    def no_items(cls, situation: Situation) -> Obstacle | None:
        sentence = Text("orders.swap.no_items", order=situation.order.number)
        return None if situation.order.items else Obstacle("items_unknown", "its items are not known", sentence)

    @classmethod
    def no_other_variant(cls, situation: Situation, line: Line) -> Obstacle | None:
        if situation.is_swappable(line.item):
            return None
        sentence = Text("orders.swap.no_other_variant", item=line.item.label)
        return Obstacle("no_other_variant", "no other variant available", sentence)

    def proposal(self, order: OrderData) -> Wording:
        return self.text("proposal", order=order.number, swaps=self.subject)

    @property
    def terms(self) -> Wording:
        fee = self.fee and Amount(self.fee.amount, self.fee.currency or self.currency)
        if self.difference is None:
            sentence = Text("orders.swap.difference_unknown")
        elif not self.difference:
            sentence = Text("orders.swap.no_difference")
        else:
            name = "orders.swap.difference_before_tax" if self.is_before_tax else "orders.swap.difference"
            sentence = Text(name, balance=self._balance(self.difference))
            if self.fee and not self.fee.currency:
                balance = self._balance(self.difference + self.fee.amount)
                return Joined([sentence, Text("orders.swap.with_fee", fee=fee, balance=balance)])
        return Joined([sentence, Text("orders.swap.fee", fee=fee)]) if fee else sentence

    @property
    def figures(self) -> dict[str, Decimal]:
        return {} if self.difference is None else {"price_difference": self.difference}

    def _balance(self, amount: Decimal) -> Text:
        less = "orders.swap.less_to_pay" if self.is_unpaid else "orders.swap.back"
        return Text(less if amount < 0 else "orders.swap.to_pay", amount=Amount(abs(amount), self.currency))

    @property
    def subject(self) -> Wording:
        return Joined(wording.shortened(self._pairs(lambda item: item.label)), "; ")

    @property
    def details(self) -> str:
        return str(Joined(self._pairs(wording.with_sku), "\n"))

    def call_fields(self) -> dict[str, Any]:
        return {"items": [item.for_connector() for item in self.items]}

    def _pairs(self, name: Callable[[AskedItem | Replacement], str]) -> list[Text]:
        return [
            Text("orders.swap.pair", quantity=item.quantity, old=name(item), new=name(item.new))
            for item in self.items
            if item.new
        ]


def _variants(skus: set[str]) -> dict[str, Variant]:
    """The variant for each SKU that has one. The exact spelling comes first."""
    found = list(with_skus(variants_in_any_case(), skus).select_related("product"))
    exact, alike = {each.sku: each for each in found}, {each.sku.lower(): each for each in found}
    return {sku: variant for sku in skus if (variant := exact.get(sku) or alike.get(sku.lower()))}


def _replacement(
    situation: Situation, choice: Choice[WantedSwap], variants: dict[str, Variant]
) -> Replacement | Obstacle:
    item, currency = choice.line.item, situation.order.currency
    old, new = variants.get(situation.sku_of(item)), variants.get(choice.wanted.new_sku.strip())
    if not (old and new and new.is_listed and new.product_id == old.product_id):
        return Obstacle("not_a_variant", "", Text("orders.swap.not_a_variant", item=item.label))
    if new == old:
        return Obstacle("same_variant", "", Text("orders.swap.same_variant", item=item.label))
    is_same_currency = not (new.currency and currency) or new.currency == currency
    is_comparable = is_same_currency and not amounts.is_price_with_tax(situation, old.price, choice.line)
    replacement = Replacement(new.sku, new.product.name, new.options, money(new.price) if is_comparable else None)
    if not new.available:
        return Obstacle("out_of_stock", "", Text("orders.swap.out_of_stock", item=replacement.label))
    return replacement
