"""The order tools' results as sentences, written by code and so always true."""

from datetime import date
from typing import Any

from orders.models import Order

_STATUSES = {
    "awaiting_payment": "is awaiting payment",
    "processing": "is processing",
    "partially_shipped": "has partially shipped",
    "shipped": "has shipped",
    "delivered": "was delivered",
    "cancelled": "was cancelled",
    "returned": "was returned",
    "refunded": "was refunded",
}
_UNDER_WAY = ("awaiting_payment", "processing", "partially_shipped", "shipped")


def describe_order(order: dict[str, Any]) -> str:
    status = order["status"]
    day = order.get({"shipped": "shipped_at", "delivered": "delivered_at"}.get(status, ""))
    opening = f"Order **{order['order_number']}** {_STATUSES[status]}"
    sentences = [f"{opening.replace('has ', 'was ')} on {_day(day)}." if day else f"{opening}."]
    if status in _UNDER_WAY and "estimated_delivery" in order:
        sentences.append(f"The estimated delivery date is {_day(order['estimated_delivery'])}.")
    if "carrier" in order:
        sentences.append(f"The carrier is {order['carrier']}.")
    if "tracking_number" in order:
        sentences.append(f"The tracking number is `{order['tracking_number']}`.")
    total = f"{order['total']} {order.get('currency', '')}".strip()
    if not order["items"]:
        return f"{' '.join(sentences)} Its total is {total}."
    items = "".join(f"\n- {item['quantity']} × {item['name']}" for item in order["items"])
    return f"{' '.join(sentences)}\n\nIt has {counted(order['item_count'], 'item')} and a total of {total}:\n{items}"


def describe_orders(listing: dict[str, Any]) -> str:
    orders, count = listing["orders"], listing["order_count"]
    if not orders:
        return "There are no orders on this account."
    lines = "".join(
        f"\n- **{order['order_number']}**, placed on {_day(order['placed_at'])}, {_STATUSES[order['status']]}"
        for order in orders
    )
    return f"You have {counted(count, 'order')}{':' if count == len(orders) else '. The latest are:'}\n{lines}"


def propose_cancellation(order: Order) -> str:
    items = list(order.items.order_by("pk"))
    named = [f"{item.quantity} × {item.name}" for item in items[:5]] + [f"{len(items) - 5} more"] * (len(items) > 5)
    return f"Cancel order {order.number} ({', '.join([*named, f'total {order.total} {order.currency}'.strip()])})."


def refuse_cancellation(order: Order) -> str:
    return f"Order {order.number} {_STATUSES[order.status]}, so it can't be cancelled."


def describe_cancellation(result: dict[str, Any]) -> str:
    return f"Order **{result['order_number']}** has been cancelled."


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _day(iso: str) -> str:
    day = date.fromisoformat(iso)
    return f"{day.day} {day:%B %Y}"
