"""Exchanging a delivered item for another variant of its product."""

from decimal import Decimal

from agents.core import RunContext
from chatsite.lib.texts import Amount, Joined, Wording
from orders import wording
from orders.calculations import amounts
from orders.calculations.lines import Line
from orders.calculations.situation import Situation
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
    statuses_that_suit = obstacles.SENT

    @classmethod
    def rule(cls, rules: ShopRules) -> Wording:
        if not (days := exchange_days(rules)):
            return cls.text("rule.never")
        fee = Amount(Decimal(rules.exchange_fee), rules.fee_currency)
        return cls.text(
            "rule.days_and_fee" if rules.exchange_fee else "rule.days", within=wording.within(days), fee=fee
        )

    @classmethod
    def obstacle(cls, situation: Situation) -> Obstacle | None:
        order = situation.order
        if not exchange_days(situation.rules):
            return Obstacle("no_exchanges", "not offered in this chat", cls.rule(situation.rules))
        if order.status not in obstacles.SENT:
            sentence = Joined([cls.text("not_sent", state=wording.state(order)), cls.rule(situation.rules)])
            return Obstacle("not_exchangeable", wording.state_in_brief(order), sentence)
        return cls.no_items(situation)

    @classmethod
    def item_obstacle(cls, situation: Situation, line: Line) -> Obstacle | None:
        if obstacle := obstacles.cannot_go_back(cls, situation, line):
            return obstacle
        if not situation.has_arrived(line):
            return Obstacle("not_exchangeable", "not delivered yet", cls.text("not_delivered", item=line.item.label))
        closed = obstacles.window_closed(cls, situation, line, exchange_days(situation.rules))
        return closed or cls.no_other_variant(situation, line)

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
