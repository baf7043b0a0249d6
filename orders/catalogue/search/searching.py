"""The way into the search. It knows when a catalogue's words have changed, and loads nothing if there are none."""

import importlib
from types import ModuleType
from typing import NamedTuple

from django.db.models import Count, Sum

from chatsite.runtime import database
from chatsite.tenants.models import changes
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

    @property
    def is_exact(self) -> bool:
        return bool(self.hits) and not self.hits[0].unmatched


class Version(NamedTuple):
    """It changes with any listed product's revision, and so not with prices or stock."""

    products: int
    revisions: int


def _version(tenant_id: int) -> Version | None:
    with tenant_scope(tenant_id):
        listed = Product.objects.filter(is_listed=True).aggregate(count=Count("*"), revisions=Sum("revision"))
    return Version(listed["count"], listed["revisions"]) if listed["count"] else None


_versions = Memo(_version, Product.topic, run=database.blocking)


async def search(query: str, limit: int) -> Found:
    """The listed products of the tenant in scope that fit best."""
    version = await _versions.get(current_tenant())
    found = await _search(version, query, limit)
    if not found.is_exact:  # Another process may have added the product a moment ago.
        await changes.poll()
        if (latest := await _versions.get(current_tenant())) != version:
            return await _search(latest, query, limit)
    return found


async def warm(tenant_id: int) -> None:
    """Bring the tenant's index up to date. Raises `Refused` if it cannot be built."""
    if version := await _versions.get(tenant_id):
        await (await _indexing()).warm(tenant_id, version)


async def _search(version: Version | None, query: str, limit: int) -> Found:
    if version is None:
        return Found([], 0, {})
    found: Found = await (await _indexing()).search(version, query, limit)
    return found


async def _indexing() -> ModuleType:
    """It is loaded on first use, and off the event loop, since numpy takes a while and much memory."""
    return await database.blocking(importlib.import_module, "orders.catalogue.search.indexing")
