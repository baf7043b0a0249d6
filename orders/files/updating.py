"""What an order from a file means once it is whole, and how it updates one that is stored."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from msgspec.structs import replace

from orders import store
from orders.calculations.matching import Matcher
from orders.data import ItemData, OrderData, RefundData, StoredRefund, Units
from orders.files.gathering import Entry, FileOrder
from orders.files.layouts.base import Source
from orders.models import OrderItem, Refund
from orders.store.reading import item_from, refund_from

_SENT = ("partially_shipped", "shipped", "delivered")
_PAST_SHIPPED = ("delivered", "completed")
# The statuses that one which was only told from the dates may replace.
_BEFORE = {
    "shipped": ("awaiting_payment", "processing"),
    "delivered": ("awaiting_payment", "processing", "shipped"),
}


def complete(entry: Entry, today: date) -> None:
    """Work out what follows from all of an order's rows together."""
    order, source = entry.order, entry.source
    if source.is_mapped and not order.status:
        order.status = "delivered" if order.delivered_at else "shipped" if order.shipped_at else source.empty_status  # type: ignore[assignment]
        order.is_status_inferred = True
    elif source.is_mapped and order.status == "processing" and order.shipped_at and order.shipped_at <= today:
        order.status = "shipped"  # Some systems still call a parcel that has left "paid".
    if order.status in _SENT and _had_no_parcel(order.items):
        order.status = "processing" if order.status == "partially_shipped" else "completed"
        if source.is_export:
            order.shipped_at = None
    if order.refunded_amount and not order.refunds:
        order.refunds = [RefundData(order.refunded_amount, order.refunded_at)]
    else:
        order.refunded_amount = None
    if source.is_export and len(order.refunds) == 1 and not order.refunded_amount and not order.refunds[0].items:
        order.refunds[0].items = [
            Units(item.sku, item.refunded_quantity, item.name, item.options)
            for item in order.items
            if item.refunded_quantity
        ]


def _had_no_parcel(items: Sequence[ItemData]) -> bool:
    has_such_item = False
    for item in items:
        if item.requires_shipping is False:
            has_such_item = True
        elif item.shipped_quantity != 0:
            return False
    return has_such_item


def reconcile(entries: Sequence[Entry], changes: Sequence[store.Change]) -> list[OrderData]:
    """The orders to write, given those that are stored. The caller has locked them.

    The entries are left as they are, since the transaction may be tried again.
    """
    stored = [change.stored if change.kind == "updated" else None for change in changes]
    updated = {old.pk: entry for entry, old in zip(entries, stored, strict=True) if old}
    if not updated:
        return [entry.order for entry in entries]
    _forget_shipped_counts([pk for pk, entry in updated.items() if _is_counted_anew(entry)])
    refunds = _stored_refunds([pk for pk, entry in updated.items() if entry.order.refunds])
    items = _stored_items([pk for pk, entry in updated.items() if entry.order.refunds and entry.source.nets_refunds])
    orders: list[OrderData] = []
    for entry, old in zip(entries, stored, strict=True):
        order, source = entry.order, entry.source
        if old:
            if (status := status_after(order, source, old.status)) != order.status:
                order = replace(order, status=status)
            if old.pk in refunds:
                order = replace(order, refunds=_refunds(order, source, refunds[old.pk]))
            if old.pk in items:
                order = replace(order, items=_with_refunded_units(order.items, items[old.pk]))
        orders.append(order)
    return orders


def status_after(order: FileOrder, source: Source, stored: str) -> str:
    if not order.status:
        return stored
    if order.is_status_inferred:
        return order.status if stored in _BEFORE.get(order.status, ()) else stored
    # An export that knows nothing of returns, of delivery, or of what needs a parcel, must not take an order back.
    if source.is_export and stored == "returned" and order.status in (*_SENT, "completed"):
        return stored
    if source.is_export and order.status == "shipped" and stored in _PAST_SHIPPED:
        is_corrected = stored == "completed" and any(item.requires_shipping for item in order.items)
        return "shipped" if is_corrected else stored
    return order.status


def _is_counted_anew(entry: Entry) -> bool:
    return entry.source.counts_shipped and any(item.shipped_quantity is None for item in entry.order.items)


def _forget_shipped_counts(order_pks: list[int]) -> None:
    """A line that is now partly sent has no count, and its earlier one would say that none of it was."""
    if order_pks:
        OrderItem.objects.filter(order__in=order_pks).update(shipped_quantity=None)


def _refunds(order: FileOrder, source: Source, stored: list[RefundData]) -> list[RefundData]:
    """The list to store, or none to keep the stored one. Money that went back is not undone by an older export."""
    if not (source.is_export or order.refunded_amount):
        return order.refunds
    more = _sum(order.refunds) - _sum(stored)
    if order.refunded_amount:  # One total, which holds the stored refunds.
        if more == 0 and len(stored) == 1 and order.refunded_at and not stored[0].refunded_at:
            return [replace(stored[0], refunded_at=order.refunded_at)]
        return [*stored, StoredRefund(more, order.refunded_at)] if more > 0 else []
    if more < 0:
        return []
    unmatched, merged = list(stored), []
    for refund in order.refunds:
        if same := next((old for old in unmatched if old.amount == refund.amount), None):
            unmatched.remove(same)
            refund = replace(
                refund, items=same.items or refund.items, refunded_at=refund.refunded_at or same.refunded_at
            )
        merged.append(refund)
    return merged


def _sum(refunds: Sequence[RefundData]) -> Decimal:
    return sum((refund.amount for refund in refunds), Decimal(0))


def _with_refunded_units(items: Sequence[ItemData], stored: list[ItemData]) -> list[ItemData]:
    """Where the file gives only the units that were kept, those that the stored item has besides were refunded."""
    matcher, taken, restored = Matcher(stored), set(), []
    for item in items:
        alike = matcher.positions(Units(item.sku, item.quantity, item.name, item.options))
        if (position := next((each for each in alike if each not in taken), None)) is not None:
            taken.add(position)
            if (ordered := stored[position].quantity) > item.quantity:
                item = replace(item, given_quantity=ordered, refunded_quantity=ordered - item.quantity)
        restored.append(item)
    return restored


def _stored_refunds(order_pks: list[int]) -> dict[int, list[RefundData]]:
    found = defaultdict(list)
    for row in Refund.objects.filter(order__in=order_pks).order_by("pk") if order_pks else ():
        found[row.order_id].append(refund_from(row))
    return found


def _stored_items(order_pks: list[int]) -> dict[int, list[ItemData]]:
    found = defaultdict(list)
    for row in OrderItem.objects.filter(order__in=order_pks).order_by("pk").values() if order_pks else ():
        found[row["order_id"]].append(item_from(row))
    return found
