"""What the child process does: it checks a whole file, and only then gives its orders."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

from chatsite.runtime import disk
from orders import numbers
from orders.files import damage, remarks
from orders.files.gathering import Gatherer
from orders.files.layouts import statuses
from orders.files.layouts.base import Layout
from orders.files.layouts.mapping import Mappings, UnknownStatuses, scope_of, unread_columns
from orders.files.tables.cells import FileFault, Reader, Spelling, name_of
from orders.files.tables.columns import CellFault
from orders.files.tables.sheets import ReadProgress, Sheet, read_sheets

ROWS_BETWEEN_REPORTS = 2000
MAX_ASKED_STATUSES = 30
MAX_STATUS_CHARACTERS = 100
MAX_TOTALS_ROWS = 5


class Table(NamedTuple):
    """How one of the file's tables was read."""

    title: str
    header: list[str]
    scope: str
    unread: list[str]
    """Columns that the user may expect to be read. An export has many that are of no use."""
    reads_status: bool
    is_mapped: bool
    encoding: str


@dataclass
class Findings:
    tables: list[Table] = field(default_factory=list)
    skipped_orders: int = 0
    totals_rows: list[int] = field(default_factory=list)
    """Those that had no known label."""


def read_orders(
    path: Path, spelling: Spelling, months: dict[str, int], zone: str = "UTC", mappings: Mappings | None = None
) -> Iterator[ReadProgress | Findings | bytes]:
    """Yields how far it has read, then its findings, and then batches of orders. Raises `FileFault`."""
    known = mappings or Mappings()
    reader = Reader(spelling, months, lambda kind: _samples(path, kind, spelling, known), zone)
    try:
        with closing(sqlite3.connect("")) as scratch, path.open("rb") as file:
            rows, size = _RowReader(Gatherer(scratch)), path.stat().st_size
            for sheet in _sheets(file, spelling, known):
                try:
                    layout = known.layout_for(sheet, reader)
                    for _ in rows.read(layout, sheet):
                        yield ReadProgress(layout.title, file.tell() / size)
                except FileFault as fault:
                    fault.args = (f"In {sheet.name!r}: {fault}" if sheet.name else str(fault),)
                    raise
            yield rows.finish()
            yield from rows.gatherer.batches()
    except OSError as error:
        raise FileFault(f"{path}: {error.strerror or error}.") from None
    except sqlite3.OperationalError as error:
        raise FileFault(disk.temporary_file_fault(error)) from None


def _sheets(file: IO[bytes], spelling: Spelling, known: Mappings) -> Iterator[Sheet]:
    """The tables whose header is known. If there is none, the one that is likeliest to be a header, to ask about."""
    likeliest: list[str] = []

    def is_header(row: list[str]) -> bool:
        if _names_in(row) > max(_names_in(likeliest), 1):
            likeliest[:] = row
        return known.is_header(row)

    sheet = None
    for sheet in read_sheets(file, is_header, spelling.encoding):
        yield sheet
    if sheet is None and likeliest:
        yield from read_sheets(file, lambda row: row == likeliest, spelling.encoding)
    elif sheet is None:
        raise FileFault("No header was recognised. The file needs a row that names its columns, above the orders.")


def _names_in(row: list[str]) -> int:
    if damage.has_order_values(row):
        return 0
    return len({name for name in map(name_of, row) if name and not name[0].isdigit()})


def _samples(path: Path, kind: str, spelling: Spelling, known: Mappings) -> Iterator[str]:
    with path.open("rb") as file:
        for sheet in read_sheets(file, known.is_header, spelling.encoding):
            layout = known.layout_for(sheet, Reader(spelling, {}, lambda kind: ()))
            columns = layout.columns_of(kind)
            for _, layout.row in sheet.rows:
                yield from filter(None, map(layout.get, columns))


