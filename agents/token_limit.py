"""The per-customer token limit. Call these inside a transaction, in the tenant's scope.

A turn sets tokens aside as it starts and settles as it ends, so that turns which start together count.
"""

import time

from django.db.models import F

from agents.models import TokenWindow
from chatsite.tenants.models import Customer
from chatsite.tenants.problems import Problem
from chatsite.tenants.rates import Rate


def reserve(customer: Customer, tokens: int, limit: Rate) -> None:
    """Admit a turn while the customer is under the limit, or raise a 429 `Problem`."""
    now = int(time.time())
    windows = TokenWindow.objects.filter(pk=customer.pk)
    current = windows.filter(ends_at__range=(now + 1, now + limit.seconds), spent__lt=limit.amount - F("reserved"))
    if current.update(reserved=F("reserved") + tokens):
        return

    new = TokenWindow(tenant_id=customer.tenant_id, customer=customer, ends_at=0)
    TokenWindow.objects.bulk_create([new], ignore_conflicts=True)
    window = windows.select_for_update().get()
    if window.ends_at <= now:
        window.spent, window.ends_at = 0, now + limit.seconds
    window.ends_at = min(window.ends_at, now + limit.seconds)  # The period may have been shortened.
    if window.spent + window.reserved >= limit.amount:
        wait = window.ends_at - now if window.spent >= limit.amount else 5
        raise Problem(429, "token_limit", "You have reached your usage limit. Please try later.", retry_after=wait)
    window.reserved += tokens
    window.save()


def settle(customer_id: int, reserved: int, spent: int) -> None:
    TokenWindow.objects.filter(pk=customer_id).update(reserved=F("reserved") - reserved, spent=F("spent") + spent)
