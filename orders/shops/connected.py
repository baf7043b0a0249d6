"""Orders in the shop's own backend.

An action is recorded as a request of unknown outcome before it is sent, and corrected when the backend answers. So a
repeat is refused even while the call is under way, or if this process dies.
"""

import logging
from collections.abc import Callable
from datetime import date, datetime, timedelta

from django.db import Error as DatabaseError
from django.db.models import Q
from django.utils import timezone

from agents.core import OutcomeUnknown, Refusal, RunContext
from chatsite.runtime import database
from orders import numbers
from orders.data import OrderData
from orders.models import Connector, OrderRequest
from orders.ownership import belongs_to
from orders.shops import requests
from orders.shops.backend import Backend, Listing, OneOrder, unavailable
from orders.shops.base import LISTED_ORDERS, Action, Found, Outcome, check_number, not_found

logger = logging.getLogger(__name__)

Status = OrderRequest.Status

SECONDS_TO_RECORD_AN_ANSWER = 2


class ConnectedShop:
    def __init__(self, context: RunContext, connector: Connector) -> None:
        self._context, self._connector, self._backend = context, connector, Backend(context, connector)

    async def find(self, number: str) -> Found:
        order = await self._order(number)
        standing = await database.read(
            lambda: list(requests.made_by(self._context, order.number).filter(requests.STANDING))
        )
        if done := [request.pk for request in standing if requests.is_shown_done(request, order)]:
            await database.write(requests.close_as_shown, done)
        return Found(order, [request for request in standing if request.pk not in done])

    async def latest(self) -> tuple[list[OrderData], int]:
        reply = await self._backend.read("list_orders", Listing, limit=LISTED_ORDERS)
        own = sorted(filter(self._is_own, reply.orders), key=lambda order: order.placed_at or date.min, reverse=True)
        # A count from a backend that sent other people's orders would count theirs too.
        count = reply.order_count if len(own) == len(reply.orders) else None
        return own[:LISTED_ORDERS], max(count or 0, len(own))

    async def act(self, number: str, check: Callable[[Found], Action]) -> tuple[OrderData, Action, Outcome]:
        read_at = timezone.now()
        order = await self._order(number)
        action, request = await database.write(self._begin, order, check, read_at)
        try:
            outcome = await self._backend.send(order.number, action)
        except Refusal:
            await self._conclude(request, None)
            raise
        except OutcomeUnknown:
            await self._conclude(request, Status.UNKNOWN)
            raise
        await self._conclude(request, Status.DONE if outcome == "done" else Status.ACCEPTED)
        return order, action, outcome

    def _begin(
        self, order: OrderData, check: Callable[[Found], Action], read_at: datetime
    ) -> tuple[Action, OrderRequest]:
        # The order has no row here, so the connector's is the lock that two conversations queue on.
        if not Connector.objects.filter(pk=self._connector.pk).select_for_update().exists():
            raise unavailable()
        not_yet_in_the_order = Q(status=Status.DONE, closed_at__gte=read_at)
        earlier = requests.made_by(self._context, order.number).filter(requests.STANDING | not_yet_in_the_order)
        action = check(Found(order, list(earlier)))
        due = timezone.now() + timedelta(seconds=self._connector.timeout_seconds + SECONDS_TO_RECORD_AN_ANSWER)
        return action, action.record(self._context, order.number, status=Status.UNKNOWN, answer_due_at=due)

    async def _conclude(self, request: OrderRequest, status: str | None) -> None:
        """Record the backend's answer on the request. With no status nothing was done, so the request is deleted."""

        def record() -> None:
            own = OrderRequest.objects.filter(pk=request.pk, closed_at=None)
            if status is None:
                own.delete()
                return
            if request.kind == OrderRequest.Kind.ADDRESS:
                earlier = requests.made_by(self._context, request.order_number).filter(pk__lt=request.pk)
                requests.withdraw_addresses(earlier)
            if status == Status.DONE:
                requests.close(own, status, requests.BY_THE_SHOP)
            else:
                own.update(status=status, answer_due_at=None)

        try:
            await database.write(record)
        except DatabaseError as error:  # The customer still gets the backend's answer, and staff check the request.
            logger.error("The answer to request %s could not be recorded: %r", request.pk, error)

    async def _order(self, number: str) -> OrderData:
        check_number(number)
        named = {"order_number": number, "order_digits": numbers.digits(number)}
        order = (await self._backend.read("get_order", OneOrder, **named)).order
        if order is None or not self._is_own(order) or not numbers.meant(number, [order.number]):
            raise not_found()
        return order

    def _is_own(self, order: OrderData) -> bool:
        return order.status is not None and belongs_to(order, self._context.customer, self._context.email)
