"""The signed calls of docs/connector.md, and what each answer means."""

import asyncio
import logging
import re
from typing import Any, TypeVar
from uuid import uuid4

import httpx
import msgspec

from agents.core import OutcomeUnknown, Refusal, RunContext
from chatsite.lib import offload
from chatsite.lib.sealing import UnreadableSecret
from chatsite.lib.text import storable
from chatsite.lib.texts import Text
from chatsite.web.outbound import NotSent
from chatsite.web.signing import MAX_ANSWER_BYTES, MAX_ANSWER_MEGABYTES, post_signed
from orders.data import OrderData
from orders.models import Connector
from orders.requests.action import Action
from orders.shops import alerts
from orders.shops.base import Outcome, not_found

logger = logging.getLogger(__name__)

Reply = TypeVar("Reply", "OneOrder", "Listing")


class OneOrder(msgspec.Struct):
    order: OrderData | None
    actions: list[str] = []

    @property
    def orders(self) -> list[OrderData]:
        return [self.order] if self.order else []


class Listing(msgspec.Struct):
    orders: list[OrderData]
    order_count: int | None = None


class _Refused(msgspec.Struct):
    message: str = ""


class _Failure(Exception):
    """A call to the backend failed. The message is for the shop's owner, and quotes nothing that the backend sent."""

    def __init__(self, cause: str, *, may_have_acted: bool = False) -> None:
        super().__init__(cause)
        self.may_have_acted = may_have_acted


class Backend:
    def __init__(self, context: RunContext, connector: Connector) -> None:
        self._context, self._connector = context, connector

    async def read(self, name: str, shape: type[Reply], **fields: Any) -> Reply:
        """Make a read-only call and decode its answer. Raises a `Refusal` if it fails or the order is not found."""
        try:
            response = await self._call(name, uuid4().hex, fields)
            if response.status_code == 404 and shape is OneOrder:
                raise not_found()  # A wrong URL answers the same, so this does not show that the connector works.
            size = len(response.content)
            reply: Reply = await offload.if_long(self._context.tenant_id, size, _decoded, response, shape)
        except _Failure as failure:
            self._failing(name, failure)
            raise unavailable() from None
        alerts.call_worked(self._context.tenant_id, name)
        return reply

    async def send(self, order_number: str, action: Action) -> Outcome:
        """Send an action. Raises a `Refusal` if nothing was done, and `OutcomeUnknown` if something may have been."""
        name, details = action.tool_name, {"order_number": order_number, **action.call_fields()}
        given = {field: value for field, value in details.items() if value}
        try:
            response = await self._call(name, self._context.idempotency_key, given)
        except _Failure as failure:
            self._failing(name, failure)
            raise (OutcomeUnknown() if failure.may_have_acted else unavailable()) from None
        alerts.call_worked(self._context.tenant_id, name)
        if not response.is_success:
            raise _refusal(response)
        return "requested" if response.status_code == 202 else "done"

    async def _call(self, name: str, key: str, fields: dict[str, Any]) -> httpx.Response:
        """Post one call, retrying once on a broken connection.

        Raises `_Failure` unless the status is a documented one.
        """
        context, connector = self._context, self._connector
        document = {"action": name, "customer": {"id": context.customer, "email": context.email or None}, **fields}
        was_sent_before = False
        try:
            async with asyncio.timeout(connector.timeout_seconds):
                try:
                    response = await post_signed(connector.url, connector.secret, key, document)
                except NotSent:
                    raise
                except httpx.TransportError:  # Often only a kept-alive connection that had closed.
                    was_sent_before = True
                    response = await post_signed(connector.url, connector.secret, key, document)
        except (NotSent, UnreadableSecret) as error:
            raise _Failure(f"could not be sent ({error})", may_have_acted=was_sent_before) from error
        except TimeoutError as error:
            raise _Failure(f"got no answer within {connector.timeout_seconds} s", may_have_acted=True) from error
        except httpx.HTTPError as error:
            raise _Failure("got an answer that broke off", may_have_acted=True) from error
        if (status := response.status_code) not in (200, 201, 202, 204, 404, 409, 422):
            was_turned_away = response.is_client_error and status != 408 and not was_sent_before
            raise _Failure(f"was answered with status {status}", may_have_acted=not was_turned_away)
        return response

    def _failing(self, name: str, failure: _Failure) -> None:
        tenant = self._context.tenant
        logger.warning("The connector of tenant %s failed: %s %s. %r", tenant, name, failure, failure.__cause__)
        alerts.call_failed(self._context.tenant_id, name, str(failure))


def _decoded(response: httpx.Response, shape: type[Reply]) -> Reply:
    if not response.is_success:
        raise _Failure(f"was answered with status {response.status_code}")
    if len(response.content) > MAX_ANSWER_BYTES:
        raise _Failure(f"got an answer larger than {MAX_ANSWER_MEGABYTES} MB")
    try:
        reply = msgspec.json.decode(response.content, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        cause = "got an answer that is not the JSON of the connector's documentation"
        raise _Failure(f"{cause}, at {place}" if (place := _place_of(error)) else cause) from error
    if reply.orders and not any(order.status and (order.customer_id or order.email) for order in reply.orders):
        raise _Failure("got an order with no status, or with neither customer_id nor email")
    return reply


def _place_of(error: Exception) -> str:
    """The path of the bad field, such as `orders[2].total`. The rest of the error may quote a customer's details."""
    cause, has_path, path = str(error).rpartition(" - at `$.")
    if not has_path:
        return ""
    named = re.match(r"`(\w+)`", cause)  # The checks of a whole order or item begin with the field.
    return path.removesuffix("`") + (f".{named[1]}" if named else "")


def unavailable() -> Refusal:
    return Refusal("shop_unavailable", Text("orders.shop_unavailable"))


def _refusal(response: httpx.Response) -> Refusal:
    if response.status_code == 404:
        return not_found()
    try:
        message = msgspec.json.decode(response.content, type=_Refused).message
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        message = ""
    return Refusal("refused_by_shop", storable(message[:500]) or Text("orders.refused_by_shop"))
