"""Cancelling an order."""

from agents.core import RunContext
from chatsite.lib.texts import Amount, Wording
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
    status_when_done = "cancelled"
    statuses_that_suit = obstacles.UNSENT
    every_connector_knows = True

    @classmethod
    def rule(cls, rules: ShopRules) -> Wording:
        return cls.text(f"rule.{rules.cancel_until}")

    @classmethod
    def obstacle(cls, situation: Situation) -> Obstacle | None:
        if obstacle := obstacles.too_late(cls, situation, situation.rules.cancel_until, "not_cancellable"):
            return obstacle
        earlier = situation.under_way_of(cls.kind)
        return obstacles.repeat(cls, situation, earlier) if earlier else None

    def proposal(self, order: OrderData) -> Wording:
        contents = wording.listed([item for item in order.items if item.quantity])
        if order.total is not None:
            contents.append(self.text("total", amount=Amount(order.total, order.currency)))
        return self.text("proposal", order=order.number, contents=wording.in_brackets(contents))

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
