"""Changing the address to which an order is sent."""

from typing import Annotated, Any

import msgspec
from pydantic import BaseModel, ConfigDict, Field

from agents.core import Refusal, RunContext
from chatsite.lib.texts import Wording
from orders import wording
from orders.calculations.situation import Situation
from orders.data import AddressData, OrderData, countries
from orders.data.addresses import MAX_PART_CHARACTERS
from orders.models import Order, ShopRules
from orders.requests.action import Action, Obstacle, action_of, register
from orders.shops.base import Plan
from orders.tools.actions import obstacles
from orders.tools.actions.running import action_tool
from orders.tools.lookups import OrderNumber

Part = Annotated[str | None, Field(max_length=100)]


class NewAddress(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: Annotated[Part, Field(description="Only if the recipient changes.")] = None
    line1: Annotated[str, Field(max_length=MAX_PART_CHARACTERS, description="Street and number.")]
    line2: Part = None
    city: Part = None
    region: Part = None
    postcode: Part = None
    country: Annotated[Part, Field(description="Two letters.")] = None


@register
class AddressChange(Action):
    kind = "address"
    tool_name = "change_shipping_address"
    title = "Change the address"
    statuses_that_suit = obstacles.UNSENT
    replaces_earlier = True
    every_connector_knows = True

    address: AddressData

    @classmethod
    def rule(cls, rules: ShopRules) -> Wording:
        return cls.text(f"rule.{rules.change_address_until}")

    @classmethod
    def obstacle(cls, situation: Situation) -> Obstacle | None:
        return obstacles.too_late(cls, situation, situation.rules.change_address_until, "address_locked")

    def proposal(self, order: OrderData) -> Wording:
        return self.text("proposal", order=order.number, address=self.details)

    @property
    def subject(self) -> str:
        return ", ".join(self.address.short_parts.values())

    @property
    def details(self) -> str:
        return self.address.one_line

    def apply(self, order: Order, situation: Situation) -> None:
        order.shipping_address, order.address = self.details, self._fields
        order.save(update_fields=["shipping_address", "address"])

    def call_fields(self) -> dict[str, Any]:
        return {"address": self.details, "address_fields": self._fields}

    def is_shown_in(self, situation: Situation) -> bool:
        order = situation.order
        if order.address and self._fields:
            return order.address.is_same_place(self.address)
        return " ".join(order.address_line.split()) == self.details

    @property
    def _fields(self) -> dict[str, str] | None:
        """The address's fields, unless all of it is on its first line."""
        return self.address.parts if self.address.city else None


@action_tool("Changing the address")
def change_shipping_address(context: RunContext, order_number: OrderNumber, address: NewAddress) -> Plan:
    """Change where one of the customer's orders is sent. Give the whole new address, with its city and postcode.

    The customer is asked to confirm.
    """

    def plan(situation: Situation) -> Action:
        AddressChange.check(situation)
        change = AddressChange(_completed(address, situation.order.address))
        if not context.confirmed:  # What the customer has seen and confirmed is not questioned again.
            _check_complete(change.address)
        earlier = situation.under_way_of(change.kind)
        # Of two addresses on their way at once, no one could say which the backend would keep.
        if any(request.state == "sending" or action_of(request) == change for request in earlier):
            raise obstacles.repeat(AddressChange, situation, earlier).refusal(situation.order, change.kind)
        return change

    return plan


def _completed(given: NewAddress, present: AddressData | None) -> AddressData:
    """The new address, with the present recipient and country unless others are given."""
    parts = {name: line for name, text in given.model_dump().items() if (line := wording.one_line(text or ""))}
    if country := parts.get("country"):
        if (code := countries.code_of(country)) is None:
            raise Refusal("address_incomplete", "That country is not known. Which is it, in two letters such as US?")
        parts["country"] = code
    kept = {name: text for name, text in (present.parts if present else {}).items() if name in ("name", "country")}
    return msgspec.convert(kept | parts, AddressData)


def _check_complete(address: AddressData) -> None:
    needed = {"street": address.line1, "city": address.city}
    if countries.has_postcodes(address.country):
        needed["postcode"] = address.postcode
    if missing := [name for name, text in needed.items() if not text]:
        raise Refusal("address_incomplete", f"The new address needs its {' and '.join(missing)}.")
