"""The exports of two WooCommerce plugins: WebToffee's, and Advanced Order Export."""

import html
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, ClassVar

from orders.files.layouts import packed, statuses
from orders.files.layouts.base import Layout, Plan, Read, Source
from orders.files.layouts.fields import Fields
from orders.files.tables.cells import name_of

_NOT_SENT = ("awaiting_payment", "processing", "cancelled")
_CENT = Decimal("0.01")
_DESTINATION = ("address_line1", "shipping_method", "shipping_lines")


def _meta(*keys: str) -> str:
    """The columns that may hold an order's custom field. Only some exporters mark those."""
    return "|".join(f"meta:{key}|{key}" for key in keys)


_TRACKING = {
    "tracked": _meta("_wc_shipment_tracking_items"),
    "tracking_number": _meta("ywot_tracking_code", "_tracking_number", "_aftership_tracking_number"),
    "carrier_key": _meta("ywot_carrier_id", "_tracking_provider", "_aftership_tracking_provider"),
    "carrier": _meta("ywot_carrier_name"),
    "shipped_at": _meta("ywot_pick_up_date") + "|meta:_date_shipped",
}


class _WooCommerce(Layout):
    own_kinds: ClassVar = {
        "billing_email": "email",
        "completed_at": "date",
        "noted_sent_at": "notes",
        "shipping_method": "text",
        "shipping_lines": "text",
        "carrier_key": "text",
        "tracked": "tracked",
        "refunded": "refunded",
        "item_packed": "packed",
        "item_total": "amount",
        "item_refunded": "amount",
        "item_kept": "quantity",
        "item_position": "text",
    }
    known_statuses = statuses.WOOCOMMERCE
    _needs_parcel: bool | None = None
    """What is known of all the current order's items."""

    @classmethod
    def fits(cls, header: Sequence[str]) -> bool:
        """Many other exports have an order number and a date, so without a sign every column must be known."""
        names = set(map(name_of, header)) - {""}
        has_sign = not names.isdisjoint(map(name_of, cls.signs))
        if name_of(cls.key) not in names:
            return has_sign and "orderid" in names and "number" not in names
        known = {name_of(name) for column in cls.columns.values() for name in column.split("|")}
        return has_sign or (len(names) > 1 and names <= known)

    def readers(self) -> dict[str, Read]:
        return super().readers() | {
            "date": lambda cell: packed.stored_day(cell, self.read),
            "notes": lambda cell: packed.day_sent(cell, self.read),
            "tracked": lambda cell: packed.parcels(cell, self.read) or None,
            "refunded": lambda cell: packed.refunds(cell, self.read) or None,
            "packed": lambda cell: packed.item(cell, self.read),
        }

    def columns_of(self, kind: str) -> list[str]:
        if kind == "destination":
            return [self.found[field] for field in _DESTINATION if field in self.found]
        return super().columns_of(kind)

    def numbered_plans(self, columns: Mapping[str, str]) -> list[Plan]:
        """A plan for each item, where a row holds several. `{}` in a column's name stands for the item's number."""
        numbers = sorted({int(found[0]) for name in self.names if (found := re.search(r"[0-9]{1,4}", name))})
        groups = ({field: name.replace("{}", str(number)) for field, name in columns.items()} for number in numbers)
        return [self.plan(found) for found in map(self.find, groups) if found]

    def complete_order(self, fields: Fields) -> None:
        for own, name in (("billing_email", "email"), ("tracked", "shipments"), ("refunded", "refunds")):
            if own in fields:
                fields.setdefault(name, fields.pop(own))
        if "carrier_key" in fields:
            fields.setdefault("carrier", packed.carrier(fields.pop("carrier_key")))
        self._tell_how_it_left(fields, fields.pop("completed_at", fields.pop("noted_sent_at", None)))

    def _tell_how_it_left(self, fields: Fields, completed_at: Any) -> None:
        """WooCommerce completes an order alike whether it was sent, collected or downloaded."""
        method = fields.pop("shipping_method", "") + fields.pop("shipping_lines", "")
        is_untracked = fields.get("status") == "shipped" and not ("shipments" in fields or "tracking_number" in fields)
        goes_somewhere = method or fields.get("shipping_cost") or "address" in fields or "shipping_address" in fields
        self._needs_parcel = None
        if fields.get("status") == "shipped" and not goes_somewhere and self._has_destination_columns:
            self._needs_parcel = self._was_sent_with_no_destination() if is_untracked else True
        if self._needs_parcel is False or fields.get("status") == "completed":
            fields["status"] = "completed"
        elif is_untracked and statuses.PICKUP.search(method):
            fields["status"] = "delivered"
            if completed_at:
                fields.setdefault("delivered_at", completed_at)
        elif fields.get("status") not in _NOT_SENT:
            days = [parcel["shipped_at"] for parcel in fields.get("shipments", ()) if parcel.get("shipped_at")]
            if day := max(days, default=completed_at):
                fields.setdefault("shipped_at", day)

    @property
    def _has_destination_columns(self) -> bool:
        return "address_line1" in self.found and "shipping_method" in self.found

    def _was_sent_with_no_destination(self) -> bool | None:
        """A shop that has not set up shipping sends its parcels to the billing address, and then nothing is known."""
        status = statuses.key_of(self.get(self.found["status"]) or "")
        if status != "completed" or status in self.meanings:  # A plugin or the shop has said that it was shipped.
            return True
        return False if self.read.has_destinations else None

    def complete_item(self, item: Fields) -> Fields:
        item["name"] = html.unescape(item["name"])
        if self._needs_parcel is not None:
            item.setdefault("requires_shipping", self._needs_parcel)
        if (total := item.get("total")) is not None:
            if item.setdefault("subtotal", total) >= total and "price" not in item:
                item.setdefault("discount", item["subtotal"] - total)
            if refunded := abs(item.get("refunded", 0)):
                _count_refunded_units(item, refunded, total)
        return super().complete_item(item)


