"""`POST /api/orders` and `POST /api/products`: the bulk upserts for a shop's own servers."""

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
from orders.catalogue import writing
from orders.data.products import MAX_VARIANTS, ProductData, VariantData, plain_text
from orders.data.strict import SentOrder

MAX_ORDERS = MAX_PRODUCTS = 1000


class OrderBatch(msgspec.Struct):
    orders: Annotated[list[SentOrder], Meta(max_length=MAX_ORDERS)]
    replace: Annotated[
        bool, Meta(description="Delete a stored order whose number now belongs to another customer.")
    ] = False


class SentVariant(VariantData, forbid_unknown_fields=True):
    """A field that is null or left out keeps what is stored."""


class SentProduct(ProductData, forbid_unknown_fields=True):
    """A field that is null or left out keeps what is stored. A variant that `variants` lacks is unlisted."""

    variants: Annotated[list[SentVariant], Meta(max_length=MAX_VARIANTS)]  # type: ignore[assignment]

    def __post_init__(self) -> None:
        self.description = self.description and plain_text(self.description)
        super().__post_init__()


class ProductBatch(msgspec.Struct, forbid_unknown_fields=True):
    products: Annotated[list[SentProduct], Meta(max_length=MAX_PRODUCTS)]


class CountsSerializer(serializers.Serializer[None]):
    created = serializers.IntegerField()
    updated = serializers.IntegerField()


class UpsertedSerializer(CountsSerializer):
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


class ProductsView(ServiceView):
    @extend_schema(
        summary="Add or update products, all or none",
        tags=["Shop"],
        request={"application/json": {"$ref": "#/components/schemas/ProductBatch"}},
        responses=CountsSerializer,
    )
    def post(self, request: Request) -> Response:
        batch = parse(self.http_request, ProductBatch)
        try:
            return Response(writing.upsert(batch.products)._asdict())
        except writing.Refused as refusal:
            raise invalid(str(refusal)) from None
