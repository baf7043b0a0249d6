"""Writes the items, parcels and refunds of orders. A list that is given replaces the stored one."""

from collections import defaultdict, deque
from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import F

from orders.data import ItemData, OrderData
from orders.models import Order, OrderItem, Refund, Shipment
from orders.store import sql
from orders.store.reading import ITEM_FIELDS, SHIPMENT_FIELDS

_ITEMS, _SHIPMENTS, _REFUNDS = (model._meta.db_table for model in (OrderItem, Shipment, Refund))
_AS_GIVEN = ("name", "final_sale", "requires_shipping", "shipped_quantity", "refunded_quantity", "returned_quantity")
# For a new item that does not give them.
_NEW_ITEM = {"sku": "", "quantity": 1, "final_sale": False, "options": "", "requires_shipping": True}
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
    now_sent = {
        pk: order
        for pk, order, earlier in updated
        if earlier in _NOT_ALL_SENT and order.status in ("shipped", "delivered")
    }
    if not now_sent:
        return
    OrderItem.objects.filter(order__in=now_sent).exclude(shipped_quantity=None).update(shipped_quantity=None)
    # So would the parcels from before. But with a refund, the rest may have been taken out instead.
    no_news = [pk for pk, order in now_sent.items() if not (order.shipments or order.refunds)]
    with_parcels = Shipment.objects.filter(order__in=no_news).values("order")
    OrderItem.objects.filter(order__in=with_parcels).update(shipped_quantity=F("quantity"))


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
    items = [item for each in orders for item in each.order.items]
    columns = {"order_id": [pk for pk, order, _ in orders for _ in order.items], **_given(items)}
    for position, (pk, item) in enumerate(zip(columns["order_id"], items, strict=True) if earlier else ()):
        if same := earlier.get((pk, None, item.sku)) or earlier.get((pk, item.name, "" if item.sku else None)):
            for name, old in zip(ITEM_FIELDS, same.popleft(), strict=True):
                if columns[name][position] is None:
                    columns[name][position] = old
    for name, default in _NEW_ITEM.items():
        columns[name] = [default if value is None else value for value in columns[name]]
    sql.insert_columns(cursor, _ITEMS, columns)


def _given(items: Sequence[ItemData]) -> dict[str, list[Any]]:
    """The columns of `ITEM_FIELDS`, with `None` for what an item leaves out."""
    return {
        **{name: list(map(attrgetter(name), items)) for name in _AS_GIVEN},
        "sku": [item.sku or None for item in items],
        "quantity": [item.given_quantity for item in items],
        **{name: sql.amounts(map(attrgetter(name), items)) for name in ("price", "discount")},
        "options": [sql.json(item.options) if item.options else None for item in items],
    }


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
