"""Lets pages on a shop's listed origins call the API with a token in a header. Cookies are never allowed."""

from collections import defaultdict
from typing import Any

from django.db import Error as DatabaseError

from chatsite.server.types import Application, Receive, Scope, Send
from chatsite.tenants.access.callers import CALLER_IN_SCOPE, Caller
from chatsite.tenants.models import Storefront
from chatsite.tenants.scope import all_tenants
from chatsite.tenants.storage.memo import Memo

Headers = list[tuple[bytes, bytes]]

_PREFLIGHT: Headers = [
    (b"access-control-allow-methods", b"GET, POST, PUT, PATCH, DELETE"),
    (b"access-control-max-age", b"600"),
]
_EXPOSED: Headers = [(b"access-control-expose-headers", b"Retry-After, WWW-Authenticate, X-Should-Retry")]


def with_cors(inner: Application) -> Application:
    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        origin = headers.get(b"origin")
        is_foreign = origin and origin.partition(b"://")[2] != headers.get(b"host")
        if not origin or not is_foreign or scope["path"].startswith("/admin/"):
            return await inner(scope, receive, send)
        if not (tenant_ids := await _tenants_that_list(origin)):
            return await inner(scope, receive, send)

        allowing = [(b"access-control-allow-origin", origin), (b"vary", b"Origin")]
        # A preflight carries no credential, so any tenant's list has to do for it.
        if scope["method"] == "OPTIONS" and b"access-control-request-method" in headers:
            asked = (b"access-control-allow-headers", headers.get(b"access-control-request-headers", b""))
            await send({"type": "http.response.start", "status": 204, "headers": [*allowing, *_PREFLIGHT, asked]})
            return await send({"type": "http.response.body"})

        async def send_allowing(message: Any) -> None:
            if message["type"] == "http.response.start" and _may_read(scope.get(CALLER_IN_SCOPE), tenant_ids):
                message = message | {"headers": [*message["headers"], *allowing, *_EXPOSED]}
            await send(message)

        await inner(scope, receive, send_allowing)

    return application


def _may_read(caller: Caller | None, tenant_ids: set[int]) -> bool:
    """Whether the page's origin may read the response.

    One with no caller is public or a refusal, and is allowed, so that a page can see that its token has expired.
    """
    return caller is None or (caller.tenant.pk in tenant_ids and caller.credential not in ("session", "service"))


async def _tenants_that_list(origin: bytes) -> set[int]:
    try:
        return (await _listed.get(None)).get(origin.decode("latin-1"), set())
    except DatabaseError:
        return set()


def _tenants_by_origin(_: None) -> dict[str, set[int]]:
    tenants = defaultdict(set)
    with all_tenants():
        for storefront in Storefront.objects.filter(tenant__is_active=True).only("tenant", "allowed_origins"):
            for origin in storefront.origins:
                tenants[origin].add(storefront.tenant_id)
    return dict(tenants)


_listed = Memo(_tenants_by_origin, "settings")
