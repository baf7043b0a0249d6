"""A table's cells by the names of their columns."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from orders.files.tables import cells
from orders.files.tables.cells import FileFault, Reader, name_of

T = TypeVar("T")


class CellFault(Exception):
    """A cell cannot be read. The caller adds the row."""

    def __init__(self, column: str, cause: object) -> None:
        super().__init__(f"column {column}: {cause}")


class Columns:
    """One kind of table. Its reader sets `row`, and then asks for cells."""

    title: str
    key: str
    signs: tuple[str, ...]
    """Columns that identify the kind. A header needs `key` and any one of these."""

    def __init__(self, header: Sequence[str], reader: Reader) -> None:
        self.read, self.header = reader, header
        self.names = [name_of(name) for name in header]
        self._places: dict[str, int | None] = {}
        self.row: Sequence[str] = ()

    @classmethod
    def fits(cls, header: Sequence[str]) -> bool:
        names = set(map(name_of, header))
        return name_of(cls.key) in names and not names.isdisjoint(map(name_of, cls.signs))

    def has(self, column: str) -> bool:
        return name_of(column) in self.names

    def place_of(self, column: str) -> int | None:
        if column not in self._places:
            if self.names.count(name_of(column)) > 1:
                raise FileFault(f"The header has the column {column} twice.")
            self._places[column] = self.names.index(name_of(column)) if self.has(column) else None
        return self._places[column]

    def get(self, column: str, read: Callable[[str], T] = str) -> T | None:  # type: ignore[assignment]
        place = self.place_of(column)
        if place is None or place >= len(self.row) or not (cell := cells.text(self.row[place])):
            return None
        try:
            return read(cell)
        except ValueError as error:
            raise CellFault(column, error) from None