def _count_refunded_units(item: Fields, refunded: Decimal, total: Decimal) -> None:
    """An amount that is the price of some whole units was for those. Any other leaves the item with the customer."""
    if total > 0 and (quantity := item.get("quantity", 1)):
        units = min(quantity, round(refunded * quantity / total))
        if abs(total * units / quantity - refunded) <= _CENT * units:
            item.setdefault("refunded_quantity", units)


class WebToffee(_WooCommerce):
    """An item is packed into one cell, has numbered columns, or has a row of its own."""

    title, key = "WooCommerce", "order_number"
    signs = ("billing_email", "order_currency", "order_subtotal", "order_key", "customer_user", "line_item_1")
    columns: ClassVar = _TRACKING | {
        "number": "order_number|order_id",
        "customer_id": "customer_id",
        "email": "customer_email",
        "billing_email": "billing_email",
        "status": "status|order_status",
        "placed_at": "order_date",
        "completed_at": _meta("completed_date", "date_completed"),
        "noted_sent_at": "order_notes",
        "subtotal": "order_subtotal",
        "shipping_cost": "shipping_total",
        "tax": "tax_total",
        "shipping_tax": "shipping_tax_total",
        "discount": "discount_total|order_discount|cart_discount",
        "total": "order_total",
        "currency": "order_currency",
        "payment_method": "payment_method_title|payment_method",
        "refunded": "refund_items",
        "refunded_amount": "refunded_total",
        "shipping_method": "shipping_method",
        "shipping_lines": "shipping_items",
        "address_name": "shipping_first_name",
        "address_last_name": "shipping_last_name",
        "address_line1": "shipping_address_1",
        "address_line2": "shipping_address_2",
        "address_city": "shipping_city",
        "address_region": "shipping_state",
        "address_postcode": "shipping_postcode",
        "address_country": "shipping_country",
        "delivery_note": "customer_note",
        "source_id": "order_id",
        "source_updated_at": "date_modified|modified_date",
        "item_name": "item_name",
        "item_sku": "item_sku",
        "item_quantity": "item_quantity",
        "item_subtotal": "item_subtotal",
        "item_total": "item_total",
        "item_refunded": "item_refunded",
        "item_refunded_quantity": "item_refunded_qty",
        "item_options": "item_meta",
    }
    more_dates = ("paid_date",)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        parts = ("name", "sku", "quantity", "subtotal", "total")
        numbered = {f"item_{part}": f"Product Item {{}} {part}|line_item_{{}}_{part}" for part in parts}
        self.item_plans = self.numbered_plans(numbered) or self.item_plans
        self._packed_plans = self.numbered_plans({"item_packed": "line_item_{}"})

    def items(self) -> list[Fields]:
        items = self.items_of(self.item_plans)
        whole = [dict(found["packed"]) for found in map(self.values, self._packed_plans) if found]
        for position, (item, more) in enumerate(zip(items, whole, strict=False)):
            if html.unescape(item["name"]) == html.unescape(more["name"]):  # Only the packed cell has the meta.
                items[position] = more | item
        return list(map(self.complete_item, items or whole))


