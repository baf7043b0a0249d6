"""`POST /api/orders`: the bulk upsert for a shop's own servers."""

from collections import Counter
from typing import Annotated

import msgspec
from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from chatsite.tenants.bodies import parse
from chatsite.tenants.problems import invalid
from chatsite.tenants.rest import ServiceView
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


class UpsertedSerializer(serializers.Serializer[None]):
    created = serializers.IntegerField()
    updated = serializers.IntegerField()


class OrdersView(ServiceView):
    @extend_schema(
        summary="Add or update orders, all or none",
        tags=["Shop"],
        request={"application/json": {"$ref": "#/components/schemas/OrderBatch"}},
        responses=UpsertedSerializer,
    )
    def post(self, request: Request) -> Response:
        orders = parse(request._request, OrderBatch).orders
        keys = [numbers.lookup_key(order.number) for order in orders]
        counts = Counter(keys)
        with transaction.atomic():
            stored = store.stored(keys)
            for position, (key, order) in enumerate(zip(keys, orders, strict=True)):
                if counts[key] > 1:
                    raise invalid(f"orders[{position}]: {order.number} is given twice.")
                if key not in stored and not order.status:
                    raise invalid(f"orders[{position}].status: a new order needs one.")
                if key in stored and (conflict := stored[key].owner_conflict(order)):
                    raise invalid(f"orders[{position}].email: {conflict}")
            store.upsert(orders)
        return Response({"created": len(keys) - len(stored), "updated": len(stored)})
