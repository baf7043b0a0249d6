"""Writing orders in bulk. Plain SQL keeps each transaction, and so SQLite's one write lock, short."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.utils import timezone

from chatsite.tenants.models import Customer
from chatsite.tenants.scope import current_tenant
from chatsite.tenants.storage import locks
from orders import numbers
from orders.data import DATE_FIELDS, ItemData, OrderData, StoredItem, StoredOrder
from orders.models import Order, OrderItem, OrderRequest
from orders.ownership import Owner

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
    """An amount with two decimals, unless it needs the third that is stored for a few currencies."""
    return amount if amount is None or amount != (rounded := round(amount, 2)) else rounded


def as_data(order: Order) -> OrderData:
    """A stored order as `OrderData`, without its customer's id. Prefetch its items."""
    items: list[ItemData] = [
        StoredItem(item.name, item.sku, item.quantity, money(item.price), item.final_sale or None)
        for item in sorted(order.items.all(), key=lambda item: item.pk)
    ]
    fields: dict[str, Any] = {name: getattr(order, name) or None for name in ("status", *DATE_FIELDS, *_TEXTS)}
    return StoredOrder(order.number, total=money(order.total), items=items, **fields)


class Stored(NamedTuple):
    pk: int
    status: str
    owner: Owner


class Change(NamedTuple):
    """What writing an order would do."""

    kind: Literal["created", "updated", "replaced"]
    stored: Stored | None


class Refused(Exception):
    def __init__(self, position: int, field: str, reason: str) -> None:
        super().__init__(reason)
        self.position, self.field = position, field


class NumberTaken(Refused):
    """The number belongs to another customer's order. The caller adds how to ask for a replacement."""


def stored(keys: Collection[str], *, lock: bool = False) -> dict[str, Stored]:
    query = (
        "SELECT o.lookup_key, o.id, o.status, coalesce(c.external_id, ''), o.email, coalesce(c.email, '') "  # noqa: S608
        f"FROM {_ORDERS} o LEFT JOIN {_CUSTOMERS} c ON c.id = o.customer_id WHERE o.tenant_id = %s AND o.lookup_key IN"
    )
    can_lock = connections[DEFAULT_DB_ALIAS].features.has_select_for_update
    ending = "ORDER BY o.id FOR UPDATE OF o" if lock and can_lock else ""
    return {key: Stored(pk, status, Owner(*owner)) for key, pk, status, *owner in _select(query, keys, ending)}


def plan(orders: Sequence[OrderData], *, replace: bool = False, lock: bool = False) -> list[Change]:
    """What `upsert` would do with each order as things are now. Raises `Refused`."""
    keys = [numbers.lookup_key(order.number) for order in orders]
    known = stored(keys, lock=lock)
    named = {str(order.customer_id) for order in orders if order.customer_id} if known else set()
    query = f"SELECT external_id, email FROM {_CUSTOMERS} WHERE tenant_id = %s AND external_id IN"  # noqa: S608
    verified = dict(_select(query, named))
    changes = []
    for position, (key, order) in enumerate(zip(keys, orders, strict=True)):
        customer_id, old = str(order.customer_id or ""), known.get(key)
        owner = Owner(customer_id, order.email or "", verified.get(customer_id, ""))
        if old is None:
            change = Change("created", None)
        elif not old.owner.is_someone_else(owner):
            change = Change("updated", old)
        elif replace:
            change = Change("replaced", old)
        else:
            reason = f"{order.number} is another customer's order: neither the id nor the address matches its owner's."
            raise NumberTaken(position, "customer_id" if customer_id else "email", reason)
        if change.kind != "updated" and not order.status:
            raise Refused(position, "status", f"the new order {order.number} has no status.")
        changes.append(change)
    return changes


def upsert(orders: Sequence[OrderData], *, is_copy: bool = True, replace: bool = False) -> list[Change]:
    """Add or update orders with distinct numbers, all or none. Raises `Refused`.

    With `replace`, a stored order whose number now names someone else is deleted to make way.
    """
    with transaction.atomic(savepoint=False):  # For a savepoint, SQLite copies every page that changes.
        locks.take_turns("orders", current_tenant())
        customers = _customers({str(order.customer_id) for order in orders if order.customer_id})
        changes = plan(orders, replace=replace, lock=True)
        if replaced := [change.stored.pk for change in changes if change.stored and change.kind == "replaced"]:
            detach_requests(replaced)
            Order.objects.filter(pk__in=replaced).delete()
        _write(orders, customers, is_copy)
    return changes


def detach_requests(order_pks: Collection[int]) -> None:
    """Detach the requests from orders that change owner. Closed ones are deleted, and open ones stay with staff."""
    requests = OrderRequest.objects.filter(order__in=order_pks)
    requests.exclude(closed_at=None).delete()
    requests.update(order=None)


def _write(orders: Sequence[OrderData], customers: dict[str, int], is_copy: bool) -> None:
    tenant_id, connection = current_tenant(), connections[DEFAULT_DB_ALIAS]
    keys = [numbers.lookup_key(order.number) for order in orders]
    rows = [
        (
            *(tenant_id, key, order.number, numbers.digits(order.number), is_copy),
            *(
                customers[str(order.customer_id)] if order.customer_id else None,
                order.status or "",
                _amount(order.total),
            ),
            *((day := getattr(order, name)) and day.isoformat() for name in DATE_FIELDS),
            *(getattr(order, name) or "" for name in _TEXTS),
        )
        for key, order in zip(keys, orders, strict=True)
    ]
    with connection.cursor() as cursor:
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
    """Lock the customers with these ids, and return their keys.

    Missing ones are created with no address, since an order's is not verified.
    """
    known = locks.hold_customers(external_ids)
    while missing := external_ids - known.keys():
        now = timezone.now()
        new = [Customer(tenant_id=current_tenant(), external_id=name, created_at=now) for name in missing]
        Customer.objects.bulk_create(new, ignore_conflicts=True)
        known |= locks.hold_customers(missing)
    return known


def _select(query: str, values: Collection[str], ending: str = "") -> list[Any]:
    if not values:
        return []
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(f"{query} ({_marks(values)}) {ending}", [current_tenant(), *values])
        return list(cursor.fetchall())


def _marks(values: Iterable[Any]) -> str:
    return ", ".join("%s" for _ in values)


def _amount(amount: Decimal | None) -> str | None:
    return None if amount is None else str(amount.quantize(_THOUSANDTH))
