"""The `Shop` interface that every source of orders implements."""

from collections.abc import Callable
from typing import Literal, Protocol

from django.db.models import Exists, OuterRef, QuerySet

from agents.core import Refusal
from orders import numbers
from orders.calculations.situation import Situation
from orders.data import OrderData
from orders.models import Variant
from orders.requests.action import Action

LISTED_ORDERS = 20

Outcome = Literal["done", "requested"]
Plan = Callable[[Situation], Action]
"""Works out an action or raises a `Refusal`. It may read the database, so call it on a database thread."""


class Shop(Protocol):
    """One customer's view of a shop's orders. Any other order raises the `Refusal` of `not_found`."""

    async def find(self, number: str) -> Situation: ...

    async def latest(self) -> tuple[list[OrderData], int]:
        """The newest orders, and how many there are in all."""

    async def act(self, number: str, plan: Plan) -> tuple[OrderData, Action, Outcome]:
        """Carry out or request the action that `plan` returns. `plan` is given the order as it is at that moment."""


def not_found() -> Refusal:
    return Refusal("order_not_found", "There is no order with that number on this account.")


def check_number(number: str) -> None:
    if not numbers.is_plausible(number):
        raise Refusal("invalid_order_number", "That doesn't look like an order number.")


def swappable_variants() -> QuerySet[Variant]:
    """The variants of whose product another variant is for sale."""
    for_sale = Variant.objects.filter(product=OuterRef("product"), available=True, is_listed=True)
    return Variant.objects.filter(Exists(for_sale.exclude(pk=OuterRef("pk"))), product__is_listed=True)
