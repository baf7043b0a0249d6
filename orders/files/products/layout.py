"""What every kind of product file has in common: how its cells are read, and what its rows become."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar

from orders.data import checks
from orders.data.products import KEPT_DESCRIPTION, MAX_SKU, VariantData, plain_text, shortened
from orders.files.tables import cells
from orders.files.tables.cells import Reader
from orders.files.tables.columns import CellFault, Columns

T = TypeVar("T")

_CURRENCY_SIGNS = {"€": "EUR", "£": "GBP", "₹": "INR", "zł": "PLN"}


class Shop(NamedTuple):
    """What the exports do not say."""

    today: date
    currency: str = ""
    url: str = ""


@dataclass
class Offer:
    """A variant, and where the file has it."""

    row: str
    variant: VariantData
    stand_in: str
    """A code for it that is the same in every export, in case it has no SKU of its own."""
    has_sku: bool


@dataclass
class Draft:
    """A product, from the rows that have been read so far."""

    row: str
    fields: dict[str, Any] = field(default_factory=dict)
    offers: list[Offer] = field(default_factory=list)


@dataclass
class Gathered:
    """What has been read of a file so far. A large export comes as several tables, and a product may span two."""

    drafts: dict[str, Draft] = field(default_factory=dict)
    notes: Counter[str] = field(default_factory=Counter)
    parents: dict[str, tuple[Draft, Offer]] = field(default_factory=dict)
    """Products by each name that a variation may call them, with what their variations inherit."""
    variations: list[tuple[str, Offer]] = field(default_factory=list)
    """Variants with the names of their parents."""


class ProductLayout(Columns):
    """`COLUMNS` has, for each field, the names that its column goes by. A header needs the fields in `NEEDS`."""

    COLUMNS: dict[str, tuple[str, ...]]
    NEEDS: tuple[str, ...]
    PRICES: tuple[str, ...] = ("price",)
    DATES: tuple[str, ...] = ()
    PRODUCT_PATH = ""
    """What follows the store's address in a product's link, before its id."""
    allows_repeated_skus = True

    def __init__(self, header: Sequence[str], reader: Reader, shop: Shop, gathered: Gathered) -> None:
        super().__init__(header, reader)
        self.shop, self.gathered, self.where = shop, gathered, ""
        self.drafts, self.notes = gathered.drafts, gathered.notes
        self.unread_columns: list[str] = []
        self.column = {name: next(filter(self.has, names), names[0]) for name, names in self.COLUMNS.items()}

    @classmethod
    def fits(cls, header: Sequence[str]) -> bool:
        names = set(map(cells.name_of, header))
        return all(not names.isdisjoint(map(cells.name_of, cls.COLUMNS[name])) for name in cls.NEEDS)

    def add_row(self) -> None:
        """Add `row` to `drafts`. Raises `CellFault`."""
        raise NotImplementedError

    def finish(self) -> None:
        """Settle what depends on other rows. Raises `FileFault`."""

    def cell(self, name: str, read: Callable[[str], T] = str) -> T | None:  # type: ignore[assignment]
        return self.get(self.column[name], read)

    def required(self, name: str, read: Callable[[str], str]) -> str:
        if not (text := self.cell(name, read)):
            raise CellFault(self.column[name], "it is empty")
        return text

    def optional(self, name: str, read: Callable[[str], str]) -> str | None:
        """An empty cell clears what is stored, and a missing column keeps it."""
        return self.cell(name, read) or "" if self.has(self.column[name]) else None

    def option(self, column: str) -> str:
        """An option's value, in which "None" is a choice and not an empty cell."""
        place = self.place_of(column)
        is_none = place is not None and place < len(self.row) and self.row[place].strip() in ("None", "none")
        return self.row[place or 0].strip() if is_none else self.get(column, line(checks.MAX_OPTION_VALUE)) or ""

    def price(self, name: str) -> Decimal | None:
        return self.cell(name, self._price)

    def currency(self) -> str | None:
        """The currency that the price is written with, or else the shop's."""
        written = "".join(character for character in self.cell("price") or "" if character not in "0123456789.,' ")
        if currency := written if re.fullmatch("[A-Z]{3}", written) else _CURRENCY_SIGNS.get(written):
            return currency
        self.notes["currency_unknown"] += bool(self.cell("price"))
        return self.shop.currency

    def keywords(self, *names: str) -> str | None:
        """Of a category such as "Clothing > Hats", each level is a keyword."""
        if not any(self.has(self.column[name]) for name in names):
            return None
        parts = plain_text(",".join(self.cell(name) or "" for name in names)).replace(">", ",").split(",")
        return ", ".join(dict.fromkeys(part.strip() for part in parts if part.strip() not in ("", "Uncategorized")))

    def link_to(self, product_id: str) -> str | None:
        link = f"{self.shop.url}{self.PRODUCT_PATH}{product_id}"
        return link if self.shop.url and checks.is_link(link) else None

    def offer(self, stand_in: str, **fields: Any) -> Offer:
        sku = self.cell("sku", code(MAX_SKU))
        if len(stand_in) > MAX_SKU:
            stand_in = f"{stand_in[: MAX_SKU - 13]}~{hashlib.sha256(stand_in.encode()).hexdigest()[:12]}"
        return Offer(self.where, VariantData(sku or stand_in, **fields), stand_in, has_sku=bool(sku))

    def _price(self, cell: str) -> Decimal | None:
        if (price := self.read.amount(cell)) < 0:
            raise ValueError(f"{cell!r} is a negative price")
        return checks.checked_amount("price", price)


