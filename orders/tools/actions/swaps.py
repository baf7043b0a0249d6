"""What exchanging an item and changing it before shipping share: another variant takes its place."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import Field

from orders import wording
from orders.calculations import amounts
from orders.calculations.amounts import Fee
from orders.calculations.lines import Line
from orders.calculations.situation import Situation
from orders.data import AskedItem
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
        sentence = f"The items of order {situation.order.number} are not known here, so none can be swapped."
        return None if situation.order.items else Obstacle("items_unknown", "its items are not known", sentence)

    @classmethod
    def no_other_variant(cls, situation: Situation, line: Line) -> Obstacle | None:
        if situation.is_swappable(line.item):
            return None
        sentence = f"The catalogue has no other variant of {line.item.label} available."
        return Obstacle("no_other_variant", "no other variant available", sentence)

    @property
    def terms(self) -> str:
        fee = self.fee and wording.amount(self.fee.amount, self.fee.currency or self.currency)
        if self.difference is None:
            sentence = "The shop will work out any price difference."
        elif not self.difference:
            sentence = "There is no price difference."
        else:
            sentence = f"Price difference{', before tax' * self.is_before_tax}: {self._balance(self.difference)}."
            if self.fee and not self.fee.currency:
                return f"{sentence} With the shop's fee of {fee}: {self._balance(self.difference + self.fee.amount)}."
        return f"{sentence} The shop's fee is {fee}." if fee else sentence

    @property
    def figures(self) -> dict[str, Decimal]:
        return {} if self.difference is None else {"price_difference": self.difference}

    def _balance(self, amount: Decimal) -> str:
        less = "less to pay" if self.is_unpaid else "back to you"
        return f"{wording.amount(abs(amount), self.currency)} {less if amount < 0 else 'to pay'}"

    @property
    def subject(self) -> str:
        return "; ".join(wording.shortened(self._pairs(lambda item: item.label)))

    @property
    def details(self) -> str:
        return "\n".join(self._pairs(wording.with_sku))

    def call_fields(self) -> dict[str, Any]:
        return {"items": [item.for_connector() for item in self.items]}

    def _pairs(self, name: Callable[[AskedItem | Replacement], str]) -> list[str]:
        return [f"{item.quantity} × {name(item)} → {name(item.new)}" for item in self.items if item.new]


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
        sentence = f"That is not a variant of {item.label}. It can be swapped only for one of the same product."
        return Obstacle("not_a_variant", "", sentence)
    if new == old:
        sentence = f"{item.label} is that variant already. For a replacement, the shop's staff must be asked."
        return Obstacle("same_variant", "", sentence)
    is_same_currency = not (new.currency and currency) or new.currency == currency
    is_comparable = is_same_currency and not amounts.is_price_with_tax(situation, old.price, choice.line)
    replacement = Replacement(new.sku, new.product.name, new.options, money(new.price) if is_comparable else None)
    if not new.available:
        return Obstacle("out_of_stock", "", f"{replacement.label} is not available at the moment.")
    return replacement
