"""Probes for a load balancer. They answer whatever the host name, and say nothing of any tenant."""

import asyncio
from contextlib import suppress

from django.core.cache import cache
from django.db import Error as DatabaseError
from django.http import JsonResponse

from chatsite.runtime import database
from chatsite.runtime.caches import CacheUnavailable, with_cache
from chatsite.tenants.models import Change

SECONDS = 2


async def liveness() -> JsonResponse:
    return JsonResponse({"alive": True})


async def readiness() -> JsonResponse:
    """Report on the database and the cache. Only the database decides the status, since chat works without Redis."""
    states = {"database": False, "cache": False}
    with suppress(DatabaseError, TimeoutError):
        await asyncio.wait_for(database.read(Change.objects.exists), SECONDS)
        states["database"] = True
    with suppress(CacheUnavailable):
        await with_cache(lambda: cache.get("ready"))
        states["cache"] = True
    return JsonResponse(states, status=200 if states["database"] else 503, headers={"Cache-Control": "no-store"})


PROBES = {"/healthz": liveness, "/readyz": readiness}
