"""Real orders and messages with their personal details replaced."""

import random
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from msgspec.structs import replace

from orders import numbers
from orders.data import AddressData, ItemData, OrderData, ShipmentData, Units
from orders.data.items import plain_options

WithOptions = TypeVar("WithOptions", ItemData, Units)

NAME, ADDRESS, PAYMENT_METHOD = "Sam Example", "12 Example Road, Springfield 40210", "Card ending 0000"
_ADDRESS_PARTS = {
    "name": NAME,
    "line1": "12 Example Road",
    "line2": "Flat 1",
    "city": "Springfield",
    "postcode": "40210",
}

_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]+)+")
_LONG_NUMBER = re.compile(r"\+?\d(?:[ ().-]{0,2}\d){8,}")
_STREET = re.compile(
    r"\b\d{1,5} (?:[A-Z][\w.]* ){1,3}(?:St|Street|Rd|Road|Ave|Avenue|Lane|Ln|Drive|Dr|Way|Blvd)\b[^.?!\n]*"
)
_NAME = re.compile(r"(?<=[Mm]y name is )\w+(?: [A-Z]\w+)*|(?<=\b[Tt]his is )[A-Z]\w+(?: [A-Z]\w+)*")
_USUAL_OPTIONS = {"size", "colour", "color", "material", "finish", "weight", "length", "width", "capacity", "variant"}


class Anonymiser:
    """Replaces personal details, each in the same way wherever it occurs, so that messages still match orders."""

    def __init__(self, offered: Iterable[str] = ()) -> None:
        """`offered` are the values that options have in the catalogue."""
        self._offered = set(offered)
        self._replacements: dict[str, str] = {}
        self._taken: set[str] = set()
        self._codes: dict[str, str] = {}

    def order(self, order: OrderData, customer: str) -> OrderData:
        """A copy of the order with its numbers scrambled in the same form, and without what the customer typed."""
        number = self._scrambled(order.number)
        self._replacements[numbers.digits(order.number)] = numbers.digits(number)
        self.hide([order.shipping_address], ADDRESS)
        self.hide([order.payment_method], PAYMENT_METHOD)
        self.hide([f"ending {digits}" for digits in re.findall(r"\d{4}", order.payment_method or "")], "ending 0000")
        return replace(
            order,
            number=number,
            customer_id=customer,
            tracking_number=order.tracking_number and self._scrambled(order.tracking_number),
            address=order.address and AddressData(**self.address(order.address.parts), country=order.address.country),
            payment_method=order.payment_method and PAYMENT_METHOD,
            items=self._impersonal(order.items),
            shipments=[self._parcel(parcel) for parcel in order.shipments],
            refunds=[replace(refund, items=self._impersonal(refund.items)) for refund in order.refunds],
            **dict.fromkeys(("email", "shipping_address", "delivery_note", "source_id", "source_updated_at")),
        )

    def address(self, parts: Mapping[str, Any]) -> dict[str, str]:
        """Hide an address's parts, and return those that stand for them."""
        examples = {name: example for name, example in _ADDRESS_PARTS.items() if parts.get(name)}
        for name, example in examples.items():
            self.hide([text := str(parts[name]), text.replace(" ", "")], example)
        return examples

    def hide(self, texts: Iterable[str | None], replacement: str) -> None:
        self._replacements |= {text.lower(): replacement for text in texts if text}

    def text(self, text: str) -> str:
        known = "|".join(map(re.escape, sorted(filter(None, self._replacements), key=len, reverse=True))) or "(?!)"
        pieces = re.split(
            rf"(?i)(?<![^\W_])({known})(?![^\W_])", _NAME.sub(NAME, _EMAIL.sub("someone@example.com", text))
        )
        for index, piece in enumerate(pieces):
            cleaned = _STREET.sub(ADDRESS, _LONG_NUMBER.sub("555 0100", piece))
            pieces[index] = self._replacements.get(piece.lower(), "") if index % 2 else cleaned
        return "".join(pieces)

    def _parcel(self, parcel: ShipmentData) -> ShipmentData:
        self.hide([parcel.tracking_url], "https://example.com/tracking")
        tracking_number = parcel.tracking_number and self._scrambled(parcel.tracking_number)
        return replace(parcel, tracking_number=tracking_number, tracking_url=None, items=self._impersonal(parcel.items))

    def _impersonal(self, items: list[WithOptions]) -> list[WithOptions]:
        """Any option may be the customer's own words, so only the catalogue's and the usual ones are kept."""
        copies = []
        for item in items:
            kept = {
                name: text
                for name, text in plain_options(item.options).items()
                if text in self._offered or name.casefold() in _USUAL_OPTIONS
            }
            self.hide([text for name, text in (item.options or {}).items() if name not in kept], "my own words")
            copies.append(replace(item, options=kept or None))
        return copies

    def _scrambled(self, code: str) -> str:
        if code in self._codes:
            return self._codes[code]
        for _ in range(100):
            new = re.sub(r"\d", lambda _: random.choice("123456789"), code)  # noqa: S311
            if new != code and numbers.digits(new) not in self._taken:
                break
        self._taken.add(numbers.digits(new))
        self._codes[code] = self._replacements[code.lower()] = new
        return new
