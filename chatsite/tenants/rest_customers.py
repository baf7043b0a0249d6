"""Export and erasure, for a shop's own servers."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from chatsite.tenants import privacy
from chatsite.tenants.models import Customer
from chatsite.tenants.problems import not_found
from chatsite.tenants.rest import ServiceView


@extend_schema(tags=["Shop"])
class CustomerView(ServiceView):
    @extend_schema(summary="Export all that is stored about a customer", responses=dict[str, list[dict[str, Any]]])
    def get(self, request: Request, customer_id: str) -> Response:
        return Response(privacy.export(self._named(customer_id)))

    @extend_schema(summary="Erase a customer", responses={204: None})
    def delete(self, request: Request, customer_id: str) -> Response:
        privacy.erase(self._named(customer_id))
        return Response(status=204)

    def _named(self, customer_id: str) -> list[Customer]:
        if found := privacy.identities(self.caller.tenant, customer_id):
            return found
        raise not_found("customer")
