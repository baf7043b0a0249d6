"""The `Shop` interface that every source of orders implements."""

from collections.abc import Callable, Iterable
from typing import Literal, Protocol

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Lower

from agents.core import Refusal
from chatsite.lib.texts import Text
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
    return Refusal("order_not_found", Text("orders.not_found"))


def check_number(number: str) -> None:
    if not numbers.is_plausible(number):
        raise Refusal("invalid_order_number", Text("orders.invalid_number"))


def variants_in_any_case() -> QuerySet[Variant]:
    """Variants with `lower_sku`, since an order and the catalogue may spell a SKU differently."""
    return Variant.objects.alias(lower_sku=Lower("sku"))


def in_lower_case(texts: Iterable[str]) -> set[str]:
    """What `Lower` may make of them. SQLite changes only ASCII letters, so both forms are tried."""
    return {each for text in texts for each in (text.lower(), text.encode().lower().decode())}


def with_skus(variants: QuerySet[Variant], skus: Iterable[str]) -> QuerySet[Variant]:
    """Filter `variants_in_any_case`."""
    return variants.filter(lower_sku__in=in_lower_case(skus))  # type: ignore[misc]


def swappable_variants() -> QuerySet[Variant]:
    """Those of `variants_in_any_case` of whose product another variant is for sale."""
    # The product sets the tenant. Given that as well, SQLite would choose its index, and read all the tenant's rows.
    for_sale = Variant._base_manager.filter(product=OuterRef("product"), available=True, is_listed=True)
    return variants_in_any_case().filter(Exists(for_sale.exclude(pk=OuterRef("pk"))), product__is_listed=True)