class _RowReader:
    """Gives the tables' rows to the gatherer, and notes what it leaves out."""

    def __init__(self, gatherer: Gatherer) -> None:
        self.gatherer, self._findings = gatherer, Findings()
        self._skipped: set[str] = set()
        self._unknown: Counter[str] = Counter()
        self._first_unknown = ""
        self._last_number = ""
        self._sums_rows: list[int] = []
        self._fault_of_sums = ""
        """What is wrong with the first of those rows, should an order follow them."""

    def read(self, layout: Layout, sheet: Sheet) -> Iterator[None]:
        """It yields now and then, so that progress can be reported."""
        self._note_table(layout, sheet)
        self.gatherer.begin_section(layout.source)
        lengths = damage.RowLengths(sheet.header)
        layout.row = sheet.header
        damage.check_for_swallowed_rows(layout, sheet.header_number)
        for number, row in sheet.rows:
            layout.row = row
            if row == sheet.header:
                self._end_section(lengths)
                lengths = damage.RowLengths(sheet.header)
                self.gatherer.begin_section(layout.source)
            elif any(map(str.strip, row)):
                damage.check_for_swallowed_rows(layout, number)
                if remarks.is_remark(layout):
                    damage.check_remark(layout, number, self._last_number, is_ended=sheet.is_row_ended())
                else:
                    lengths.note(number, row, is_ended=sheet.is_row_ended())
                    self._add_row(layout, number)
            if number % ROWS_BETWEEN_REPORTS == 0:
                yield
        self._end_section(lengths)

    def finish(self) -> Findings:
        if self._unknown:
            raise self._question()
        self._findings.skipped_orders = len(self._skipped)
        return self._findings

    def _note_table(self, layout: Layout, sheet: Sheet) -> None:
        unread = unread_columns(layout)
        if layout.is_usual_export:
            unread = [name for name in unread if "tracking" in name_of(name)]
        scope = scope_of(type(layout), sheet.header)
        self._findings.tables.append(
            Table(
                layout.title, sheet.header, scope, unread, layout.reads_status, layout.source.is_mapped, sheet.encoding
            )
        )

    def _end_section(self, lengths: damage.RowLengths) -> None:
        lengths.finish()
        self._findings.totals_rows += self._sums_rows
        self._sums_rows, self._last_number = [], ""

    def _add_row(self, layout: Layout, row: int) -> None:
        try:
            number = layout.number()
            if not number or (number != self._last_number and not numbers.is_plausible(number)):
                self._note_sums(layout, row, number)
                return
            if self._sums_rows:
                raise FileFault(self._fault_of_sums)
            self._last_number = number
            given = layout.order()
            if given is None:
                self._skipped.add(number)
            elif "status" in given or number not in self._skipped:
                self.gatherer.add(row, number, given, layout.items())
        except CellFault as fault:
            if not isinstance(fault.__cause__, statuses.UnknownStatus):
                raise FileFault(f"Row {row}, {fault}.") from None
            self._note_unknown(fault.__cause__.status, f"Row {row}, {fault}")

    def _note_sums(self, layout: Layout, row: int, label: str | None) -> None:
        """A row with no order number is refused, unless it is one of a few rows of totals that end the table."""
        if not self._sums_rows:
            cause = f"{label[:80]!r} is not an order number: {numbers.RULE}" if label else "it is empty"
            self._fault_of_sums = f"Row {row}, column {layout.key}: {cause}."
        if len(self._sums_rows) == MAX_TOTALS_ROWS or not (self._last_number and remarks.has_only_sums(layout)):
            raise FileFault(self._fault_of_sums)
        self._sums_rows.append(row)

    def _note_unknown(self, status: str, where: str) -> None:
        """The rest of the file is read too, so that all its unknown statuses are asked about at once."""
        if len(status) > MAX_STATUS_CHARACTERS or not status.isprintable():
            raise FileFault(f"{where.partition(': ')[0]}: {status[:60]!r} is not a status.")
        self._first_unknown = self._first_unknown or where
        key = statuses.key_of(status)
        self._unknown[next((seen for seen in self._unknown if statuses.key_of(seen) == key), status)] += 1
        if len(self._unknown) == MAX_ASKED_STATUSES:
            raise self._question()

    def _question(self) -> UnknownStatuses:
        first, *others = self._unknown
        more = f" Nor {'is' if len(others) == 1 else 'are'} {', '.join(map(repr, others))}." if others else ""
        return UnknownStatuses(
            f"{self._first_unknown}.{more} Say what {'each' if others else 'it'} means, "
            f"with --status {f'{first}=MEANING'!r}. The meanings are {', '.join(statuses.MEANINGS)}.",
            dict(self._unknown),
        )
