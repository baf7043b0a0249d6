"""The three layouts: plain, Shopify and WooCommerce. Each turns a row into an order's fields and its items."""

import html
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, ClassVar, get_args

from orders.data import Status
from orders.files import cells
from orders.files.cells import FileFault, name_of
from orders.files.columns import CellFault, Columns

Fields = dict[str, Any]

PLAIN_COLUMNS = (
    *("number", "customer_id", "email", "status", "placed_at", "estimated_delivery", "delivered_at"),
    *("carrier", "tracking_number", "total", "currency", "item_name", "item_sku", "item_quantity", "item_price"),
)
OPTIONAL_COLUMNS = ("shipped_at", "shipping_address", "delivery_note", "item_final_sale")


def _one_of(meanings: dict[str, str]) -> Callable[[str], str]:
    by_name = {name_of(spelling): meaning for spelling, meaning in meanings.items()}

    def read(cell: str) -> str:
        if (meaning := by_name.get(name_of(cell.removeprefix("wc-")))) is None:
            raise ValueError(f"{cell!r} is not one of {', '.join(meanings)}")
        return meaning

    return read


class Layout(Columns):
    kinds: ClassVar[dict[str, tuple[str, ...]]]
    knows_delivery = False

    def joined(self, *columns: str) -> str | None:
        return ", ".join(filter(None, map(self.get, columns))) or None

    def order(self) -> Fields | None:
        """The order's fields in the current row, or `None` for a row to skip, such as a draft."""
        raise NotImplementedError

    def items(self) -> list[Fields]:
        raise NotImplementedError

    def _item(self, name: str, sku: str, quantity: str, **more: Any) -> list[Fields]:
        item = {
            "name": self.get(name),
            "sku": self.get(sku, cells.code),
            "quantity": self.get(quantity, self.read.quantity),
            **more,
        }
        if not item["name"] and any(value is not None for value in item.values()):
            raise CellFault(name, "it is empty, though the row has an item")
        return [item] if item["name"] else []


class Plain(Layout):
    title, key, signs, knows_delivery = "plain", "number", PLAIN_COLUMNS[1:] + OPTIONAL_COLUMNS, True
    kinds: ClassVar = {
        "date": ("placed_at", "shipped_at", "estimated_delivery", "delivered_at"),
        "amount": ("total", "item_price"),
    }
    _status = staticmethod(_one_of({status: status for status in get_args(Status)} | {"canceled": "cancelled"}))

    def order(self) -> Fields:
        get = self.get
        return {
            **{name: get(name, cells.identifier) for name in ("customer_id", "tracking_number")},
            "currency": get("currency", cells.code),
            **{name: get(name) for name in ("carrier", "shipping_address", "delivery_note")},
            **{name: get(name, self.read.date) for name in self.kinds["date"]},
            "email": get("email", cells.email),
            "status": get("status", self._status),
            "total": get("total", self.read.amount),
        }

    def items(self) -> list[Fields]:
        price, final_sale = self.get("item_price", self.read.amount), self.get("item_final_sale", cells.flag)
        return self._item("item_name", "item_sku", "item_quantity", price=price, final_sale=final_sale)


class Shopify(Layout):
    title, key, signs = "Shopify", "Name", ("Financial Status", "Fulfillment Status", "Lineitem name")
    kinds: ClassVar = {
        "date": ("Created at", "Fulfilled at", "Paid at", "Cancelled at"),
        "amount": ("Total", "Lineitem price"),
    }
    _payment = staticmethod(
        _one_of(
            {
                name: name
                for name in [
                    "paid",
                    "pending",
                    "authorized",
                    "partially_paid",
                    "partially_refunded",
                    "refunded",
                    "voided",
                    "expired",
                    "unpaid",
                ]
            }
        )
    )
    _fulfilment = staticmethod(
        _one_of(
            {"fulfilled": "shipped", "partial": "partially_shipped", "partially fulfilled": "partially_shipped"}
            | dict.fromkeys(("unfulfilled", "restocked", "pending", "scheduled", "on_hold", "in_progress", "open"), "")
        )
    )

    def order(self) -> Fields:
        get, address = (
            self.get,
            (f"Shipping {part}" for part in ("Name", "Address1", "Address2", "City", "Zip", "Province", "Country")),
        )
        return {
            "email": get("Email", cells.email),
            "status": self._status(),
            "placed_at": get("Created at", self.read.date),
            "shipped_at": get("Fulfilled at", self.read.date),
            "total": get("Total", self.read.amount),
            "currency": get("Currency", cells.code),
            "shipping_address": self.joined(*address),
            "delivery_note": get("Notes"),
        }

    def items(self) -> list[Fields]:
        price = self.get("Lineitem price", self.read.amount)
        return self._item("Lineitem name", "Lineitem sku", "Lineitem quantity", price=price)

    def _status(self) -> str | None:
        payment, sent = self.get("Financial Status", self._payment), self.get("Fulfillment Status", self._fulfilment)
        if self.get("Cancelled at"):
            return "cancelled"
        if payment is None and sent is None:  # A further item of the order.
            return None
        for column in self.signs[:2]:
            if not self.has(column):
                raise FileFault(f"The column {column} is missing, and an order's status depends on it.")
        return (
            "refunded"
            if payment == "refunded"
            else sent or ("awaiting_payment" if payment == "pending" else "processing")
        )


