"""The order tools' results as sentences, written by code and so always true."""

from datetime import date
from typing import Any

from orders.data import OrderData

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
_DONE = {
    "cancel": "Order **{}** has been cancelled.",
    "address": "The address of order **{}** has been changed.",
    "return": "A return for order **{}** has been started. The shop will send you the next steps.",
}
_REQUESTED = {"cancel": "Cancellation of", "address": "A new address for", "return": "A return for"}
_WAITING = ", and is waiting for the shop's staff"


def state(order: OrderData) -> str:
    return f"Order {order.number} {_STATUSES[str(order.status)]}"


def describe_order(order: dict[str, Any]) -> str:
    status = order["status"]
    when = order.get({"shipped": "shipped_at", "delivered": "delivered_at"}.get(status, ""))
    opening = f"Order **{order['order_number']}** {_STATUSES[status]}"
    sentences = [f"{opening.replace('** has ', '** was ')} on {day(when)}." if when else f"{opening}."]
    if not when and "placed_at" in order:
        sentences.append(f"It was placed on {day(order['placed_at'])}.")
    if status in _UNDER_WAY and "estimated_delivery" in order:
        sentences.append(f"The estimated delivery date is {day(order['estimated_delivery'])}.")
    if "carrier" in order:
        sentences.append(f"The carrier is {order['carrier']}.")
    if "tracking_number" in order:
        sentences.append(f"The tracking number is `{order['tracking_number']}`.")
    sentences += [describe_request(order["order_number"], kind) for kind in order.get("requests_waiting_for_staff", ())]
    sentences += [
        describe_unknown(order["order_number"], kind) for kind in order.get("requests_of_unknown_outcome", ())
    ]
    contents = [counted(order["item_count"], "item")] if order["items"] else []
    if "total" in order:
        contents.append(f"a total of {order['total']} {order.get('currency', '')}".strip())
    items = "".join(f"\n- {item['quantity']} × {item['name']}" for item in order["items"])
    ending = f":\n{items}" if items else "."
    return " ".join(sentences) + (f"\n\nIt has {' and '.join(contents)}{ending}" if contents else "")


def describe_orders(listing: dict[str, Any]) -> str:
    orders, count = listing["orders"], listing["order_count"]
    note = f"\n\n{listing['note']}" if "note" in listing else ""
    if not orders:
        return f"There are no orders on this account.{note}"
    lines = ""
    for order in orders:
        placed = f", placed on {day(order['placed_at'])}," if "placed_at" in order else ""
        lines += f"\n- **{order['order_number']}**{placed} {_STATUSES[order['status']]}"
    return f"You have {counted(count, 'order')}{':' if count == len(orders) else '. The latest are:'}\n{lines}{note}"


def describe_action(result: dict[str, Any]) -> str:
    if result["outcome"] == "requested":
        return describe_request(result["order_number"], result["action"])
    return _DONE[result["action"]].format(result["order_number"])


def describe_request(number: str, kind: str) -> str:
    return f"{_REQUESTED[kind]} order {number} has been requested{_WAITING}."


def describe_unknown(number: str, kind: str) -> str:
    return f"{_REQUESTED[kind]} order {number} has been requested, but it isn't known yet whether that went through."


def describe_repeat(number: str, kind: str, statuses: set[str]) -> str:
    """Say that this was requested before. `statuses` are those of the earlier requests."""
    if "unknown" in statuses:
        return f"{describe_unknown(number, kind)} The shop's staff will check, so it was not sent again."
    is_open = "done" not in statuses
    return f"{_REQUESTED[kind]} order {number} had already been requested{_WAITING * is_open}."


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def day(value: str | date) -> str:
    known = date.fromisoformat(value) if isinstance(value, str) else value
    return f"{known.day} {known:%B %Y}"
