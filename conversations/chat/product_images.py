"""The chat may load images only from where the shop's catalogue keeps its own."""

import re
from collections import Counter
from urllib.parse import urlsplit

from csp.constants import SELF

from chatsite.runtime import database
from chatsite.tenants.scope import tenant_scope
from chatsite.tenants.storage.memo import Memo
from orders.models import Product

MOST_ORIGINS = 30
"""Proxies refuse a response whose headers are long. An image from a rarer origin is drawn as missing."""

_START = re.compile(r"https?://[^/?#]+", re.IGNORECASE)
_PLAIN_HOST = re.compile(r"[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63})*")
_ROOM = 1500


def image_policy(tenant_id: int) -> dict[str, list[str]]:
    """The directive for the Content Security Policy of this tenant's chat."""
    return {"img-src": [SELF, *database.wait_for(_origins.get, tenant_id)]}


def read_origins(tenant_id: int) -> list[str]:
    # Unlisted products count too, since earlier cards still show them.
    with tenant_scope(tenant_id):
        links = Product.objects.exclude(image_url="").values_list("image_url", flat=True)
        starts = Counter(found[0] for link in links.iterator() if (found := _START.match(link)))
    origins = {origin: None for start, _ in starts.most_common(MOST_ORIGINS) if (origin := _as_source(start))}
    while sum(map(len, origins)) > _ROOM:
        origins.popitem()
    return list(origins)


def _as_source(start: str) -> str:
    """An origin as a policy writes it, or nothing if it holds a wildcard or anything else that has a meaning there."""
    try:
        parts = urlsplit(start)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        return ""
    return f"{parts.scheme}://{host}{f':{port}' if port else ''}" if _PLAIN_HOST.fullmatch(host) else ""


_origins = Memo(read_origins, Product.topic)
