"""What the model may ask about orders. The customer always comes from the context."""

from typing import Annotated, Any

from agents.core import RunContext, tool
from chatsite.lib import offload
from chatsite.runtime import database
from orders.data import OrderData
from orders.data.products import shortened
from orders.requests import records
from orders.shops import shop_for
from orders.tools import cards, descriptions, facts
from orders.tools.results import filled, order_result, requests_result

NAMED_ITEMS, NAME_CHARACTERS = 4, 60

OrderNumber = Annotated[str, "The order's number as the customer gave it."]


@tool(
    read_only=True,
    in_sandbox=True,
    label="Looking up your order",
    describe=descriptions.describe_order,
    facts=facts.of_order,
    cards=cards.of_order,
)
async def get_order_status(context: RunContext, order_number: OrderNumber) -> dict[str, Any]:
    """Get one of the customer's orders: status, parcels, amounts, items, refunds, requests and what can be done."""
    situation = await (await shop_for(context)).find(order_number)
    local = (context.time_zone, context.language)
    return await offload.if_long(context.tenant_id, situation.characters, order_result, situation, *local)


@tool(
    read_only=True,
    in_sandbox=True,
    label="Looking up your orders",
    describe=descriptions.describe_orders,
    facts=facts.of_listing,
)
async def list_my_orders(context: RunContext) -> dict[str, Any]:
    """List the customer's latest orders, with their status and items, and their other requests."""
    orders, count = await (await shop_for(context)).latest()
    listed = [_in_brief(order) for order in orders]
    without_order = await database.read(lambda: list(records.made_by(context).filter(order_number="")))
    return {"order_count": count, "orders": listed, **requests_result(without_order, context.time_zone)}


def _in_brief(order: OrderData) -> dict[str, Any]:
    """The items' names let a model tell which order "the shirt" is in, without looking up each."""
    entry = {"order_number": order.number, **filled(order, "status", "placed_at")}
    names = list(dict.fromkeys(shortened(item.name, NAME_CHARACTERS) for item in order.items))
    if names:
        entry["item_names"] = names[:NAMED_ITEMS]
    if len(names) > NAMED_ITEMS:
        entry["more_items"] = len(names) - NAMED_ITEMS
    return entry
