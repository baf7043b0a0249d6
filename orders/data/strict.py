"""A misspelt field must not pass for one that was left out, so each part of an order has a strict twin here."""

from typing import Annotated

from msgspec import Meta

from orders.data.addresses import AddressData
from orders.data.items import MAX_ITEMS, ItemData, Units
from orders.data.orders import MAX_REFUNDS, MAX_SHIPMENTS, OrderData, RefundData, ShipmentData


class SentItem(ItemData, forbid_unknown_fields=True):
    pass


class SentAddress(AddressData, forbid_unknown_fields=True):
    pass


class SentUnits(Units, forbid_unknown_fields=True):
    pass


class SentShipment(ShipmentData, forbid_unknown_fields=True):
    items: Annotated[list[SentUnits], Meta(max_length=MAX_ITEMS)] = []  # type: ignore[assignment]  # noqa: RUF012


class SentRefund(RefundData, forbid_unknown_fields=True):
    items: Annotated[list[SentUnits], Meta(max_length=MAX_ITEMS)] = []  # type: ignore[assignment]  # noqa: RUF012


class SentOrder(OrderData, forbid_unknown_fields=True):
    """What is empty is not known, and never replaces what is stored."""

    items: Annotated[list[SentItem], Meta(max_length=MAX_ITEMS)] = []  # type: ignore[assignment]  # noqa: RUF012
    address: SentAddress | None = None
    shipments: Annotated[list[SentShipment], Meta(max_length=MAX_SHIPMENTS)] = []  # type: ignore[assignment]  # noqa: RUF012
    refunds: Annotated[list[SentRefund], Meta(max_length=MAX_REFUNDS)] = []  # type: ignore[assignment]  # noqa: RUF012
