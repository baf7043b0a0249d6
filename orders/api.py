"""`POST /api/orders`: the bulk upsert for a shop's own servers."""

from collections import Counter
from typing import Annotated

import msgspec
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from chatsite.tenants.api.views import ServiceView
from chatsite.web.bodies import parse
from chatsite.web.problems import invalid
from orders import numbers, store
from orders.data import MAX_ITEMS, ItemData, OrderData

MAX_ORDERS = 1000


class SentItem(ItemData, forbid_unknown_fields=True):
    pass


class SentOrder(OrderData, forbid_unknown_fields=True):
    """What is empty is not known, and never replaces what is stored."""

    items: Annotated[list[SentItem], msgspec.Meta(max_length=MAX_ITEMS)] = []  # type: ignore[assignment]  # noqa: RUF012


class OrderBatch(msgspec.Struct):
    orders: Annotated[list[SentOrder], msgspec.Meta(max_length=MAX_ORDERS)]
    replace: Annotated[
        bool, msgspec.Meta(description="Delete a stored order whose number now belongs to another customer.")
    ] = False


class UpsertedSerializer(serializers.Serializer[None]):
    created = serializers.IntegerField()
    updated = serializers.IntegerField()
    replaced = serializers.IntegerField(required=False, help_text="Given if `replace` was set.")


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
        return Response(answer | {"replaced": counts["replaced"]} if batch.replace else answer)
