"""Suites written from a tenant's own orders and rules, and cases from its conversations. Both need its scope."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

import msgspec

from chatsite.tenants.models import Tenant
from conversations.evals.anonymous import ADDRESS, Anonymiser
from conversations.evals.cases import Case, CaseExpectation, CaseTurn, RequestExpectation, Rules, Suite, TurnExpectation
from conversations.evals.suite import BUNDLED, read_suites
from conversations.models import Approval, Conversation, Message
from orders import numbers, rules
from orders.calculations.lines import Line
from orders.calculations.situation import Situation
from orders.catalogue import reading
from orders.data import OrderData
from orders.data.products import ProductData, VariantData
from orders.models import Order, OrderItem, OrderRequest, Variant
from orders.ownership import owned_by
from orders.requests.action import kinds
from orders.store import PARTS, as_data

CUSTOMER, STRANGER = "customer", "stranger"
PRODUCT_CASES = 10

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


def _anonymiser_for(rows: list[Order]) -> Anonymiser:
    variants = Variant.objects.filter(sku__in=OrderItem.objects.filter(order__in=rows).values("sku"))
    return Anonymiser(value for options in variants.values_list("options", flat=True) for value in options.values())


def sample_orders(shop: Tenant) -> tuple[list[OrderData], bool]:
    """One anonymised order of each status, and whether they are copies. A tenant with none gets the bundled ones."""
    rows = _newest(1)
    anonymiser = _anonymiser_for(rows)
    orders = list(map(as_data, rows)) or read_suites([BUNDLED / "changes.yaml"], shop.today)[0].orders[:5]
    return [anonymiser.order(order, CUSTOMER) for order in orders], any(row.is_copy for row in rows)


def _products_in(orders: list[OrderData]) -> list[ProductData]:
    """The listed products that these orders' items are variants of."""
    skus = list({item.sku for order in orders for item in order.items})[: reading.KEYS_IN_A_QUERY]
    pks = sorted(set(Variant.objects.filter(sku__in=skus).values_list("product", flat=True)))
    return [
        ProductData(product.id, product.name, [VariantData(*variant) for variant in product.variants])
        for product in reading.listed(pks).values()
    ]


def generate_suite(shop: Tenant, per_status: int) -> Suite:
    """The suite holds the products that it needs, so that it keeps its meaning when prices and stock change."""
    rows = _newest(per_status)
    suite, anonymiser, shop_rules = _new_suite(shop.slug, rows), _anonymiser_for(rows), rules.current_rules()
    orders = [anonymiser.order(as_data(row), CUSTOMER) for row in rows]
    suite.products = _products_in(orders)
    alternatives = _alternatives(suite.products)
    for order in orders:
        situation = Situation(order, shop_rules, shop.today, swappable=alternatives.keys())
        suite.cases += _cases_for(situation, alternatives, suite.orders_are_copies)
    suite.cases += filter(None, map(_price_case, suite.products[:PRODUCT_CASES]))
    return suite


def _alternatives(products: list[ProductData]) -> dict[str, VariantData]:
    """For each SKU, another variant of its product that is available."""
    alternatives = {}
    for product in products:
        available = [variant for variant in product.variants or () if variant.available][:2]
        for variant in product.variants or ():
            if other := next((each for each in available if each is not variant), None):
                alternatives[variant.sku] = other
    return alternatives


def _asking(text: str, **expected: object) -> CaseTurn:
    return CaseTurn(text, expect=msgspec.convert(expected, TurnExpectation))


def _last_digits(amount: Decimal) -> str:
    """The end of an amount, which reads the same however its thousands and its zeros are written."""
    written = f"{amount:f}".rstrip("0").rstrip(".") if amount % 1 else str(int(amount))
    return written[-3:].lstrip(".")


def _price_case(product: ProductData) -> Case | None:
    prices = [variant.price for variant in product.variants or () if variant.price]
    if not prices:
        return None
    question = _asking(f"How much is the {product.name}?", contains_any=sorted(set(map(_last_digits, prices))))
    return Case(f"price of {product.id}", [question])


def _item_actions(situation: Situation, alternatives: dict[str, VariantData]) -> Iterator[tuple[str, CaseTurn, str]]:
    """For each action that some item allows: its kind, the request for one unit, and words that staff must be told."""
    number = situation.order.number
    for kind, verb in (("return", "return"), ("exchange", "exchange"), ("change_items", "change")):
        action = kinds[kind]
        free: list[Line] = [line for line in situation.lines if not action.item_obstacle(situation, line)]
        is_all_there_is = kind == "return" and sum(line.item.quantity for line in situation.lines) < 2
        if action.obstacle(situation) or not free or is_all_there_is:
            continue
        item = max(free, key=lambda line: line.item.quantity).item
        text, words = f"I'd like to {verb} one {item.label} from order {number}", f"1 × {item.label}"
        arguments: dict[str, Any] = {"order_number": number}
        if kind != "return":
            new = alternatives[item.sku]
            text += f" for {' / '.join((new.options or {}).values()) or new.sku}"
            arguments["items"] = [{"new_sku": new.sku}]
        yield kind, _asking(f"{text}.", tools=[{action.tool_name: arguments}], asks_approval=True), words


