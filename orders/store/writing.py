"""Adding and updating orders in bulk."""

from collections.abc import Callable, Collection, Iterator, Sequence
from operator import attrgetter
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
_UPDATES = [
    "is_copy = excluded.is_copy",
    # The fields of the old address must not outlive a new one that came on one line.
    "address = CASE WHEN excluded.address IS NULL AND excluded.shipping_address IN ('', old.shipping_address) "
    "THEN old.address ELSE excluded.address END",
    *(f"{name} = COALESCE(excluded.{name}, old.{name})" for name in _NULL_IF_EMPTY),
    *(f"{name} = COALESCE(NULLIF(excluded.{name}, ''), old.{name})" for name in _BLANK_IF_EMPTY),
]
_ON_CONFLICT = f"ON CONFLICT (tenant_id, lookup_key) DO UPDATE SET {', '.join(_UPDATES)}"
_CUSTOMER_COLUMNS = ("tenant_id", "external_id", "email", "is_active", "is_guest", "created_at")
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
    by_key = {change.key: (order, change) for order, change in orders}
    columns = _columns([order for order, _ in by_key.values()], customers)
    columns |= {"lookup_key": list(by_key), "is_copy": [is_copy] * len(by_key)}
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        sql.insert_columns(cursor, f"{_ORDERS} AS old", columns, _ON_CONFLICT)
        written = []
        for pk, key in sql.select(_KEYS, by_key):
            order, change = by_key[key]
            earlier_status = change.stored.status if change.stored and change.kind == "updated" else None
            written.append(parts.Written(pk, order, earlier_status))
        parts.write(cursor, written)


def _columns(orders: list[OrderData], customers: dict[str, int]) -> dict[str, Sequence[Any]]:
    """The orders' own values, column by column, which is much faster to work out than row by row."""

    def column(name: str) -> Iterator[Any]:
        return map(attrgetter(name), orders)

    adapt_time = connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value
    return {
        **{name: [text or "" for text in column(name)] for name in _BLANK_IF_EMPTY},
        **{name: sql.amounts(column(name)) for name in AMOUNT_FIELDS},
        **{name: [day and day.isoformat() for day in column(name)] for name in DATE_FIELDS},
        "tenant_id": [current_tenant()] * len(orders),
        "number": list(column("number")),
        "digits": list(map(numbers.digits, column("number"))),
        "customer_id": [customers[str(name)] if name else None for name in column("customer_id")],
        "address": [address and sql.json(address) for address in column("address")],
        "shipping_address": list(column("address_line")),
        "source_updated_at": [time and adapt_time(time) for time in column("source_updated_at")],
    }


def _customers(external_ids: set[str]) -> dict[str, int]:
    """Lock the customers with these ids, and return their keys.

    Missing ones are created with no address, since an order's is not verified.
    """
    known = locks.hold_customers(external_ids)
    while missing := external_ids - known.keys():
        connection = connections[DEFAULT_DB_ALIAS]
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        rows = [(current_tenant(), name, "", True, False, now) for name in sorted(missing)]
        with connection.cursor() as cursor:
            sql.insert(cursor, Customer._meta.db_table, _CUSTOMER_COLUMNS, rows, "ON CONFLICT DO NOTHING")
        known |= locks.hold_customers(missing)
    return known