def line(longest: int) -> Callable[[str], str]:
    """A reader for a cell that is stored as one line."""

    def read(cell: str) -> str:
        if len(text := " ".join(cell.split())) > longest:
            raise ValueError(f"it has {len(text):,} characters, and may have {longest}")
        if "\0" in text:
            raise ValueError("it holds a NUL character")
        return text

    return read


def code(longest: int) -> Callable[[str], str]:
    return lambda cell: line(longest)(cells.code(cell))


def description(cell: str) -> str:
    return shortened(plain_text(cell), KEPT_DESCRIPTION)


def link(cell: str) -> str:
    if not (address := link_if_any(cell)):
        raise ValueError(f"{cell[:80]!r} is not a web address that begins with https:// or http://")
    return address


def link_if_any(cell: str) -> str:
    """The stores' own importers also take a file's bare name for an image, which is of no use here."""
    address = cell.replace(" ", "%20")
    return address if checks.is_link(address) and len(address) <= checks.MAX_LINK_CHARACTERS else ""


def currency_code(text: str) -> str:
    if not re.fullmatch("[A-Za-z]{3}", text := _CURRENCY_SIGNS.get(text) or cells.code(text)):
        raise ValueError(f"{text[:20]!r} is not a currency. Write three letters, such as EUR")
    return text.upper()


def store_address(text: str) -> str:
    address = text if "://" in text else f"https://{text}"
    if not checks.is_link(address) or re.search("[?#]", address):
        raise ValueError(f"{text[:80]!r} is not a store's address. Write one like https://shop.example.com")
    return address.rstrip("/")


def one_of(meanings: dict[str, T]) -> Callable[[str], T]:
    def read(cell: str) -> T:
        if (word := cell.casefold()) not in meanings:
            raise ValueError(f"{cell[:80]!r} is not one of: {', '.join(meanings)}")
        return meanings[word]

    return read


def flag_or(meanings: dict[str, bool]) -> Callable[[str], bool]:
    """A reader for yes or no, which also takes these words and numbers, however a spreadsheet has written them."""

    def read(cell: str) -> bool:
        is_number = any(map(str.isdigit, cell))
        key = re.sub(r"[.,]0+$", "", cells.code(cell).replace("−", "-")) if is_number else cells.name_of(cell)
        return meanings[key] if key in meanings else cells.flag(cell)

    return read


def all_known(flags: Iterable[bool | None]) -> bool | None:
    """Whether all that are known are true, or `None` if none is known."""
    known = [flag for flag in flags if flag is not None]
    return all(known) if known else None


flag = flag_or({})

IS_ACTIVE = {"active": True, "draft": False, "archived": False, "unlisted": False}
