"""Visitors whom the shop has not signed in: their tokens, and what becomes of them. Needs the tenant's scope."""

import hashlib
import secrets
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core import signing
from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from chatsite.tenants.models import Customer, EmailCode, Tenant
from chatsite.tenants.storage import batches, locks
from chatsite.web.problems import Problem

PREFIX = "csg_"
ANONYMOUS_FOR, VERIFIED_FOR = timedelta(days=30), timedelta(hours=12)

SALT = "chatsite.guest"


def new_guest(tenant: Tenant) -> Customer:
    return Customer.objects.create(tenant=tenant, external_id=f"guest-{secrets.token_hex(8)}", is_guest=True)


def token_for(customer: Customer) -> str:
    """A signed, expiring token for a guest. It has no colon, which a WebSocket's subprotocol could not carry."""
    ends = time.time() + (VERIFIED_FOR if customer.email else ANONYMOUS_FOR).total_seconds()
    return PREFIX + signing.dumps(
        [customer.pk, customer.created_at.isoformat(), _address_digest(customer.email), ends], salt=SALT
    ).replace(":", "~")


def read_token(token: str) -> tuple[int, str, str] | None:
    """The customer's key, creation time and digest of the verified address, or `None` for a bad or expired token."""
    try:
        pk, created_at, digest, ends = signing.loads(token.removeprefix(PREFIX).replace("~", ":"), salt=SALT)
    except signing.BadSignature:
        return None
    return (pk, created_at, digest) if ends > time.time() else None


def holder_of(pk: int, created_at: str, digest: str) -> Customer | None:
    """Return the guest that `read_token` named, unless they are gone or their verified address has changed."""
    customer = Customer.objects.select_related("tenant").filter(pk=pk, created_at=created_at).first()
    keys = (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
    return customer if customer and digest in (_address_digest(customer.email, key) for key in keys) else None


def owner_of(tenant_id: int, address: str) -> Customer:
    """The customer that a guest becomes by verifying this address, created if need be."""
    known = list(Customer.objects.filter(email=address, is_guest=False)[:2])
    if len(known) == 1:
        return known[0]
    if guest := Customer.objects.filter(email=address, is_guest=True).first():
        return guest
    name = f"guest:{address}"
    if len(name) > 200:
        name = f"guest:{hashlib.sha256(address.encode()).hexdigest()}"
    return Customer.objects.get_or_create(tenant_id=tenant_id, external_id=name, email=address, is_guest=True)[0]


def lock_for_merging(guest_id: int, owner: Customer) -> None:
    """Lock the guest and the owner, and refuse if either is inactive, as during an erasure.

    Call it before locking any conversation.
    """
    is_shut_out = [not guest.is_active for guest in Customer.objects.filter(pk=guest_id).select_for_update()]
    if any(is_shut_out) or not locks.hold_active_customer(owner.pk):
        raise Problem(403, "inactive", "This customer has been made inactive.")


def move_ahead(rows: QuerySet[Any], field: str, owner: Customer) -> None:
    """Hand a large set of rows to the owner now, in short transactions, so that `merge` has few left."""
    if owner.is_active and rows[batches.SIZE :].exists():
        batches.update(rows, **{field: owner.pk})


def rows_of(guest_id: int) -> Iterator[tuple[QuerySet[Any], str]]:
    """Each kind of row that a merge hands over, with the field that names the guest."""
    for relation in batches.dependents(Customer):
        if relation.one_to_many and (field := relation.field).model is not EmailCode:
            yield field.model._base_manager.filter(**{field.name: guest_id}), field.name


def merge(guest_id: int, owner: Customer) -> None:
    """Hand all that is the guest's to the owner, inside a transaction. The guest's own token then stops working."""
    EmailCode.objects.filter(guest=guest_id).update(guest=None)
    for rows, field in rows_of(guest_id):
        rows.update(**{field: owner.pk})
    Customer.objects.filter(pk=guest_id).delete()


def _address_digest(address: str, key: str | None = None) -> str:
    return salted_hmac(SALT, address, key, algorithm="sha256").hexdigest()[:12]
