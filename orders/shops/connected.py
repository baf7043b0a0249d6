"""Orders in the shop's own backend.

An action is recorded as a request of unknown outcome before it is sent, and corrected when the backend answers. So a
repeat is refused even while the call is under way, or if this process dies.
"""

import logging
from datetime import date, datetime, timedelta

from django.db import Error as DatabaseError
from django.utils import timezone

from agents.core import OutcomeUnknown, Refusal, RunContext
from chatsite.lib import offload
from chatsite.runtime import database
from orders import numbers
from orders.calculations.situation import Situation
from orders.data import OrderData
from orders.models import Connector, OrderRequest, ShopRules
from orders.ownership import belongs_to
from orders.requests import records
from orders.requests.action import Action
from orders.shops.backend import Backend, Listing, OneOrder, unavailable
from orders.shops.base import LISTED_ORDERS, Outcome, Plan, check_number, not_found, swappable_variants, with_skus
from orders.shops.linking import linked_skus

logger = logging.getLogger(__name__)

Status = OrderRequest.Status

SECONDS_TO_RECORD_AN_ANSWER = 2


class ConnectedShop:
    def __init__(self, context: RunContext, rules: ShopRules, connector: Connector) -> None:
        self._context, self._rules, self._connector = context, rules, connector
        self._backend = Backend(context, connector)

    async def find(self, number: str) -> Situation:
        situation = await self.read(number)
        if done := await offload.if_long(self._context.tenant_id, situation.characters, _shown_done, situation):
            await database.write(records.close_as_shown, done)
            return await database.read(self._situation, situation.order)
        return situation

    async def read(self, number: str) -> Situation:
        """Like `find`, but it closes no request."""
        order, _ = await self._order(number)
        return await database.read(self._situation, order)

    async def latest(self) -> tuple[list[OrderData], int]:
        reply = await self._backend.read("list_orders", Listing, limit=LISTED_ORDERS)
        own = sorted(filter(self._is_own, reply.orders), key=lambda order: order.placed_at or date.min, reverse=True)
        # A count from a backend that sent other people's orders would count theirs too.
        count = reply.order_count if len(own) == len(reply.orders) else None
        return own[:LISTED_ORDERS], max(count or 0, len(own))

    async def act(self, number: str, plan: Plan) -> tuple[OrderData, Action, Outcome]:
        read_at = timezone.now()
        order, known_actions = await self._order(number)
        action, request = await database.write(self._begin, order, plan, read_at, known_actions)
        if request.status == Status.OPEN:
            return order, action, "requested"
        try:
            outcome = await self._backend.send(order.number, action)
        except Refusal:
            await self._conclude(action, request, None)
            raise
        except OutcomeUnknown:
            await self._conclude(action, request, Status.UNKNOWN)
            raise
        await self._conclude(action, request, Status.DONE if outcome == "done" else Status.ACCEPTED)
        return order, action, outcome

    def _situation(self, order: OrderData, read_at: datetime | None = None) -> Situation:
        in_catalogue = with_skus(swappable_variants(), (item.sku for item in order.items))
        known = {sku.lower() for sku in in_catalogue.values_list("sku", flat=True)}
        swappable = {item.sku for item in order.items if item.sku.lower() in known}
        requests = self._requests_on(order.number)
        return Situation(
            order, self._rules, self._context.today, requests, swappable, read_at, linked_skus(order.items)
        )

    def _requests_on(self, number: str) -> list[OrderRequest]:
        """A backend may echo a number as it was typed, or spell it otherwise than the import before it did."""
        key = numbers.lookup_key(number)
        return [
            request for request in records.made_by(self._context) if numbers.lookup_key(request.order_number) == key
        ]

    def _begin(
        self, order: OrderData, plan: Plan, read_at: datetime, known_actions: list[str]
    ) -> tuple[Action, OrderRequest]:
        # The order has no row here, so the connector's is the lock that two conversations queue on.
        if not Connector.objects.filter(pk=self._connector.pk).select_for_update().exists():
            raise unavailable()
        action = plan(self._situation(order, read_at))
        # A backend might answer 200 to a call that it does not know, so it is not asked.
        if action.is_only_for_staff or not (action.every_connector_knows or action.tool_name in known_actions):
            return action, records.record(self._context, action, order)
        due = timezone.now() + timedelta(seconds=self._connector.timeout_seconds + SECONDS_TO_RECORD_AN_ANSWER)
        return action, records.record(self._context, action, order, status=Status.UNKNOWN, answer_due_at=due)

    async def _conclude(self, action: Action, request: OrderRequest, status: str | None) -> None:
        """Record the backend's answer on the request. With no status nothing was done, so the request is deleted."""

        def record() -> None:
            own = OrderRequest.objects.filter(pk=request.pk, closed_at=None)
            if status is None:
                own.delete()
                return
            earlier = [each.pk for each in self._requests_on(request.order_number) if each.pk < request.pk]
            records.replace_earlier(action, OrderRequest.objects.filter(pk__in=earlier))
            if status == Status.DONE:
                records.close(own, status, OrderRequest.BY_THE_SHOP)
            elif status == Status.UNKNOWN:
                records.leave_unknown(request.pk)
            else:
                own.update(status=status, answer_due_at=None)

        try:
            await database.write(record)
        except DatabaseError as error:  # The customer still gets the backend's answer, and staff check the request.
            logger.error("The answer to request %s could not be recorded: %r", request.pk, error)

    async def _order(self, number: str) -> tuple[OrderData, list[str]]:
        """The order, and the further actions that the backend says it carries out."""
        check_number(number)
        named = {"order_number": number, "order_digits": numbers.digits(number)}
        reply = await self._backend.read("get_order", OneOrder, **named)
        order = reply.order
        if order is None or not self._is_own(order) or not numbers.meant(number, [order.number]):
            raise not_found()
        return order, reply.actions

    def _is_own(self, order: OrderData) -> bool:
        return order.status is not None and belongs_to(order, self._context.customer, self._context.email)


def _shown_done(situation: Situation) -> list[int]:
    return [request.pk for request in situation.requests if records.is_shown_done(request, situation)]
