"""Reads a whole file into a scratch database first: a fault anywhere then imports nothing, and memory stays flat."""

import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import msgspec

from orders import numbers, store
from orders.data import OrderData
from orders.importing import cells
from orders.importing.cells import FileFault, Reader, Spelling
from orders.importing.layouts import LAYOUTS, PLAIN_COLUMNS, CellFault, Fields, Layout
from orders.importing.sheets import Sheet, read_sheets

NAMED_REPLACEMENTS = 20

Progress = Callable[[int], None]
Batch = list[tuple[str, int, bool, OrderData]]

_encode, _decode = msgspec.msgpack.encode, msgspec.msgpack.Decoder(OrderData).decode


@dataclass
class Staged:
    scratch: sqlite3.Connection
    replace: bool = False
    layout: str = ""
    count: int = 0
    new: int = 0
    replaced: int = 0
    first_replaced: list[str] = field(default_factory=list)
    written: int = 0
    ownerless: int = 0
    statuses: Counter[str] = field(default_factory=Counter)

    @property
    def updated(self) -> int:
        return self.count - self.new - self.replaced

    @property
    def progress_in_words(self) -> str:
        """For after a fault, since an order can change owner between the check and the writing."""
        return f"The first {self.written:,} orders were imported." if self.written else "Nothing was imported."

    def batches(self) -> Iterator[Batch]:
        rows = self.scratch.execute("SELECT key, row, knows_delivery, data FROM staged ORDER BY rowid")
        while batch := rows.fetchmany(store.BATCH):
            yield [(key, row, knows_delivery, _decode(data)) for key, row, knows_delivery, data in batch]

    def first(self, count: int) -> list[OrderData]:
        return [order for *_, order in next(self.batches())[:count]]

    def write(self, advance: Progress = lambda count: None) -> None:
        """In short transactions, so that chats go on. Needs the tenant's scope."""
        for batch in self.batches():
            orders = [order for *_, order in batch]
            with self._naming_the_row(batch):
                if not all(knows_delivery for _, _, knows_delivery, _ in batch):
                    self._keep_later_statuses(batch)
                store.upsert(orders, replace=self.replace)
            self.written += len(batch)
            advance(len(batch))

    def survey(self) -> None:
        for batch in self.batches():
            orders = [order for *_, order in batch]
            with self._naming_the_row(batch):
                changes = store.plan(orders, replace=self.replace)
            for order, (kind, stored) in zip(orders, changes, strict=True):
                self.count += 1
                self.new += kind == "created"
                self.replaced += kind == "replaced"
                if kind == "replaced" and self.replaced <= NAMED_REPLACEMENTS:
                    self.first_replaced.append(order.number)
                self.ownerless += not (stored or order.customer_id or order.email)
                self.statuses[order.status or (stored.status if stored else "")] += 1

    def _keep_later_statuses(self, batch: Batch) -> None:
        """An export that knows nothing of delivery must not take an order back to "shipped"."""
        changes = store.plan([order for *_, order in batch], replace=self.replace)
        for (*_, knows_delivery, order), (kind, stored) in zip(batch, changes, strict=True):
            is_further = kind == "updated" and stored and stored.status in ("delivered", "returned")
            if is_further and order.status == "shipped" and not knows_delivery:
                order.status = None

    @contextmanager
    def _naming_the_row(self, batch: Batch) -> Iterator[None]:
        try:
            yield
        except store.Refused as refusal:
            text = f"Row {batch[refusal.position][1]}, column {refusal.field}: {refusal}"
            if isinstance(refusal, store.NumberTaken):
                text += (
                    " To delete such orders and put the file's in their place, choose to replace them, with --replace."
                )
            raise FileFault(text) from None


@contextmanager
def stage(
    path: Path, spelling: Spelling, on_row: Callable[[float], None] = lambda share: None, *, replace: bool = False
) -> Iterator[Staged]:
    """Needs the tenant's scope. Raises `FileFault`."""
    with closing(sqlite3.connect("")) as scratch:
        scratch.execute("CREATE TABLE staged (key TEXT PRIMARY KEY, row INTEGER, knows_delivery INTEGER, data BLOB)")
        staged, size = Staged(scratch, replace), path.stat().st_size
        with path.open("rb") as file:
            for layout, sheet in _layouts(file, Reader(spelling, lambda kind: _samples(path, kind))):
                staged.layout = layout.title
                _Stager(scratch, layout).read(sheet, lambda: on_row(file.tell() / size))
        if not staged.layout:
            raise FileFault(
                "No header was recognised. The file must be a Shopify or WooCommerce order export, or have the column "
                f"number and others of: {', '.join(PLAIN_COLUMNS[1:])}."
            )
        staged.survey()
        if not staged.count:
            raise FileFault("The file has a header but no orders.")
        yield staged


def _layouts(file: IO[bytes], reader: Reader) -> Iterator[tuple[Layout, Sheet]]:
    for sheet in read_sheets(file, lambda row: any(layout.fits(row) for layout in LAYOUTS)):
        yield next(layout for layout in LAYOUTS if layout.fits(sheet.header))(sheet.header, reader), sheet


