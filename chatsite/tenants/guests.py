"""Visitors whom the shop has not signed in, and the e-mailed code that tells who they are. Needs the tenant's scope."""

import secrets
import time
from datetime import timedelta

from django.conf import settings
from django.core import signing
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from chatsite.tenants import mail
from chatsite.tenants.models import Customer, EmailCode, Tenant
from chatsite.tenants.problems import Problem

PREFIX = "csg_"
ANONYMOUS_FOR, VERIFIED_FOR = timedelta(days=30), timedelta(hours=12)
CODE_LIFE, CODE_TRIES = timedelta(minutes=10), 5
CODES_PER_ADDRESS = {timedelta(hours=1): 3, timedelta(days=1): 8}

_SALT = "chatsite.guest"


def new_guest(tenant: Tenant) -> Customer:
    return Customer.objects.create(tenant=tenant, external_id=f"guest-{secrets.token_hex(8)}", is_guest=True)


def token_for(customer: Customer) -> str:
    """It has no colon, which a WebSocket's subprotocol could not carry."""
    ends = time.time() + (VERIFIED_FOR if customer.email else ANONYMOUS_FOR).total_seconds()
    return PREFIX + signing.dumps(
        [customer.pk, customer.created_at.isoformat(), _mark(customer.email), ends], salt=_SALT
    ).replace(":", "~")


def read_token(token: str) -> tuple[int, str, str] | None:
    """The customer's row, its time of creation and a mark of the address that was verified."""
    try:
        pk, created_at, mark, ends = signing.loads(token.removeprefix(PREFIX).replace("~", ":"), salt=_SALT)
    except signing.BadSignature:
        return None
    return (pk, created_at, mark) if ends > time.time() else None


def holder_of(pk: int, created_at: str, mark: str) -> Customer | None:
    customer = Customer.objects.select_related("tenant").filter(pk=pk, created_at=created_at).first()
    keys = (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
    return customer if customer and mark in (_mark(customer.email, key) for key in keys) else None


def send_code(guest: Customer, address: str, subject: str, body: str) -> None:
    """Every address is treated alike, so nothing shows which ones the shop knows. `body` has a `{code}` in it."""
    code, now = f"{secrets.randbelow(10**6):06}", timezone.now()
    with transaction.atomic():
        Tenant.objects.select_for_update(no_key=True).get()  # Requests that arrive together are counted in turn.
        sent = EmailCode.objects.filter(address=address)
        if any(sent.filter(created_at__gt=now - period).count() >= most for period, most in CODES_PER_ADDRESS.items()):
            raise Problem(429, "too_many_codes", "Too many codes were sent to this address.", retry_after=3600)
        EmailCode.objects.filter(guest=guest).update(guest=None)
        EmailCode.objects.create(tenant_id=guest.tenant_id, guest=guest, address=address, digest=_digest(guest, code))
        mail.send_code(address, subject, body.replace("{code}", code), guest.pk)


def check_code(guest: Customer, code: str) -> str:
    """Return the address that it proves. Call it outside a transaction, so that a wrong try stays counted."""
    usable = EmailCode.objects.filter(guest=guest, tries__lt=CODE_TRIES, created_at__gt=timezone.now() - CODE_LIFE)
    sent = usable.first()
    if sent is None or not usable.filter(pk=sent.pk).update(tries=F("tries") + 1):
        raise Problem(400, "code_expired", "This code has expired or was tried too often. Ask for a new one.")
    if not constant_time_compare(sent.digest, _digest(guest, "".join(filter(str.isdigit, code)))):
        raise Problem(400, "wrong_code", "That is not the code that was sent.")
    return sent.address


def recognise(guest: Customer, address: str) -> Customer:
    """Hand what the guest has said to the owner of the address. The guest's own token then stops working."""
    known = list(Customer.objects.filter(email=address, is_guest=False)[:2])
    if len(known) == 1:
        owner = known[0]
    else:
        name = f"guest:{address}"[:200]
        owner, _ = Customer.objects.get_or_create(
            tenant_id=guest.tenant_id, external_id=name, email=address, is_guest=True
        )
    EmailCode.objects.filter(guest=guest).update(guest=None)
    for relation in Customer._meta.get_fields(include_hidden=True):
        if relation.one_to_many and relation.related_model:
            name = relation.remote_field.name  # type: ignore[union-attr]
            relation.related_model._base_manager.filter(**{name: guest}).update(**{name: owner})
    Customer.objects.filter(pk=guest.pk).delete()  # The object is shared with other requests, and must keep its key.
    return owner


def _digest(guest: Customer, code: str) -> str:
    return salted_hmac(_SALT, f"{guest.pk} {code}", algorithm="sha256").hexdigest()


def _mark(address: str, key: str | None = None) -> str:
    return salted_hmac(_SALT, address, key, algorithm="sha256").hexdigest()[:12]
