"""What a return or a swap of items will cost or give back."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
from itertools import product
from typing import NamedTuple

from babel.numbers import get_currency_precision
from msgspec import Struct

from orders.calculations.lines import Line
from orders.calculations.situation import Situation
from orders.data import AskedItem, OrderData

ZERO = Decimal(0)

_ROUNDING_SLACK = Decimal("0.05")


class Fee(Struct, omit_defaults=True):
    amount: Decimal
    currency: str = ""
    """Set only if it is not the order's. Such a fee is stated, and is no part of any sum."""


class ExpectedRefund(Struct, omit_defaults=True):
    """`amount` is the items' price, less the discount and the fees, plus tax and shipping."""

    amount: Decimal
    items: Decimal
    discount: Decimal = ZERO
    tax: Decimal = ZERO
    shipping: Decimal = ZERO
    restocking_fee: Decimal = ZERO
    is_capped: bool = False
    """It was cut to what is left of the payment."""
    refunded_otherwise: Decimal = ZERO
    """What had gone back before, other than for a return of ours."""


class _Bill(NamedTuple):
    """How an order's total came about."""

    goods: Decimal
    discount: Decimal
    """What was taken off the prices, besides the lines' own discounts."""
    added_tax: Decimal
    """Nothing if the prices include it."""
    has_line_discounts: bool
    is_tax_unclear: bool = False
    """The amounts do not add up, and the total is high enough for the tax to have come on top."""


def rounded(amount: Decimal, currency: str | None) -> Decimal:
    digits = get_currency_precision(currency) if currency else 2
    return amount.quantize(Decimal(10) ** -digits, ROUND_HALF_UP)


def fee_for(situation: Situation, amount: Decimal) -> Fee | None:
    """One of the shop's flat fees, as it applies to this order."""
    own, orders = situation.rules.fee_currency, situation.order.currency
    if not amount:
        return None
    return Fee(rounded(Decimal(amount), own or orders), own if own != orders else "")


def expected_refund(
    situation: Situation, chosen: Sequence[tuple[Line, int]], fee: Fee | None, earlier: Sequence[ExpectedRefund]
) -> ExpectedRefund | None:
    """The refund for these units, or `None` if that is not known. `earlier` are those of the order's other returns."""
    order, rules = situation.order, situation.rules
    bill = _bill(order, situation.lines)
    if not chosen or bill.is_tax_unclear or any(line.item.price is None for line, _ in chosen):
        return None
    goods, discount = _goods_and_discount(bill, chosen)
    all_discounts = bill.discount + _line_discounts(situation.lines) * bill.has_line_discounts
    shipping_tax = min(order.shipping_tax or ZERO, bill.added_tax)
    tax = _share(bill.added_tax - shipping_tax, goods - discount, bill.goods - all_discounts)
    shipping = ZERO
    if rules.refunds_shipping and _is_the_rest(situation, chosen):
        shipping = order.shipping_cost or ZERO
        tax += shipping_tax
    restocking = (goods - discount) * rules.restocking_percent / 100

    goods, discount, tax, shipping, restocking = (
        rounded(part, order.currency) for part in (goods, discount, tax, shipping, restocking)
    )
    paid = goods - discount + tax + shipping
    promised = sum((refund.amount for refund in earlier), ZERO)
    # A refund may be the one that was promised, so the two are not added.
    unpromised = sum((refund.amount for refund in order.refunds), ZERO) - promised
    otherwise = max(ZERO, unpromised, *(refund.refunded_otherwise for refund in earlier))
    left = paid if order.total is None else order.total - promised - otherwise
    fees = restocking + (fee.amount if fee and not fee.currency else ZERO)
    amount = rounded(max(ZERO, min(paid, left) - fees), order.currency)
    return ExpectedRefund(amount, goods, discount, tax, shipping, restocking, left < paid, otherwise)


def paid_for(situation: Situation, chosen: Sequence[tuple[Line, int]]) -> Decimal:
    """The price of these units, less their share of the discount."""
    goods, discount = _goods_and_discount(_bill(situation.order, situation.lines), chosen)
    return rounded(max(ZERO, goods - discount), situation.order.currency)


