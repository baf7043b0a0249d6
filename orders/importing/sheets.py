"""The rows of a CSV or xlsx file, from its header on."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from datetime import date
from itertools import islice
from typing import IO, Any, NamedTuple

from orders.importing.cells import FileFault

ROWS_ABOVE_HEADER = 30
MAX_SHEET_BYTES = 1024**3
MAX_CELLS = 20_000_000

_CELL_NAME = re.compile(rb' r="([A-Z]{1,3})(\d+)"')


class Sheet(NamedTuple):
    header: list[str]
    rows: Iterator[tuple[int, list[str]]]
    """Each with its number, as a spreadsheet shows it."""


def read_sheets(file: IO[bytes], is_header: Callable[[list[str]], bool]) -> Iterator[Sheet]:
    file.seek(0)
    is_workbook = file.read(4) == b"PK\x03\x04"
    file.seek(0)
    return _xlsx(file, is_header) if is_workbook else _csv(file, is_header)


def _csv(file: IO[bytes], is_header: Callable[[list[str]], bool]) -> Iterator[Sheet]:
    csv.field_size_limit(1_000_000)
    lines = io.TextIOWrapper(file, "utf-8-sig", newline="")
    try:
        for delimiter in ",;\t|":
            lines.seek(0)
            rows = _numbered(csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t"))
            for _, row in islice(rows, ROWS_ABOVE_HEADER):
                if is_header(row):
                    yield Sheet(row, rows)
                    return
    finally:
        if not file.closed:
            lines.detach()


def _numbered(reader: Iterator[list[str]]) -> Iterator[tuple[int, list[str]]]:
    number = 0
    try:
        for number, row in enumerate(reader, 1):
            yield number, row
    except UnicodeDecodeError:
        raise FileFault("The file is not UTF-8 text or an xlsx workbook. Save it as “CSV UTF-8” or xlsx.") from None
    except csv.Error as error:
        raise FileFault(f"Row {number + 1}: {error}. A quotation mark may be left open.") from None


def _xlsx(file: IO[bytes], is_header: Callable[[list[str]], bool]) -> Iterator[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_size(file)
        file.seek(0)
        workbook = CalamineWorkbook.from_filelike(file)
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            rows = (
                (number, list(map(_cell, row)))
                for number, row in enumerate(sheet.iter_rows() if sheet.height else (), 1)
            )
            for _, row in islice(rows, ROWS_ABOVE_HEADER):
                if is_header(row):
                    yield Sheet(row, rows)
                    break
    except (CalamineError, zipfile.BadZipFile) as error:
        raise FileFault(f"The workbook cannot be read: {error}.") from None


def _check_size(file: IO[bytes]) -> None:
    """A sheet is held as a whole rectangle, so one far-off cell could take all memory."""
    too_large = FileFault(f"The workbook has over {MAX_CELLS:,} cells or 1 GB unpacked. Save it as CSV.")
    with zipfile.ZipFile(file) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_SHEET_BYTES:
            raise too_large
        for name in archive.namelist():
            width, height = 0, 0
            with archive.open(name) as sheet:
                while "worksheets/" in name and (block := sheet.read(1 << 20) + _rest_of_tag(sheet)):
                    if cells := _CELL_NAME.findall(block):
                        columns, rows = map(set, zip(*cells, strict=True))
                        width = max(width, *(_column_number(column) for column in columns))
                        height = max(height, *map(int, rows))
            if width * height > MAX_CELLS:
                raise too_large


def _rest_of_tag(sheet: IO[bytes]) -> bytes:
    rest = b""
    while len(rest) < 500 and (byte := sheet.read(1)) not in (b"", b">"):
        rest += byte
    return rest


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _cell(value: Any) -> str:
    if type(value) is str:
        return value
    if isinstance(value, float):
        # Four decimals, so that 1.234 is not taken for a thousand.
        return f"{value:E}" if abs(value) >= 1e15 else str(int(value)) if value.is_integer() else f"{value:.4f}"
    return value.isoformat() if isinstance(value, date) else str(value)
