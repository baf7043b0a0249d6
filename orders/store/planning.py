"""What writing some orders would do, and why it would be refused."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from django.db import DEFAULT_DB_ALIAS, connections

from chatsite.tenants.models import Customer
from orders import numbers
from orders.data import OrderData
from orders.models import Order
from orders.ownership import Owner
from orders.store import sql

_ORDERS, _CUSTOMERS = Order._meta.db_table, Customer._meta.db_table


class Stored(NamedTuple):
    pk: int
    status: str
    source_updated_at: datetime | None
    owner: Owner


class Change(NamedTuple):
    """What writing an order would do. An `outdated` one is older than what is stored, and is skipped."""

    kind: Literal["created", "updated", "replaced", "outdated"]
    stored: Stored | None
    key: str


class Refused(Exception):
    def __init__(self, position: int, field: str, reason: str) -> None:
        super().__init__(reason)
        self.position, self.field = position, field


class NumberTaken(Refused):
    """The number belongs to another customer's order. The caller adds how to ask for a replacement."""


def stored(keys: Collection[str], *, lock: bool = False) -> dict[str, Stored]:
    query = (
        "SELECT o.lookup_key, o.id, o.status, o.source_updated_at, "  # noqa: S608
        "coalesce(c.external_id, ''), o.email, coalesce(c.email, '') "
        f"FROM {_ORDERS} o LEFT JOIN {_CUSTOMERS} c ON c.id = o.customer_id WHERE o.tenant_id = %s AND o.lookup_key IN"
    )
    can_lock = connections[DEFAULT_DB_ALIAS].features.has_select_for_update
    ending = "ORDER BY o.id FOR UPDATE OF o" if lock and can_lock else ""
    rows = sql.select(query, keys, ending)
    return {key: Stored(pk, status, changed, Owner(*owner)) for key, pk, status, changed, *owner in rows}


def plan(orders: Sequence[OrderData], *, replace: bool = False, lock: bool = False) -> list[Change]:
    """What `upsert` would do with each order as things are now. Raises `Refused`."""
    keys = [numbers.lookup_key(order.number) for order in orders]
    known = stored(keys, lock=lock)
    named = {str(order.customer_id) for order in orders if order.customer_id} if known else set()
    query = f"SELECT external_id, email FROM {_CUSTOMERS} WHERE tenant_id = %s AND external_id IN"  # noqa: S608
    verified = dict(sql.select(query, named))
    changes = []
    for position, (key, order) in enumerate(zip(keys, orders, strict=True)):
        old = known.get(key)
        if old is None:
            change = Change("created", None, key)
        elif not old.owner.is_someone_else(_owner(order, verified)):
            change = Change("outdated" if _is_older(order, old) else "updated", old, key)
        elif replace:
            change = Change("replaced", old, key)
        else:
            reason = f"{order.number} is another customer's order: neither the id nor the address matches its owner's."
            raise NumberTaken(position, "customer_id" if order.customer_id else "email", reason)
        if change.kind in ("created", "replaced") and not order.status:
            raise Refused(position, "status", f"the new order {order.number} has no status.")
        changes.append(change)
    return changes


def _owner(order: OrderData, verified: dict[str, str]) -> Owner:
    customer_id = str(order.customer_id or "")
    return Owner(customer_id, order.email or "", verified.get(customer_id, ""))


def _is_older(order: OrderData, old: Stored) -> bool:
    if not (order.source_updated_at and old.source_updated_at):
        return False
    # SQLite gives the time without its zone, which is UTC.
    return order.source_updated_at < old.source_updated_at.replace(tzinfo=old.source_updated_at.tzinfo or UTC)
