"""Changes to the items of one stored order, which the caller has locked."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from decimal import Decimal
from itertools import chain

from orders.calculations.lines import line_key
from orders.calculations.situation import Situation
from orders.data import AskedItem
from orders.models import Order, OrderItem
from orders.store.reading import item_from


def record_returned(order: Order, situation: Situation) -> None:
    """Store how many units of each item have come back, so that it stays known when the requests are deleted."""
    rows = _rows_by_line(order)
    for line in situation.lines:
        left = line.returned
        for row in rows[line_key(line.item)]:
            count = min(left, row.quantity)
            left -= count
            if count != (row.returned_quantity or 0):
                row.returned_quantity = count
                row.save(update_fields=["returned_quantity"])


def swap_items(order: Order, situation: Situation, items: Sequence[AskedItem]) -> None:
    """Put the new variants in the old ones' place. Units that the order no longer has are left alone."""
    rows = _rows_by_line(order)
    difference = Decimal(0)
    for item in items:
        left = item.quantity
        alike = (sorted(rows[line_key(line.item)], key=_unsent, reverse=True) for line in situation.lines_of_item(item))
        for row in chain.from_iterable(alike):
            if item.new and (count := min(left, row.quantity)):
                new = _split_off(row, count)
                price = row.price if item.new.price is None else item.new.price
                if price is not None and row.price is not None:
                    difference += (price - row.price) * count
                new.name, new.sku, new.options, new.price = item.new.name, item.new.sku, item.new.options, price
                new.save()
                left -= count
    for name in ("subtotal", "total"):
        if (amount := getattr(order, name)) is not None:
            setattr(order, name, amount + difference)
    order.save(update_fields=["subtotal", "total"])


def _split_off(row: OrderItem, count: int) -> OrderItem:
    """Take units out of a row, and return an unsaved row for them. It is the same row if it has no others."""
    discount = row.discount and round(row.discount * count / row.quantity, 3)
    new = OrderItem(order=row.order, quantity=count, discount=discount, final_sale=row.final_sale)
    new.requires_shipping = row.requires_shipping
    row.quantity -= count
    if row.quantity:
        new.shipped_quantity = None if row.shipped_quantity is None else max(0, row.shipped_quantity - row.quantity)
        row.discount = row.discount and row.discount - (discount or 0)
        row.save()
    else:
        new.pk, new.shipped_quantity = row.pk, row.shipped_quantity
    return new


def _unsent(row: OrderItem) -> int:
    return row.quantity - (row.shipped_quantity or 0) - (row.refunded_quantity or 0)


def _rows_by_line(order: Order) -> dict[Hashable, list[OrderItem]]:
    rows = defaultdict(list)
    for row in order.items.order_by("pk"):
        rows[line_key(item_from(vars(row)))].append(row)
    return rows
