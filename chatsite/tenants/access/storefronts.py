"""Looks up and caches a shop's widget settings, and says whether guests may chat."""

from django.http import HttpRequest

from chatsite.tenants.models import Storefront, Tenant
from chatsite.tenants.scope import all_tenants
from chatsite.tenants.storage.memo import Memo
from chatsite.web.problems import not_found
from chatsite.web.site import is_local


def storefront_of(slug: str) -> Storefront:
    """An active tenant's widget settings, or the defaults if it has set none."""
    with all_tenants():
        if (tenant := Tenant.objects.filter(slug=slug, is_active=True).first()) is None:
            raise not_found("shop")
        storefront = Storefront.objects.filter(tenant=tenant).first() or Storefront()
    storefront.tenant = tenant
    return storefront


def admits_guests(storefront: Storefront, request: HttpRequest) -> bool:
    """Whether this request may chat as a guest. The demo has no budget, so it admits only local requests."""
    return storefront.allows_guests and (not storefront.tenant.is_the_demo or is_local(request))


storefronts = Memo(storefront_of, "settings", "credentials")
