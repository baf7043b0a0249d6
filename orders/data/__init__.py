"""Orders as they travel: from a file, the REST API, a shop's backend, an eval case or the database. No Django here."""

from orders.data.addresses import AddressData
from orders.data.items import MAX_ITEMS, AskedItem, ItemData, StoredItem, Units
from orders.data.orders import (
    AMOUNT_FIELDS,
    DATE_FIELDS,
    OrderData,
    RefundData,
    ShipmentData,
    Status,
    StoredOrder,
    StoredRefund,
    StoredShipment,
)

__all__ = [
    "AMOUNT_FIELDS",
    "DATE_FIELDS",
    "MAX_ITEMS",
    "AddressData",
    "AskedItem",
    "ItemData",
    "OrderData",
    "RefundData",
    "ShipmentData",
    "Status",
    "StoredItem",
    "StoredOrder",
    "StoredRefund",
    "StoredShipment",
    "Units",
]