def _samples(path: Path, kind: str) -> Iterator[str]:
    with path.open("rb") as file:
        for layout, sheet in _layouts(file, Reader(Spelling(), lambda kind: ())):
            for _, layout.row in sheet.rows:
                yield from filter(None, map(layout.get, layout.kinds[kind]))


class _Stager:
    def __init__(self, scratch: sqlite3.Connection, layout: Layout) -> None:
        self._scratch, self._layout = scratch, layout
        self._fields: Fields = {}
        self._first_row = self._last_before_header = 0

    def read(self, sheet: Sheet, report: Callable[[], None]) -> None:
        layout, width = self._layout, len(sheet.header)
        short_row, all_whole = 0, True
        self._pass_header()
        for number, layout.row in sheet.rows:
            if is_header := layout.row == sheet.header:
                self._pass_header()
            if is_header or not any(map(str.strip, layout.row)):
                continue
            all_whole, short_row = all_whole and not short_row, number * (len(layout.row) < width)
            try:
                if any(map(str.strip, layout.row[width:])):
                    raise FileFault(
                        f"Row {number} has more cells than the header. A cell may lack its quotation marks."
                    )
                if self._is_remark():
                    short_row = 0
                else:
                    self._add_row(number)
            except CellFault as fault:
                raise FileFault(f"Row {number}, {fault}.") from None
            if number % 2000 == 0:
                report()
        if short_row and all_whole and (self._first_row < short_row or self._scratch.total_changes):
            raise FileFault(f"Row {short_row}, the last, has fewer cells than the others. The file may be cut off.")
        self._save()

    def _pass_header(self) -> None:
        self._save()
        self._fields = {}
        (self._last_before_header,) = self._scratch.execute("SELECT coalesce(max(rowid), 0) FROM staged").fetchone()

    def _is_remark(self) -> bool:
        """A line of totals or a note beneath the table."""
        filled = [cell for cell in self._layout.row if cell.strip()]
        if cells.name_of(filled[0]) in ("total", "totals", "sum", "grandtotal", "subtotal"):
            return not any(map(str.isdigit, self._layout.get(self._layout.key) or ""))
        return len(filled) == 1 and len(filled[0].split()) > 2

    def _add_row(self, row: int) -> None:
        layout = self._layout
        if not (number := layout.get(layout.key, cells.identifier)):
            raise CellFault(layout.key, "it is empty")
        if not numbers.is_plausible(number):
            raise CellFault(layout.key, f"{number[:80]!r} is not an order number: {numbers.RULE}")
        if (given := layout.order()) is None:
            return
        if number != self._fields.get("number"):
            self._save()
            self._fields, self._first_row = {"number": number, "items": []}, row
        _merge(self._fields, given, self._first_row)
        self._fields["items"] += [
            {name: value for name, value in item.items() if value is not None} for item in layout.items()
        ]

    def _save(self) -> None:
        if not self._fields:
            return
        order, key = self._checked(self._fields), numbers.lookup_key(self._fields["number"])
        values = (key, self._first_row, self._layout.knows_delivery, _encode(order))
        if self._scratch.execute("INSERT OR IGNORE INTO staged VALUES (?, ?, ?, ?)", values).rowcount:
            return
        # The order's rows are not next to each other, as after sorting by item.
        place, row, data = self._scratch.execute("SELECT rowid, row, data FROM staged WHERE key = ?", [key]).fetchone()
        earlier, later = (msgspec.structs.asdict(each) for each in (_decode(data), order))
        # Exports that were joined into one file may overlap.
        repeats = set(map(_encode, earlier["items"])) if place <= self._last_before_header else set()
        added = [item for item in later.pop("items") if _encode(item) not in repeats]
        earlier["items"] = msgspec.to_builtins(earlier["items"] + added)
        try:
            _merge(earlier, later, row)
        except CellFault as fault:
            raise FileFault(f"Row {self._first_row}, {fault}.") from None
        self._scratch.execute("UPDATE staged SET data = ? WHERE key = ?", (_encode(self._checked(earlier)), key))

    def _checked(self, fields: Fields) -> OrderData:
        try:
            return msgspec.convert(fields, OrderData)
        except msgspec.ValidationError as error:
            cause, _, path = str(error).partition(" - at `$.")
            named = re.match(r"`(\w+)`", cause)  # The checks of a whole order or item begin with the field.
            name = "item_" * path.startswith("items[") + (named[1] if named else path.strip("`").rpartition(".")[2])
            cause = "it must be a code of three letters, such as EUR" if name == "currency" else cause
            raise FileFault(f"Row {self._first_row}{f', column {name}' if name else ''}: {cause}.") from None


def _merge(fields: Fields, given: Fields, first_row: int) -> None:
    for name, value in given.items():
        if value is not None and (known := fields.get(name)) != value:
            if known is not None:
                raise CellFault(
                    name, f"{str(value)[:60]!r} differs from {str(known)[:60]!r} in row {first_row}, of the same order"
                )
            fields[name] = value
