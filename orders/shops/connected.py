"""Orders in the shop's own backend, reached by the signed calls of docs/connector.md."""

import asyncio
import logging
from collections.abc import Callable
from datetime import date
from typing import Any
from uuid import uuid4

import httpx
import msgspec

from agents.core import OutcomeUnknown, Refusal, RunContext
from chatsite.tenants import database
from chatsite.tenants.outbound import NotSent
from chatsite.tenants.signing import post_signed
from chatsite.tenants.text import storable
from orders import numbers
from orders.data import OrderData
from orders.models import Connector, OrderRequest
from orders.shops.base import LISTED_ORDERS, Action, Found, Outcome, check_number, not_found

logger = logging.getLogger(__name__)

_ACTIONS: dict[str, str] = {
    OrderRequest.Kind.CANCEL: "cancel_order",
    OrderRequest.Kind.ADDRESS: "change_shipping_address",
    OrderRequest.Kind.RETURN: "start_return",
}


class _Reply(msgspec.Struct):
    order: OrderData | None = None
    orders: list[OrderData] = []
    order_count: int | None = None
    message: str = ""


class ConnectedShop:
    def __init__(self, context: RunContext, connector: Connector) -> None:
        self._context, self._connector = context, connector

    async def find(self, number: str) -> Found:
        check_number(number)
        order = (await self._read("get_order", order_number=number, order_digits=numbers.digits(number))).order
        if order is None or not self._is_own(order) or not numbers.meant(number, [order.number]):
            raise not_found()
        return Found(order)

    async def latest(self) -> tuple[list[OrderData], int]:
        reply = await self._read("list_orders", limit=LISTED_ORDERS)
        own = sorted(filter(self._is_own, reply.orders), key=lambda order: order.placed_at or date.min, reverse=True)
        # A count from a backend that sent other people's orders would count theirs too.
        count = reply.order_count if len(own) == len(reply.orders) else None
        return own[:LISTED_ORDERS], max(count or 0, len(own))

    async def act(self, number: str, check: Callable[[Found], Action]) -> tuple[OrderData, Action, Outcome]:
        found = await self.find(number)
        order, action = found.order, check(found)
        items = [{"name": item.name, "sku": item.sku, "quantity": item.quantity} for item in action.items]
        details = {"address": action.address, "items": items, "reason": action.reason}
        given = {name: value for name, value in details.items() if value}
        try:
            response = await self._post(
                _ACTIONS[action.kind], self._context.idempotency_key, order_number=order.number, **given
            )
        except NotSent:
            raise _unavailable() from None
        except (httpx.HTTPError, TimeoutError):
            response = None
        if response is not None and response.status_code in (200, 201, 202, 204):
            return order, action, "requested" if response.status_code == 202 else "done"
        if response is not None and response.is_client_error and response.status_code != 408:
            raise _refusal(response)
        await database.write(action.record, self._context, order.number, status=OrderRequest.Status.UNKNOWN)
        raise OutcomeUnknown

    def _is_own(self, order: OrderData) -> bool:
        return order.status is not None and order.belongs_to(self._context.customer, self._context.email)

    async def _read(self, name: str, **fields: Any) -> _Reply:
        try:
            response = await self._post(name, uuid4().hex, **fields)
            if response.status_code == 404:
                return _Reply()
            return msgspec.json.decode(response.raise_for_status().content, type=_Reply)
        except (httpx.HTTPError, TimeoutError, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            logger.warning("The connector of tenant %s failed in %s: %r", self._context.tenant, name, error)
            raise _unavailable() from None

    async def _post(self, name: str, key: str, **fields: Any) -> httpx.Response:
        context, connector = self._context, self._connector
        document = {"action": name, "customer": {"id": context.customer, "email": context.email or None}, **fields}
        async with asyncio.timeout(connector.timeout_seconds):
            try:
                return await post_signed(connector.url, connector.secret, key, document)
            except NotSent:
                raise
            except httpx.TransportError as first:  # Often only a kept-alive connection that had closed.
                try:
                    return await post_signed(connector.url, connector.secret, key, document)
                except NotSent:
                    raise first from None


def _unavailable() -> Refusal:
    return Refusal("shop_unavailable", "The shop's order system isn't answering. Please try again in a moment.")


def _refusal(response: httpx.Response) -> Refusal:
    if response.status_code == 404:
        return not_found()
    if response.status_code not in (409, 422):
        return _unavailable()
    try:
        message = msgspec.json.decode(response.content, type=_Reply).message
    except (msgspec.DecodeError, UnicodeDecodeError):
        message = ""
    return Refusal("refused_by_shop", storable(message[:500]) or "The shop couldn't do that for this order.")
