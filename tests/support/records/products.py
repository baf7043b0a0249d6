"""Making products, and putting them into a tenant's catalogue."""

import msgspec

from chatsite.tenants.scope import tenant_scope
from orders.catalogue import writing
from orders.data.products import ProductData
from orders.models import Product


def variant(sku, price="10.00", available=True, **options):
    return {"sku": sku, "options": options, "price": price, "currency": "USD", "available": available}


def product(name, *variants, **fields):
    """Its id is its name in lower case, with hyphens. Without `variants` it has one."""
    handle = name.lower().replace(" ", "-")
    return {"id": handle, "name": name, "variants": list(variants) or [variant(f"{handle}-1")], **fields}


def sell(tenant, *products):
    with tenant_scope(tenant.pk):
        return writing.upsert(msgspec.convert(products, list[ProductData]))


def on_sale(tenant):
    """The listed products by id, each as its listed variants by SKU: options, price and availability."""
    with tenant_scope(tenant.pk):
        return {
            row.source_id: {
                each.sku: (each.options, None if each.price is None else f"{each.price:.2f}", each.available)
                for each in row.variants.filter(is_listed=True)
            }
            for row in Product.objects.filter(is_listed=True)
        }
