"""What shops and their plugins call an order's statuses."""

import re
from collections.abc import Mapping
from typing import get_args

from orders.data import Status
from orders.files.tables.cells import name_of

SKIP = "skip"
"""The meaning of a status whose orders are left out, such as drafts."""
MEANINGS = (*get_args(Status), SKIP)
PICKUP = re.compile(r"local.?pickup|pickup_location", re.IGNORECASE)
"""A shipping method with which a fulfilled order was handed over in the shop."""


class UnknownStatus(ValueError):
    def __init__(self, status: str) -> None:
        super().__init__(f"{status!r} is not a known status")
        self.status = status


def meanings_for(status: str) -> tuple[str, ...]:
    """An empty status may be that of an order's further row, so it cannot mean that the row is left out."""
    return MEANINGS if status else get_args(Status)


def key_of(status: str) -> str:
    """`wc-on-hold` and `On hold` are one status. One that is only signs, such as a tick, stands for itself."""
    return name_of(status.casefold().removeprefix("wc-")) or status.strip()


def meaning_of(cell: str, *tables: Mapping[str, str]) -> str:
    key = key_of(cell)
    for table in tables:
        if key in table:
            return table[key]
    raise UnknownStatus(cell)


def _table(**spellings: str) -> dict[str, str]:
    return {key_of(name): meaning for meaning, names in spellings.items() for name in names.split(", ")}


PLAIN = _table(**{status: status for status in get_args(Status)}) | _table(cancelled="canceled")
# Other systems call an order completed once its parcel has left.
OF_ANY_SHOP = {key: meaning for key, meaning in PLAIN.items() if meaning != "completed"}
WOOCOMMERCE = OF_ANY_SHOP | _table(
    awaiting_payment="pending, pending payment, on-hold, failed",
    processing="awaiting-shipment, ready-to-ship, packing, packed, pre-ordered, backordered",
    partially_shipped="partial-shipped, partially shipped",
    shipped="completed, updated-tracking, in-transit, out-for-delivery, dispatched",
    delivered="picked-up",
    skip="checkout-draft, auto-draft, draft, trash",
)
SHOPIFY_PAYMENT = _table(
    processing="paid, authorized, partially_paid, partially_refunded",
    awaiting_payment="pending, unpaid, expired",
    cancelled="voided",
    refunded="refunded",
)
SHOPIFY_FULFILMENT = _table(
    processing="unfulfilled, pending, pending_fulfillment, scheduled, on_hold, in_progress, open, request_declined",
    partially_shipped="partial, partially fulfilled",
    shipped="fulfilled",
    cancelled="restocked",
)
