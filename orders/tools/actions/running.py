"""Makes a tool of an action. It is worked out before the customer is asked, and again as it runs."""

import functools
from collections.abc import Callable
from typing import Any

from agents.core import RunContext, Tool, tool
from agents.core.invocation import details_changed
from chatsite.lib.texts import worded
from chatsite.runtime import database
from orders.calculations.situation import Situation
from orders.data import OrderData
from orders.requests import wording
from orders.requests.action import Action
from orders.shops import Outcome, shop_for
from orders.shops.base import Plan
from orders.tools import facts

TRAITS: dict[str, Any] = {"in_sandbox": True, "describe": wording.describe_action, "facts": facts.of_action}


def action_tool(label: str) -> Callable[[Callable[..., Plan]], Tool]:
    """Decorates a function with a tool's name, docstring and arguments, which returns the `Plan` for them.

    Its first two parameters are `context` and `order_number`.
    """

    def build(planner: Callable[..., Plan]) -> Tool:
        async def confirm(context: RunContext, order_number: str, **arguments: Any) -> str:
            return await propose(context, order_number, planner(context, order_number, **arguments))

        @functools.wraps(planner)
        async def run(context: RunContext, order_number: str, **arguments: Any) -> dict[str, Any]:
            return await carry_out(context, order_number, planner(context, order_number, **arguments))

        return tool(label=label, confirm=confirm, **TRAITS)(run)

    return build


async def propose(context: RunContext, number: str, plan: Plan) -> str:
    situation = await (await shop_for(context)).find(number)
    return _summary(context, await database.read(plan, situation), situation.order)


async def carry_out(context: RunContext, number: str, plan: Plan) -> dict[str, Any]:
    def as_confirmed(situation: Situation) -> Action:
        action = plan(situation)
        if _summary(context, action, situation.order) != context.confirmed:
            raise details_changed()
        return action

    order, action, outcome = await (await shop_for(context)).act(number, as_confirmed)
    status = (action.status_when_done if outcome == "done" else "") or order.status
    return {"order_number": order.number, "status": status, **result_of(action, outcome)}


def result_of(action: Action, outcome: Outcome) -> dict[str, Any]:
    result: dict[str, Any] = {"action": action.kind, "outcome": outcome, "about": str(action.subject)}
    result["terms"] = str(action.terms)
    result["amounts"] = action.figures
    if outcome == "requested":
        result["message"] = "Not done yet: the shop's staff have been asked to do it. Say that it was requested."
    return {name: value for name, value in result.items() if value}


def _summary(context: RunContext, action: Action, order: OrderData) -> str:
    proposal, terms = worded(action.proposal(order), context.language), worded(action.terms, context.language)
    # A confirmation that was stored without terms has none that could have changed.
    return proposal if context.confirmed == proposal else f"{proposal}\n{terms}".strip()
