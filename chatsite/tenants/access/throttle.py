"""Request limits."""

import ipaddress

from django.http import HttpRequest
from django_ratelimit.core import get_usage

from chatsite.lib.rates import Rate
from chatsite.runtime.caches import CacheUnavailable, with_cache
from chatsite.tenants.access.callers import Caller
from chatsite.tenants.access.storefronts import storefronts
from chatsite.tenants.models import Storefront
from chatsite.web.problems import Problem, unavailable

READS_PER_MESSAGE = 30
"""The limit on requests that start no turn is this many times the limit on messages."""
GUESTS_PER_ADDRESS = 4
"""One network address may send as much as this many guests."""


async def spend_permit(request: HttpRequest, caller: Caller, *, reading: bool = False) -> None:
    """Count a request against the caller's rate limit, or raise a 429 `Problem`.

    Requests that start no turn are counted apart, so that polling cannot use up a customer's messages.
    """
    amount, seconds = caller.tenant.request_rate
    group, rate = ("read", Rate(amount * READS_PER_MESSAGE, seconds)) if reading else ("chat", Rate(amount, seconds))
    if not reading or caller.named_customer:
        await throttle(request, group, str(caller.customer.pk), rate)
    if caller.credential == "guest" and not reading:
        await throttle_guest(request, "chat", await storefronts.get(caller.tenant.slug), caller.customer.pk)


async def throttle_guest(request: HttpRequest, action: str, storefront: Storefront, guest_id: int | None) -> None:
    """Apply the limits for one guest and for their network address, since anyone can become a new guest."""
    own = Rate.parse(storefront.guest_limit)
    if guest_id:
        await _count_guests(request, action, f"guest {guest_id}", own)
    shared = Rate(own.amount * GUESTS_PER_ADDRESS, own.seconds)
    await _count_guests(request, action, f"{storefront.tenant_id} {network_of(request)}", shared)


async def throttle_all_guests(request: HttpRequest, action: str, storefront: Storefront) -> None:
    await _count_guests(request, action, str(storefront.tenant_id), Rate.parse(storefront.all_guests_limit))


async def _count_guests(request: HttpRequest, action: str, key: str, rate: Rate) -> None:
    if not await throttle(request, f"guests {action}", key, rate):
        raise unavailable()


async def throttle(request: HttpRequest, group: str, key: str, rate: Rate) -> bool:
    """Count a request, and raise a 429 `Problem` if it is over the rate.

    Returns False if the cache is down. Customers may then still chat, since the token limit bounds their cost.
    """
    try:
        usage = await with_cache(lambda: get_usage(request, group=group, key=lambda *_: key, rate=rate, increment=True))
    except CacheUnavailable:
        return False
    if usage and usage["should_limit"]:
        detail = "Too many messages. Please wait a moment."
        raise Problem(429, "rate_limited", detail, retry_after=usage["time_left"] + 1)
    return True


def network_of(request: HttpRequest) -> str:
    """Return the key under which the client's address is counted: an IPv4 address, or an IPv6 network."""
    address = request.META.get("REMOTE_ADDR", "")
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return str(address)
    return str(parsed.ipv4_mapped or int(parsed) >> 64)  # One household has a whole /64.
