"""What every layout does: it finds the column of each field once, and then reads rows."""

import functools
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any, ClassVar

import msgspec

from orders.data.checks import LARGEST_AMOUNT
from orders.files.layouts import options, statuses
from orders.files.layouts.fields import FIELDS, Fields, join_address
from orders.files.tables import cells
from orders.files.tables.cells import Reader, name_of
from orders.files.tables.columns import CellFault, Columns

REMEMBERED_CELLS = 1024
MAX_LABEL_CHARACTERS = 100

Read = Callable[[str], Any]
Plan = list[tuple[str, int, Read]]
"""Each field that the file has, with its column's place and what reads that."""


class Source(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """What a table's orders can tell, which decides how they update those that are stored."""

    is_export: bool = True
    """It comes from a system that may know less than is stored, such as nothing of deliveries."""
    is_mapped: bool = False
    """Its layout is not known, so a status may have to be told from the dates."""
    empty_status: str | None = None
    counts_shipped: bool = False
    """It says of each line whether it was sent."""
    nets_refunds: bool = False
    """Its quantities leave out the units that were refunded."""


class Layout(Columns):
    columns: ClassVar[dict[str, str]]
    """The column of each field. Of names parted by `|`, the first that the header has is read."""
    own_kinds: ClassVar[dict[str, str]] = {}
    """The kind of each field that only this layout has."""
    more_dates: ClassVar[tuple[str, ...]] = ()
    """Columns that are not read, but show whether the day or the month comes first."""
    known_statuses: ClassVar[dict[str, str]] = {}
    is_export = True

    def __init__(
        self, header: Sequence[str], reader: Reader, mapped: Mapping[str, str], meanings: Mapping[str, str]
    ) -> None:
        """`mapped` gives the user's field for some columns, or nothing for one to leave, and `meanings` statuses."""
        super().__init__(header, reader)
        self.mapped, self.meanings = {name_of(column): field for column, field in mapped.items()}, meanings
        self.fields_read: dict[int, str] = {}
        self._readers = self.readers()
        self.found = self.find(self.columns) | {field: column for column, field in mapped.items() if field}
        has_number = "number" in self.found
        self.key = self.found.pop("number", self.key)
        of_items = {field: column for field, column in self.found.items() if field.startswith("item_")}
        self._order_plan = self.plan({field: column for field, column in self.found.items() if field not in of_items})
        self.item_plans = [self.plan(of_items)]
        self._number_plan = self.plan({"number": self.key} if has_number else {})
        self._order_cells = itemgetter(*[place for _, place, _ in self._order_plan] or [0])
        self._address_fields = {name for name in self.found if name.startswith("address_")}
        self._last_cells: object = None
        self._last_order: Fields | None = None

    @property
    def source(self) -> Source:
        return Source(self.is_export)

    @property
    def reads_status(self) -> bool:
        return "status" in self.found

    @property
    def is_usual_export(self) -> bool:
        """Whether it is a known export in which all that matters was found, so that its other columns are no loss."""
        fields = set(self.fields_read.values())
        has_all = all(fields & each for each in ({"email", "billing_email"}, {"item_name", "item_packed"}, {"total"}))
        return has_all and self.reads_status and self.is_export and not self.source.is_mapped

    def can_be_mapped(self, place: int) -> bool:
        """Whether the user may say what a column holds. Some have a use that only this layout understands."""
        if (field := self.fields_read.get(place)) is None or field == "number":
            return True
        return field in FIELDS and name_of(self.found.get(field, "")) == self.names[place]

    def readers(self) -> dict[str, Read]:
        read = self.read
        return {
            "text": str,
            "label": lambda cell: cell[:MAX_LABEL_CHARACTERS],
            "code": cells.code,
            "identifier": cells.identifier,
            "source_id": cells.unless_rounded,
            "email": cells.email,
            "currency": lambda cell: cells.code(cell).upper(),
            "flag": cells.flag,
            "date": read.date,
            "moment": read.moment,
            "amount": read.amount,
            "quantity": read.quantity,
            "deducted_quantity": lambda cell: abs(read.quantity(cell)),
            "status": lambda cell: statuses.meaning_of(cell, self.meanings, self.known_statuses),
            "options": options.among_meta,
            "list": _json_list,
        }

    def find(self, columns: Mapping[str, str]) -> dict[str, str]:
        """The column that the header has for each field, unless the user has given it another use."""
        found = {}
        for field, names in columns.items():
            present = [name for name in names.split("|") if self.has(name) and name_of(name) not in self.mapped]
            if present:
                found[field] = present[0]
        return found

    def plan(self, found: Mapping[str, str]) -> Plan:
        plan = []
        for field, column in found.items():
            if (place := self.place_of(column)) is not None:
                self.fields_read[place] = field
                read = _cell_reader(column, self._readers[self.kind_at(place)])
                plan.append((field.removeprefix("item_"), place, read))
        return plan

    def columns_of(self, kind: str) -> list[str]:
        """The columns that hold a kind of value, such as `date`."""
        columns = [self.header[place] for place in self.fields_read if self.kind_at(place) == kind]
        return [*columns, *self.more_dates] if kind == "date" else columns

    def kind_at(self, place: int) -> str:
        field = self.fields_read[place]
        return self.own_kinds.get(field) or FIELDS[field].kind

    def number(self) -> str | None:
        return self.values(self._number_plan).get("number")

    def order(self) -> Fields | None:
        """The order's fields in the current row, or `None` for one to skip, such as a draft. Do not change them."""
        if len(self.row) < len(self.header):
            self.row = [*self.row, *[""] * (len(self.header) - len(self.row))]
        if (order_cells := self._order_cells(self.row)) != self._last_cells:  # Most files repeat them for each item.
            fields = self.values(self._order_plan)
            if fields:
                if not self._address_fields.isdisjoint(fields):
                    join_address(fields, needs_a_place=self.is_export)
                self.complete_order(fields)
            self._last_cells, self._last_order = order_cells, None if fields.get("status") == statuses.SKIP else fields
        return self._last_order

    def items(self) -> list[Fields]:
        """The items in the current row, once `order` has read it."""
        return [self.complete_item(item) for item in self.items_of(self.item_plans)]

    def items_of(self, plans: Sequence[Plan]) -> list[Fields]:
        items = []
        for plan in plans:
            if "name" in (item := self.values(plan)):
                items.append(item)
            elif item:
                column = next((self.header[place] for name, place, _ in plan if name == "name"), "item_name")
                raise CellFault(column, "it is empty, though the row has an item")
        return items

    def values(self, plan: Plan) -> Fields:
        row, fields = self.row, {}
        width = len(row)
        for name, place, read in plan:
            if place < width and (cell := row[place]) and (value := read(cell)) is not None:
                fields[name] = value
        return fields

    def complete_order(self, fields: Fields) -> None:
        """Turn the fields that only this layout has into an order's."""

    def complete_item(self, item: Fields) -> Fields:
        if "subtotal" in item and "price" not in item:
            price = item["subtotal"] / (item.get("quantity") or 1)
            item["price"] = round(price, 2) if abs(price) <= LARGEST_AMOUNT else price  # The item's check refuses it.
        return item


def _cell_reader(column: str, read: Read) -> Read:
    """Most columns hold few distinct values, so each is read once."""

    @functools.lru_cache(REMEMBERED_CELLS)
    def read_cell(cell: str) -> Any:
        try:
            return read(text) if (text := cells.text(cell)) else None
        except ValueError as error:
            raise CellFault(column, error) from error

    return read_cell


def _json_list(cell: str) -> list[Any] | None:
    try:
        return msgspec.json.Decoder(list[dict[str, Any]], float_hook=str).decode(cell) or None
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"it is not a JSON list of objects: {error}") from None
