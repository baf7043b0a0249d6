from django.http import HttpRequest

from chatsite.tenants.models import Storefront, Tenant
from chatsite.tenants.scope import all_tenants
from chatsite.tenants.storage.memo import Memo
from chatsite.web.problems import not_found
from chatsite.web.site import is_local


def storefront_of(slug: str) -> Storefront:
    """An active tenant's, with the defaults if it has set nothing."""
    with all_tenants():
        if (tenant := Tenant.objects.filter(slug=slug, is_active=True).first()) is None:
            raise not_found("shop")
        storefront = Storefront.objects.filter(tenant=tenant).first() or Storefront()
    storefront.tenant = tenant
    return storefront


def admits_guests(storefront: Storefront, request: HttpRequest) -> bool:
    """The demo has no budget and is easily forgotten, so strangers must never reach it."""
    return storefront.allows_guests and (not storefront.tenant.is_the_demo or is_local(request))


storefronts = Memo(storefront_of, "settings", "credentials")
