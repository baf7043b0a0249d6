"""Exports orders as a CSV file in the plain layout."""

import csv
import re
from collections.abc import Iterator
from typing import IO, Any

from orders.files.layouts import OPTIONAL_COLUMNS, PLAIN_COLUMNS
from orders.models import Order
from orders.store import money

PAGE = 2000
COLUMNS = PLAIN_COLUMNS + OPTIONAL_COLUMNS

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_SOURCES = ["customer__external_id" if name == "customer_id" else name.replace("item_", "items__") for name in COLUMNS]


def export_orders(file: IO[str]) -> None:
    """Write all of the tenant's orders to the file. Needs the tenant's scope."""
    writer = csv.writer(file)
    writer.writerow(COLUMNS)
    writer.writerows([_cell(value) for value in row] for row in _rows())


def _rows() -> Iterator[list[Any]]:
    amounts, last = [COLUMNS.index("total"), COLUMNS.index("item_price")], 0
    while ids := list(Order.objects.filter(pk__gt=last).order_by("pk").values_list("pk", flat=True)[:PAGE]):
        page = Order.objects.filter(pk__range=(ids[0], last := ids[-1])).order_by("pk", "items__pk")
        for row in map(list, page.values_list(*_SOURCES)):
            for place in amounts:
                row[place] = money(row[place])
            yield row


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
