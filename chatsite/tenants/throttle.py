"""The per-customer request limit."""

from django.http import HttpRequest
from django_ratelimit.core import get_usage

from chatsite.tenants.caches import CacheUnavailable, with_cache
from chatsite.tenants.callers import Caller
from chatsite.tenants.problems import Problem


async def spend_permit(request: HttpRequest, caller: Caller) -> None:
    customer, rate = str(caller.customer.pk), caller.tenant.request_rate
    try:
        usage = await with_cache(
            lambda: get_usage(request, group="chat", key=lambda *_: customer, rate=rate, increment=True)
        )
    except CacheUnavailable:
        return  # Chat outlives Redis. The token limit is in the database and still bounds the cost.
    if usage and usage["should_limit"]:
        detail = "Too many messages. Please wait a moment."
        raise Problem(429, "rate_limited", detail, retry_after=usage["time_left"] + 1)
