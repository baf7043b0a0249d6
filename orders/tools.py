"""What the model may ask about orders. The customer always comes from the context."""

from typing import Annotated, Any

from django.db import transaction
from django.db.models import QuerySet

from agents.core import Refusal, RunContext, tool
from chatsite.tenants import database, prepared
from orders import facts, numbers, wording
from orders.models import Order

LISTED_ORDERS = 20
LISTED_ITEMS = 50

OrderNumber = Annotated[str, "The order's number as the customer gave it."]

_ORDER_FIELDS = (
    *("status", "placed_at", "shipped_at", "estimated_delivery", "delivered_at"),
    *("carrier", "tracking_number", "total", "currency"),
)
_ITEM_FIELDS = ("name", "sku", "quantity", "price")
_order_rows = prepared.Select(
    lambda: (
        Order.objects.filter(**prepared.slots(Order, "customer", "lookup_key"))
        .order_by("items__pk")
        .values("number", *_ORDER_FIELDS, *(f"items__{name}" for name in _ITEM_FIELDS))
    )
)


@tool(read_only=True, label="Looking up your order", describe=wording.describe_order, facts=facts.of_order)
async def get_order_status(context: RunContext, order_number: OrderNumber) -> dict[str, Any]:
    """Get one of the customer's orders: its status, dates, carrier, tracking number, total and items."""
    rows = await database.read(_order_rows, customer=context.customer_id, lookup_key=_key(order_number))
    if not rows:
        raise _not_found()
    items = [_filled({name: row[f"items__{name}"] for name in _ITEM_FIELDS}) for row in rows if row["items__name"]]
    return {
        "order_number": rows[0]["number"],
        **_filled({name: rows[0][name] for name in _ORDER_FIELDS}),
        "item_count": sum(item["quantity"] for item in items),
        "items": items[:LISTED_ITEMS],
    }


@tool(read_only=True, label="Looking up your orders", describe=wording.describe_orders, facts=facts.of_listing)
async def list_my_orders(context: RunContext) -> dict[str, Any]:
    """List the customer's latest orders, with the number, status and date of each."""

    def load() -> dict[str, Any]:
        orders = _own_orders(context).order_by("-placed_at", "-pk")
        latest = [
            {"order_number": number, "status": status, "placed_at": placed_at}
            for number, status, placed_at in orders.values_list("number", "status", "placed_at")[:LISTED_ORDERS]
        ]
        return {"order_count": len(latest) if len(latest) < LISTED_ORDERS else orders.count(), "orders": latest}

    return await database.read(load)


def _propose_cancellation(context: RunContext, order_number: str) -> str:
    return wording.propose_cancellation(_cancellable(_named_order(context, order_number)))


@tool(
    label="Cancelling your order",
    confirm=_propose_cancellation,
    describe=wording.describe_cancellation,
    facts=facts.of_cancellation,
)
def cancel_order(context: RunContext, order_number: OrderNumber) -> dict[str, Any]:
    """Cancel one of the customer's orders that has not shipped. The customer is asked to confirm first."""
    with transaction.atomic():
        order = _cancellable(_named_order(context, order_number).select_for_update())
        order.status = Order.Status.CANCELLED
        order.save(update_fields=["status"])
    return {"order_number": order.number, "status": order.status}


def _cancellable(orders: QuerySet[Order]) -> Order:
    if (order := orders.first()) is None:
        raise _not_found()
    if order.status not in (Order.Status.AWAITING_PAYMENT, Order.Status.PROCESSING):
        raise Refusal(
            "not_cancellable", wording.refuse_cancellation(order), order_number=order.number, status=order.status
        )
    return order


def _not_found() -> Refusal:
    return Refusal("order_not_found", "There is no order with that number on this account.")


def _key(number: str) -> str:
    if not numbers.is_plausible(number):
        raise Refusal("invalid_order_number", "That doesn't look like an order number.")
    return numbers.lookup_key(number)


def _named_order(context: RunContext, number: str) -> QuerySet[Order]:
    return _own_orders(context).filter(lookup_key=_key(number))


def _own_orders(context: RunContext) -> QuerySet[Order]:
    return Order.objects.filter(customer_id=context.customer_id)


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None and value != ""}