def price_difference(items: Sequence[AskedItem], currency: str | None) -> Decimal | None:
    """What the new items cost more than the old ones, or `None` if a price is not known."""
    difference = ZERO
    for item in items:
        if item.new is None or item.new.price is None or item.price is None:
            return None
        difference += (item.new.price - item.price) * item.quantity
    return rounded(difference, currency)


def adds_tax(situation: Situation) -> bool:
    """Whether the order's tax came on top of its prices."""
    return bool(_bill(situation.order, situation.lines).added_tax)


def is_price_with_tax(situation: Situation, price: Decimal | None, line: Line) -> bool:
    """Whether a catalogue's price is the line's plus tax. WooCommerce takes the tax out of an order's prices."""
    order, bill = situation.order, _bill(situation.order, situation.lines)
    if not (bill.added_tax and price and line.item.price and price > line.item.price):
        return False
    taxed = bill.goods - bill.discount - _line_discounts(situation.lines) * bill.has_line_discounts
    return any(
        abs(line.item.price + _share(bill.added_tax, line.item.price, base) - price) <= _ROUNDING_SLACK
        for base in (taxed, taxed + (order.shipping_cost or ZERO))
    )


def _goods_and_discount(bill: _Bill, chosen: Sequence[tuple[Line, int]]) -> tuple[Decimal, Decimal]:
    goods = sum((_price(line) * count for line, count in chosen), ZERO)
    discount = _share(bill.discount, goods, bill.goods)
    if bill.has_line_discounts:
        discount += sum((line.item.discount or ZERO) * count / line.item.quantity for line, count in chosen)
    return goods, discount


def _bill(order: OrderData, lines: Sequence[Line]) -> _Bill:
    """Find the reading of the amounts that gives the total.

    Shops differ in whether prices include the tax and the discount, and some still list items that were removed.
    """
    listed = _goods(lines)
    kept = _goods([line for line in lines if line.shipped != 0 or not line.needs_parcel]) or listed
    on_lines = _line_discounts(lines)
    on_order = max(ZERO, (order.discount or ZERO) - on_lines)
    if order.total is None:
        return _Bill(listed, on_order, ZERO, True)
    for_goods = order.total - (order.shipping_cost or ZERO)
    # The order's discount may hold the lines' own, come on top of them, or be in the prices already.
    discounts = [(on_order, True), (order.discount or ZERO, True), (ZERO, False)]
    for goods, (discount, by_line), tax in product((listed, kept), discounts, (order.tax or ZERO, ZERO)):
        if abs(goods - discount - on_lines * by_line + tax - for_goods) <= _ROUNDING_SLACK:
            return _Bill(goods, discount, tax, by_line)
    if order.discount is None and ZERO <= for_goods < kept - on_lines:
        return _Bill(kept, kept - on_lines - for_goods, ZERO, True)
    is_tax_unclear = bool(order.tax and for_goods > listed - on_lines - on_order + order.tax)
    return _Bill(listed, on_order, ZERO, True, is_tax_unclear)


def _is_the_rest(situation: Situation, chosen: Sequence[tuple[Line, int]]) -> bool:
    """Whether nothing of the order stays with the customer, or is still to come."""
    kept = sum(line.with_customer for line in situation.lines) - sum(count for _, count in chosen)
    return not kept and not situation.has_exchanges and situation.order.status != "partially_shipped"


def _price(line: Line) -> Decimal:
    return line.item.price or ZERO


def _goods(lines: Sequence[Line]) -> Decimal:
    return sum((_price(line) * line.item.quantity for line in lines), ZERO)


def _line_discounts(lines: Sequence[Line]) -> Decimal:
    return sum((line.item.discount or ZERO for line in lines), ZERO)


def _share(amount: Decimal, part: Decimal, whole: Decimal) -> Decimal:
    return amount * min(Decimal(1), part / whole) if whole > 0 else ZERO
