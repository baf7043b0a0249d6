"""The e-mailed code with which a guest proves an address. Needs the tenant's scope.

Asking for a code and entering one are both safe to repeat, since the answer to either may be lost.
"""

import math
import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from chatsite.tenants.access.guests import SALT
from chatsite.tenants.jobs import mail
from chatsite.tenants.models import Customer, EmailCode, Tenant
from chatsite.web.problems import Problem

LIFE, TRIES = timedelta(minutes=10), 5
PER_ADDRESS = {timedelta(hours=1): 3, timedelta(days=1): 8}
REPEAT_WINDOW = timedelta(minutes=1)


def usable(guest_id: int) -> QuerySet[EmailCode]:
    """The guest's codes that can still be entered, newest first. They are all for one address."""
    theirs = EmailCode.objects.filter(Q(guest=guest_id) | Q(entered_by=guest_id))
    return theirs.filter(tries__lt=TRIES, created_at__gt=timezone.now() - LIFE).order_by("-created_at")


def was_just_sent(guest: Customer, address: str) -> bool:
    return usable(guest.pk).filter(address=address, created_at__gt=timezone.now() - REPEAT_WINDOW).exists()


def send(guest: Customer, address: str, subject: str, body: str) -> None:
    """Mail a new code, in place of `{code}` in `body`.

    Every address is treated alike, so nothing shows which ones the shop knows.
    """
    code = f"{secrets.randbelow(10**6):06}"
    with transaction.atomic():
        Tenant.objects.select_for_update(no_key=True).get()  # Requests that arrive together are counted in turn.
        if was_just_sent(guest, address):
            return
        if seconds := _seconds_to_wait(address):
            raise Problem(429, "too_many_codes", "Too many codes were sent to this address.", retry_after=seconds)
        # Earlier codes for the same address go on working, since mail may arrive late or out of order.
        EmailCode.objects.filter(guest=guest).exclude(address=address).update(guest=None)
        digest = _digest(guest.pk, code)
        EmailCode.objects.create(tenant_id=guest.tenant_id, guest=guest, address=address, digest=digest)
        mail.send_code(address, subject, body.replace("{code}", code), guest.pk)


def check(guest_id: int, code: str) -> EmailCode:
    """Return the matching code, or raise a `Problem`.

    A try counts against every usable code. Call it outside a transaction, so that a wrong try stays counted.
    """
    digest = _digest(guest_id, "".join(filter(str.isdigit, code)))
    # Counted before it is compared, so that tries which arrive together cannot pass the limit.
    tried = [sent for sent in usable(guest_id) if usable(guest_id).filter(pk=sent.pk).update(tries=F("tries") + 1)]
    if not tried:
        raise Problem(400, "code_expired", "This code has expired or was tried too often. Ask for a new one.")
    for sent in tried:
        if constant_time_compare(sent.digest, digest):
            EmailCode.objects.filter(pk=sent.pk).update(tries=F("tries") - 1)
            return sent
    raise Problem(400, "wrong_code", "That is not the code that was sent.")


def mark_entered(sent: EmailCode, guest_id: int) -> None:
    """Record who entered a code, before their guest row is deleted. A retry then works until the code expires."""
    EmailCode.objects.filter(pk=sent.pk).update(entered_by=guest_id)


def _seconds_to_wait(address: str) -> int:
    """How long until another code may be sent to this address."""
    now = timezone.now()
    recent = EmailCode.objects.filter(address=address, created_at__gt=now - max(PER_ADDRESS))
    times = list(recent.order_by("-created_at").values_list("created_at", flat=True))
    ends = [times[most - 1] + period for period, most in PER_ADDRESS.items() if len(times) >= most]
    return math.ceil((max([now, *ends]) - now).total_seconds())


def _digest(guest_id: int, code: str) -> str:
    return salted_hmac(SALT, f"{guest_id} {code}", algorithm="sha256").hexdigest()
