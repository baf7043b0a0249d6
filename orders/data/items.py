"""The items of an order, and references to some of their units."""

from decimal import Decimal
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from orders.data.checks import check_options, check_text, checked_amount, checked_deduction, is_short_and_plain

MAX_ITEMS = 1000
LABELLED_OPTIONS = 8

Quantity = Annotated[int, Meta(ge=0, le=1_000_000)]


def plain_options(options: dict[str, str] | None) -> dict[str, str]:
    """The options that the model may read. Any other may be the customer's own text, such as an engraving."""
    return {name: text for name, text in (options or {}).items() if text and is_short_and_plain(f"{name} {text}")}


def label(name: str, options: dict[str, str]) -> str:
    """An item's name with the options that it does not already hold, such as `Rain Shell (blue, M)`."""
    if not options:
        return name
    in_name = f" {' '.join(name.casefold().replace(',', ' ').replace('/', ' ').split())} "
    missing = [text for text in plain_options(options).values() if f" {text.casefold()} " not in in_name]
    return f"{name} ({', '.join(missing[:LABELLED_OPTIONS])})" if missing else name


class ItemData(Struct, omit_defaults=True, gc=False):
    """One line of an order. `price` is for one unit, and `discount` for the whole line."""

    name: Annotated[str, Meta(min_length=1, max_length=300)]
    sku: Annotated[str, Meta(max_length=100)] = ""
    given_quantity: Quantity | None = field(default=None, name="quantity")
    price: Decimal | None = None
    final_sale: bool | None = None
    options: dict[str, str] | None = None
    discount: Decimal | None = None
    requires_shipping: bool | None = None
    shipped_quantity: Quantity | None = None
    refunded_quantity: Quantity | None = None
    returned_quantity: Quantity | None = None

    def __post_init__(self) -> None:
        self.price = checked_amount("price", self.price)
        if self.discount is not None:
            self.discount = checked_deduction("discount", self.discount)
        self.sku = self.sku.strip()
        check_text("name", self.name, 300)
        check_text("sku", self.sku, 100)
        if self.options:
            check_options(self.options)

    @property
    def quantity(self) -> int:
        return 1 if self.given_quantity is None else self.given_quantity

    @property
    def label(self) -> str:
        return label(self.name, self.options or {})


class StoredItem(ItemData):
    def __post_init__(self) -> None:
        """Skip the checks, since an item that is stored must stay readable even if they have become stricter."""


class Units(Struct, omit_defaults=True):
    """Some units of one of an order's items, as in a parcel or a refund. `name` is for an item that has no SKU."""

    sku: Annotated[str, Meta(max_length=100)] = ""
    quantity: Quantity = 1
    name: Annotated[str, Meta(max_length=500)] = ""
    options: dict[str, str] | None = None

    def __post_init__(self) -> None:
        if not (self.sku or self.name):
            raise ValueError("`sku` or `name` must say which item is meant")
        check_text("sku", self.sku, 100)
        check_text("name", self.name, 500)
        check_options(self.options or {})

    @property
    def label(self) -> str:
        return label(self.name or self.sku, self.options or {})


class Replacement(Struct, omit_defaults=True):
    """The variant that takes an item's place, as the catalogue gave it when the customer confirmed."""

    sku: str
    name: str
    options: dict[str, str] = {}
    price: Decimal | None = None

    @property
    def label(self) -> str:
        return label(self.name, self.options) if self.options else f"{self.name} ({self.sku})"


class AskedItem(Units):
    """The units that a request is about."""

    price: Decimal | None = None
    new: Replacement | None = None
    is_sent_back: bool = False
    gone_otherwise: int = 0
    """How many units had been refunded or returned before, other than by a request. They are counted apart."""
    position: int = 0
    """Its line's place in the order. With the price, it tells apart lines that have the same SKU."""

    def for_connector(self) -> dict[str, Any]:
        more = {"options": self.options, "new_sku": self.new and self.new.sku}
        given = {name: value for name, value in more.items() if value}
        return {"name": self.name, "sku": self.sku, "quantity": self.quantity, **given}
