"""The per-customer token limit. Call these inside a transaction, in the tenant's scope.

A turn sets tokens aside as it starts and settles as it ends, so that turns which start together count.
"""

import time

from django.db.models import BigIntegerField, F

from agents.models import TokenWindow
from chatsite.lib.rates import Rate
from chatsite.tenants.models import Customer
from chatsite.tenants.storage.prepared import Slot, Update
from chatsite.web.problems import Problem

_CUSTOMER, _TOKENS, _SPENT, _NOW, _LATEST_END, _LIMIT = (
    Slot(name, BigIntegerField()) for name in ("customer", "tokens", "spent", "now", "latest_end", "limit")
)
_reserve_in_current = Update(
    lambda: TokenWindow.objects.filter(
        pk=_CUSTOMER, ends_at__gt=_NOW, ends_at__lte=_LATEST_END, spent__lt=_LIMIT - F("reserved")
    ),
    reserved=F("reserved") + _TOKENS,
)
_settle = Update(
    lambda: TokenWindow.objects.filter(pk=_CUSTOMER), reserved=F("reserved") - _TOKENS, spent=F("spent") + _SPENT
)


def reserve(customer: Customer, tokens: int, limit: Rate) -> None:
    """Admit a turn while the customer is under the limit, or raise a 429 `Problem`."""
    now = int(time.time())
    room = {"now": now, "latest_end": now + limit.seconds, "limit": limit.amount}
    if _reserve_in_current(customer=customer.pk, tokens=tokens, **room):
        return

    new = TokenWindow(tenant_id=customer.tenant_id, customer=customer, ends_at=0)
    TokenWindow.objects.bulk_create([new], ignore_conflicts=True)
    window = TokenWindow.objects.select_for_update().get(pk=customer.pk)
    if window.ends_at <= now:
        window.spent, window.ends_at = 0, now + limit.seconds
    window.ends_at = min(window.ends_at, now + limit.seconds)  # The period may have been shortened.
    if window.spent + window.reserved >= limit.amount:
        if window.spent < limit.amount:
            raise Problem(429, "token_limit", "Please wait until your other questions are answered.", retry_after=5)
        wait = window.ends_at - now
        raise Problem(429, "token_limit", "You have reached your usage limit. Please try later.", retry_after=wait)
    window.reserved += tokens
    window.save()


def settle(customer_id: int, reserved: int, spent: int) -> None:
    """Replace the tokens that a turn set aside with those that it spent."""
    _settle(customer=customer_id, tokens=reserved, spent=spent)
