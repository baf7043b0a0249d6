"""What a suite holds: its shop, its cases, and what they expect."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from agents import registry
from chatsite.lib.text import is_storable
from orders import numbers
from orders.data import OrderData, Status
from orders.data.checks import check_text
from orders.data.products import ProductData
from orders.requests.action import kinds

Positive = Annotated[float, Meta(gt=0)]
Text = Annotated[str, Meta(min_length=1)]
Until = Literal["shipped", "paid", "never"]
Days = Annotated[int, Meta(ge=0, le=3650)]

_LARGEST_FEE = Decimal("9999999.99")


class _Strict(Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class TurnExpectation(_Strict):
    tools: list[str | dict[str, dict[str, Any]]] = []
    no_tools: Literal["all"] | list[str] = []
    contains: list[Text] = []
    contains_any: list[Text] = []
    not_contains: list[Text] = []
    matches: str = ""
    asks_approval: bool | None = None
    judge: str = ""
    max_first_token_ms: Positive | None = None
    max_seconds: Positive | None = None

    def __post_init__(self) -> None:
        named = [name for entry in self.tools for name in ([entry] if isinstance(entry, str) else entry)]
        for field, names in (("tools", named), ("no_tools", [] if self.no_tools == "all" else self.no_tools)):
            if unknown := set(names) - registry.tools.keys():
                raise ValueError(f"`{field}` names {unknown.pop()!r}, which is not a tool")
        try:
            re.compile(self.matches)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"`matches` is not a regular expression: {error}") from None


class CaseTurn(_Strict):
    say: Text | None = None
    approve: bool | None = None
    expect: TurnExpectation = msgspec.field(default_factory=TurnExpectation)

    def __post_init__(self) -> None:
        if (self.say is None) == (self.approve is None):
            raise ValueError("A turn needs either `say` or `approve`")
        if self.say and not (self.say.strip() and is_storable(self.say)):
            raise ValueError("`say` is blank or holds a NUL character")


class RequestExpectation(_Strict):
    action: str
    order: str = ""
    contains: list[Text] = []
    """Words in what staff are told."""

    def __post_init__(self) -> None:
        if self.action not in kinds:
            raise ValueError(f"`action` must be one of {', '.join(kinds)}")


class CaseExpectation(_Strict):
    orders: dict[str, Status] = {}
    """The status that each named order must end in. Any other order must keep its own."""
    requests: list[RequestExpectation] | None = None
    """All the requests that must be left for staff. If this is not given, any may be."""
    facts: bool = True
    max_cost: Positive | None = None


class Rules(_Strict):
    cancel_until: Until = "shipped"
    change_address_until: Until = "shipped"
    change_items_until: Until = "shipped"
    return_days: Days = 30
    exchange_days: Days | None = None
    return_days_from: Literal["estimated_delivery", "shipped_at", "placed_at"] = "shipped_at"
    final_sale_skus: str = ""
    return_fee: Decimal = Decimal(0)
    restocking_percent: Annotated[int, Meta(ge=0, le=100)] = 0
    exchange_fee: Decimal = Decimal(0)
    fee_currency: Annotated[str, Meta(pattern=r"\A(?:[A-Z]{3})?\Z")] = ""
    refunds_shipping: bool = False
    takes_requests: bool = True

    def __post_init__(self) -> None:
        check_text("final_sale_skus", self.final_sale_skus, len(self.final_sale_skus))
        for name in ("return_fee", "exchange_fee"):
            if not ((fee := Decimal(getattr(self, name))).is_finite() and 0 <= fee <= _LARGEST_FEE):
                raise ValueError(f"`{name}` must be from 0 to {_LARGEST_FEE}")


class Case(_Strict):
    name: Text
    turns: Annotated[list[CaseTurn], Meta(min_length=1)]
    customer: Annotated[str, Meta(max_length=200)] = ""
    email: Annotated[str, Meta(max_length=254)] = ""
    orders: list[OrderData] = []
    products: list[ProductData] = []
    expect: CaseExpectation = msgspec.field(default_factory=CaseExpectation)

    def __post_init__(self) -> None:
        check_text("customer", self.customer, 200)
        check_text("email", self.email.lower(), 254)


class Suite(_Strict):
    name: str = ""
    customer: Annotated[str, Meta(min_length=1, max_length=200)] = "customer"
    rules: Rules | None = None
    """The shop rules to run under. Without any, the tenant's own apply."""
    orders_are_copies: bool = False
    orders: list[OrderData] = []
    products: list[ProductData] = []
    """The catalogue to run with. Without any products, here or in a case, the tenant's own is read."""
    cases: list[Case] = []

    def __post_init__(self) -> None:
        check_text("customer", self.customer, 200)

    def orders_for(self, case: Case) -> list[OrderData]:
        return list({numbers.lookup_key(order.number): order for order in (*self.orders, *case.orders)}.values())

    def products_for(self, case: Case) -> list[ProductData]:
        return list({product.id: product for product in (*self.products, *case.products)}.values())
