"""An order as it travels: from a file, the REST API, a shop's backend, an eval case or the database."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from chatsite.lib.text import is_storable
from orders import numbers

Status = Literal[
    "awaiting_payment", "processing", "partially_shipped", "shipped", "delivered", "cancelled", "returned", "refunded"
]

DATE_FIELDS = ("placed_at", "shipped_at", "estimated_delivery", "delivered_at")
FIRST_YEAR, LAST_YEAR = 1970, 2200
LARGEST_AMOUNT = Decimal("99999999999.999")
MAX_ITEMS = 1000

_THOUSANDTH = Decimal("0.001")
_ROUNDS_TO_TOO_MUCH = LARGEST_AMOUNT + _THOUSANDTH / 2
_LONGEST = {
    "customer_id": 200,
    "email": 254,
    "carrier": 100,
    "tracking_number": 100,
    "shipping_address": 1000,
    "delivery_note": 10_000,
}


def checked_amount(name: str, amount: Decimal | None) -> Decimal | None:
    """Round an amount to the three decimals that are stored. Raises `ValueError` if it is too large."""
    if amount is None:
        return None
    if not amount.is_finite() or amount.copy_abs() >= _ROUNDS_TO_TOO_MUCH:
        raise ValueError(f"`{name}` must be an amount of at most {LARGEST_AMOUNT}")
    return amount if amount.as_tuple().exponent in (0, -1, -2, -3) else amount.quantize(_THOUSANDTH)


def is_plausible_date(day: date) -> bool:
    """Whether a date is real, and not a placeholder such as 9999-12-31."""
    return FIRST_YEAR <= day.year <= LAST_YEAR


def check_text(name: str, text: str, longest: int) -> None:
    if len(text) > longest:
        raise ValueError(f"`{name}` would be stored with {len(text)} characters, and may have {longest}")
    if not is_storable(text):
        raise ValueError(f"`{name}` holds a NUL character")


class ItemData(Struct, omit_defaults=True):
    name: Annotated[str, Meta(min_length=1, max_length=300)]
    sku: Annotated[str, Meta(max_length=100)] = ""
    given_quantity: Annotated[int, Meta(ge=0, le=1_000_000)] | None = field(default=None, name="quantity")
    price: Decimal | None = None
    final_sale: bool | None = None

    def __post_init__(self) -> None:
        self.price = checked_amount("price", self.price)
        check_text("name", self.name, 300)
        check_text("sku", self.sku, 100)

    @property
    def quantity(self) -> int:
        return 1 if self.given_quantity is None else self.given_quantity


class OrderData(Struct, omit_defaults=True):
    """What is empty is not known, and never replaces what is stored."""

    number: Annotated[str, Meta(max_length=64, examples=["ORD-3001"])]
    customer_id: Annotated[str, Meta(max_length=200)] | int | None = None
    email: Annotated[str, Meta(max_length=254)] | None = None
    status: Status | None = None
    placed_at: date | None = None
    shipped_at: date | None = None
    estimated_delivery: date | None = None
    delivered_at: date | None = None
    carrier: Annotated[str, Meta(max_length=100)] | None = None
    tracking_number: Annotated[str, Meta(max_length=100)] | None = None
    total: Decimal | None = None
    currency: Annotated[str, Meta(pattern=r"^(?:[A-Za-z]{3})?$")] | None = None
    shipping_address: Annotated[str, Meta(max_length=1000)] | None = None
    delivery_note: Annotated[str, Meta(max_length=10_000)] | None = None
    items: Annotated[list[ItemData], Meta(max_length=MAX_ITEMS)] = []

    def __post_init__(self) -> None:
        """Normalise the values, then check them, since rounding and a change of case can make them longer."""
        if not numbers.is_plausible(self.number):
            raise ValueError(f"`number` {self.number!r} is not an order number: {numbers.RULE}")
        self.total = checked_amount("total", self.total)
        # WooCommerce writes 0 for a guest.
        self.customer_id = None if (owner := str(self.customer_id or "").strip()) in ("", "0") else owner
        self.email = self.email and self.email.strip().lower()
        self.currency = self.currency and self.currency.strip().upper()
        for name, longest in _LONGEST.items():
            if text := getattr(self, name):
                check_text(name, text, longest)
        for name in DATE_FIELDS:
            if (day := getattr(self, name)) and not is_plausible_date(day):
                raise ValueError(f"`{name}` must be a date from {FIRST_YEAR} to {LAST_YEAR}, or be left out")

    @property
    def status_in_words(self) -> str:
        return (self.status or "").replace("_", " ").capitalize()


class StoredItem(ItemData):
    def __post_init__(self) -> None:
        """Skip the checks, since an item that is stored must stay readable even if they have become stricter."""


class StoredOrder(OrderData):
    def __post_init__(self) -> None:
        """Skip the checks, as `StoredItem` does, but treat a placeholder date as not known."""
        for name in DATE_FIELDS:
            if (day := getattr(self, name)) and not is_plausible_date(day):
                setattr(self, name, None)
