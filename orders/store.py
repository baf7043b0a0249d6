"""Writing orders in bulk. Plain SQL keeps each transaction, and so SQLite's one write lock, short."""

from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.utils import timezone

from chatsite.tenants.models import Customer
from chatsite.tenants.scope import current_tenant
from orders import numbers
from orders.data import ItemData, OrderData
from orders.models import Order, OrderItem

BATCH = 400

_TEXTS = ("email", "carrier", "tracking_number", "currency", "shipping_address", "delivery_note")
_DATES = ("placed_at", "shipped_at", "estimated_delivery", "delivered_at")
_COLUMNS = (
    "tenant_id",
    "lookup_key",
    "number",
    "digits",
    "is_copy",
    "customer_id",
    "status",
    "total",
    *_DATES,
    *_TEXTS,
)
_THOUSANDTH = Decimal("0.001")

_ORDERS, _ITEMS, _CUSTOMERS = (model._meta.db_table for model in (Order, OrderItem, Customer))
_KEPT_IF_EMPTY = ", ".join(
    [f"{name} = COALESCE(excluded.{name}, old.{name})" for name in ("customer_id", "total", *_DATES)]
    + [f"{name} = COALESCE(NULLIF(excluded.{name}, ''), old.{name})" for name in ("status", *_TEXTS)]
)


def money(amount: Decimal | None) -> Decimal | None:
    """Three decimals are stored for the few currencies that have them."""
    return amount if amount is None or amount != (rounded := round(amount, 2)) else rounded


def as_data(order: Order) -> OrderData:
    """Without its customer's id. Prefetch the items."""
    items = [
        ItemData(item.name, item.sku, item.quantity, money(item.price), item.final_sale or None)
        for item in sorted(order.items.all(), key=lambda item: item.pk)
    ]
    fields: dict[str, Any] = {name: getattr(order, name) or None for name in ("status", *_DATES, *_TEXTS)}
    return OrderData(order.number, total=money(order.total), items=items, **fields)


def stored_statuses(keys: Collection[str]) -> dict[str, str]:
    return dict(_select(f"SELECT lookup_key, status FROM {_ORDERS} WHERE tenant_id = %s AND lookup_key IN", keys))  # noqa: S608


def upsert(orders: Sequence[OrderData], *, is_copy: bool = True) -> None:
    """Add or update orders with distinct numbers, in one transaction. A new one needs a status."""
    tenant_id, connection = current_tenant(), connections[DEFAULT_DB_ALIAS]
    keys = [numbers.lookup_key(order.number) for order in orders]
    customers = _customers({str(order.customer_id) for order in orders if order.customer_id})
    rows = [
        (
            *(tenant_id, key, order.number, numbers.digits(order.number), is_copy),
            *(customers.get(str(order.customer_id)), order.status or "", _amount(order.total)),
            *((day := getattr(order, name)) and day.isoformat() for name in _DATES),
            *(getattr(order, name) or "" for name in _TEXTS),
        )
        for key, order in zip(keys, orders, strict=True)
    ]
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {_ORDERS} AS old ({', '.join(_COLUMNS)}) VALUES ({_marks(_COLUMNS)}) "  # noqa: S608
            f"ON CONFLICT (tenant_id, lookup_key) DO UPDATE SET is_copy = excluded.is_copy, {_KEPT_IF_EMPTY}",
            rows,
        )
        with_items = {key: order for key, order in zip(keys, orders, strict=True) if order.items}
        ids = _select(f"SELECT id, lookup_key FROM {_ORDERS} WHERE tenant_id = %s AND lookup_key IN", with_items)  # noqa: S608
        if ids:
            _replace_items(cursor, {pk: with_items[key] for pk, key in ids})


def _replace_items(cursor: Any, orders: dict[int, OrderData]) -> None:
    cursor.execute(
        f"DELETE FROM {_ITEMS} WHERE order_id IN ({_marks(orders)}) RETURNING order_id, name, sku, price, final_sale",  # noqa: S608
        list(orders),
    )
    earlier = {(order_id, name): rest for order_id, name, *rest in cursor.fetchall()}
    rows = []
    for order_id, order in orders.items():
        for item in order.items:
            sku, price, final_sale = earlier.get((order_id, item.name), ("", None, False))
            price = price if item.price is None else _amount(item.price)
            final_sale = final_sale if item.final_sale is None else item.final_sale
            rows.append((order_id, item.name, item.sku or sku, item.quantity, price, final_sale))
    cursor.executemany(
        f"INSERT INTO {_ITEMS} (order_id, name, sku, quantity, price, final_sale) VALUES ({_marks(range(6))})",  # noqa: S608
        rows,
    )


def _customers(external_ids: set[str]) -> dict[str, int]:
    """Missing ones are created with no address, since an order's is not verified."""
    query = f"SELECT external_id, id FROM {_CUSTOMERS} WHERE tenant_id = %s AND external_id IN"  # noqa: S608
    known = dict(_select(query, external_ids))
    if missing := external_ids - known.keys():
        now = timezone.now()
        new = [Customer(tenant_id=current_tenant(), external_id=name, created_at=now) for name in missing]
        Customer.objects.bulk_create(new, ignore_conflicts=True)
        known |= dict(_select(query, missing))
    return known


def _select(query: str, values: Collection[str]) -> list[Any]:
    if not values:
        return []
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(f"{query} ({_marks(values)})", [current_tenant(), *values])
        return list(cursor.fetchall())


def _marks(values: Iterable[Any]) -> str:
    return ", ".join("%s" for _ in values)


def _amount(amount: Decimal | None) -> str | None:
    return None if amount is None else str(amount.quantize(_THOUSANDTH))
