"""Changing an item to another variant of its product, before it ships."""

from collections import Counter

from msgspec import field

from agents.core import RunContext
from chatsite.lib.texts import Wording
from orders.calculations import variant_names
from orders.calculations.amounts import price_difference
from orders.calculations.lines import Line
from orders.calculations.situation import Situation
from orders.calculations.variant_names import Fit
from orders.data import AskedItem, OrderData
from orders.models import Order, ShopRules
from orders.requests.action import Action, Obstacle, OwnOrderEffect, action_of, register
from orders.shops.base import Plan
from orders.store.edits import swap_items
from orders.tools.actions import obstacles
from orders.tools.actions.running import action_tool
from orders.tools.actions.swaps import Swap, Swaps
from orders.tools.lookups import OrderNumber


@register
class ItemChange(Swap):
    kind = "change_items"
    tool_name = "change_order_items"
    title = "Change items"
    statuses_that_suit = (*obstacles.UNSENT, "partially_shipped")

    counts_before: dict[str, int] = field(default_factory=dict)
    """How many units of each old and new SKU the order had when this was asked."""

    @classmethod
    def rule(cls, rules: ShopRules) -> Wording:
        return cls.text(f"rule.{rules.change_items_until}")

    @classmethod
    def obstacle(cls, situation: Situation) -> Obstacle | None:
        until = situation.rules.change_items_until
        if until == ShopRules.Until.SHIPPED and situation.order.status == "partially_shipped":
            return cls.no_items(situation)
        return obstacles.too_late(cls, situation, until, "items_locked") or cls.no_items(situation)

    @classmethod
    def item_obstacle(cls, situation: Situation, line: Line) -> Obstacle | None:
        name = line.item.label
        if line.shipped is None:
            return Obstacle("items_locked", "may have shipped", cls.text("may_have_shipped", item=name))
        if line.unsent:
            return cls.no_other_variant(situation, line)
        if line.being_changed:
            return obstacles.repeat(cls, situation, situation.under_way_of(cls.kind))
        gone = "shipped" if line.shipped else "refunded"
        return Obstacle("items_locked", f"already {gone}", cls.text(gone, item=name))

    @property
    def on_own_order(self) -> OwnOrderEffect:
        # Only staff can take a payment or give one back.
        return "applied" if price_difference(self.items, self.currency) == 0 else "requested"

    def apply(self, order: Order, situation: Situation) -> None:
        if not self.is_shown_in(situation):  # An import may have brought the change already.
            swap_items(order, situation, self.items)

    def is_shown_in(self, situation: Situation) -> bool:
        """It takes exactly the counts that this change leads to, and no other request that could explain them."""
        expected = Counter(self.counts_before)
        for item in self.items:
            expected.subtract({item.sku: item.quantity})
            expected.update({item.new.sku: item.quantity} if item.new else {})
        now = _counts(situation.order, self.items)
        return now != self.counts_before and now == dict(expected) and not self._has_rival(situation)

    def _has_rival(self, situation: Situation) -> bool:
        changes = [request for request in situation.standing if request.kind == self.kind]
        asked_at = next((request.created_at for request in changes if action_of(request) == self), None)
        overlapping = [
            request
            for request in changes
            if _skus(request.items) & set(self.counts_before)
            and not (request.closed_at and asked_at and request.closed_at < asked_at)
        ]
        return len(overlapping) > 1


def _skus(items: list[AskedItem]) -> set[str]:
    return {item.sku for item in items} | {item.new.sku for item in items if item.new}


def _counts(order: OrderData, asked: list[AskedItem]) -> dict[str, int]:
    """A shop that gives its variants no SKUs shows the new one only by its name."""
    replacements = [item.new for item in asked if item.new]
    counts: Counter[str] = Counter()
    for item in order.items:
        by_name = (new.sku for new in replacements if variant_names.fit(item, new.name, new.options) is Fit.EXACT)
        counts[item.sku or next(by_name, "")] += item.quantity
    return {sku: counts[sku] for sku in sorted(_skus(asked))}


@action_tool("Changing your order")
def change_order_items(context: RunContext, order_number: OrderNumber, items: Swaps) -> Plan:
    """Change items that have not shipped to other variants. The customer sees the cost and confirms."""

    def plan(situation: Situation) -> Action:
        change = ItemChange.of(situation, items, lambda line: line.unsent, is_sent_back=False)
        change.counts_before = _counts(situation.order, change.items)
        return change

    return plan
