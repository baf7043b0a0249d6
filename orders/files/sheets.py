"""The rows of a CSV or xlsx file, from its header on."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import islice
from typing import IO, Any

from orders.files.cells import FileFault

ROWS_ABOVE_HEADER = 30
MAX_CELL_CHARACTERS = 1_000_000
DELIMITERS = ",;\t|"

Rows = Iterator[tuple[int, list[str]]]


@dataclass
class Sheet:
    header_number: int
    header: list[str]
    rows: Rows
    """The rows after the header, each with its number as a spreadsheet shows it."""
    is_row_ended: Callable[[], bool] = lambda: True
    """Whether a line break follows the row that was read last."""


def read_sheets(file: IO[bytes], is_header: Callable[[list[str]], bool]) -> Iterator[Sheet]:
    file.seek(0)
    is_workbook = file.read(4) == b"PK\x03\x04"
    file.seek(0)
    return _xlsx(file, is_header) if is_workbook else _csv(file, is_header)


def _csv(file: IO[bytes], is_header: Callable[[list[str]], bool]) -> Iterator[Sheet]:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    lines = io.TextIOWrapper(file, "utf-8-sig", newline="")
    try:
        for delimiter in DELIMITERS:
            lines.seek(0)
            table = _Table(lines, delimiter)
            for number, row in islice(table.rows(), ROWS_ABOVE_HEADER):
                if is_header(row):
                    table.check_quoting()
                    yield Sheet(number, row, table.checked_rows(), table.is_row_ended)
                    return
    finally:
        if not file.closed:
            lines.detach()


class _Table:
    """Reads CSV rows and checks their quoting. Python's strict mode would also refuse a space after a quoted cell."""

    def __init__(self, lines: Iterable[str], delimiter: str) -> None:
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
        except UnicodeDecodeError as error:
            if error.reason == "unexpected end of data":
                raise FileFault(f"Row {self._number + 1} ends within a character. The file may be cut off.") from None
            raise FileFault("The file is not UTF-8 text or an xlsx workbook. Save it as “CSV UTF-8” or xlsx.") from None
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
