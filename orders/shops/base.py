"""The `Shop` interface that every source of orders implements, and the values that it exchanges."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol

from agents.core import Refusal, RunContext
from orders import numbers
from orders.data import ItemData, OrderData
from orders.models import OrderRequest

LISTED_ORDERS = 20

Outcome = Literal["done", "requested"]


class Action(NamedTuple):
    """A change that a customer asks for on an order."""

    kind: str
    """One of `OrderRequest.Kind`."""
    address: str = ""
    items: Sequence[ItemData] = ()
    reason: str = ""

    def record(self, context: RunContext, order_number: str, **fields: object) -> OrderRequest:
        lines = [self.address, *(f"{item.quantity} × {_named(item)}" for item in self.items), self.reason]
        return OrderRequest.objects.create(
            tenant_id=context.tenant_id,
            customer_id=context.customer_id,
            conversation_id=context.conversation_id,
            order_number=order_number,
            kind=self.kind,
            details="\n".join(filter(None, lines)),
            **fields,
        )


def _named(item: ItemData) -> str:
    return " ".join(f"{item.name} {item.sku}".split())


class Found(NamedTuple):
    """An order, with the earlier requests on it."""

    order: OrderData
    requests: Sequence[OrderRequest] = ()
    """The open requests, and the returns that are done."""

    def not_yet_asked(self, action: Action) -> Action | None:
        """The part of the action that no earlier request covers, or `None` if it is a repeat."""
        alike = [request for request in self.requests if request.kind == action.kind]
        earlier = [request.details for request in alike]
        if action.kind == OrderRequest.Kind.ADDRESS:
            # Of two addresses under way at once, no one could say which the backend would keep.
            is_under_way = any(request.state == "sending" for request in alike)
            return None if is_under_way or action.address in earlier else action
        returned = {line.partition(" × ")[2] for details in earlier for line in details.splitlines()}
        items = [item for item in action.items if _named(item) not in returned]
        return action._replace(items=items) if items or not earlier else None


class Shop(Protocol):
    """One customer's view of a shop's orders. Any other order raises the `Refusal` of `not_found`."""

    async def find(self, number: str) -> Found: ...

    async def latest(self) -> tuple[list[OrderData], int]:
        """The newest orders, and how many there are in all."""

    async def act(self, number: str, check: Callable[[Found], Action]) -> tuple[OrderData, Action, Outcome]:
        """Carry out or request the action that `check` returns. `check` is given the order as it is at that moment."""


def not_found() -> Refusal:
    return Refusal("order_not_found", "There is no order with that number on this account.")


def check_number(number: str) -> None:
    if not numbers.is_plausible(number):
        raise Refusal("invalid_order_number", "That doesn't look like an order number.")
