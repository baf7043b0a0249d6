"""The widget's routes for visitors whom the shop has not signed in."""

from django.db import transaction
from django.http import HttpRequest
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents import spending
from chatsite.tenants import database, guests
from chatsite.tenants.models import Customer, Storefront
from chatsite.tenants.problems import Problem
from chatsite.tenants.rest import AddressSerializer, TenantView, Text, validated
from chatsite.tenants.scope import tenant_scope
from chatsite.tenants.storefronts import admits_guests, storefronts
from chatsite.tenants.throttle import throttle_guest
from conversations import strings
from conversations.engine import storage
from conversations.models import Conversation


class ShopSerializer(serializers.Serializer[None]):
    tenant = Text(max_length=50)


class CodeSerializer(serializers.Serializer[None]):
    code = Text(max_length=30)


class GuestTokenSerializer(serializers.Serializer[None]):
    token = serializers.CharField()
    email = serializers.CharField(allow_blank=True)


def _token_response(customer: Customer) -> Response:
    return Response({"token": guests.token_for(customer), "email": customer.email})


async def _admit(request: HttpRequest, slug: str, action: str, guest_id: int | None) -> Storefront:
    storefront = await storefronts.get(slug)
    if not admits_guests(storefront, request):
        raise Problem(404, "not_found", "There is no such shop that allows guests.")
    await throttle_guest(request, action, storefront, guest_id)
    return storefront


@extend_schema(tags=["Guests"], extensions={"x-public": True})
class NewGuestView(TenantView):
    def perform_authentication(self, request: Request) -> None:
        """Anyone may ask."""

    @extend_schema(summary="Become a guest", request=ShopSerializer, responses=GuestTokenSerializer)
    def post(self, request: Request) -> Response:
        slug = validated(ShopSerializer, request)["tenant"]
        tenant = database.wait_for(_admit, request._request, slug, "arrive", None).tenant
        with tenant_scope(tenant.pk):
            return _token_response(guests.new_guest(tenant))


@extend_schema(tags=["Guests"])
class CodeView(TenantView):
    @extend_schema(summary="Have a code e-mailed", request=AddressSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        guest, address = self._guest(), validated(AddressSerializer, request)["email"]
        storefront = database.wait_for(_admit, request._request, self.caller.tenant.slug, "code", guest.pk)
        texts = strings.for_request(request._request, storefront)
        guests.send_code(guest, address, texts["code_mail_subject"], texts["code_mail_body"])
        return Response(status=204)

    @extend_schema(summary="Enter the code, for a new token", request=CodeSerializer, responses=GuestTokenSerializer)
    def put(self, request: Request) -> Response:
        address = guests.check_code(guest := self._guest(), validated(CodeSerializer, request)["code"])
        with transaction.atomic():
            for conversation in Conversation.objects.filter(customer=guest):
                storage.claim(conversation)  # A running turn would go on writing in the guest's name.
            owner = guests.recognise(guest, address)
            spending.recount(guest.pk, owner.pk)
        return _token_response(owner)

    def _guest(self) -> Customer:
        if self.caller.credential != "guest" or not self.caller.customer.is_anonymous:
            raise Problem(409, "already_known", "Only a guest who has not given an address needs a code.")
        return self.caller.customer
