"""Gathers rows into orders in a scratch database, so that memory stays flat however the rows are sorted."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from itertools import groupby
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from orders import numbers
from orders.data import AMOUNT_FIELDS, MAX_ITEMS, AddressData, ItemData, OrderData, StoredItem
from orders.data.checks import check_date, checked_deduction
from orders.data.orders import MAX_REFUNDS, MAX_SHIPMENTS
from orders.data.strict import SentRefund, SentShipment
from orders.files.layouts.base import Source
from orders.files.layouts.fields import Fields
from orders.files.tables.cells import FileFault

BATCH_ORDERS = 400
BATCH_ITEMS = 2000


class _Given(OrderData):
    """An order as a file gives it."""

    shipments: Annotated[list[SentShipment], Meta(max_length=MAX_SHIPMENTS)] = []  # type: ignore[assignment]  # noqa: RUF012
    refunds: Annotated[list[SentRefund], Meta(max_length=MAX_REFUNDS)] = []  # type: ignore[assignment]  # noqa: RUF012
    tracking_url: str | None = None
    refunded_amount: Decimal | None = None
    refunded_at: date | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.refunded_amount or self.refunded_at:
            self.refunded_amount = checked_deduction("refunded_amount", self.refunded_amount)
            check_date("refunded_at", self.refunded_at)
        if self.tracking_url and not self.shipments:
            if not self.tracking_number:
                raise ValueError("`tracking_url` needs its parcel's tracking_number beside it")
            self.shipments = [SentShipment(self.carrier, self.tracking_number, self.tracking_url)]


class _CheckedAddress(AddressData):
    def __post_init__(self) -> None:
        """Skip the checks, which the child has made."""


class FileOrder(OrderData):
    """A checked order from a file."""

    items: list[StoredItem] = []  # type: ignore[assignment]  # noqa: RUF012
    address: _CheckedAddress | None = None
    refunded_amount: Decimal | None = None
    """The sum of all its refunds, where the file does not list them."""
    refunded_at: date | None = None
    is_status_inferred: bool = False

    def __post_init__(self) -> None:
        """Skip the checks, which the child has made."""


class Entry(msgspec.Struct, array_like=True, gc=False):
    row: int
    source: Source
    order: FileOrder


_encode, _decode = msgspec.msgpack.encode, msgspec.msgpack.Decoder(_Given).decode
decode_batch = msgspec.msgpack.Decoder(list[Entry]).decode


class Gatherer:
    """Joins rows into orders.

    Neighbouring rows of one order are a run. An order has several runs if the file is sorted by item, or was joined
    from several exports.
    """

    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._scratch = scratch
        scratch.execute("CREATE TABLE orders (key TEXT PRIMARY KEY, items, section, row, data)")
        scratch.execute("CREATE TABLE later_runs (key TEXT, section, row, data)")
        scratch.execute("CREATE INDEX later_runs_by_order ON later_runs (key)")
        self._section = self._first_row = 0
        self._sources = [Source()]
        """That of each section."""
        self._last_given: Fields = {}
        self._run: Fields = {}
        self._items_of_scattered: Counter[str] = Counter()

    def begin_section(self, source: Source) -> None:
        """Start the rows under a new header."""
        self._end_run()
        self._section += 1
        self._sources.append(source)
        self._items_of_scattered.clear()

    def add(self, row: int, number: str, given: Fields, items: list[Fields]) -> None:
        if number != self._run.get("number"):
            self._end_run()
            self._run, self._first_row = {**given, "number": number, "items": items}, row
        else:
            if given is not self._last_given:
                if any(name in given and name not in self._run for name in ("customer_id", "email")):
                    _check_same_owner(self._run, given, row, self._first_row)
                _merge(self._run, given, row, self._first_row, self._sources[-1])
            self._run["items"] += items
        self._last_given = given
        _check_item_count(len(self._run["items"]), number, row)

    def batches(self) -> Iterator[bytes]:
        """Yield the orders in batches for `decode_batch`, each small enough for one short transaction."""
        self._end_run()
        batch: list[tuple[int, Source, msgspec.Raw]] = []
        batch_items = 0
        query = (
            "SELECT key, items, section, row, data, "
            "EXISTS (SELECT 1 FROM later_runs WHERE key = orders.key) FROM orders ORDER BY rowid"
        )
        for key, items, section, row, data, has_later_runs in self._scratch.execute(query):
            if has_later_runs:
                order = self._joined(key, section, row, _decode(data))
                items, data = len(order.items), _encode(order)
            batch.append((row, self._sources[section], msgspec.Raw(data)))
            batch_items += items
            if len(batch) == BATCH_ORDERS or batch_items >= BATCH_ITEMS:
                yield _encode(batch)
                batch, batch_items = [], 0
        if batch:
            yield _encode(batch)

    def _end_run(self) -> None:
        if not self._run:
            return
        order, self._run = _checked(self._run, self._first_row), {}
        key, run = numbers.lookup_key(order.number), (self._section, self._first_row, _encode(order))
        values = (key, len(order.items), *run)
        if self._scratch.execute("INSERT OR IGNORE INTO orders VALUES (?, ?, ?, ?, ?)", values).rowcount:
            return
        self._scratch.execute("INSERT INTO later_runs VALUES (?, ?, ?, ?)", (key, *run))
        if key not in self._items_of_scattered:
            section, items = self._scratch.execute("SELECT section, items FROM orders WHERE key = ?", [key]).fetchone()
            self._items_of_scattered[key] = items if section == self._section else 0
        self._items_of_scattered[key] += len(order.items)
        _check_item_count(self._items_of_scattered[key], order.number, self._first_row)

    def _joined(self, key: str, first_section: int, first_row: int, first: _Given) -> _Given:
        fields, items = _own_fields(first), list(first.items)
        runs = self._scratch.execute("SELECT section, row, data FROM later_runs WHERE key = ? ORDER BY rowid", [key])
        for section, runs_of_section in groupby(runs, lambda run: run[0]):
            # Exports that were joined into one file may overlap.
            repeats = {} if section == first_section else {_identity(item): item for item in items}
            for _, row, data in runs_of_section:
                later = _decode(data)
                for item in later.items:
                    if earlier := repeats.get(_identity(item)):
                        _keep_higher_counts(earlier, item)
                    else:
                        items.append(item)
                _check_same_owner(fields, _own_fields(later), row, first_row)
                _merge(fields, _own_fields(later), row, first_row, self._sources[section])
                _check_item_count(len(items), first.number, row)
        return _checked(msgspec.to_builtins(fields | {"items": items}), first_row)


def _own_fields(order: _Given) -> Fields:
    fields = msgspec.structs.asdict(order)
    return {name: value for name, value in fields.items() if name != "items" and value is not None and value != []}


def _identity(item: ItemData) -> object:
    return item.name, item.sku, item.given_quantity, item.price, item.final_sale, _encode(item.options)


def _keep_higher_counts(item: ItemData, repeat: ItemData) -> None:
    """Of two exports that list one item, the later has shipped or refunded more of it."""
    for name in ("shipped_quantity", "refunded_quantity", "returned_quantity"):
        counts = [count for each in (item, repeat) if (count := getattr(each, name)) is not None]
        setattr(item, name, max(counts, default=None))


def _check_item_count(count: int, number: str, row: int) -> None:
    if count > MAX_ITEMS:
        raise FileFault(f"Row {row}: the order {number} has more than {MAX_ITEMS:,} items, which is the limit.")


def _check_same_owner(earlier: Fields, later: Fields, row: int, first_row: int) -> None:
    from orders.ownership import Owner  # It loads much of Django, which few files need.

    first, second = (Owner(part.get("customer_id") or "", part.get("email") or "", "") for part in (earlier, later))
    if first.is_someone_else(second):
        raise FileFault(f"Row {row}: the order {earlier['number']} has another owner here than in row {first_row}.")


def _checked(fields: Fields, row: int) -> _Given:
    try:
        return msgspec.convert(fields, _Given)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$.")
        named = re.match(r"`(\w+)`", cause)  # The checks of a whole order or item begin with the field.
        part = re.split(r"[.\[`]", path)[0]
        prefix = {"items": "item_", "address": "address_"}.get(part, "")
        name = prefix + (named[1] if named else path.strip("`").rpartition(".")[2])
        name = part if part in ("shipments", "refunds") else name
        cause = "it must be a code of three letters, such as EUR" if name == "currency" else cause
        raise FileFault(f"Row {row}{f', column {name}' if name else ''}: {cause}.") from None


def _merge(fields: Fields, given: Fields, row: int, first_row: int, source: Source) -> None:
    for name, value in given.items():
        if (known := fields.setdefault(name, value)) == value:
            continue
        settle = _settled if source.is_mapped else _later
        if not source.is_export or (settled := settle(name, known, value)) is None:
            raise FileFault(
                f"Row {row}, column {name}: {_shown(value)} differs from {_shown(known)} "
                f"in row {first_row}, of the same order."
            )
        fields[name] = settled


def _later(name: str, first: Any, second: Any) -> Any:
    """Of two exports of one order, the later has more refunds and parcels."""
    if name in ("refunds", "shipments"):
        return max(first, second, key=len) if len(first) != len(second) else None
    return max(first, second) if name in ("refunded_amount", "source_updated_at") else None


def _settled(name: str, first: Any, second: Any) -> Any:
    """Some systems write 0 for an order's amounts beside its further items, and give each item its own dates."""
    if name in (*AMOUNT_FIELDS, "refunded_amount") and not (first and second):
        return first or second
    return max(first, second) if name in ("shipped_at", "delivered_at") else None


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        value = ", ".join(value.values())
    return repr(str(value.one_line if isinstance(value, AddressData) else value)[:60])
