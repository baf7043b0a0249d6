"""Export and erasure, for a shop's own servers."""

from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from chatsite.tenants import privacy
from chatsite.tenants.api.views import ServiceView
from chatsite.tenants.models import Customer
from chatsite.tenants.privacy import people
from chatsite.web.problems import not_found


class LeftSerializer(serializers.Serializer[None]):
    kind = serializers.CharField()
    address = serializers.CharField()
    reason = serializers.CharField()
    count = serializers.IntegerField()
    names = serializers.ListField(child=serializers.CharField(), help_text="Of the first 20.")
    customers = serializers.ListField(child=serializers.CharField(), help_text="The first 20 ids that they belong to.")


class PartialErasureSerializer(serializers.Serializer[None]):
    """What has one of the person's addresses, but could not be shown to be theirs, was left."""

    erased = serializers.ListField(child=serializers.CharField())
    left = LeftSerializer(many=True)


@extend_schema(tags=["Shop"])
class CustomerView(ServiceView):
    @extend_schema(summary="Export all that is stored about a customer", responses=dict[str, list[dict[str, Any]]])
    def get(self, request: Request, customer_id: str) -> Response:
        return Response(privacy.export(self._named(customer_id)))

    @extend_schema(summary="Erase a customer", responses={204: None, 200: PartialErasureSerializer})
    def delete(self, request: Request, customer_id: str) -> Response:
        customers = self._named(customer_id)
        if left := privacy.erase(customers).left:
            return Response({"erased": people.names(customers), "left": [asdict(each) for each in left]})
        return Response(status=204)

    def _named(self, customer_id: str) -> list[Customer]:
        if found := privacy.identities(self.caller.tenant, customer_id):
            return found
        raise not_found("customer")
