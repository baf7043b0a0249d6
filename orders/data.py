"""An order as it travels: from a file, the REST API, a shop's backend, an eval case or the database."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from chatsite.tenants.text import is_storable
from orders import numbers

Status = Literal[
    "awaiting_payment", "processing", "partially_shipped", "shipped", "delivered", "cancelled", "returned", "refunded"
]

DATE_FIELDS = ("placed_at", "shipped_at", "estimated_delivery", "delivered_at")
LARGEST_AMOUNT = Decimal(10) ** 11
MAX_ITEMS = 1000


def _check_amount(amount: Decimal | None, name: str) -> None:
    if amount is not None and not (amount.is_finite() and abs(amount) < LARGEST_AMOUNT):
        raise ValueError(f"{name} is not an amount of money")


class ItemData(Struct, omit_defaults=True):
    name: Annotated[str, Meta(min_length=1, max_length=300)]
    sku: Annotated[str, Meta(max_length=100)] = ""
    given_quantity: Annotated[int, Meta(ge=0, le=1_000_000)] | None = field(default=None, name="quantity")
    price: Decimal | None = None
    final_sale: bool | None = None

    def __post_init__(self) -> None:
        _check_amount(self.price, "price")
        if not is_storable(self.name + self.sku):
            raise ValueError("an item holds a NUL character")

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
        if not numbers.is_plausible(self.number):
            raise ValueError(f"{self.number!r} is not an order number: {numbers.RULE}")
        _check_amount(self.total, "total")
        # WooCommerce writes 0 for a guest.
        self.customer_id = None if (owner := str(self.customer_id or "").strip()) in ("", "0") else owner
        self.email = self.email and self.email.strip().lower()
        self.currency = self.currency and self.currency.strip().upper()
        texts = (
            self.customer_id,
            self.email,
            self.carrier,
            self.tracking_number,
            self.shipping_address,
            self.delivery_note,
        )
        if not is_storable("".join(filter(None, texts))):
            raise ValueError("a field holds a NUL character")

    @property
    def status_in_words(self) -> str:
        return (self.status or "").replace("_", " ").capitalize()

    def belongs_to(self, customer: str, verified_email: str) -> bool:
        if self.customer_id:
            return self.customer_id == customer
        return bool(verified_email) and self.email == verified_email
