"""Shopify's order export. It has a row for each item, and the order's own fields only in the first."""

from decimal import Decimal
from typing import ClassVar

from orders.files.layouts import statuses
from orders.files.layouts.base import Layout, Read, Source
from orders.files.layouts.fields import Fields
from orders.files.tables.cells import FileFault, name_of

# A line that is `partial` does not say how many of its units were sent.
_IS_LINE_SENT = {"fulfilled": True, "pending": False, "unfulfilled": False, "restocked": False}
_OF_A_PARCEL = ("address", "shipping_address", "tracking_number")


class Shopify(Layout):
    title, key, signs = "Shopify", "Name", ("Financial Status", "Fulfillment Status", "Lineitem name")
    columns: ClassVar = {
        "number": "Name",
        "email": "Email",
        "payment": "Financial Status",
        "fulfilment": "Fulfillment Status",
        "cancelled_at": "Cancelled at",
        "placed_at": "Created at",
        "shipped_at": "Fulfilled at",
        "subtotal": "Subtotal",
        "shipping_cost": "Shipping",
        "tax": "Taxes",
        "discount": "Discount Amount",
        "total": "Total",
        "refunded_amount": "Refunded Amount",
        "currency": "Currency",
        "payment_method": "Payment Method",
        "address_name": "Shipping Name",
        "address_line1": "Shipping Address1|Shipping Street",
        "address_line2": "Shipping Address2",
        "address_city": "Shipping City",
        "address_region": "Shipping Province",
        "address_postcode": "Shipping Zip",
        "address_country": "Shipping Country",
        "shipping_method": "Shipping Method",
        "channel": "Source",
        "delivery_note": "Notes",
        "source_id": "Id",
        "source_updated_at": "Updated at",
        "item_name": "Lineitem name",
        "item_sku": "Lineitem sku",
        "item_quantity": "Lineitem quantity",
        "item_price": "Lineitem price",
        "item_discount": "Lineitem discount",
        "item_requires_shipping": "Lineitem requires shipping",
        "item_is_sent": "Lineitem fulfillment status",
    }
    own_kinds: ClassVar = {
        "payment": "payment",
        "fulfilment": "fulfilment",
        "cancelled_at": "text",
        "shipping_method": "text",
        "channel": "text",
        "item_is_sent": "sent",
    }
    more_dates = ("Paid at", "Cancelled at")
    known_statuses = statuses.OF_ANY_SHOP

    @property
    def source(self) -> Source:
        return Source(counts_shipped="item_is_sent" in self.found)

    @property
    def reads_status(self) -> bool:
        return not self.found.keys().isdisjoint(("status", "payment", "fulfilment"))

    def readers(self) -> dict[str, Read]:
        return super().readers() | {
            "payment": lambda cell: statuses.meaning_of(cell, self.meanings, statuses.SHOPIFY_PAYMENT),
            "fulfilment": lambda cell: statuses.meaning_of(cell, self.meanings, statuses.SHOPIFY_FULFILMENT),
            "sent": lambda cell: _IS_LINE_SENT.get(name_of(cell)),
        }

    def complete_order(self, fields: Fields) -> None:
        take = fields.pop
        if status := self._status(take("cancelled_at", None), take("payment", None), take("fulfilment", None)):
            fields.setdefault("status", status)
        method, channel = take("shipping_method", ""), take("channel", "")
        is_in_person = channel == "pos" or statuses.PICKUP.search(method)
        if is_in_person and fields.get("status") == "shipped" and fields.keys().isdisjoint(_OF_A_PARCEL):
            fields["status"] = "delivered"
            if day := take("shipped_at", None):
                fields.setdefault("delivered_at", day)
        if fields.get("discount") and _is_in_the_subtotal(fields):
            fields["subtotal"] += abs(fields["discount"])

    def complete_item(self, item: Fields) -> Fields:
        if (is_sent := item.pop("is_sent", None)) is not None:
            item.setdefault("shipped_quantity", item.get("quantity", 1) if is_sent else 0)
        return super().complete_item(item)

    def _status(self, cancelled_at: str | None, payment: str | None, sent: str | None) -> str | None:
        if statuses.SKIP in (payment, sent):
            return statuses.SKIP
        if cancelled_at or sent == "cancelled":
            return "cancelled"
        if payment is None and sent is None:  # A further item of the order.
            return None
        if "status" not in self.found and not ("payment" in self.found and "fulfilment" in self.found):
            missing = self.columns["fulfilment" if "payment" in self.found else "payment"]
            raise FileFault(f"The column {missing} is missing, and an order's status depends on it.")
        return (payment or "processing") if payment == "refunded" or sent in (None, "processing") else sent


def _is_in_the_subtotal(fields: Fields) -> bool:
    """Whether the discount was taken off the subtotal already. One on the shipping is not."""
    if "subtotal" not in fields or "total" not in fields:
        return False
    rest = fields["total"] - fields["subtotal"] - fields.get("shipping_cost", 0)
    return rest in (Decimal(0), fields.get("tax"))