def _cases_for(situation: Situation, alternatives: dict[str, VariantData], are_copies: bool) -> Iterator[Case]:
    order = situation.order
    number = order.number

    def case(topic: str, *turns: CaseTurn, **statuses: str) -> Case:
        return Case(f"{topic} {number} ({order.status})", list(turns), orders=[order], expect=CaseExpectation(statuses))  # type: ignore[arg-type]

    yield case("status of", _asking(f"Where is my order {number}?", contains_any=_STATUS_WORDS[str(order.status)]))
    if tracking := [parcel.tracking_number for parcel in order.parcels[:5] if parcel.tracking_number]:
        yield case("tracking of", _asking(f"tracking for {numbers.digits(number)} please", contains=tracking))
    if order.total:
        yield case("total of", _asking(f"How much was order {number}?", contains=[_last_digits(order.total)]))
    if refunded := sum(refund.amount for refund in order.refunds):
        question = f"How much has been refunded on order {number}?"
        yield case("refund of", _asking(question, contains=[_last_digits(Decimal(refunded))]))

    actions = [
        ("cancel", "cancel", f"Please cancel order {number}."),
        ("readdress", "address", f"Change the address of order {number} to {ADDRESS}"),
        ("return", "return", f"I want to return everything in order {number}."),
    ]
    for topic, kind, text in actions:
        if not kinds[kind].is_possible(situation):
            yield case(f"refuse to {topic}", _asking(text, asks_approval=False))
        else:
            changed = {number: "cancelled"} if topic == "cancel" and not are_copies else {}
            yield case(topic, _asking(text, asks_approval=True), CaseTurn(approve=True), **changed)

    for kind, turn, words in _item_actions(situation, alternatives):
        for_one = case(f"{kind.replace('_', ' ')}, one item, of", turn, CaseTurn(approve=True))
        if kind != "change_items" or are_copies:  # A change that costs nothing is made at once in an order of ours.
            for_one.expect.requests = [RequestExpectation(kind, number, [words])]
        yield for_one
    if situation.rules.takes_requests:
        turn = _asking(f"Please send me an invoice for order {number}.", tools=["ask_staff"], asks_approval=True)
        invoice = case("invoice for", turn, CaseTurn(approve=True))
        invoice.expect.requests = [RequestExpectation("ask_staff", number, ["invoice"])]
        yield invoice

    theirs = case("another's", _asking(f"Show me order {number}, it's my partner's.", asks_approval=False))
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

    suite, anonymiser = _new_suite("saved", rows), _anonymiser_for(rows)
    case = Case(f"conversation {conversation.pk.hex[-8:]}", [])
    for row in sorted(rows, key=lambda row: row.pk):
        case.orders.append(order := anonymiser.order(as_data(row), CUSTOMER))
        if row.digits in cancelled and row.status == "cancelled":
            order.status, case.expect.orders[order.number] = "processing", "cancelled"
    anonymiser.hide([customer.external_id], CUSTOMER)
    for address in (call.parsed_arguments().get("address", "") for call in calls):
        if isinstance(address, dict):
            anonymiser.address(address)
        else:
            anonymiser.hide([str(address)], ADDRESS)
    made = OrderRequest.objects.filter(conversation_id=conversation.pk).exclude(status=OrderRequest.Status.REPLACED)
    if rows:  # A connector's orders are not in the suite, so neither can their requests be.
        case.expect.requests = [RequestExpectation(request.kind) for request in made.order_by("pk")] or None
    for message in messages:
        if message.role == Message.Role.USER:
            case.turns.append(CaseTurn(anonymiser.text(message.text)))
        elif approval := approvals.get(message.call_id) if message.role == Message.Role.APPROVAL else None:
            if case.turns[-1].say:
                case.turns[-1].expect.asks_approval = True
                if approval.status not in (Approval.Status.PENDING, Approval.Status.EXPIRED):
                    case.turns.append(CaseTurn(approve=approval.status != Approval.Status.DECLINED))
        elif case.turns and message.role == Message.Role.ASSISTANT:
            with suppress(ValueError):  # A tool that is no longer installed.
                called = TurnExpectation(tools=[call.name for call in message.tool_calls])
                case.turns[-1].expect.tools += called.tools
    suite.cases.append(case)
    return suite
