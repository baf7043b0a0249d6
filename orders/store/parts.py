"""Writes the items, parcels and refunds of orders. A list that is given replaces the stored one."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from orders.data import ItemData, OrderData
from orders.models import Order, OrderItem, Refund, Shipment
from orders.store import sql
from orders.store.reading import ITEM_FIELDS, SHIPMENT_FIELDS

_ITEMS, _SHIPMENTS, _REFUNDS = (model._meta.db_table for model in (OrderItem, Shipment, Refund))
# The values of `ITEM_FIELDS` for a new item that does not give them.
_NEW_ITEM = ("", "", 1, None, False, "", None, True, None, None, None)
_NOT_ALL_SENT = ("awaiting_payment", "processing", "partially_shipped")


class Written(NamedTuple):
    pk: int
    order: OrderData
    earlier_status: str | None
    """`None` if the order is new."""


def write(cursor: Any, orders: Sequence[Written]) -> None:
    updated = [each for each in orders if each.earlier_status is not None]
    _forget_what_was_unsent(updated)
    _forget_replaced_parcels(updated)
    _write_items(cursor, [each for each in orders if each.order.items])
    _write_shipments(cursor, [each for each in orders if each.order.shipments])
    _write_refunds(cursor, [each for each in orders if each.order.refunds])


def _forget_what_was_unsent(updated: Sequence[Written]) -> None:
    """Once the whole order has shipped, a count from before that would say that some of it never did."""
    now_sent = [
        pk for pk, order, earlier in updated if earlier in _NOT_ALL_SENT and order.status in ("shipped", "delivered")
    ]
    if now_sent:
        OrderItem.objects.filter(order__in=now_sent).exclude(shipped_quantity=None).update(shipped_quantity=None)


def _forget_replaced_parcels(updated: Sequence[Written]) -> None:
    """An order gives its parcels as `shipments` or in the short way, and the newer of the two holds."""
    listed = [pk for pk, order, _ in updated if order.shipments and not (order.carrier or order.tracking_number)]
    if listed:
        Order.objects.filter(pk__in=listed).update(carrier="", tracking_number="")
    short = {pk: order.tracking_number for pk, order, _ in updated if order.tracking_number and not order.shipments}
    if short:
        stored = set(Shipment.objects.filter(order__in=short).values_list("order", "tracking_number"))
        Shipment.objects.filter(order__in={pk for pk, _ in stored if (pk, short[pk]) not in stored}).delete()


def _write_items(cursor: Any, orders: Sequence[Written]) -> None:
    # Variants share a name, so an item is known by its SKU where both sides have one.
    earlier: dict[tuple[int, str | None, str | None], deque[Sequence[Any]]] = defaultdict(deque)
    for _, pk, *fields in sorted(_delete(cursor, _ITEMS, orders, ("id", "order_id", *ITEM_FIELDS))):
        name, sku = fields[:2]
        earlier[pk, name, None].append(fields)
        earlier[(pk, None, sku) if sku else (pk, name, "")].append(fields)
    rows = []
    for pk, order, _ in orders:
        for item in order.items:
            same = earlier.get((pk, None, item.sku)) or earlier.get((pk, item.name, "" if item.sku else None))
            kept = same.popleft() if same else _NEW_ITEM
            rows.append([pk, *[old if new is None else new for old, new in zip(kept, _given(item), strict=True)]])
    sql.insert(cursor, _ITEMS, ("order_id", *ITEM_FIELDS), rows)


def _given(item: ItemData) -> tuple[Any, ...]:
    """The values of `ITEM_FIELDS`, with `None` for what the item leaves out."""
    return (
        item.name,
        item.sku or None,
        item.given_quantity,
        sql.amount(item.price),
        item.final_sale,
        sql.json(item.options) if item.options else None,
        sql.amount(item.discount),
        item.requires_shipping,
        item.shipped_quantity,
        item.refunded_quantity,
        item.returned_quantity,
    )


def _write_shipments(cursor: Any, orders: Sequence[Written]) -> None:
    _delete(cursor, _SHIPMENTS, orders)
    rows = [
        (
            pk,
            *(text or "" for text in (parcel.carrier, parcel.tracking_number, parcel.tracking_url)),
            *(day and day.isoformat() for day in (parcel.shipped_at, parcel.estimated_delivery, parcel.delivered_at)),
            sql.json(parcel.items),
        )
        for pk, order, _ in orders
        for parcel in order.shipments
    ]
    sql.insert(cursor, _SHIPMENTS, ("order_id", *SHIPMENT_FIELDS, "items"), rows)


def _write_refunds(cursor: Any, orders: Sequence[Written]) -> None:
    _delete(cursor, _REFUNDS, orders)
    rows = [
        (pk, sql.amount(refund.amount), refund.refunded_at and refund.refunded_at.isoformat(), sql.json(refund.items))
        for pk, order, _ in orders
        for refund in order.refunds
    ]
    sql.insert(cursor, _REFUNDS, ("order_id", "amount", "refunded_at", "items"), rows)


def _delete(cursor: Any, table: str, orders: Sequence[Written], returning: Sequence[str] = ("id",)) -> list[Any]:
    if not (pks := [pk for pk, _, earlier_status in orders if earlier_status is not None]):
        return []
    query = f"DELETE FROM {table} WHERE order_id IN ({sql.marks(pks)}) RETURNING {', '.join(returning)}"  # noqa: S608
    cursor.execute(query, pks)
    return list(cursor.fetchall())
