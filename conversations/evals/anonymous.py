"""Real orders and messages with their personal details replaced."""

import random
import re
from collections.abc import Iterable

from msgspec.structs import replace

from orders import numbers
from orders.data import OrderData

ADDRESS = "12 Example Road, Springfield 40210"

_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]+)+")
_LONG_NUMBER = re.compile(r"\+?\d(?:[ ().-]{0,2}\d){8,}")
_STREET = re.compile(
    r"\b\d{1,5} (?:[A-Z][\w.]* ){1,3}(?:St|Street|Rd|Road|Ave|Avenue|Lane|Ln|Drive|Dr|Way|Blvd)\b[^.?!\n]*"
)
_NAME = re.compile(r"(?<=[Mm]y name is )\w+(?: [A-Z]\w+)*|(?<=\b[Tt]his is )[A-Z]\w+(?: [A-Z]\w+)*")


class Anonymiser:
    """Replaces personal details, each in the same way wherever it occurs, so that messages still match orders."""

    def __init__(self) -> None:
        self._replacements: dict[str, str] = {}
        self._taken: set[str] = set()

    def order(self, order: OrderData, customer: str) -> OrderData:
        """A copy of the order with its numbers scrambled in the same form, and without what the customer typed."""
        number = self._scrambled(order.number)
        self._replacements[numbers.digits(order.number)] = numbers.digits(number)
        tracking = order.tracking_number and self._scrambled(order.tracking_number)
        personal = dict.fromkeys(
            ("email", "address", "shipping_address", "delivery_note", "payment_method", "source_id")
        )
        shipments = [
            replace(
                each, tracking_number=each.tracking_number and self._scrambled(each.tracking_number), tracking_url=None
            )
            for each in order.shipments
        ]
        return replace(
            order, number=number, customer_id=customer, tracking_number=tracking, shipments=shipments, **personal
        )

    def hide(self, texts: Iterable[str], replacement: str) -> None:
        self._replacements |= dict.fromkeys(filter(None, texts), replacement)

    def text(self, text: str) -> str:
        known = "|".join(map(re.escape, sorted(filter(None, self._replacements), key=len, reverse=True))) or "(?!)"
        pieces = re.split(rf"(?<![^\W_])({known})(?![^\W_])", _EMAIL.sub("someone@example.com", text))
        for index, piece in enumerate(pieces):
            cleaned = _NAME.sub("Sam Example", _STREET.sub(ADDRESS, _LONG_NUMBER.sub("555 0100", piece)))
            pieces[index] = self._replacements[piece] if index % 2 else cleaned
        return "".join(pieces)

    def _scrambled(self, code: str) -> str:
        if code in self._replacements and not code.isdigit():
            return self._replacements[code]
        for _ in range(100):
            new = re.sub(r"\d", lambda _: random.choice("123456789"), code)  # noqa: S311
            if new != code and numbers.digits(new) not in self._taken:
                break
        self._taken.add(numbers.digits(new))
        self._replacements[code] = new
        return new
