"""What a confirmation card says that an action will do."""

from collections.abc import Sequence

from orders.data import ItemData, OrderData
from orders.shops import Action


def propose(order: OrderData, action: Action) -> str:
    if action.kind == "address":
        return f"Send order {order.number} to this address instead: {action.address}"
    if action.kind == "return":
        return f"Start a return for order {order.number}{_in_brackets(_listed(action.items))}."
    total = [f"total {order.total} {order.currency or ''}".strip()] if order.total is not None else []
    return f"Cancel order {order.number}{_in_brackets(_listed(order.items) + total)}."


def _listed(items: Sequence[ItemData]) -> list[str]:
    return [f"{item.quantity} × {item.name}" for item in items[:8]] + [f"{len(items) - 8} more"] * (len(items) > 8)


def _in_brackets(parts: list[str]) -> str:
    return f" ({', '.join(parts)})" if parts else ""
