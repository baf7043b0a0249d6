"""Which layout a header has, given what the user has mapped, and the question to ask if that is not known."""

import hashlib
import re
import shlex
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from orders.files.layouts.base import Layout
from orders.files.layouts.fields import FIELDS
from orders.files.layouts.plain import Mapped, Plain
from orders.files.layouts.shopify import Shopify
from orders.files.layouts.statuses import key_of
from orders.files.layouts.woocommerce import AdvancedOrderExport, WebToffee
from orders.files.tables import cells
from orders.files.tables.cells import FileFault, Reader, name_of
from orders.files.tables.sheets import Sheet

LAYOUTS = (Shopify, WebToffee, AdvancedOrderExport, Plain)
MAX_ASKED_COLUMNS = 300
SAMPLED_ROWS, SAMPLES, SAMPLE_CHARACTERS = 50, 2, 60

_STATUS_COLUMN = re.compile(r"status|statut|estado|zustand|orderstate|fulfil+ment$|^(?:state|stato|stage)$")


class Answers(NamedTuple):
    """What the user says of this file."""

    columns: Mapping[str, str] = {}
    """The field that a column holds, or nothing for a column to leave."""
    statuses: Mapping[str, str] = {}
    wants_to_map: bool = False
    """They have asked to see the columns, whether those are known or not."""


class Column(NamedTuple):
    name: str
    samples: list[str]
    field: str
    """What it is read as, or else what its name suggests."""


class UnknownColumns(FileFault):
    def __init__(self, message: str, columns: Sequence[Column] = ()) -> None:
        super().__init__(message)
        self.columns = columns


class UnknownStatuses(FileFault):
    def __init__(self, message: str, counts: Mapping[str, int] | None = None) -> None:
        super().__init__(message)
        self.counts = counts or {}
        """How many rows have each."""


@dataclass
class Mappings:
    """What the tenant has mapped before, and says now."""

    answers: Answers = field(default_factory=Answers)
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
    """By the header's signature."""
    statuses: dict[str, dict[str, str]] = field(default_factory=dict)
    """By `scope_of` the layout, since one word means different things in different systems."""

    def columns_for(self, header: Sequence[str]) -> dict[str, str]:
        given, taken = set(map(name_of, self.answers.columns)), set(self.answers.columns.values()) - {""}
        earlier = self.columns.get(signature(header), {}) if self.columns else {}
        kept = {name: use for name, use in earlier.items() if name_of(name) not in given and use not in taken}
        return kept | dict(self.answers.columns)

    def is_header(self, row: list[str]) -> bool:
        return self._kind_of(row) is not None

    def layout_for(self, sheet: Sheet, reader: Reader) -> Layout:
        """Raises `UnknownColumns` if the user has more to say."""
        kind, mapped = self._kind_of(sheet.header) or Mapped, self.columns_for(sheet.header)
        given = {key_of(status): meaning for status, meaning in self.answers.statuses.items()}
        layout = kind(sheet.header, reader, mapped, self.statuses.get(scope_of(kind, sheet.header), {}) | given)
        if cause := self._what_is_open(layout, mapped):
            raise self._question(cause, layout, sheet)
        return layout

    def _kind_of(self, header: Sequence[str]) -> type[Layout] | None:
        numbers = {name_of(name) for name, use in self.columns_for(header).items() if use == "number"}
        is_mapped = not numbers.isdisjoint(map(name_of, header))
        known = next((layout for layout in LAYOUTS if layout.fits(header)), None)
        is_unknown = known is None or (known is Plain and Plain.key not in numbers)
        return Mapped if is_mapped and is_unknown else known

    def _what_is_open(self, layout: Layout, mapped: Mapping[str, str]) -> str | None:
        if missing := [name for name in mapped if not layout.has(name)]:
            return f"The file has no column {missing[0]!r}"
        if twice := [use for use, count in Counter(mapped.values()).items() if use and count > 1]:
            return f"Two columns are read as “{FIELDS[twice[0]].label}”"
        if "number" not in layout.fields_read.values():
            return "No column is read as the order number" if mapped else "No header was recognised"
        unread = [name for name in unread_columns(layout) if name_of(name) not in layout.mapped]
        if not layout.reads_status and (likely := [name for name in unread if _STATUS_COLUMN.search(name_of(name))]):
            return f"The column {likely[0]!r} may hold the orders' status, and is not known"
        return "These are the file's columns" if self.answers.wants_to_map else None

    def _question(self, cause: str, layout: Layout, sheet: Sheet) -> UnknownColumns:
        rows = [row for _, row in islice(sheet.rows, SAMPLED_ROWS)]
        suggested = self._suggestions(layout)
        uses = suggested | layout.fields_read
        columns = [
            Column(name.strip(), _samples(rows, place), layout.mapped.get(name_of(name), uses.get(place, "")))
            for place, name in enumerate(layout.header[:MAX_ASKED_COLUMNS])
            if layout.names.index(name_of(name)) == place and name_of(name) and layout.can_be_mapped(place)
        ]
        pairs = (f"{layout.header[place].strip()}={use}" for place, use in sorted(suggested.items()))
        proposed = [f"--column {shlex.quote(pair)}" for pair in pairs]
        advice = f" Their names suggest: {' '.join(proposed)}" if proposed else ""
        return UnknownColumns(
            f"{cause}. Say what the columns hold, with --column 'NAME=FIELD', or 'NAME=' for one to leave. "
            f"The columns are: {', '.join(column.name for column in columns)}.{advice}\n"
            f"The fields are: {', '.join(FIELDS)}.",
            columns,
        )

    def _suggestions(self, layout: Layout) -> dict[int, str]:
        """A field for each unread column that has a usual name for it, or a name that was mapped in another file."""
        usual = tomllib.loads(Path(__file__).with_name("usual_names.toml").read_text(encoding="utf-8"))
        earlier = [(name, use) for mapped in self.columns.values() for name, use in mapped.items() if use]
        taken, uses = set(layout.fields_read.values()), {}
        if layout.reads_status:
            taken.add("status")
        for name, use in (*earlier, *((name, use) for use, names in usual.items() for name in names)):
            place = (
                layout.names.index(name_of(name)) if layout.has(name) and name_of(name) not in layout.mapped else None
            )
            if place is not None and use not in taken and place not in uses and place not in layout.fields_read:
                uses[place] = use
                taken.add(use)
        if taken.isdisjoint(("item_name", "item_packed")):  # An item cannot be read without its name.
            return {place: use for place, use in uses.items() if not use.startswith("item_")}
        return uses


def signature(header: Iterable[str]) -> str:
    """The same for headers that have the same columns, however those are ordered and spelt."""
    return hashlib.sha256(" ".join(sorted(set(map(name_of, header)) - {""})).encode()).hexdigest()


def scope_of(kind: type[Layout], header: Sequence[str]) -> str:
    return signature(header) if kind is Mapped else kind.title


def unread_columns(layout: Layout) -> list[str]:
    names = (name.strip() for place, name in enumerate(layout.header) if place not in layout.fields_read)
    return [name for name in names if name_of(name)]


def _samples(rows: Iterable[list[str]], place: int) -> list[str]:
    texts = (cells.text(row[place])[:SAMPLE_CHARACTERS] for row in rows if place < len(row))
    return list(dict.fromkeys(filter(None, texts)))[:SAMPLES]
