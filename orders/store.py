"""Writing orders in bulk. Plain SQL keeps each transaction, and so SQLite's one write lock, short."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.utils import timezone

from chatsite.tenants.models import Customer
from chatsite.tenants.scope import current_tenant
from orders import numbers
from orders.data import DATE_FIELDS, ItemData, OrderData
from orders.models import Order, OrderItem

BATCH = 400

_TEXTS = ("email", "carrier", "tracking_number", "currency", "shipping_address", "delivery_note")
_COLUMNS = (
    "tenant_id",
    "lookup_key",
    "number",
    "digits",
    "is_copy",
    "customer_id",
    "status",
    "total",
    *DATE_FIELDS,
    *_TEXTS,
)
_THOUSANDTH = Decimal("0.001")

_ORDERS, _ITEMS, _CUSTOMERS = (model._meta.db_table for model in (Order, OrderItem, Customer))
_KEPT_IF_EMPTY = ", ".join(
    [f"{name} = COALESCE(excluded.{name}, old.{name})" for name in ("customer_id", "total", *DATE_FIELDS)]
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
    fields: dict[str, Any] = {name: getattr(order, name) or None for name in ("status", *DATE_FIELDS, *_TEXTS)}
    return OrderData(order.number, total=money(order.total), items=items, **fields)


class Stored(NamedTuple):
    status: str
    customer_id: int | None
    email: str

    def owner_conflict(self, update: OrderData) -> str | None:
        """The number may have been used again, for someone else's order, which the old owner must not see."""
        if self.customer_id and not update.customer_id and update.email and self.email not in ("", update.email):
            return (
                f"{update.number} belongs to a customer under another address. "
                "Give its customer_id, or change or delete the order in the admin."
            )
        return None


def stored(keys: Collection[str]) -> dict[str, Stored]:
    query = f"SELECT lookup_key, status, customer_id, email FROM {_ORDERS} WHERE tenant_id = %s AND lookup_key IN"  # noqa: S608
    return {key: Stored(*fields) for key, *fields in _select(query, keys)}


def upsert(orders: Sequence[OrderData], *, is_copy: bool = True) -> None:
    """Add or update orders with distinct numbers, in one transaction. A new one needs a status."""
    tenant_id, connection = current_tenant(), connections[DEFAULT_DB_ALIAS]
    keys = [numbers.lookup_key(order.number) for order in orders]
    customers = _customers({str(order.customer_id) for order in orders if order.customer_id})
    rows = [
        (
            *(tenant_id, key, order.number, numbers.digits(order.number), is_copy),
            *(customers.get(str(order.customer_id)), order.status or "", _amount(order.total)),
            *((day := getattr(order, name)) and day.isoformat() for name in DATE_FIELDS),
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
    columns = "id, order_id, name, sku, quantity, price, final_sale"
    cursor.execute(f"DELETE FROM {_ITEMS} WHERE order_id IN ({_marks(orders)}) RETURNING {columns}", list(orders))  # noqa: S608
    # Variants share a name, so an item is known by its SKU where both sides have one.
    earlier: dict[tuple[int, str | None, str | None], deque[list[Any]]] = defaultdict(deque)
    for _, order_id, name, *fields in sorted(cursor.fetchall()):
        earlier[order_id, name, None].append(fields)
        earlier[(order_id, None, fields[0]) if fields[0] else (order_id, name, "")].append(fields)
    rows = []
    for order_id, order in orders.items():
        for item in order.items:
            same = earlier.get((order_id, None, item.sku)) or earlier.get(
                (order_id, item.name, "" if item.sku else None)
            )
            sku, quantity, price, final_sale = same.popleft() if same else ("", 1, None, False)
            quantity = quantity if item.given_quantity is None else item.given_quantity
            price = price if item.price is None else _amount(item.price)
            final_sale = final_sale if item.final_sale is None else item.final_sale
            rows.append((order_id, item.name, item.sku or sku, quantity, price, final_sale))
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
