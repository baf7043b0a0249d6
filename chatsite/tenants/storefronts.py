from chatsite.tenants.memo import Memo
from chatsite.tenants.models import Storefront, Tenant
from chatsite.tenants.problems import not_found
from chatsite.tenants.scope import all_tenants


def storefront_of(slug: str) -> Storefront:
    """An active tenant's, with the defaults if it has set nothing."""
    with all_tenants():
        if (tenant := Tenant.objects.filter(slug=slug, is_active=True).first()) is None:
            raise not_found("shop")
        storefront = Storefront.objects.filter(tenant=tenant).first() or Storefront()
    storefront.tenant = tenant
    return storefront


storefronts = Memo(storefront_of, "settings", "credentials")
