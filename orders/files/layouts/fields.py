"""What a column can hold. The names are those of the plain CSV's columns."""

from typing import Any, NamedTuple

from orders.data import AddressData
from orders.data.addresses import MAX_PART_CHARACTERS
from orders.data.countries import code_of

Fields = dict[str, Any]


class Field(NamedTuple):
    label: str
    kind: str
    """Which of a layout's readers reads it."""


EXPORTED = {
    "number": Field("Order number", "identifier"),
    "customer_id": Field("Customer's id in your shop", "identifier"),
    "email": Field("E-mail address", "email"),
    "status": Field("Status", "status"),
    "placed_at": Field("Date placed", "date"),
    "estimated_delivery": Field("Estimated delivery", "date"),
    "delivered_at": Field("Date delivered", "date"),
    "carrier": Field("Carrier", "text"),
    "tracking_number": Field("Tracking number", "identifier"),
    "total": Field("Order total", "amount"),
    "currency": Field("Currency", "currency"),
    "item_name": Field("Item: name", "text"),
    "item_sku": Field("Item: SKU", "code"),
    "item_quantity": Field("Item: quantity", "quantity"),
    "item_price": Field("Item: price of one", "amount"),
    "shipped_at": Field("Date shipped", "date"),
    "shipping_address": Field("Address: on one line", "text"),
    "delivery_note": Field("Customer's note", "text"),
    "item_final_sale": Field("Item: final sale", "flag"),
    "item_options": Field("Item: options", "options"),
    "item_discount": Field("Item: discount on the line", "amount"),
    "item_requires_shipping": Field("Item: needs shipping", "flag"),
    "item_shipped_quantity": Field("Item: quantity shipped", "quantity"),
    "item_refunded_quantity": Field("Item: quantity refunded", "deducted_quantity"),
    "item_returned_quantity": Field("Item: quantity returned", "deducted_quantity"),
    "subtotal": Field("Subtotal", "amount"),
    "shipping_cost": Field("Shipping cost", "amount"),
    "tax": Field("Tax", "amount"),
    "shipping_tax": Field("Tax: the part on shipping", "amount"),
    "discount": Field("Discount", "amount"),
    "payment_method": Field("Payment method", "label"),
    "address_name": Field("Address: name", "text"),
    "address_line1": Field("Address: line 1", "text"),
    "address_line2": Field("Address: line 2", "text"),
    "address_city": Field("Address: city", "text"),
    "address_region": Field("Address: state or region", "text"),
    "address_postcode": Field("Address: postcode", "text"),
    "address_country": Field("Address: country", "text"),
    "shipments": Field("Parcels, as JSON", "list"),
    "refunds": Field("Refunds, as JSON", "list"),
    "source_id": Field("Order's id in your shop", "source_id"),
    "source_updated_at": Field("Time of the last change", "moment"),
}
EXPORTED_AS = {
    "item_options": "item_options_json",
    "item_requires_shipping": "item_needs_shipping",
    "item_shipped_quantity": "item_units_shipped",
    "item_refunded_quantity": "item_units_refunded",
    "item_returned_quantity": "item_units_returned",
    "shipments": "shipments_json",
    "refunds": "refunds_json",
}
"""A program may pass an export's cells on to the API as text. These are not text there, so they have other names."""
SHORTCUTS = {
    "tracking_url": Field("Tracking link", "text"),
    "refunded_amount": Field("Amount refunded so far", "amount"),
    "refunded_at": Field("Date refunded", "date"),
}
"""Easier ways to give one parcel or refund."""
ONLY_MAPPED = {
    "item_subtotal": Field("Item: price of the whole line", "amount"),
    "address_last_name": Field("Address: last name", "text"),
}
FIELDS = EXPORTED | SHORTCUTS | ONLY_MAPPED

_ADDRESS_PARTS = [(f"address_{part}", part) for part in AddressData.__struct_fields__]


def join_address(fields: Fields, *, needs_a_place: bool) -> None:
    """Put the address's columns together. One that does not fit the fields is kept on one line.

    An export may fill in only a name or a country for an order that goes nowhere, which `needs_a_place` leaves out.
    """
    address = {part: text for name, part in _ADDRESS_PARTS if (text := fields.pop(name, None))}
    if last_name := fields.pop("address_last_name", None):
        address["name"] = f"{address.get('name', '')} {last_name}".lstrip()
    if not address or (needs_a_place and address.keys() <= {"name", "region", "country"}):
        return
    country = address.get("country")
    code = country and (code_of(country) or (len(country) == 2 and country.isascii() and country.isalpha() and country))
    if (country and not code) or max(map(len, address.values())) > MAX_PART_CHARACTERS:
        fields.setdefault("shipping_address", ", ".join(address.values()))
    else:
        fields["address"] = address | {"country": code} if code else address
