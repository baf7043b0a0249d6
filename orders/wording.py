"""Words for an order's state, items, amounts and dates. What customers read is a `Text`, and the rest is English."""

from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal

from chatsite.lib.texts import Joined, Text, Wording
from orders.data import AskedItem, ItemData, OrderData
from orders.data.items import Replacement

LISTED_ITEMS = 8

STATUSES = {
    "awaiting_payment": "is awaiting payment",
    "processing": "is processing",
    "partially_shipped": "has partially shipped",
    "shipped": "has shipped",
    "delivered": "was delivered",
    "completed": "is complete, with nothing to ship",
    "cancelled": "was cancelled",
    "returned": "was returned",
    "refunded": "was refunded",
}
_IN_BRIEF = {
    "awaiting_payment": "not shipped yet",
    "processing": "not shipped yet",
    "partially_shipped": "partly shipped",
    "completed": "nothing to ship",
}


def state(order: OrderData) -> Text:
    return Text(f"orders.state.{order.status}", order=order.number)


def state_in_brief(order: OrderData) -> str:
    """The status as the reason why something cannot be done."""
    return _IN_BRIEF.get(str(order.status), f"already {order.status}")


def listed(items: Sequence[ItemData | AskedItem]) -> list[Wording]:
    return shortened([f"{item.quantity} × {item.label}" for item in items])


def shortened(entries: Sequence[Wording]) -> list[Wording]:
    more = len(entries) - LISTED_ITEMS
    return [*entries[:LISTED_ITEMS], Text("orders.more", count=more)] if more > 0 else [*entries]


def with_sku(item: ItemData | AskedItem | Replacement) -> str:
    return f"{item.label} [{item.sku}]" if item.sku and item.sku not in item.label else item.label


def in_brackets(parts: Sequence[Wording]) -> Wording:
    return Text("orders.in_brackets", parts=Joined(parts, ", ")) if parts else ""


def within(days: int) -> Text:
    return Text("orders.within_days", count=days)


def one_line(text: str) -> str:
    """What a customer or a model wrote, without line breaks or characters that cannot be seen."""
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def amount(value: Decimal | str, currency: str | None) -> str:
    return f"{value} {currency or ''}".strip()


def price_range(prices: Iterable[tuple[Decimal | None, str]]) -> str:
    """Prices with their currencies as a range for each, such as "18.00 – 25.00 USD"."""
    by_currency: dict[str, set[Decimal]] = {}
    for price, currency in prices:
        if price is not None:
            by_currency.setdefault(currency, set()).add(price)
    return ", ".join(
        amount(f"{min(known)} – {max(known)}" if len(known) > 1 else min(known), currency)
        for currency, known in by_currency.items()
    )


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def day(value: str | date) -> str:
    known = date.fromisoformat(value) if isinstance(value, str) else value
    return f"{known.day} {known:%B %Y}"
