"""Changing an item to another variant of its product, before it ships."""

from agents.core import RunContext
from orders.calculations.lines import Line
from orders.calculations.situation import Situation
from orders.data import OrderData
from orders.models import Order, ShopRules
from orders.requests.action import Action, Obstacle, OwnOrderEffect, register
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
    noun = "A change of items in"
    when_done = "The items of order **{}** have been changed."

    @classmethod
    def rule(cls, rules: ShopRules) -> str:
        until = obstacles.until_in_words(rules.change_items_until)
        if not until:
            return "An order's items can't be changed in this chat."
        return f"An item can be changed to another variant {until}."

    @classmethod
    def obstacle(cls, situation: Situation) -> Obstacle | None:
        until = situation.rules.change_items_until
        if until == ShopRules.Until.SHIPPED and situation.order.status == "partially_shipped":
            return cls.no_items(situation)
        consequence = f"its items can't be changed. {cls.rule(situation.rules)}"
        return obstacles.too_late(situation, until, "items_locked", consequence) or cls.no_items(situation)

    @classmethod
    def item_obstacle(cls, situation: Situation, line: Line) -> Obstacle | None:
        name = line.item.label
        if line.shipped is None:
            return Obstacle("items_locked", "may have shipped", f"{name} may have shipped, so it can't be changed.")
        if line.unsent:
            return cls.no_other_variant(situation, line)
        if line.being_changed:
            return obstacles.repeat(cls, situation, situation.under_way_of(cls.kind))
        gone = "shipped" if line.shipped else "refunded"
        return Obstacle("items_locked", f"already {gone}", f"{name} has been {gone}, so it can't be changed.")

    def proposal(self, order: OrderData) -> str:
        return f"Change the items of order {order.number}: {self.subject}."

    @property
    def on_own_order(self) -> OwnOrderEffect:
        # Only staff can take a payment or give one back.
        return "applied" if self.difference == 0 else "requested"

    def apply(self, order: Order, situation: Situation) -> None:
        swap_items(order, self.items)


@action_tool("Changing your order")
def change_order_items(context: RunContext, order_number: OrderNumber, items: Swaps) -> Plan:
    """Change items that have not shipped to other variants. The customer sees the cost and confirms."""

    def plan(situation: Situation) -> Action:
        return ItemChange.of(situation, items, lambda line: line.unsent, is_sent_back=False)

    return plan
