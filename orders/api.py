"""`POST /api/orders`: the bulk upsert for a shop's own servers."""

from collections import Counter
from typing import Annotated

import msgspec
from drf_spectacular.utils import extend_schema
from msgspec import Meta
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from chatsite.tenants.api.views import ServiceView
from chatsite.web.bodies import parse
from chatsite.web.problems import invalid
from orders import numbers, store
from orders.data import MAX_ITEMS, AddressData, ItemData, OrderData, RefundData, ShipmentData, Units
from orders.data.orders import MAX_REFUNDS, MAX_SHIPMENTS

MAX_ORDERS = 1000


# A misspelt field must not pass for one that was left out, so each part of an order has a strict twin here.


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


class OrderBatch(msgspec.Struct):
    orders: Annotated[list[SentOrder], Meta(max_length=MAX_ORDERS)]
    replace: Annotated[
        bool, Meta(description="Delete a stored order whose number now belongs to another customer.")
    ] = False


class UpsertedSerializer(serializers.Serializer[None]):
    created = serializers.IntegerField()
    updated = serializers.IntegerField()
    replaced = serializers.IntegerField(required=False, help_text="Given if `replace` was set.")
    outdated = serializers.IntegerField(required=False, help_text="Skipped, since a newer version is stored.")


class OrdersView(ServiceView):
    @extend_schema(
        summary="Add or update orders, all or none",
        tags=["Shop"],
        request={"application/json": {"$ref": "#/components/schemas/OrderBatch"}},
        responses=UpsertedSerializer,
    )
    def post(self, request: Request) -> Response:
        batch = parse(self.http_request, OrderBatch)
        keys = Counter(numbers.lookup_key(order.number) for order in batch.orders)
        for position, order in enumerate(batch.orders):
            if keys[numbers.lookup_key(order.number)] > 1:
                raise invalid(f"orders[{position}]: {order.number} is given twice.")
        try:
            changes = store.upsert(batch.orders, replace=batch.replace)
        except store.Refused as refusal:
            advice = ' To delete the stored order and put this one in its place, send "replace": true.'
            detail = f"orders[{refusal.position}].{refusal.field}: {refusal}"
            raise invalid(detail + advice if isinstance(refusal, store.NumberTaken) else detail) from None
        counts = Counter(change.kind for change in changes)
        answer = {"created": counts["created"], "updated": counts["updated"]}
        if counts["outdated"]:
            answer["outdated"] = counts["outdated"]
        return Response(answer | {"replaced": counts["replaced"]} if batch.replace else answer)
