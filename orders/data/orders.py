"""An order, with its parcels and refunds."""

from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import astuple

from orders import numbers
from orders.data.addresses import AddressData
from orders.data.checks import (
    check_date,
    check_link,
    check_text,
    checked_amount,
    checked_deduction,
    is_plausible_date,
)
from orders.data.items import MAX_ITEMS, ItemData, Units

Status = Literal[
    "awaiting_payment",
    "processing",
    "partially_shipped",
    "shipped",
    "delivered",
    "completed",
    "cancelled",
    "returned",
    "refunded",
]
"""An order is `completed` when it is fulfilled and nothing in it needed a parcel."""

PARCEL_DATE_FIELDS = ("shipped_at", "estimated_delivery", "delivered_at")
DATE_FIELDS = ("placed_at", *PARCEL_DATE_FIELDS)
AMOUNT_FIELDS = ("subtotal", "shipping_cost", "tax", "shipping_tax", "discount", "total")
MAX_SHIPMENTS = MAX_REFUNDS = 100

_LONGEST = {
    "customer_id": 200,
    "email": 254,
    "carrier": 100,
    "tracking_number": 100,
    "shipping_address": 2000,
    "delivery_note": 10_000,
    "payment_method": 100,
    "source_id": 200,
}

Short = Annotated[str, Meta(max_length=100)] | None


class ShipmentData(Struct, omit_defaults=True):
    """One parcel. With no `items`, it is not known what it holds."""

    carrier: Short = None
    tracking_number: Short = None
    tracking_url: str | None = None
    shipped_at: date | None = None
    estimated_delivery: date | None = None
    delivered_at: date | None = None
    items: Annotated[list[Units], Meta(max_length=MAX_ITEMS)] = []

    def __post_init__(self) -> None:
        check_text("carrier", self.carrier, 100)
        check_text("tracking_number", self.tracking_number, 100)
        check_link("tracking_url", self.tracking_url)
        for name in PARCEL_DATE_FIELDS:
            check_date(name, getattr(self, name))


class RefundData(Struct, omit_defaults=True):
    """Money that went back to the customer, and the items that it was for, if any."""

    amount: Decimal
    refunded_at: date | None = None
    items: Annotated[list[Units], Meta(max_length=MAX_ITEMS)] = []

    def __post_init__(self) -> None:
        self.amount = checked_deduction("amount", self.amount) or Decimal(0)
        check_date("refunded_at", self.refunded_at)


# No order is part of a cycle, and with `gc=False` a large import does not keep the collector searching for one.
class OrderData(Struct, omit_defaults=True, gc=False):
    """What is empty is not known, and never replaces what is stored."""

    number: Annotated[str, Meta(max_length=64, examples=["ORD-3001"])]
    customer_id: Annotated[str, Meta(max_length=200)] | int | None = None
    email: Annotated[str, Meta(max_length=254)] | None = None
    status: Status | None = None
    placed_at: date | None = None
    shipped_at: date | None = None
    estimated_delivery: date | None = None
    delivered_at: date | None = None
    carrier: Short = None
    tracking_number: Short = None
    total: Decimal | None = None
    currency: Annotated[str, Meta(pattern=r"^(?:[A-Za-z]{3})?$")] | None = None
    shipping_address: Annotated[str, Meta(max_length=2000)] | None = None
    delivery_note: Annotated[str, Meta(max_length=10_000)] | None = None
    items: Annotated[list[ItemData], Meta(max_length=MAX_ITEMS)] = []
    subtotal: Decimal | None = None
    shipping_cost: Decimal | None = None
    tax: Decimal | None = None
    discount: Decimal | None = None
    payment_method: Short = None
    address: AddressData | None = None
    shipments: Annotated[list[ShipmentData], Meta(max_length=MAX_SHIPMENTS)] = []
    refunds: Annotated[list[RefundData], Meta(max_length=MAX_REFUNDS)] = []
    source_id: Annotated[str, Meta(max_length=200)] | int | None = None
    source_updated_at: Annotated[datetime, Meta(tz=True)] | None = None
    shipping_tax: Decimal | None = None
    """The part of `tax` that was on the shipping."""

    def __post_init__(self) -> None:
        """Normalise the values, then check them, since rounding and a change of case can make them longer."""
        if not numbers.is_plausible(self.number):
            raise ValueError(f"`number` {self.number!r} is not an order number: {numbers.RULE}")
        for name in AMOUNT_FIELDS:
            if (amount := getattr(self, name)) is not None:
                setattr(self, name, (checked_deduction if name == "discount" else checked_amount)(name, amount))
        # WooCommerce writes 0 for a guest.
        self.customer_id = None if (owner := str(self.customer_id or "").strip()) in ("", "0") else owner
        self.source_id = str(self.source_id) if self.source_id else None
        self.email = self.email and self.email.strip().lower()
        self.currency = self.currency and self.currency.strip().upper()
        if self.address and not any(astuple(self.address)):
            self.address = None
        for name, longest in _LONGEST.items():
            if text := getattr(self, name):
                check_text(name, text, longest)
        for name in (*DATE_FIELDS, "source_updated_at"):
            if day := getattr(self, name):
                check_date(name, day)

    @property
    def status_in_words(self) -> str:
        return (self.status or "").replace("_", " ").capitalize()

    @property
    def address_line(self) -> str:
        """The address on one line, however it was given."""
        return self.shipping_address or (self.address.one_line if self.address else "")

    @property
    def parcels(self) -> list[ShipmentData]:
        """The shipments, or the one that the order's own fields describe. An only parcel shares the order's dates."""
        if len(self.shipments) > 1:
            return self.shipments
        has_left = (self.shipped_at or self.delivered_at) and self.status != "completed"
        if not self.shipments and not (self.carrier or self.tracking_number or has_left):
            return []
        only = self.shipments[0] if self.shipments else StoredShipment()
        shared = ("carrier", "tracking_number", *PARCEL_DATE_FIELDS)
        fields = {name: getattr(only, name) or getattr(self, name) for name in shared}
        return [StoredShipment(tracking_url=only.tracking_url, items=only.items, **fields)]


class StoredShipment(ShipmentData):
    def __post_init__(self) -> None:
        """Skip the checks, as `StoredItem` does."""


class StoredRefund(RefundData):
    def __post_init__(self) -> None:
        """Skip the checks, as `StoredItem` does."""


class StoredOrder(OrderData):
    def __post_init__(self) -> None:
        """Skip the checks, as `StoredItem` does, but treat a placeholder date as not known."""
        for name in DATE_FIELDS:
            if (day := getattr(self, name)) and not is_plausible_date(day):
                setattr(self, name, None)
