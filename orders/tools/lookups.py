"""What the model may ask about orders. The customer always comes from the context."""

from typing import Annotated, Any

from agents.core import RunContext, tool
from orders import wording
from orders.data import DATE_FIELDS
from orders.shops import shop_for
from orders.tools import facts

LISTED_ITEMS = 50

OrderNumber = Annotated[str, "The order's number as the customer gave it."]

# The address and the delivery note are the customer's own text, so the model never sees them.
_ORDER_FIELDS = ("status", *DATE_FIELDS, "carrier", "tracking_number", "total", "currency")


@tool(
    read_only=True,
    in_sandbox=True,
    label="Looking up your order",
    describe=wording.describe_order,
    facts=facts.of_order,
)
async def get_order_status(context: RunContext, order_number: OrderNumber) -> dict[str, Any]:
    """Get one of the customer's orders: its status, dates, carrier, tracking number, total and items."""
    found = await (await shop_for(context)).find(order_number)
    order = found.order
    waiting = sorted({request.kind for request in found.requests if request.status in ("open", "accepted")})
    unknown = sorted({request.kind for request in found.requests if request.status == "unknown"})
    items = [
        _filled(item, "name", "sku", "quantity", "price") | ({"final_sale": True} if item.final_sale else {})
        for item in order.items[:LISTED_ITEMS]
    ]
    return {
        "order_number": order.number,
        **_filled(order, *_ORDER_FIELDS),
        "item_count": sum(item.quantity for item in order.items),
        "items": items,
        **({"requests_waiting_for_staff": waiting} if waiting else {}),
        **({"requests_of_unknown_outcome": unknown} if unknown else {}),
    }


@tool(
    read_only=True,
    in_sandbox=True,
    label="Looking up your orders",
    describe=wording.describe_orders,
    facts=facts.of_listing,
)
async def list_my_orders(context: RunContext) -> dict[str, Any]:
    """List the customer's latest orders, with the number, status and date of each."""
    orders, count = await (await shop_for(context)).latest()
    listed = [{"order_number": order.number, **_filled(order, "status", "placed_at")} for order in orders]
    return {"order_count": count, "orders": listed}


def _filled(source: object, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(source, name)) is not None and value != ""}
