"""Returning some or all of an order."""

from decimal import Decimal
from typing import Annotated, Any

from msgspec import field
from pydantic import Field

from agents.core import RunContext
from chatsite.lib.texts import Amount, Joined, Text, Wording
from orders import wording
from orders.calculations import amounts
from orders.calculations.amounts import ExpectedRefund, Fee
from orders.calculations.lines import Line
from orders.calculations.situation import Situation
from orders.data import AskedItem, OrderData
from orders.models import Order, ShopRules
from orders.requests.action import Action, Obstacle, OwnOrderEffect, action_of, register
from orders.shops.base import Plan
from orders.store.edits import record_returned
from orders.tools.actions import obstacles
from orders.tools.actions.choosing import AS_LIST, Wanted, asked_item, choose
from orders.tools.actions.running import action_tool
from orders.tools.lookups import OrderNumber

Items = Annotated[list[Wanted] | None, Field(max_length=50, description="Leave out for the whole order."), AS_LIST]
Reason = Annotated[str | None, Field(max_length=300, description="The customer's reason, if they gave one.")]


@register
class Return(Action):
    kind = "return"
    tool_name = "start_return"
    title = "Return"
    statuses_that_suit = obstacles.SENT
    is_for_items = True
    every_connector_knows = True

    items: list[AskedItem] = field(default_factory=list)
    reason: str = ""
    refund: ExpectedRefund | None = None
    fee: Fee | None = None
    restocking_percent: int = 0
    currency: str | None = None

    @classmethod
    def rule(cls, rules: ShopRules) -> Wording:
        if not rules.return_days:
            return cls.text("rule.never")
        within, start = wording.within(rules.return_days), cls.text(f"start.{rules.return_days_from}")
        fee = Fee(Decimal(rules.return_fee), rules.fee_currency) if rules.return_fee else None
        return Joined([cls.text("rule.days", within=within, start=start), _fees(fee, rules.restocking_percent, None)])

    @classmethod
    def obstacle(cls, situation: Situation) -> Obstacle | None:
        order = situation.order
        if not situation.rules.return_days:
            return Obstacle("no_returns", "not offered in this chat", cls.rule(situation.rules))
        if order.status not in obstacles.SENT:
            sentence = cls.text("not_sent", state=wording.state(order))
            return Obstacle("not_returnable", wording.state_in_brief(order), sentence)
        # A return of an order whose items are not known is for all of it.
        earlier = [each for each in situation.standing if each.kind == cls.kind and not (each.items and order.items)]
        if earlier:
            return obstacles.repeat(cls, situation, earlier)
        return None if order.items else cls._window_closed(situation, None)

    @classmethod
    def item_obstacle(cls, situation: Situation, line: Line) -> Obstacle | None:
        return obstacles.cannot_go_back(cls, situation, line) or cls._window_closed(situation, line)

    @classmethod
    def _window_closed(cls, situation: Situation, line: Line | None) -> Obstacle | None:
        return obstacles.window_closed(cls, situation, line, situation.rules.return_days)

    def proposal(self, order: OrderData) -> Wording:
        return self.text("proposal", order=order.number, contents=wording.in_brackets(wording.listed(self.items)))

    @property
    def terms(self) -> Wording:
        if (refund := self.refund) is None:
            return Joined([Text("orders.refund.unknown"), _fees(self.fee, self.restocking_percent, self.currency)])
        fee_apart = self.fee if self.fee and self.fee.currency else None
        steps = {
            "discount": refund.discount,
            "tax": refund.tax,
            "shipping": refund.shipping,
            "less_restocking_fee": refund.restocking_fee,
            "less_return_fee": self.fee.amount if self.fee and not fee_apart else 0,
        }
        parts = [Text(f"orders.refund.{name}", amount=amount) for name, amount in steps.items() if amount]
        if refund.is_capped:
            parts.append(Text("orders.refund.capped"))
        sum_ = wording.in_brackets([Text("orders.refund.items", amount=refund.items), *parts]) if parts else ""
        expected = Text("orders.refund.expected", amount=Amount(refund.amount, self.currency), sum=sum_)
        return Joined([expected, _fees(fee_apart, 0, None)])

    @property
    def figures(self) -> dict[str, Decimal]:
        return {"refund": self.refund.amount} if self.refund else {}

    @property
    def subject(self) -> Wording:
        return Joined(wording.listed(self.items), ", ")

    @property
    def details(self) -> str:
        items = [f"{item.quantity} × {wording.with_sku(item)}" for item in self.items]
        return "\n".join(filter(None, [*items, self.reason]))

    @property
    def on_own_order(self) -> OwnOrderEffect:
        return "started"

    def apply(self, order: Order, situation: Situation) -> None:
        record_returned(order, situation)
        is_all_back = all(line.is_all_back for line in situation.lines)
        if is_all_back and order.status in ("shipped", "delivered") and not situation.has_exchanges:
            order.status = Order.Status.RETURNED
            order.save(update_fields=["status"])

    def call_fields(self) -> dict[str, Any]:
        return {"items": [item.for_connector() for item in self.items], "reason": self.reason}

    def is_shown_in(self, situation: Situation) -> bool:
        """A refund does not say which request it answers, so it counts once it covers all those for the item."""
        if situation.order.status == "returned":
            return True
        lines_by_item = [situation.lines_of_item(item) for item in self.items]
        return bool(lines_by_item) and all(
            sum(line.came_back for line in lines) >= sum(line.gone_otherwise + line.asked_back for line in lines) > 0
            for lines in lines_by_item
        )


