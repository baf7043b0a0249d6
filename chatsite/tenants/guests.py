"""Visitors whom the shop has not signed in: their tokens, and what becomes of them. Needs the tenant's scope."""

import secrets
import time
from datetime import timedelta

from django.conf import settings
from django.core import signing
from django.utils.crypto import salted_hmac

from chatsite.tenants.models import Customer, EmailCode, Tenant

PREFIX = "csg_"
ANONYMOUS_FOR, VERIFIED_FOR = timedelta(days=30), timedelta(hours=12)

SALT = "chatsite.guest"


def new_guest(tenant: Tenant) -> Customer:
    return Customer.objects.create(tenant=tenant, external_id=f"guest-{secrets.token_hex(8)}", is_guest=True)


def token_for(customer: Customer) -> str:
    """It has no colon, which a WebSocket's subprotocol could not carry."""
    ends = time.time() + (VERIFIED_FOR if customer.email else ANONYMOUS_FOR).total_seconds()
    return PREFIX + signing.dumps(
        [customer.pk, customer.created_at.isoformat(), _mark(customer.email), ends], salt=SALT
    ).replace(":", "~")


def read_token(token: str) -> tuple[int, str, str] | None:
    """The customer's row, its time of creation and a mark of the address that was verified."""
    try:
        pk, created_at, mark, ends = signing.loads(token.removeprefix(PREFIX).replace("~", ":"), salt=SALT)
    except signing.BadSignature:
        return None
    return (pk, created_at, mark) if ends > time.time() else None


def holder_of(pk: int, created_at: str, mark: str) -> Customer | None:
    customer = Customer.objects.select_related("tenant").filter(pk=pk, created_at=created_at).first()
    keys = (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
    return customer if customer and mark in (_mark(customer.email, key) for key in keys) else None


def owner_of(tenant_id: int, address: str) -> Customer:
    """Whom a guest becomes by proving the address."""
    known = list(Customer.objects.filter(email=address, is_guest=False)[:2])
    if len(known) == 1:
        return known[0]
    name = f"guest:{address}"[:200]
    return Customer.objects.get_or_create(tenant_id=tenant_id, external_id=name, email=address, is_guest=True)[0]


def merge(guest_id: int, owner: Customer) -> None:
    """Hand all that is the guest's to the owner, inside a transaction. The guest's own token then stops working."""
    EmailCode.objects.filter(guest=guest_id).update(guest=None)
    for relation in Customer._meta.get_fields(include_hidden=True):
        if relation.one_to_many and relation.related_model:
            name = relation.remote_field.name  # type: ignore[union-attr]
            relation.related_model._base_manager.filter(**{name: guest_id}).update(**{name: owner})
    Customer.objects.filter(pk=guest_id).delete()


def _mark(address: str, key: str | None = None) -> str:
    return salted_hmac(SALT, address, key, algorithm="sha256").hexdigest()[:12]
