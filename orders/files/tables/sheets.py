"""The rows of a CSV file, a zip archive of them or a workbook, from its header on."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import islice
from typing import IO, Any, NamedTuple
from zipfile import ZipFile

from orders.files.tables import encodings, unpacking
from orders.files.tables.cells import FileFault

ROWS_ABOVE_HEADER = 30
MAX_CELL_CHARACTERS = 1_000_000
DELIMITERS = ",;\t|"

Rows = Iterator[tuple[int, list[str]]]


class ReadProgress(NamedTuple):
    layout: str
    share: float


@dataclass
class Sheet:
    header_number: int
    header: list[str]
    rows: Rows
    """The rows after the header, each with its number as a spreadsheet shows it."""
    is_row_ended: Callable[[], bool] = lambda: True
    """Whether a line break follows the row that was read last."""
    name: str = ""
    """The file's name, if it is one of several in an archive."""
    encoding: str = ""
    """The encoding that the user gave, if it was needed."""


def read_sheets(file: IO[bytes], is_header: Callable[[list[str]], bool], encoding: str = "") -> Iterator[Sheet]:
    """Yield each table that has a header. `encoding` is for text that is not UTF-8 and has no byte order mark."""
    with unpacking.archive_of(file) as archive:
        if archive is None:
            yield from _csv(file, is_header, encoding)
        elif unpacking.is_workbook(archive):
            yield from _xlsx(file, is_header)
        else:
            yield from _zipped(archive, is_header, encoding)


def _zipped(archive: ZipFile, is_header: Callable[[list[str]], bool], encoding: str) -> Iterator[Sheet]:
    members, without_header = unpacking.tables_in(archive), []
    for member in members:
        sheet = None
        with archive.open(member) as file:
            for sheet in _csv(file, is_header, encoding):
                sheet.name = member.filename if len(members) > 1 else ""
                yield sheet
        if sheet is None and member.filename.lower().endswith(".csv"):
            without_header.append(member.filename)
    if 0 < len(without_header) < sum(member.filename.lower().endswith(".csv") for member in members):
        raise FileFault(f"No header was recognised in {without_header[0]!r}. Unpack the archive, and import each file.")


def _csv(file: IO[bytes], is_header: Callable[[list[str]], bool], given_encoding: str) -> Iterator[Sheet]:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    if not (encoding := unpacking.encoding_of(file, given_encoding)):
        raise _undecodable("utf-8", "")
    lines = io.TextIOWrapper(file, encoding, newline="")
    try:
        for delimiter in DELIMITERS:
            lines.seek(0)
            table = _Table(lines, delimiter, _undecodable(encoding, given_encoding))
            for number, row in islice(table.rows(), ROWS_ABOVE_HEADER):
                if is_header(row):
                    table.check_quoting()
                    needed = encoding if encoding == given_encoding else ""
                    yield Sheet(number, row, table.checked_rows(), table.is_row_ended, encoding=needed)
                    return
    finally:
        if not file.closed:
            lines.detach()


def _undecodable(encoding: str, given: str) -> FileFault:
    if encoding == given:
        cause = f"The file is not UTF-8 text, nor is it {encodings.in_words(given)}"
    elif encoding == "utf-8" and not given:
        cause = "The file is not UTF-8 text or an xlsx workbook"
    else:
        name = encoding.removesuffix("-sig").upper()
        return FileFault(f"The file is {name} text, but a part of it is not. It may be damaged, or joined from two.")
    return encodings.UnknownEncoding(
        f"{cause}. Save it as “CSV UTF-8”, or say which encoding it has, with --encoding, such as windows-1252."
    )


class _Table:
    """Reads CSV rows and checks their quoting. Python's strict mode would also refuse a space after a quoted cell."""

    def __init__(self, lines: Iterable[str], delimiter: str, undecodable: FileFault) -> None:
        self._undecodable = undecodable
        self._number = 0
        self._lines_of_row: list[str] = []
        skips_spaces = delimiter != "\t"
        self._reader = csv.reader(self._noting(lines), delimiter=delimiter, skipinitialspace=skips_spaces)
        lead = " *+" if skips_spaces else ""
        cell = rf'{lead}(?:"(?:[^"]++|"")*+" *+|(?!")[^{delimiter}\r\n]*+)'
        self._well_quoted = re.compile(rf"{cell}(?:[{delimiter}]{cell})*+[\r\n]*+")

    def rows(self) -> Rows:
        try:
            for row in self._reader:
                self._number += 1
                yield self._number, row
                self._lines_of_row.clear()
        except UnicodeError as error:
            if getattr(error, "reason", "") in ("unexpected end of data", "truncated data"):
                raise FileFault(f"Row {self._number + 1} ends within a character. The file may be cut off.") from None
            raise self._undecodable from None
        except unpacking.DAMAGE as error:
            raise unpacking.unreadable(error) from None
        except csv.Error as error:
            raise FileFault(f"Row {self._number + 1}: {error}. A quotation mark may be left open.") from None

    def checked_rows(self) -> Rows:
        self._lines_of_row.clear()
        for numbered in self.rows():
            self.check_quoting()
            yield numbered

    def check_quoting(self) -> None:
        text = "".join(self._lines_of_row)
        if '"' in text and not self._well_quoted.fullmatch(text):
            raise FileFault(
                f"Row {self._number} has a quotation mark that is not closed at the end of its cell. The file may be "
                'cut off. Within a quoted cell, a quotation mark is written twice: "12"" pan".'
            )

    def is_row_ended(self) -> bool:
        return self._lines_of_row[-1].endswith(("\n", "\r"))

    def _noting(self, lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            self._lines_of_row.append(line)
            yield line


def _xlsx(file: IO[bytes], is_header: Callable[[list[str]], bool]) -> Iterator[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    file.seek(0)
    try:
        workbook = CalamineWorkbook.from_filelike(file)
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            rows = (
                (number, list(map(_cell, row)))
                for number, row in enumerate(sheet.iter_rows() if sheet.height else (), 1)
            )
            for number, row in islice(rows, ROWS_ABOVE_HEADER):
                if is_header(row):
                    yield Sheet(number, row, rows)
                    break
    except CalamineError as error:
        raise FileFault(f"The workbook cannot be read: {error}.") from None


def _cell(value: Any) -> str:
    if type(value) is str:
        return value
    if isinstance(value, float):
        # Four decimals, so that 1.234 is not taken for a thousand.
        return f"{value:E}" if abs(value) >= 1e15 else str(int(value)) if value.is_integer() else f"{value:.4f}"
    return value.isoformat() if isinstance(value, date) else str(value)
