"""Adding and updating orders in bulk."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.utils import timezone

from chatsite.tenants.models import Customer
from chatsite.tenants.scope import current_tenant
from chatsite.tenants.storage import locks
from orders import numbers
from orders.data import AMOUNT_FIELDS, DATE_FIELDS, OrderData
from orders.models import Order, OrderRequest
from orders.store import parts, sql
from orders.store.planning import Change, plan
from orders.store.reading import TEXT_FIELDS

_ORDERS = Order._meta.db_table
_NULL_IF_EMPTY = ("customer_id", "source_updated_at", *AMOUNT_FIELDS, *DATE_FIELDS)
_BLANK_IF_EMPTY = ("status", *TEXT_FIELDS)
_COLUMNS = ("tenant_id", "lookup_key", "number", "digits", "is_copy", "address", *_NULL_IF_EMPTY, *_BLANK_IF_EMPTY)
_UPDATES = [
    "is_copy = excluded.is_copy",
    # The fields of the old address must not outlive a new one that came on one line.
    "address = CASE WHEN excluded.address IS NULL AND excluded.shipping_address IN ('', old.shipping_address) "
    "THEN old.address ELSE excluded.address END",
    *(f"{name} = COALESCE(excluded.{name}, old.{name})" for name in _NULL_IF_EMPTY),
    *(f"{name} = COALESCE(NULLIF(excluded.{name}, ''), old.{name})" for name in _BLANK_IF_EMPTY),
]
_UPSERT = (
    f"INSERT INTO {_ORDERS} AS old ({', '.join(_COLUMNS)}) VALUES ({sql.marks(_COLUMNS)}) "  # noqa: S608
    f"ON CONFLICT (tenant_id, lookup_key) DO UPDATE SET {', '.join(_UPDATES)}"
)
_KEYS = f"SELECT id, lookup_key FROM {_ORDERS} WHERE tenant_id = %s AND lookup_key IN"  # noqa: S608


def upsert(
    orders: Sequence[OrderData],
    *,
    is_copy: bool = True,
    replace: bool = False,
    reconcile: Callable[[list[Change]], Sequence[OrderData]] | None = None,
) -> list[Change]:
    """Add or update orders with distinct numbers, all or none. Raises `Refused`.

    With `replace`, a stored order whose number now names someone else is deleted to make way. `reconcile` is called
    once the stored orders are locked, and gives what to write in the place of `orders`.
    """
    with transaction.atomic(savepoint=False):  # For a savepoint, SQLite copies every page that changes.
        locks.take_turns("orders", current_tenant())
        customers = _customers({str(order.customer_id) for order in orders if order.customer_id})
        changes = plan(orders, replace=replace, lock=True)
        if replaced := [change.stored.pk for change in changes if change.stored and change.kind == "replaced"]:
            detach_requests(replaced)
            Order.objects.filter(pk__in=replaced).delete()
        orders = reconcile(changes) if reconcile else orders
        current = [pair for pair in zip(orders, changes, strict=True) if pair[1].kind != "outdated"]
        _write(current, customers, is_copy)
    return changes


def detach_requests(order_pks: Collection[int]) -> None:
    """Detach the requests from orders that change owner. Closed ones are deleted, and open ones stay with staff."""
    requests = OrderRequest.objects.filter(order__in=order_pks)
    requests.exclude(closed_at=None).delete()
    requests.update(order=None)


def _write(orders: list[tuple[OrderData, Change]], customers: dict[str, int], is_copy: bool) -> None:
    tenant_id, connection = current_tenant(), connections[DEFAULT_DB_ALIAS]
    by_key = {numbers.lookup_key(order.number): (order, change) for order, change in orders}
    rows: list[Sequence[Any]] = [
        (tenant_id, key, order.number, numbers.digits(order.number), is_copy, *_values(order, customers, connection))
        for key, (order, _) in by_key.items()
    ]
    with connection.cursor() as cursor:
        cursor.executemany(_UPSERT, rows)
        written = []
        for pk, key in sql.select(_KEYS, by_key):
            order, change = by_key[key]
            earlier_status = change.stored.status if change.stored and change.kind == "updated" else None
            written.append(parts.Written(pk, order, earlier_status))
        parts.write(cursor, written)


def _values(order: OrderData, customers: dict[str, int], connection: Any) -> list[Any]:
    """The order's own columns, from `address` on."""
    texts = {name: getattr(order, name) or "" for name in _BLANK_IF_EMPTY}
    texts["shipping_address"] = order.address_line
    return [
        order.address and sql.json(order.address),
        customers[str(order.customer_id)] if order.customer_id else None,
        order.source_updated_at and connection.ops.adapt_datetimefield_value(order.source_updated_at),
        *[sql.amount(getattr(order, name)) for name in AMOUNT_FIELDS],
        *[(day := getattr(order, name)) and day.isoformat() for name in DATE_FIELDS],
        *texts.values(),
    ]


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
