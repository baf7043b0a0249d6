"""The way into the search. It knows when a catalogue's words have changed, and loads nothing if there are none."""

import importlib
from typing import NamedTuple

from django.db.models import Count, Sum

from chatsite.runtime import database
from chatsite.tenants.scope import current_tenant, tenant_scope
from chatsite.tenants.storage.memo import Memo
from orders.catalogue.reading import ListedProduct, ListedVariant
from orders.models import Product


class Hit(NamedTuple):
    product: ListedProduct
    variants: list[ListedVariant]
    """Those that have the options or the SKU that the query names."""
    unmatched: list[str]
    """The query's words that the product lacks, or that none of its variants has together with the others."""


class Found(NamedTuple):
    hits: list[Hit]
    total: int
    corrections: dict[str, str]
    """The words that were taken to be misspelt, and what they were read as."""


def _version(tenant_id: int) -> tuple[int, int] | None:
    """It changes with any listed product's revision, and so not with prices or stock."""
    with tenant_scope(tenant_id):
        listed = Product.objects.filter(is_listed=True).aggregate(count=Count("*"), revisions=Sum("revision"))
    return (listed["count"], listed["revisions"]) if listed["count"] else None


_versions = Memo(_version, Product.topic, run=database.blocking)


async def search(query: str, limit: int) -> Found:
    """The listed products of the tenant in scope that fit best."""
    if (version := await _versions.get(current_tenant())) is None:
        return Found([], 0, {})
    # Loaded on first use, and off the event loop: numpy takes a while, and much memory.
    indexing = await database.blocking(importlib.import_module, "orders.catalogue.search.indexing")
    found: Found = await indexing.search(version, query, limit)
    return found
