"""What the child process does: it checks a whole file, and only then gives its products."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import msgspec

from orders.data.products import MAX_VARIANTS, ProductData
from orders.files import damage, remarks
from orders.files.products import skus
from orders.files.products.layout import Gathered, ProductLayout, Shop
from orders.files.products.plain import Plain
from orders.files.products.shopify import Shopify
from orders.files.products.woocommerce import WooCommerce
from orders.files.tables.cells import FileFault, Reader, Spelling
from orders.files.tables.columns import CellFault
from orders.files.tables.sheets import DELIMITERS, ReadProgress, Sheet, read_sheets

LAYOUTS: tuple[type[ProductLayout], ...] = (Shopify, WooCommerce, Plain)
ROWS_BETWEEN_REPORTS = 2000
ROWS_IN_A_BATCH = 500


class Findings(NamedTuple):
    """What the user should know of a file that could be read."""

    layout: str
    notes: dict[str, int]
    unread_columns: list[str]
    encoding: str
    """The one that the user gave, if it was needed."""


def read_products(
    path: Path, spelling: Spelling, months: dict[str, int], shop: Shop
) -> Iterator[ReadProgress | Findings | bytes]:
    """Yields how far it has read, its findings, and then batches of products. Raises `FileFault`."""
    layout, gathered, encoding = None, Gathered(), ""
    try:
        with path.open("rb") as file:
            reader = Reader(spelling, months, lambda kind: _samples(path, kind, spelling, shop))
            for sheet in _sheets(file, spelling):
                if layout and type(layout) is not _kind_of(sheet):
                    raise FileFault("The file has tables of two kinds. Import each by itself.")
                layout, encoding = _kind_of(sheet)(sheet.header, reader, shop, gathered), sheet.encoding or encoding
                for _ in _read_sheet(layout, sheet):
                    yield ReadProgress(layout.title, file.tell() / path.stat().st_size)
    except OSError as error:
        raise FileFault(f"{path}: {error.strerror}.") from None
    if layout is None:
        others = ", ".join(name for name in Plain.COLUMNS if name not in Plain.NEEDS)
        raise FileFault(
            "No header was recognised. The file must be a Shopify or WooCommerce product export in English, or have "
            f"the columns name and price, and any of: {others}."
        )
    layout.finish()
    skus.make_distinct(layout)
    batches = list(_batches(layout))
    yield Findings(layout.title, dict(layout.notes), layout.unread_columns, encoding)
    yield from batches


def _sheets(file: IO[bytes], spelling: Spelling) -> Iterator[Sheet]:
    return read_sheets(file, lambda row: any(layout.fits(row) for layout in LAYOUTS), spelling.encoding)


def _kind_of(sheet: Sheet) -> type[ProductLayout]:
    return next(layout for layout in LAYOUTS if layout.fits(sheet.header))


def _samples(path: Path, kind: str, spelling: Spelling, shop: Shop) -> Iterator[str]:
    with path.open("rb") as file:
        for sheet in _sheets(file, spelling):
            layout = _kind_of(sheet)(sheet.header, Reader(Spelling(), {}, lambda kind: ()), shop, Gathered())
            for _, layout.row in sheet.rows:
                yield from filter(None, map(layout.cell, layout.PRICES if kind == "amount" else layout.DATES))


def _read_sheet(layout: ProductLayout, sheet: Sheet) -> Iterator[None]:
    """Give a sheet's rows to the layout. It yields now and then, so that progress can be reported."""
    lengths = damage.RowLengths(sheet.header)
    for number, row in sheet.rows:
        layout.row, layout.where = row, f"Row {number} of {sheet.name}" if sheet.name else f"Row {number}"
        if row != sheet.header and any(map(str.strip, row)):
            _check_for_swallowed_rows(layout)
            if _is_remark(row) and not layout.cell("sku"):
                layout.notes["remarks"] += 1
                continue
            lengths.note(number, row, is_ended=sheet.is_row_ended())
            try:
                layout.add_row()
            except CellFault as fault:
                raise FileFault(f"{layout.where}, {str(fault).removesuffix('.')}.") from None
        if number % ROWS_BETWEEN_REPORTS == 0:
            yield
    lengths.finish()


def _is_remark(row: list[str]) -> bool:
    """Whether the row is a line of totals or a note beneath the table."""
    filled = [cell for cell in row if cell.strip()]
    is_total = bool(remarks.TOTALS.fullmatch(filled[0].strip())) and len(filled) <= len(row) // 2 + 1
    return is_total or len(filled) == 1 and len(filled[0].split()) > 2


def _check_for_swallowed_rows(layout: ProductLayout) -> None:
    """Refuse a cell that holds other rows. Two stray quotation marks make one valid cell of all that lies between."""
    width, price = len(layout.header), layout.place_of(layout.column["price"]) or 0
    for place, cell in enumerate(layout.row):
        is_alone = len(layout.row) == 1
        for delimiter in DELIMITERS if is_alone or "\n" in cell else "":
            if cell.count(delimiter) >= width - 1:
                rows = list(filter(None, csv.reader(io.StringIO(cell, newline=""), delimiter=delimiter)))
                rows[0][:0] = layout.row[:place]
                rows[-1] += layout.row[place + 1 :]
                if all(len(row) == width for row in rows) and any(
                    row[price][:1].isdigit() for row in rows[:-1] or rows
                ):
                    raise FileFault(f"{layout.where} has a cell that holds whole rows. A quotation mark may be astray.")


def _batches(layout: ProductLayout) -> Iterator[bytes]:
    batch, rows = [], 0
    for product_id, draft in layout.drafts.items():
        if "name" not in draft.fields:
            raise FileFault(f"{draft.row}, column {layout.column['name']}: no row gives {product_id!r} a name.")
        if len(draft.offers) > MAX_VARIANTS:
            raise FileFault(f"{draft.row}: {product_id!r} has more than {MAX_VARIANTS:,} variants.")
        try:
            batch.append(
                ProductData(product_id, variants=[each.variant for each in draft.offers] or None, **draft.fields)
            )
        except ValueError as error:
            raise FileFault(f"{draft.row}: {error}.") from None
        if (rows := rows + 1 + len(draft.offers)) >= ROWS_IN_A_BATCH:
            yield msgspec.msgpack.encode(batch)
            batch, rows = [], 0
    if batch:
        yield msgspec.msgpack.encode(batch)
