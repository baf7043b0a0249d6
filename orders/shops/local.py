"""Orders in this database. A change to a copy of the shop's own order becomes a request for staff."""

from collections.abc import Callable
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from agents.core import Refusal, RunContext
from chatsite.runtime import database
from chatsite.tenants.storage import prepared
from orders import numbers
from orders.data import DATE_FIELDS, ItemData, OrderData, StoredItem, StoredOrder
from orders.models import Order, OrderRequest
from orders.ownership import owned_by
from orders.shops import requests
from orders.shops.base import LISTED_ORDERS, Action, Found, Outcome, check_number, not_found
from orders.store import money

_FIELDS = ("number", "status", *DATE_FIELDS, "carrier", "tracking_number", "currency")
_ITEM_FIELDS = ("name", "sku", "quantity", "price", "final_sale")


def _requests_on(order_id: Any, number: Any, customer_id: Any) -> QuerySet[OrderRequest]:
    """The requests on an order. One without an order row, as after a connector or a re-import, matches by number."""
    return OrderRequest.objects.filter(Q(order=order_id) | Q(order=None, order_number=number, customer=customer_id))


def _with_digits() -> QuerySet[Order, Any]:
    slots = prepared.slots(Order, "customer", "email", "digits")
    orders = Order.objects.filter(owned_by(slots["customer"], slots["email"]), digits=slots["digits"])
    on_it = _requests_on(OuterRef("pk"), OuterRef("number"), slots["customer"])
    orders = orders.annotate(has_requests=Exists(on_it))
    columns = ("id", "has_requests", "total", *_FIELDS, *(f"items__{name}" for name in _ITEM_FIELDS))
    rows: QuerySet[Order, Any] = orders.order_by("items__pk").values(*columns)
    return rows


_rows_with_digits = prepared.Select(_with_digits)


class LocalShop:
    def __init__(self, context: RunContext) -> None:
        self._context = context

    async def find(self, number: str) -> Found:
        return await database.read(lambda: _found(self._rows(number), self._context.customer_id))

    async def latest(self) -> tuple[list[OrderData], int]:
        def load() -> tuple[list[OrderData], int]:
            orders = Order.objects.filter(owned_by(self._context.customer_id, self._context.email))
            newest = orders.order_by("-placed_at", "-pk").values("number", "status", "placed_at")[:LISTED_ORDERS]
            count = len(newest) if len(newest) < LISTED_ORDERS else orders.count()
            return [StoredOrder(**row) for row in newest], count  # type: ignore[arg-type]

        return await database.read(load)

    async def act(self, number: str, check: Callable[[Found], Action]) -> tuple[OrderData, Action, Outcome]:
        def apply() -> tuple[OrderData, Action, Outcome]:
            order = Order.objects.select_for_update().filter(pk=self._rows(number)[0]["id"]).first()
            if order is None:  # It was erased or replaced while this waited for its lock.
                raise not_found()
            found = _found(self._rows(number), self._context.customer_id)
            action = check(found)
            if action.kind == OrderRequest.Kind.ADDRESS:
                requests.withdraw_addresses(_requests_on(order.pk, order.number, self._context.customer_id))
            if order.is_copy or action.kind == OrderRequest.Kind.RETURN:
                action.record(self._context, order.number, order=order)
            else:
                order.apply(action.kind, action.address)
            return found.order, action, "requested" if order.is_copy else "done"

        return await database.write(apply)

    def _rows(self, number: str) -> list[dict[str, Any]]:
        check_number(number)
        context = self._context
        rows = _rows_with_digits(customer=context.customer_id, email=context.email, digits=numbers.digits(number))
        meant = numbers.meant(number, dict.fromkeys(row["number"] for row in rows))
        if len(meant) > 1:
            raise Refusal("several_orders", f"That could be {' or '.join(meant[:5])}. Which one is meant?")
        if not meant:
            raise not_found()
        return [row for row in rows if row["number"] == meant[0]]


def _found(rows: list[dict[str, Any]], customer_id: int) -> Found:
    first = rows[0]
    items: list[ItemData] = [
        StoredItem(
            row["items__name"],
            row["items__sku"],
            row["items__quantity"],
            money(row["items__price"]),
            row["items__final_sale"],
        )
        for row in rows
        if row["items__name"]
    ]
    order = StoredOrder(**{name: first[name] for name in _FIELDS}, total=money(first["total"]), items=items)
    if not first["has_requests"]:
        return Found(order)
    return Found(order, list(_requests_on(first["id"], order.number, customer_id).filter(requests.STANDING)))
