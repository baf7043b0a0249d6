"""Cancelling an order."""

from agents.core import RunContext
from orders import wording
from orders.calculations.situation import Situation
from orders.data import OrderData
from orders.models import Order, ShopRules
from orders.requests.action import Action, Obstacle, register
from orders.shops.base import Plan
from orders.tools.actions import obstacles
from orders.tools.actions.running import action_tool
from orders.tools.lookups import OrderNumber


@register
class Cancellation(Action):
    kind = "cancel"
    tool_name = "cancel_order"
    title = "Cancel"
    noun = "Cancellation of"
    when_done = "Order **{}** has been cancelled."
    status_when_done = "cancelled"
    statuses_that_suit = obstacles.UNSENT
    every_connector_knows = True

    @classmethod
    def rule(cls, rules: ShopRules) -> str:
        until = obstacles.until_in_words(rules.cancel_until)
        return f"An order can be cancelled {until}." if until else "Orders can't be cancelled in this chat."

    @classmethod
    def obstacle(cls, situation: Situation) -> Obstacle | None:
        consequence = f"it can't be cancelled. {cls.rule(situation.rules)}"
        if obstacle := obstacles.too_late(situation, situation.rules.cancel_until, "not_cancellable", consequence):
            return obstacle
        earlier = situation.under_way_of(cls.kind)
        return obstacles.repeat(cls, situation, earlier) if earlier else None

    def proposal(self, order: OrderData) -> str:
        total = [] if order.total is None else [f"total {wording.amount(order.total, order.currency)}"]
        items = wording.listed([item for item in order.items if item.quantity])
        return f"Cancel order {order.number}{wording.in_brackets(items + total)}."

    def apply(self, order: Order, situation: Situation) -> None:
        order.status = Order.Status.CANCELLED
        order.save(update_fields=["status"])

    def is_shown_in(self, situation: Situation) -> bool:
        return situation.order.status == "cancelled"


@action_tool("Cancelling your order")
def cancel_order(context: RunContext, order_number: OrderNumber) -> Plan:
    """Cancel one of the customer's orders. The shop's rules are checked, and the customer is asked to confirm."""

    def plan(situation: Situation) -> Action:
        Cancellation.check(situation)
        return Cancellation()

    return plan