def _fees(fee: Fee | None, percent: int, currency: str | None) -> Wording:
    fees = [Text("orders.refund.return_fee", amount=Amount(fee.amount, fee.currency or currency))] if fee else []
    if percent:
        fees.append(Text("orders.refund.restocking_fee", percent=percent))
    return Text("orders.refund.fees", fees=Joined(fees, "and")) if fees else ""


@action_tool("Starting your return")
def start_return(context: RunContext, order_number: OrderNumber, items: Items = None, reason: Reason = None) -> Plan:
    """Start a return for a refund. The shop's rules are checked, and the customer sees the refund and confirms."""

    def plan(situation: Situation) -> Action:
        Return.check(situation)
        chosen = (
            _named(situation, items, is_confirmed=bool(context.confirmed))
            if items
            else _all_that_can_go_back(situation)
        )
        fee = amounts.fee_for(situation, situation.rules.return_fee)
        return Return(
            [asked_item(line, count, is_sent_back=True) for line, count in chosen],
            wording.one_line(reason or ""),
            amounts.expected_refund(situation, chosen, fee, _promised(situation)),
            fee,
            situation.rules.restocking_percent,
            situation.order.currency,
        )

    return plan


def _promised(situation: Situation) -> list[ExpectedRefund]:
    earlier = map(action_of, situation.standing)
    return [action.refund for action in earlier if isinstance(action, Return) and action.refund]


def _named(situation: Situation, items: list[Wanted], *, is_confirmed: bool) -> list[tuple[Line, int]]:
    counts = dict.fromkeys(map(id, situation.lines), 0)
    for choice in choose(Return, situation, items, lambda line: line.with_customer, is_confirmed=is_confirmed):
        counts[id(choice.line)] += choice.quantity
    return [(line, counts[id(line)]) for line in situation.lines if counts[id(line)]]


def _all_that_can_go_back(situation: Situation) -> list[tuple[Line, int]]:
    found = [(line, Return.item_obstacle(situation, line)) for line in situation.lines]
    if chosen := [(line, line.with_customer) for line, obstacle in found if not obstacle]:
        return chosen
    if reasons := [obstacle for _, obstacle in found if obstacle]:
        sentences = list({str(reason.sentence): reason.sentence for reason in reasons}.values())[:5]
        raise reasons[0]._replace(sentence=Joined(sentences)).refusal(situation.order, Return.kind)
    return []
