"""The tools that change an order. Each is checked before the customer is asked, and again as it runs."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from django.utils import timezone
from pydantic import Field

from agents.core import Refusal, RunContext, tool
from chatsite.runtime import database
from orders import rules, wording
from orders.models import OrderRequest, ShopRules
from orders.shops import Action, shop_for
from orders.shops.base import Found
from orders.tools import facts, proposals
from orders.tools.lookups import OrderNumber

Kind = OrderRequest.Kind
Plan = Callable[[ShopRules, Found], Action]

Address = Annotated[
    str,
    Field(
        min_length=8, max_length=300, description="The whole new address as the customer gave it, with its postcode."
    ),
]
Items = Annotated[list[str] | None, Field(max_length=50, description="Names of the items. Leave out for all of them.")]
Reason = Annotated[str, Field(max_length=300, description="The customer's reason, if they gave one.")]


def _cancellation(shop_rules: ShopRules, found: Found) -> Action:
    rules.check_cancellation(shop_rules, found.order)
    return Action(Kind.CANCEL)


def _address_change(address: str) -> Plan:
    def plan(shop_rules: ShopRules, found: Found) -> Action:
        rules.check_address_change(shop_rules, found.order)
        return Action(Kind.ADDRESS, address=_one_line(address))

    return plan


def _return(items: Sequence[str] | None, reason: str) -> Plan:
    def plan(shop_rules: ShopRules, found: Found) -> Action:
        chosen = rules.check_return(shop_rules, found.order, list(items or ()), timezone.localdate())
        return Action(Kind.RETURN, items=chosen, reason=_one_line(reason))

    return plan


def _one_line(text: str) -> str:
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


async def _checker(plan: Plan) -> Callable[[Found], Action]:
    shop_rules = await database.read(rules.current_rules)

    def check(found: Found) -> Action:
        action, order = plan(shop_rules, found), found.order
        if new := found.not_yet_asked(action):
            return new
        statuses = {request.status for request in found.requests if request.kind == action.kind}
        message = wording.describe_repeat(order.number, action.kind, statuses)
        raise Refusal("already_requested", message, order_number=order.number, status=order.status, action=action.kind)

    return check


async def _propose(context: RunContext, number: str, plan: Plan) -> str:
    found = await (await shop_for(context)).find(number)
    return proposals.propose(found.order, (await _checker(plan))(found))


async def _carry_out(context: RunContext, number: str, plan: Plan) -> dict[str, Any]:
    order, action, outcome = await (await shop_for(context)).act(number, await _checker(plan))
    status = "cancelled" if (action.kind, outcome) == (Kind.CANCEL, "done") else order.status
    result = {"order_number": order.number, "status": status, "action": action.kind, "outcome": outcome}
    if outcome == "requested":
        result["message"] = "Not done yet: the shop's staff have been asked to do it. Say that it was requested."
    return result


async def _propose_cancellation(context: RunContext, order_number: str) -> str:
    return await _propose(context, order_number, _cancellation)


async def _propose_address(context: RunContext, order_number: str, address: str) -> str:
    return await _propose(context, order_number, _address_change(address))


async def _propose_return(context: RunContext, order_number: str, items: list[str] | None, reason: str) -> str:
    return await _propose(context, order_number, _return(items, reason))


_TRAITS: dict[str, Any] = {"in_sandbox": True, "describe": wording.describe_action, "facts": facts.of_action}


@tool(label="Cancelling your order", confirm=_propose_cancellation, **_TRAITS)
async def cancel_order(context: RunContext, order_number: OrderNumber) -> dict[str, Any]:
    """Cancel one of the customer's orders. The shop's rules are checked, and the customer is asked to confirm."""
    return await _carry_out(context, order_number, _cancellation)


@tool(label="Changing the address", confirm=_propose_address, **_TRAITS)
async def change_shipping_address(context: RunContext, order_number: OrderNumber, address: Address) -> dict[str, Any]:
    """Change where one of the customer's orders is sent. The customer is asked to confirm."""
    return await _carry_out(context, order_number, _address_change(address))


@tool(label="Starting your return", confirm=_propose_return, **_TRAITS)
async def start_return(
    context: RunContext, order_number: OrderNumber, items: Items = None, reason: Reason = ""
) -> dict[str, Any]:
    """Start a return for one of the customer's orders. The shop's rules are checked, and the customer confirms."""
    return await _carry_out(context, order_number, _return(items, reason))