class AdvancedOrderExport(_WooCommerce):
    title, key = "Advanced Order Export", "Order Number"
    signs = ("Email (Billing)", "Order Total Amount", "Order Subtotal Amount", "Quantity (- Refund)", "Item Cost")
    columns: ClassVar = _TRACKING | {
        "number": "Order Number|Order ID",
        "customer_id": "Customer User ID",
        "email": "Customer User Email",
        "billing_email": "Email (Billing)",
        "status": "Order Status",
        "placed_at": "Order Date",
        "completed_at": "Completed Date",
        "subtotal": "Order Subtotal Amount",
        "shipping_cost": "Order Shipping Amount",
        "tax": "Order Total Tax Amount",
        "shipping_tax": "Order Shipping Tax Amount",
        "discount": "Cart Discount Amount",
        "total": "Order Total Amount",
        "currency": "Currency",
        "payment_method": "Payment Method Title",
        "refunded_amount": "Order Refund Amount",
        "shipping_method": "Shipping Method Title",
        "address_name": "First Name (Shipping)|Full Name (Shipping)",
        "address_last_name": "Last Name (Shipping)",
        "address_line1": "Address 1 (Shipping)|Address 1&2 (Shipping)",
        "address_line2": "Address 2 (Shipping)",
        "address_city": "City (Shipping)",
        "address_region": "State Code (Shipping)|State Name (Shipping)",
        "address_postcode": "Postcode (Shipping)",
        "address_country": "Country Code (Shipping)|Country Name (Shipping)",
        "delivery_note": "Customer Note",
        "source_id": "Order ID",
        "source_updated_at": "Modification Date",
        "item_position": "Item #",
        "item_name": "Item Name|Product Name|Name",
        "item_sku": "SKU",
        "item_quantity": "Quantity",
        "item_kept": "Quantity (- Refund)",
        "item_price": "Item Cost",
        "item_options": "Product Variation|Order Item Metadata",
    }
    more_dates = ("Paid Date",)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        of_items = {field: names for field, names in self.columns.items() if field.startswith("item_")}
        numbered = {field: names.replace("|", " #{}|") + " #{}" for field, names in of_items.items()}
        self.item_plans = self.numbered_plans(numbered) or self.item_plans
        self._number: str | None = None
        self._positions: set[str] = set()

    @property
    def source(self) -> Source:
        fields = set(self.fields_read.values())
        return Source(nets_refunds="item_kept" in fields and "item_quantity" not in fields)

    def number(self) -> str | None:
        """The plugin can leave the order's columns empty beneath its first row."""
        number = super().number()
        if number is None and self.order() == {} and self.items_of(self.item_plans):
            return self._number
        if number != self._number:
            self._number, self._positions = number, set()
        return number

    def items(self) -> list[Fields]:
        """An order's items are listed again for each of its coupons."""
        items = [item for item in super().items() if item.get("position") not in self._positions]
        self._positions.update(item["position"] for item in items if "position" in item)
        return items

    def complete_item(self, item: Fields) -> Fields:
        if "kept" in item and "quantity" in item:
            item["refunded_quantity"] = max(0, item["quantity"] - item["kept"])
        elif "kept" in item:
            item["quantity"] = item["kept"]
        return super().complete_item(item)
