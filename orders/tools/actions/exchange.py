"""Exchanging a delivered item for another variant of its product."""

from decimal import Decimal

from agents.core import RunContext
from orders import wording
from orders.calculations import amounts
from orders.calculations.lines import Line
from orders.calculations.situation import Situation
from orders.data import OrderData
from orders.models import Order, ShopRules
from orders.requests.action import Action, Obstacle, OwnOrderEffect, register
from orders.rules import exchange_days
from orders.shops.base import Plan
from orders.store.edits import record_returned
from orders.tools.actions import obstacles
from orders.tools.actions.running import action_tool
from orders.tools.actions.swaps import Swap, Swaps
from orders.tools.lookups import OrderNumber


@register
class Exchange(Swap):
    kind = "exchange"
    tool_name = "exchange_items"
    title = "Exchange"
    noun = "An exchange for"
    when_done = "An exchange for order **{}** has been started. The shop will send you the next steps."
    statuses_that_suit = obstacles.SENT

    @classmethod
    def rule(cls, rules: ShopRules) -> str:
        if not (days := exchange_days(rules)):
            return "Exchanges can't be started in this chat."
        fee = wording.amount(Decimal(rules.exchange_fee), rules.fee_currency)
        return (
            f"A delivered item can be exchanged for another variant within {wording.counted(days, 'day')}"
            f"{f', for a fee of {fee}' if rules.exchange_fee else ''}."
        )

    @classmethod
    def obstacle(cls, situation: Situation) -> Obstacle | None:
        order = situation.order
        if not exchange_days(situation.rules):
            return Obstacle("no_exchanges", "not offered in this chat", cls.rule(situation.rules))
        if order.status not in obstacles.SENT:
            sentence = f"{wording.state(order)}, so no exchange can be started. {cls.rule(situation.rules)}"
            return Obstacle("not_exchangeable", wording.state_in_brief(order), sentence)
        return cls.no_items(situation)

    @classmethod
    def item_obstacle(cls, situation: Situation, line: Line) -> Obstacle | None:
        if obstacle := obstacles.cannot_go_back(cls, situation, line, "exchanged"):
            return obstacle
        if not situation.has_arrived(line):
            sentence = f"No delivery of {line.item.label} is recorded yet. It can be exchanged once it has arrived."
            return Obstacle("not_exchangeable", "not delivered yet", sentence)
        closed = obstacles.window_closed(cls, situation, line, exchange_days(situation.rules), "exchange")
        return closed or cls.no_other_variant(situation, line)

    def proposal(self, order: OrderData) -> str:
        return f"Start an exchange for order {order.number}: {self.subject}."

    @property
    def on_own_order(self) -> OwnOrderEffect:
        return "started"

    def apply(self, order: Order, situation: Situation) -> None:
        record_returned(order, situation)


@action_tool("Starting your exchange")
def exchange_items(context: RunContext, order_number: OrderNumber, items: Swaps) -> Plan:
    """Exchange delivered items for other variants, such as another size. The customer sees the cost and confirms."""

    def plan(situation: Situation) -> Action:
        fee = amounts.fee_for(situation, situation.rules.exchange_fee)
        return Exchange.of(situation, items, lambda line: line.with_customer, is_sent_back=True, fee=fee)

    return plan
