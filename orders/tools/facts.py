"""What the order tools' results establish, for the fact check."""

from datetime import date
from decimal import Decimal
from typing import Any

from agents.facts import Facts, Part, Record

_DATES = {
    "placed": "placed_at",
    "shipped": "shipped_at",
    "estimated": "estimated_delivery",
    "delivered": "delivered_at",
}
_SENT = {"shipped", "fully shipped", "was processing", "was in transit"}
_KEPT = {"paid", "not returned"}

# For each status: its state now, what else may be said of it, and what it would be false to deny.
_STATES: dict[str, tuple[set[str], set[str], set[str]]] = {
    "awaiting_payment": ({"awaiting payment"}, {"not shipped", "not returned"}, set()),
    "processing": ({"processing"}, {"not shipped", *_KEPT}, {"paid"}),
    "partially_shipped": ({"partly shipped", "in transit", "processing"}, {"shipped", *_KEPT}, set()),
    "shipped": ({"shipped", "fully shipped", "in transit"}, _SENT | _KEPT, {"shipped", "in transit"}),
    "delivered": ({"delivered"}, _SENT | _KEPT, {"shipped", "delivered"}),
    "completed": (set(), {"not shipped", *_KEPT}, set()),
    "cancelled": ({"cancelled"}, {"not shipped", *_KEPT}, {"cancelled"}),
    "returned": ({"returned"}, {"paid", "delivered", "return opened", *_SENT}, {"returned", "shipped"}),
    "refunded": ({"refunded"}, _KEPT, {"refunded"}),
}


def of_order(result: dict[str, Any]) -> Facts:
    """The facts in one order's result, or in a refusal that names the order's status."""
    text = f"{result.get('message', '')}\n{result.get('return_by', '')}"
    return Facts([_record(result)] if "status" in result else [], text=text)


def of_listing(result: dict[str, Any]) -> Facts:
    counts = {"orders": result["order_count"]} if "order_count" in result else {}
    return Facts([_record(order) for order in result.get("orders", ())], counts=counts)


def of_action(result: dict[str, Any]) -> Facts:
    """The facts in an action's result. If it was only requested, the reply may not say that it was done."""
    if "error" in result:
        return of_order(result)
    records = [_record(result)] if "order_number" in result else []
    return Facts(
        records, {result["action"] if result["outcome"] == "done" else "request"}, text=result.get("terms", "")
    )


def _record(order: dict[str, Any]) -> Record:
    current, earlier, must_not_deny = _STATES[order["status"]]
    if "delivered_at" in order:
        earlier, must_not_deny = earlier | {"delivered", *_SENT}, must_not_deny | {"delivered", "shipped"}
    elif order["status"] in ("refunded", "cancelled") and ("shipped_at" in order or "tracking_number" in order):
        earlier = earlier | _SENT
    requested = {request["action"] for request in order.get("requests", ())} | {order.get("action")} - {None}
    earlier = earlier | {f"{kind} requested" for kind in requested}
    if (order.get("action"), order.get("outcome")) == ("return", "done"):
        earlier |= {"return opened"}
    return Record(
        order["order_number"],
        states=current | earlier,
        current=current,
        must_not_deny=must_not_deny,
        dates={role: date.fromisoformat(order[field]) for role, field in _DATES.items() if field in order},
        codes={"tracking": order["tracking_number"]} if "tracking_number" in order else {},
        names={"carrier": order["carrier"]} if "carrier" in order else {},
        total=Decimal(order["total"]) if "total" in order else None,
        currency=order.get("currency", ""),
        parts=[
            Part(
                item["name"], item["quantity"], Decimal(item["price"]) if "price" in item else None, item.get("sku", "")
            )
            for item in order.get("items", ())
        ],
    )
