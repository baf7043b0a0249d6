"""Turns stored rows into `OrderData`."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

import msgspec

from orders.data import (
    AMOUNT_FIELDS,
    DATE_FIELDS,
    AddressData,
    ItemData,
    OrderData,
    RefundData,
    ShipmentData,
    StoredItem,
    StoredOrder,
    StoredRefund,
    StoredShipment,
    Units,
)
from orders.models import Order, Refund, Shipment

PARTS = ("items", "shipments", "refunds")
"""What to prefetch for `as_data`."""

ITEM_FIELDS = (
    *("name", "sku", "quantity", "price", "final_sale", "options", "discount", "requires_shipping"),
    *("shipped_quantity", "refunded_quantity", "returned_quantity"),
)
SHIPMENT_FIELDS = ("carrier", "tracking_number", "tracking_url", "shipped_at", "estimated_delivery", "delivered_at")
TEXT_FIELDS = (
    *("email", "carrier", "tracking_number", "currency", "shipping_address", "delivery_note"),
    *("payment_method", "source_id"),
)

_PLAIN_FIELDS = ("status", *DATE_FIELDS, *TEXT_FIELDS, "source_updated_at")


def money(amount: Decimal | None) -> Decimal | None:
    """An amount with two decimals, unless it needs the third that is stored for a few currencies."""
    return amount if amount is None or amount != (rounded := round(amount, 2)) else rounded


def as_data(order: Order) -> OrderData:
    """A stored order as `OrderData`, without its customer's id. Prefetch its `PARTS`."""
    items, shipments, refunds = (sorted(getattr(order, name).all(), key=lambda row: row.pk) for name in PARTS)
    return order_from(vars(order), [item_from(vars(item)) for item in items], shipments, refunds)


def order_from(
    row: Mapping[str, Any], items: list[ItemData], shipments: Iterable[Shipment], refunds: Iterable[Refund]
) -> OrderData:
    """Build an order from its columns. One that `row` lacks is left as not known."""
    fields: dict[str, Any] = {name: row.get(name) or None for name in _PLAIN_FIELDS}
    fields |= {name: money(row.get(name)) for name in AMOUNT_FIELDS}
    return StoredOrder(
        row["number"],
        items=items,
        address=AddressData(**row["address"]) if row.get("address") else None,
        shipments=list(map(shipment_from, shipments)),
        refunds=list(map(refund_from, refunds)),
        **fields,
    )


def item_from(row: Mapping[str, Any], prefix: str = "") -> ItemData:
    name, sku, quantity, price, final_sale, options, discount, requires_shipping, *counts = (
        row[prefix + field] for field in ITEM_FIELDS
    )
    needs_no_parcel = None if requires_shipping else False
    return StoredItem(
        name,
        sku,
        quantity,
        money(price),
        final_sale or None,
        options or None,
        money(discount),
        needs_no_parcel,
        *counts,
    )


def shipment_from(row: Shipment) -> ShipmentData:
    fields: dict[str, Any] = {name: getattr(row, name) or None for name in SHIPMENT_FIELDS}
    return StoredShipment(items=msgspec.convert(row.items, list[Units]), **fields)


def refund_from(row: Refund) -> RefundData:
    return StoredRefund(money(row.amount) or Decimal(0), row.refunded_at, msgspec.convert(row.items, list[Units]))
