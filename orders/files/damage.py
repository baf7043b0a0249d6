"""Signs that rows were cut short, or ran together, in a file that still parses as CSV."""

import csv
import re
from collections.abc import Iterator

from orders import numbers
from orders.files.layouts.base import Layout
from orders.files.layouts.fields import Fields
from orders.files.tables import cells
from orders.files.tables.cells import FileFault
from orders.files.tables.columns import CellFault
from orders.files.tables.sheets import DELIMITERS

# An e-mail address, a date, an amount or a status that is no column's name.
_ORDER_VALUE = re.compile(
    r"[^@\s]++@[^@\s]++|\d{4}-\d\d-\d\d.*+|\d++[.,]\d\d|processing|awaiting_payment|partially_shipped|unfulfilled"
)


def has_order_values(row: list[str]) -> bool:
    return any(_ORDER_VALUE.fullmatch(cell.strip()) for cell in row)


class RowLengths:
    """Checks the number of cells in each row under one header.

    Some programs leave out every row's trailing empty cells and some add one, so a row is compared with the others.
    """

    def __init__(self, header: list[str]) -> None:
        if has_order_values(header):
            raise FileFault("The header holds an order's values. The line break after it may be missing.")
        self._width = len(header)
        self._named = max(place for place, name in enumerate(header, 1) if name.strip())
        self._count = self._last = 0
        self._short_count = self._last_short = 0
        self._long_count = self._last_long = 0
        self._keeps_empty_cells = False

    def note(self, number: int, row: list[str], *, is_ended: bool) -> None:
        self._count += 1
        self._last = number
        if len(row) < self._named:
            if not is_ended:
                raise _cut_off(number, is_last=True)
            self._short_count += 1
            self._last_short = number
        elif len(row) > self._width:
            if any(map(str.strip, row[self._width :])):
                raise _too_long(number)
            self._long_count += 1
            self._last_long = number
        elif not row[self._named - 1]:
            self._keeps_empty_cells = True

    def finish(self) -> None:
        is_last = self._last_short == self._last
        if self._short_count == 1 and (is_last or self._keeps_empty_cells):
            raise _cut_off(self._last_short, is_last=is_last)
        if 0 < self._long_count < self._count:
            raise _too_long(self._last_long)


def _cut_off(number: int, *, is_last: bool) -> FileFault:
    return FileFault(
        f"Row {number}{', the last,' if is_last else ''} has fewer cells than the header. It may be cut off. "
        "If it is whole, add its empty cells."
    )


def _too_long(number: int) -> FileFault:
    return FileFault(f"Row {number} has more cells than the header. A cell may lack its quotation marks.")


def check_for_swallowed_rows(layout: Layout, number: int) -> None:
    """Refuse a cell that holds other rows. Two stray quotation marks make one valid cell of all that lies between."""
    text = "".join(layout.row)
    if "\n" not in text and "\r" not in text:
        return
    row = list(layout.row)
    with_breaks = [place for place, cell in enumerate(row) if "\n" in cell or "\r" in cell]
    if any(_has_swallowed(layout, row[:place], row[place], row[place + 1 :]) for place in with_breaks):
        raise FileFault(
            f"Row {number} has a cell that holds other rows of the file. A quotation mark may be left open."
        )


def _has_swallowed(layout: Layout, before: list[str], cell: str, after: list[str]) -> bool:
    lines = cell.splitlines()
    if len(lines) < 2:
        return False
    own_number = layout.get(layout.key) or ""
    if after and not any(_as_order(layout, before + rest) for rest in _splits(lines[0], least_cells=2)):
        # The first line does not end this row, so the cells that follow are its own and prove nothing.
        own_number, after = "", []
    return any(_holds_an_order(layout, line, own_number, least_cells=len(before) + 1, rest=after) for line in lines[1:])


def check_remark(layout: Layout, number: int, last_order: str, *, is_ended: bool) -> None:
    """Refuse a row that would be skipped as a remark, but looks like what is left of an order."""
    first, *others = layout.row
    if any(_holds_an_order(layout, line, last_order, least_cells=2, rest=[]) for line in first.splitlines()):
        raise FileFault(f"Row {number} has all its values in one cell. Its quotation marks or separators are wrong.")
    if not others and not is_ended and not layout.get(layout.key):
        raise _cut_off(number, is_last=True)


def _holds_an_order(layout: Layout, line: str, known_number: str, *, least_cells: int, rest: list[str]) -> bool:
    """Whether a line of text reads as a row. An address has commas and digits too, so that is not enough."""
    for row in _splits(line, least_cells):
        if order := _as_order(layout, row + rest):
            is_alike = re.sub(r"\d", "0", order["number"]) == re.sub(r"\d", "0", known_number)
            if is_alike or order.get("status") or order.get("email"):
                return True
    return False


def _splits(line: str, least_cells: int) -> Iterator[list[str]]:
    for delimiter in DELIMITERS:
        if line.count(delimiter) >= max(least_cells - 1, 1):
            yield next(csv.reader([line], delimiter=delimiter))


def _as_order(layout: Layout, row: list[str]) -> Fields | None:
    own_row, layout.row = layout.row, row
    try:
        number = layout.get(layout.key, cells.identifier) or ""
        return (layout.order() or {}) | {"number": number} if numbers.is_plausible(number) else None
    except CellFault:
        return None
    finally:
        layout.row = own_row
