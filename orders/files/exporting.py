"""Exports orders as a CSV file in the plain layout."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import IO, Any

from django.db.models import QuerySet

from orders.files.layouts.fields import EXPORTED, EXPORTED_AS
from orders.files.tables import cells
from orders.models import Order, OrderItem, Refund, Shipment
from orders.store import money, sql
from orders.store.reading import ITEM_FIELDS, refund_from, shipment_from

PAGE = 2000
COLUMNS = tuple(EXPORTED)

_OF_ITEMS = [f"item_{name}" for name in ITEM_FIELDS]
_LISTS = ("shipments", "refunds")
_OWN = [name for name in COLUMNS if not name.startswith(("item_", "address_")) and name not in ("customer_id", *_LISTS)]
_WRITERS: dict[type, Callable[[Any], Any]] = {
    str: lambda text: text and cells.escaped(text),
    bool: lambda flag: "yes" if flag else "no",
    Decimal: money,
    dict: lambda options: sql.json(options) if options else "",
}


def export_orders(file: IO[str]) -> None:
    """Write all of the tenant's orders to the file. Needs the tenant's scope."""
    writer = csv.writer(file)
    writer.writerow(EXPORTED_AS.get(name, name) for name in COLUMNS)
    last = 0
    orders = Order.objects.order_by("pk").values("pk", "customer__external_id", "address", *_OWN)
    while page := list(orders.filter(pk__gt=last)[:PAGE]):
        last = page[-1]["pk"]
        writer.writerows(map(row.get, COLUMNS) for row in _rows(page))


def _rows(orders: list[Any]) -> Iterator[dict[str, Any]]:
    of_these = {"order__gte": orders[0]["pk"], "order__lte": orders[-1]["pk"]}
    items = defaultdict(list)
    for pk, *values in OrderItem.objects.filter(**of_these).order_by("pk").values_list("order", *ITEM_FIELDS):
        items[pk].append(_cells(zip(_OF_ITEMS, values, strict=True)))
    shipments = _as_json(Shipment.objects.filter(**of_these), shipment_from)
    refunds = _as_json(Refund.objects.filter(**of_these), refund_from)
    for order in orders:
        pk = order["pk"]
        order["customer_id"] = order["customer__external_id"]
        order |= {f"address_{part}": text for part, text in (order.pop("address") or {}).items()}
        own = _cells(order.items())
        first, *others = items[pk] or [{}]
        # The lists can be long, so they are not repeated.
        yield own | first | {"shipments": shipments.get(pk), "refunds": refunds.get(pk)}
        for item in others:
            yield own | item


def _as_json(rows: QuerySet[Any], as_data: Callable[[Any], object]) -> dict[int, str]:
    lists = defaultdict(list)
    for row in rows.order_by("pk"):
        lists[row.order_id].append(as_data(row))
    return {pk: sql.json(parts) for pk, parts in lists.items()}


def _cells(values: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    return {
        name: write(value) if (write := _WRITERS.get(type(value))) else value
        for name, value in values
        if value is not None
    }
