"""Gathers rows into orders in a scratch database, so that memory stays flat however the rows are sorted."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import msgspec

from orders import numbers
from orders.data import MAX_ITEMS, OrderData
from orders.files.cells import FileFault
from orders.files.layouts import Fields

BATCH_ORDERS = 400
BATCH_ITEMS = 2000


class Entry(NamedTuple):
    row: int
    knows_delivery: bool
    order: OrderData


_encode, _decode = msgspec.msgpack.encode, msgspec.msgpack.Decoder(OrderData).decode
decode_batch = msgspec.msgpack.Decoder(list[Entry]).decode


class Gatherer:
    """Joins rows into orders.

    Neighbouring rows of one order are a run. An order has several runs if the file is sorted by item, or was joined
    from several exports.
    """

    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._scratch = scratch
        scratch.execute("CREATE TABLE orders (key TEXT PRIMARY KEY, knows_delivery, items, section, row, data)")
        scratch.execute("CREATE TABLE later_runs (key TEXT, section, row, data)")
        scratch.execute("CREATE INDEX later_runs_by_order ON later_runs (key)")
        self._section = self._first_row = 0
        self._knows_delivery = False
        self._run: Fields = {}
        self._items_of_scattered: Counter[str] = Counter()

    def begin_section(self, *, knows_delivery: bool) -> None:
        """Start the rows under a new header."""
        self._end_run()
        self._section += 1
        self._knows_delivery = knows_delivery
        self._items_of_scattered.clear()

    def add(self, row: int, number: str, given: Fields, items: list[Fields]) -> None:
        if number != self._run.get("number"):
            self._end_run()
            self._run, self._first_row = {"number": number, "items": []}, row
        elif any(given.get(name) and not self._run.get(name) for name in ("customer_id", "email")):
            _check_same_owner(self._run, given, row, self._first_row)
        _merge(self._run, given, row, self._first_row)
        self._run["items"] += [{name: value for name, value in item.items() if value is not None} for item in items]
        _check_item_count(len(self._run["items"]), number, row)

    def batches(self) -> Iterator[bytes]:
        """Yield the orders in batches for `decode_batch`, each small enough for one short transaction."""
        self._end_run()
        batch: list[tuple[int, bool, msgspec.Raw]] = []
        batch_items = 0
        query = (
            "SELECT key, knows_delivery, items, section, row, data, "
            "EXISTS (SELECT 1 FROM later_runs WHERE key = orders.key) FROM orders ORDER BY rowid"
        )
        for key, knows_delivery, items, section, row, data, has_later_runs in self._scratch.execute(query):
            if has_later_runs:
                order = self._joined(key, section, row, _decode(data))
                items, data = len(order.items), _encode(order)
            batch.append((row, bool(knows_delivery), msgspec.Raw(data)))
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
        values = (key, self._knows_delivery, len(order.items), *run)
        if self._scratch.execute("INSERT OR IGNORE INTO orders VALUES (?, ?, ?, ?, ?, ?)", values).rowcount:
            return
        self._scratch.execute("INSERT INTO later_runs VALUES (?, ?, ?, ?)", (key, *run))
        if key not in self._items_of_scattered:
            section, items = self._scratch.execute("SELECT section, items FROM orders WHERE key = ?", [key]).fetchone()
            self._items_of_scattered[key] = items if section == self._section else 0
        self._items_of_scattered[key] += len(order.items)
        _check_item_count(self._items_of_scattered[key], order.number, self._first_row)

    def _joined(self, key: str, first_section: int, first_row: int, first: OrderData) -> OrderData:
        fields, items = msgspec.structs.asdict(first), list(first.items)
        runs = self._scratch.execute("SELECT section, row, data FROM later_runs WHERE key = ? ORDER BY rowid", [key])
        for section, runs_of_section in groupby(runs, lambda run: run[0]):
            # Exports that were joined into one file may overlap.
            repeats = set() if section == first_section else set(map(_encode, items))
            for _, row, data in runs_of_section:
                later = msgspec.structs.asdict(_decode(data))
                items += [item for item in later.pop("items") if _encode(item) not in repeats]
                _check_same_owner(fields, later, row, first_row)
                _merge(fields, later, row, first_row)
                _check_item_count(len(items), first.number, row)
        return _checked(fields | {"items": msgspec.to_builtins(items)}, first_row)


def _check_item_count(count: int, number: str, row: int) -> None:
    if count > MAX_ITEMS:
        raise FileFault(f"Row {row}: the order {number} has more than {MAX_ITEMS:,} items, which is the limit.")


def _check_same_owner(earlier: Fields, later: Fields, row: int, first_row: int) -> None:
    from orders.ownership import Owner  # It loads much of Django, which few files need.

    first, second = (Owner(part.get("customer_id") or "", part.get("email") or "", "") for part in (earlier, later))
    if first.is_someone_else(second):
        raise FileFault(f"Row {row}: the order {earlier['number']} has another owner here than in row {first_row}.")


def _checked(fields: Fields, row: int) -> OrderData:
    try:
        return msgspec.convert(fields, OrderData)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$.")
        named = re.match(r"`(\w+)`", cause)  # The checks of a whole order or item begin with the field.
        name = "item_" * path.startswith("items[") + (named[1] if named else path.strip("`").rpartition(".")[2])
        cause = "it must be a code of three letters, such as EUR" if name == "currency" else cause
        raise FileFault(f"Row {row}{f', column {name}' if name else ''}: {cause}.") from None


def _merge(fields: Fields, given: Fields, row: int, first_row: int) -> None:
    for name, value in given.items():
        if value is not None and (known := fields.get(name)) != value:
            if known is not None:
                raise FileFault(
                    f"Row {row}, column {name}: {str(value)[:60]!r} differs from {str(known)[:60]!r} "
                    f"in row {first_row}, of the same order."
                )
            fields[name] = value
