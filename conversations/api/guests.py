"""The widget's routes for visitors whom the shop has not signed in."""

from collections.abc import Callable

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.http import HttpRequest
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.usage import caps
from chatsite.runtime import database
from chatsite.tenants.access import codes, guests
from chatsite.tenants.access.storefronts import admits_guests, storefronts
from chatsite.tenants.access.throttle import throttle_all_guests, throttle_guest
from chatsite.tenants.api.views import AddressSerializer, TenantView, Text, validated
from chatsite.tenants.jobs import mail
from chatsite.tenants.models import Customer, EmailCode, Storefront
from chatsite.tenants.scope import all_tenants, tenant_scope
from chatsite.web.problems import Problem
from conversations import strings
from conversations.engine import stop_run
from conversations.engine.turns import storage
from conversations.models import Conversation, Run
from orders.tools.guests import is_address_of


class ShopSerializer(serializers.Serializer[None]):
    tenant = Text(max_length=50)


class CodeSerializer(serializers.Serializer[None]):
    code = Text(max_length=30)


class SentCodeSerializer(serializers.Serializer[None]):
    email = serializers.CharField(allow_null=True, help_text="Where the code went, or null if none can be entered.")
    expiresIn = serializers.IntegerField(help_text="Seconds.")


class GuestTokenSerializer(serializers.Serializer[None]):
    token = serializers.CharField()
    email = serializers.CharField(allow_blank=True)


class MergeSerializer(serializers.Serializer[None]):
    guestToken = Text(max_length=500)


def _token_response(customer: Customer) -> Response:
    return Response({"token": guests.token_for(customer), "email": customer.email})


async def _admit(request: HttpRequest, slug: str, action: str, guest_id: int | None) -> Storefront:
    storefront = await storefronts.get(slug)
    if not admits_guests(storefront, request):
        raise Problem(404, "not_found", "There is no such shop that allows guests.")
    await throttle_guest(request, action, storefront, guest_id)
    await throttle_all_guests(request, action, storefront)
    return storefront


def _merge(guest_id: int, owner: Customer, also: Callable[[], None] = lambda: None) -> None:
    """Move a guest's conversations and other rows to `owner`. `also` runs in the transaction that deletes the guest."""
    running = Run.objects.filter(conversation=OuterRef("pk"), status=Run.Status.RUNNING)
    for rows, field in guests.rows_of(guest_id):
        guests.move_ahead(rows.exclude(Exists(running)) if rows.model is Conversation else rows, field, owner)
    with transaction.atomic():
        guests.lock_for_merging(guest_id, owner)
        for conversation in Conversation.objects.filter(customer=guest_id).order_by("pk"):
            storage.claim(conversation)  # A running turn would go on writing in the guest's name.
        guests.merge(guest_id, owner)
        caps.recount(guest_id, owner.pk)
        also()


@extend_schema(tags=["Guests"], extensions={"x-public": True})
class NewGuestView(TenantView):
    def perform_authentication(self, request: Request) -> None:
        """Skip authentication, since anyone may become a guest."""

    @extend_schema(summary="Become a guest", request=ShopSerializer, responses=GuestTokenSerializer)
    def post(self, request: Request) -> Response:
        slug = validated(ShopSerializer, request)["tenant"]
        tenant = database.wait_for(_admit, self.http_request, slug, "arrive", None).tenant
        with tenant_scope(tenant.pk):
            return _token_response(guests.new_guest(tenant))


@extend_schema(tags=["Guests"])
class CodeView(TenantView):
    _former_guest_id: int | None = None

    def perform_authentication(self, request: Request) -> None:
        """Also accept a guest's former token for entering the same code again, in case the first answer was lost."""
        try:
            super().perform_authentication(request)
        except Problem as problem:
            entered = _code_entered_with(request) if problem.status == 401 and request.method == "PUT" else None
            if entered is None:
                raise
            self._former_guest_id = entered.entered_by
            self._scopes.enter_context(tenant_scope(entered.tenant_id))

    @extend_schema(summary="See whether a code is waiting to be entered", responses=SentCodeSerializer)
    def get(self, request: Request) -> Response:
        if (sent := codes.usable(self._guest().pk).first()) is None:
            return Response({"email": None, "expiresIn": 0})
        life_left = sent.created_at + codes.LIFE - timezone.now()
        return Response({"email": sent.address, "expiresIn": int(life_left.total_seconds())})

    @extend_schema(summary="Have a code e-mailed", request=AddressSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        guest, address = self._guest(), validated(AddressSerializer, request)["email"]
        if codes.was_just_sent(guest, address):
            return Response(status=204)  # A repeated request is not counted, so no limit can refuse it.
        if not mail.is_available(self.caller.tenant):
            raise Problem(409, "mail_unavailable", "Codes cannot be sent at the moment. Sign in, or ask for a person.")
        storefront = database.wait_for(_admit, self.http_request, self.caller.tenant.slug, "code", guest.pk)
        texts = strings.for_request(self.http_request, storefront)
        codes.send(guest, address, texts["code_mail_subject"], texts["code_mail_body"])
        return Response(status=204)

    @extend_schema(summary="Enter the code, for a new token", request=CodeSerializer, responses=GuestTokenSerializer)
    def put(self, request: Request) -> Response:
        guest_id = self._former_guest_id or self._guest().pk
        sent = codes.check(guest_id, validated(CodeSerializer, request)["code"])
        owner = guests.owner_of(sent.tenant_id, sent.address)
        _merge(guest_id, owner, also=lambda: codes.mark_entered(sent, guest_id))
        return _token_response(owner)

    def _guest(self) -> Customer:
        if self.caller.credential != "guest" or not self.caller.customer.is_anonymous:
            raise Problem(409, "already_known", "Only a guest who has not given an address needs a code.")
        return self.caller.customer


def _code_entered_with(request: Request) -> EmailCode | None:
    holder = guests.read_token(request.headers.get("Authorization", "").partition(" ")[2].strip())
    with all_tenants():
        return codes.usable(holder[0]).filter(entered_by=holder[0]).first() if holder else None


@extend_schema(tags=["Guests"])
class MergeView(TenantView):
    @extend_schema(
        summary="Take over the conversations that the customer had as a guest",
        request=MergeSerializer,
        responses={204: None},
    )
    def post(self, request: Request) -> Response:
        if self.caller.credential not in ("token", "session", "customer"):
            raise Problem(403, "forbidden", "This needs the signed-in customer's own credentials.")
        account = self.caller.customer
        holder = guests.read_token(validated(MergeSerializer, request)["guestToken"])
        guest = guests.holder_of(*holder) if holder else None
        if guest is None or guest.pk == account.pk:
            return Response(status=204)  # Nothing is left to move, as when the request is repeated.
        # A browser may be shared, so holding both tokens is not enough once the guest has proved who they are.
        if not (guest.is_guest and guest.is_active and (guest.is_anonymous or is_address_of(account, guest.email))):
            raise Problem(403, "another_person", "This guest has verified an address that is not the customer's.")
        for run in Run.objects.filter(conversation__customer=guest, status=Run.Status.RUNNING):
            database.wait_for(stop_run, run)
        _merge(guest.pk, account)
        return Response(status=204)
