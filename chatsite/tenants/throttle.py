"""The per-customer request limit."""

from django.http import HttpRequest
from django_ratelimit.core import get_usage

from chatsite.tenants.caches import CacheUnavailable, with_cache
from chatsite.tenants.callers import Caller
from chatsite.tenants.problems import Problem
from chatsite.tenants.rates import Rate

READS_PER_MESSAGE = 30


async def spend_permit(request: HttpRequest, caller: Caller, *, reading: bool = False) -> None:
    """Requests that start no turn are counted apart, so that polling cannot use up a customer's messages."""
    amount, seconds = caller.tenant.request_rate
    group, rate = ("read", Rate(amount * READS_PER_MESSAGE, seconds)) if reading else ("chat", Rate(amount, seconds))
    if not reading or caller.named_customer:
        await throttle(request, group, str(caller.customer.pk), rate)


async def throttle(request: HttpRequest, group: str, key: str, rate: Rate) -> None:
    try:
        usage = await with_cache(lambda: get_usage(request, group=group, key=lambda *_: key, rate=rate, increment=True))
    except CacheUnavailable:
        return  # Chat outlives Redis. The token limit is in the database and still bounds the cost.
    if usage and usage["should_limit"]:
        detail = "Too many messages. Please wait a moment."
        raise Problem(429, "rate_limited", detail, retry_after=usage["time_left"] + 1)
