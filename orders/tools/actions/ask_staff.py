"""Asking staff for anything that no other action covers. The conversation stays with the agent."""

from typing import Annotated, Any

from django.utils.text import Truncator
from pydantic import Field

from agents.core import Refusal, RunContext, tool
from chatsite.lib.texts import Text, Wording
from chatsite.runtime import database
from chatsite.tenants.storage import locks
from orders import wording
from orders.calculations.situation import Situation
from orders.data import OrderData
from orders.models import ShopRules
from orders.requests import records
from orders.requests.action import Action, OwnOrderEffect, action_of, register
from orders.rules import current_rules
from orders.shops.base import Plan
from orders.tools.actions import running

MOST_OPEN = 10
SUBJECT_CHARACTERS = 120

Summary = Annotated[
    str, Field(min_length=3, max_length=1000, description="What the customer needs, with all that staff must know.")
]
About = Annotated[str | None, Field(description="The order that it is about, if any.")]


@register
class StaffRequest(Action):
    kind = "ask_staff"
    tool_name = "ask_staff"
    title = "Other"
    is_in_look_ups = False
    is_only_for_staff = True

    summary: str

    @classmethod
    def rule(cls, rules: ShopRules) -> Wording:
        return "" if rules.takes_requests else cls.text("rule.never")

    @classmethod
    def heading(cls, order_number: str) -> Text:
        return super().heading(order_number) if order_number else cls.text("heading_without_order")

    def proposal(self, order: OrderData | None) -> Wording:
        if order is None:
            return self.text("proposal_without_order", summary=self.summary)
        return self.text("proposal", order=order.number, summary=self.summary)

    @property
    def subject(self) -> str:
        return Truncator(self.summary).chars(SUBJECT_CHARACTERS)

    @property
    def details(self) -> str:
        return self.summary

    @property
    def on_own_order(self) -> OwnOrderEffect:
        return "requested"


def _checked(context: RunContext, summary: str, order_number: str) -> StaffRequest:
    if not (rules := current_rules()).takes_requests:
        raise Refusal("no_requests", StaffRequest.rule(rules))
    if not (summary := wording.one_line(summary)):
        raise Refusal("no_summary", "What should the shop's staff be asked?")
    action = StaffRequest(summary)
    waiting = list(records.made_by(context).filter(kind=action.kind, closed_at=None)[:MOST_OPEN])
    if any(request.order_number == order_number and action_of(request) == action for request in waiting):
        raise Refusal("already_requested", action.text("repeated"))
    if len(waiting) >= MOST_OPEN:
        raise Refusal("too_many_requests", action.text("too_many", most=MOST_OPEN))
    return action


def _plan(context: RunContext, summary: str) -> Plan:
    def plan(situation: Situation) -> Action:
        return _checked(context, summary, situation.order.number)

    return plan


def _record_without_order(context: RunContext, summary: str) -> Action:
    locks.take_turns("requests without an order", context.tenant_id)
    records.record(context, action := _checked(context, summary, ""), None)
    return action


async def _propose(context: RunContext, summary: str, order_number: str | None) -> Wording:
    if order_number:
        return await running.propose(context, order_number, _plan(context, summary))
    return (await database.read(_checked, context, summary, "")).proposal(None)


@tool(label="Passing this to our team", confirm=_propose, **running.TRAITS)
async def ask_staff(context: RunContext, summary: Summary, order_number: About = None) -> dict[str, Any]:
    """Leave a request for the shop's staff, for what no other tool does: an invoice, a complaint, a missing parcel.

    The customer confirms it, and the chat goes on.
    """
    if order_number:
        return await running.carry_out(context, order_number, _plan(context, summary))
    return running.result_of(await database.write(_record_without_order, context, summary), "requested")