class WooCommerce(Layout):
    title, key, signs = "WooCommerce", "order_number", ("order_total", "order_date", "order_currency", "billing_email")
    kinds: ClassVar = {
        "date": ("order_date", "paid_date"),
        "amount": ("order_total", "order_subtotal", "item_subtotal"),
    }
    _status = staticmethod(
        _one_of(
            {"completed": "shipped", "processing": "processing", "refunded": "refunded"}
            | dict.fromkeys(("pending", "pending payment", "on-hold"), "awaiting_payment")
            | dict.fromkeys(("cancelled", "canceled", "failed"), "cancelled")
            | dict.fromkeys(("checkout-draft", "draft", "trash"), "")
        )
    )

    def order(self) -> Fields | None:
        get, parts = (
            self.get,
            ("first_name", "last_name", "address_1", "address_2", "city", "postcode", "state", "country"),
        )
        if (status := get("status", self._status)) == "":
            return None
        return {
            "customer_id": get("customer_id", cells.identifier),
            "email": get("customer_email", cells.email) or get("billing_email", cells.email),
            "status": status,
            "placed_at": get("order_date", self.read.date),
            "total": get("order_total", self.read.amount),
            "currency": get("order_currency", cells.code),
            "shipping_address": self.joined(*(f"shipping_{part}" for part in parts)),
            "delivery_note": get("customer_note"),
        }

    def items(self) -> list[Fields]:
        if not hasattr(self, "_item_columns"):
            self._item_columns = [
                int(found[1]) for name in self.names if (found := re.fullmatch(r"productitem(\d+)name", name))
            ]
            self._packed_columns = [name for name in self.header if re.fullmatch(r"lineitem\d+", name_of(name))]
        prefixes = [f"Product Item {position} " for position in self._item_columns] or ["item_"] * self.has("item_name")
        items = [
            item
            for prefix in prefixes
            for item in self._item(
                f"{prefix}name",
                f"{prefix}sku",
                f"{prefix}quantity",
                price=self.get(f"{prefix}subtotal", self.read.amount),
            )
        ] or [item for column in self._packed_columns if (item := self.get(column, self._unpacked))]
        for item in items:
            item["name"] = html.unescape(item["name"])
            if item["price"] is not None:  # The file gives the price of the whole line.
                item["price"] = round(item["price"] / (item["quantity"] or 1), 2)
        return items

    def _unpacked(self, cell: str) -> Fields:
        pieces = re.split(
            r"\|(?=(?:product_id|sku|quantity|total|sub_total|tax|tax_data|meta|refunded|refunded_qty|variation_id):)",
            cell,
        )
        fields = dict(piece.partition(":")[::2] for piece in reversed(pieces))
        if not fields.get("name"):
            raise ValueError(f"{cell[:60]!r} does not begin with name:")
        # Spreadsheets leave a packed cell alone, so its numbers are as WooCommerce wrote them.
        subtotal = fields.get("sub_total") or fields.get("total")
        if subtotal and not re.fullmatch(r"-?\d{1,12}(\.\d+)?", subtotal):
            raise ValueError(f"{subtotal!r} is not a number")
        quantity = self.read.quantity(fields.get("quantity") or "1")
        return {
            "name": fields["name"],
            "sku": fields.get("sku"),
            "quantity": quantity,
            "price": Decimal(subtotal) if subtotal else None,
        }


LAYOUTS = (Shopify, WooCommerce, Plain)
