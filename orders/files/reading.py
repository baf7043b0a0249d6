"""What the child process does: it checks a whole file, and only then gives its orders."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import IO

from chatsite.runtime import disk
from orders import numbers
from orders.files import cells, damage
from orders.files.cells import FileFault, Reader, Spelling
from orders.files.columns import CellFault
from orders.files.gathering import Gatherer
from orders.files.layouts import LAYOUTS, PLAIN_COLUMNS, Layout
from orders.files.sheets import ReadProgress, Sheet, read_sheets

ROWS_BETWEEN_REPORTS = 2000


def read_orders(path: Path, spelling: Spelling, months: dict[str, int]) -> Iterator[ReadProgress | bytes]:
    """Yields how far it has read, and then batches of orders. Raises `FileFault`."""
    try:
        with closing(sqlite3.connect("")) as scratch, path.open("rb") as file:
            gatherer, size, layout = Gatherer(scratch), path.stat().st_size, None
            for layout, sheet in _layouts(
                file, Reader(spelling, months, lambda kind: _samples(path, kind, spelling)), spelling
            ):
                for _ in _read_sheet(layout, sheet, gatherer):
                    yield ReadProgress(layout.title, file.tell() / size)
            if layout is None:
                raise FileFault(
                    "No header was recognised. The file must be a Shopify or WooCommerce order export, or have the "
                    f"column number and others of: {', '.join(PLAIN_COLUMNS[1:])}."
                )
            yield ReadProgress(layout.title, 1)
            yield from gatherer.batches()
    except OSError as error:
        raise FileFault(f"{path}: {error.strerror}.") from None
    except sqlite3.OperationalError as error:
        raise FileFault(disk.temporary_file_fault(error)) from None


def _layouts(file: IO[bytes], reader: Reader, spelling: Spelling) -> Iterator[tuple[Layout, Sheet]]:
    for sheet in read_sheets(file, lambda row: any(layout.fits(row) for layout in LAYOUTS), spelling.encoding):
        yield next(layout for layout in LAYOUTS if layout.fits(sheet.header))(sheet.header, reader), sheet


def _samples(path: Path, kind: str, spelling: Spelling) -> Iterator[str]:
    with path.open("rb") as file:
        for layout, sheet in _layouts(file, Reader(Spelling(), {}, lambda kind: ()), spelling):
            for _, layout.row in sheet.rows:
                yield from filter(None, map(layout.get, layout.kinds[kind]))


def _read_sheet(layout: Layout, sheet: Sheet, gatherer: Gatherer) -> Iterator[None]:
    """Give a sheet's rows to the gatherer. It yields now and then, so that progress can be reported."""
    gatherer.begin_section(knows_delivery=layout.knows_delivery)
    lengths, order_number = damage.RowLengths(sheet.header), ""
    layout.row = sheet.header
    damage.check_for_swallowed_rows(layout, sheet.header_number)
    for number, row in sheet.rows:
        layout.row = row
        if row == sheet.header:
            lengths.finish()
            lengths = damage.RowLengths(sheet.header)
            gatherer.begin_section(knows_delivery=layout.knows_delivery)
        elif any(map(str.strip, row)):
            damage.check_for_swallowed_rows(layout, number)
            if _is_remark(layout):
                damage.check_remark(layout, number, order_number, is_ended=sheet.is_row_ended())
            else:
                lengths.note(number, row, is_ended=sheet.is_row_ended())
                order_number = _add_row(layout, number, gatherer)
        if number % ROWS_BETWEEN_REPORTS == 0:
            yield
    lengths.finish()


def _is_remark(layout: Layout) -> bool:
    """Whether the row is a line of totals or a note beneath the table."""
    filled = [cell for cell in layout.row if cell.strip()]
    if cells.name_of(filled[0]) in ("total", "totals", "sum", "grandtotal", "subtotal"):
        return not any(map(str.isdigit, layout.get(layout.key) or ""))
    return len(filled) == 1 and len(filled[0].split()) > 2


def _add_row(layout: Layout, row: int, gatherer: Gatherer) -> str:
    try:
        if not (number := layout.get(layout.key, cells.identifier)):
            raise CellFault(layout.key, "it is empty")
        if not numbers.is_plausible(number):
            raise CellFault(layout.key, f"{number[:80]!r} is not an order number: {numbers.RULE}")
        if (given := layout.order()) is not None:
            gatherer.add(row, number, given, layout.items())
    except CellFault as fault:
        raise FileFault(f"Row {row}, {fault}.") from None
    return number
