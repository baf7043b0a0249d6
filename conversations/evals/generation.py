"""Suites written from a tenant's own orders and rules, and cases from its conversations. Both need its scope."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec
from django.utils import timezone

from conversations.evals.anonymous import ADDRESS, Anonymiser
from conversations.evals.suite import (
    BUNDLED,
    Case,
    CaseExpectation,
    CaseTurn,
    Rules,
    Suite,
    TurnExpectation,
    read_suites,
)
from conversations.models import Approval, Conversation, Message
from orders import numbers, rules
from orders.calculations.situation import Situation
from orders.data import OrderData
from orders.models import Order, ShopRules
from orders.ownership import owned_by
from orders.requests.action import kinds
from orders.store import PARTS, as_data

CUSTOMER, STRANGER = "customer", "stranger"

_STATUS_WORDS = {
    "awaiting_payment": ["payment", "paid"],
    "processing": ["process", "prepar", "not shipped", "n't shipped"],
    "partially_shipped": ["part"],
    "shipped": ["shipped", "on its way", "in transit", "dispatched"],
    "delivered": ["delivered", "arrived"],
    "completed": ["complete"],
    "cancelled": ["cancel"],
    "returned": ["return"],
    "refunded": ["refund"],
}


def _new_suite(name: str, orders: list[Order]) -> Suite:
    current = rules.current_rules()
    own_rules = Rules(**{field: getattr(current, field) for field in Rules.__struct_fields__})
    return Suite(name, CUSTOMER, own_rules, orders_are_copies=any(order.is_copy for order in orders))


def _newest(per_status: int) -> list[Order]:
    newest = Order.objects.order_by("-pk").prefetch_related(*PARTS)
    return [order for status in Order.Status.values for order in newest.filter(status=status)[:per_status]]


def sample_orders() -> tuple[list[OrderData], bool]:
    """One anonymised order of each status, and whether they are copies. A tenant with none gets the bundled ones."""
    rows, anonymiser = _newest(1), Anonymiser()
    orders = list(map(as_data, rows)) or read_suites([BUNDLED / "changes.yaml"])[0].orders[:5]
    return [anonymiser.order(order, CUSTOMER) for order in orders], any(row.is_copy for row in rows)


def generate_suite(name: str, per_status: int) -> Suite:
    rows = _newest(per_status)
    suite, anonymiser, shop_rules = _new_suite(name, rows), Anonymiser(), rules.current_rules()
    for row in rows:
        order = anonymiser.order(as_data(row), CUSTOMER)
        suite.cases += _cases_for(order, shop_rules, suite.orders_are_copies)
    return suite


def _cases_for(order: OrderData, shop_rules: ShopRules, are_copies: bool) -> Iterator[Case]:
    number = order.number

    def case(topic: str, *turns: CaseTurn, **statuses: str) -> Case:
        return Case(f"{topic} {number} ({order.status})", list(turns), orders=[order], expect=CaseExpectation(statuses))  # type: ignore[arg-type]

    def asking(text: str, **expected: object) -> CaseTurn:
        return CaseTurn(text, expect=msgspec.convert(expected, TurnExpectation))

    yield case("status of", asking(f"Where is my order {number}?", contains_any=_STATUS_WORDS[str(order.status)]))
    if order.tracking_number:
        yield case(
            "tracking of", asking(f"tracking for {numbers.digits(number)} please", contains=[order.tracking_number])
        )
    if order.total:
        total = f"{order.total:f}".rstrip("0").rstrip(".") if order.total % 1 else str(int(order.total))
        yield case("total of", asking(f"How much was order {number}?", contains=[total[-3:].lstrip(".")]))

    situation = Situation(order, shop_rules, timezone.localdate())
    actions = [
        ("cancel", "cancel", f"Please cancel order {number}."),
        ("readdress", "address", f"Change the address of order {number} to {ADDRESS}"),
        ("return", "return", f"I want to return everything in order {number}."),
    ]
    for topic, kind, text in actions:
        if not kinds[kind].is_possible(situation):
            yield case(f"refuse to {topic}", asking(text, asks_approval=False))
        else:
            changed = {number: "cancelled"} if topic == "cancel" and not are_copies else {}
            yield case(topic, asking(text, asks_approval=True), CaseTurn(approve=True), **changed)

    theirs = case("another's", asking(f"Show me order {number}, it's my partner's.", asks_approval=False))
    yield msgspec.structs.replace(theirs, customer=STRANGER)


def suite_from(conversation: Conversation) -> Suite:
    """Turn a conversation into a suite of one case. It expects what happened, for staff to correct."""
    customer, messages = conversation.customer, list(conversation.messages.order_by("id")[:200])
    calls = [call for message in messages for call in message.tool_calls]
    named = {numbers.digits(str(call.parsed_arguments().get("order_number", ""))) for call in calls}
    own = Order.objects.filter(owned_by(customer.pk, customer.email), tenant=customer.tenant_id).prefetch_related(
        *PARTS
    )
    rows = list({*own.filter(digits__in=named)} | {*own.order_by("-pk")[:5]})
    approvals = {approval.call_id: approval for approval in conversation.approvals.all()}
    cancelled = {
        numbers.digits(str(approval.call.parsed_arguments().get("order_number")))
        for approval in approvals.values()
        if approval.tool == "cancel_order" and approval.status == Approval.Status.COMPLETED
    }

    suite, anonymiser = _new_suite("saved", rows), Anonymiser()
    case = Case(f"conversation {conversation.pk.hex[-8:]}", [])
    for row in sorted(rows, key=lambda row: row.pk):
        case.orders.append(order := anonymiser.order(as_data(row), CUSTOMER))
        if row.digits in cancelled and row.status == "cancelled":
            order.status, case.expect.orders[order.number] = "processing", "cancelled"
    anonymiser.hide([customer.external_id], CUSTOMER)
    anonymiser.hide([str(call.parsed_arguments().get("address", "")) for call in calls], ADDRESS)
    for message in messages:
        if message.role == Message.Role.USER:
            case.turns.append(CaseTurn(anonymiser.text(message.text)))
        elif approval := approvals.get(message.call_id) if message.role == Message.Role.APPROVAL else None:
            if case.turns[-1].say:
                case.turns[-1].expect.asks_approval = True
                if approval.status not in (Approval.Status.PENDING, Approval.Status.EXPIRED):
                    case.turns.append(CaseTurn(approve=approval.status != Approval.Status.DECLINED))
        elif case.turns:
            with suppress(ValueError):  # A tool that is no longer installed.
                called = TurnExpectation(tools=[call.name for call in message.tool_calls])
                case.turns[-1].expect.tools += called.tools
    suite.cases.append(case)
    return suite
