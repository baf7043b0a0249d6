"""Links the ordered items that have no SKU to the catalogue, so that they can be swapped like any other."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models.functions import Lower

from orders.calculations import variant_names
from orders.calculations.variant_names import Fit
from orders.data import ItemData
from orders.models import Product, Variant
from orders.shops.base import in_lower_case


def linked_skus(items: Sequence[ItemData]) -> list[tuple[ItemData, str]]:
    """The items without a SKU that fit exactly one variant, each with its SKU, if another variant is for sale."""
    without_sku = [(item, variant_names.product_names(item)) for item in items if not item.sku]
    variants = _variants_by_name({name for _, names in without_sku for name in names})
    links = []
    for item, names in without_sku:
        candidates = [variant for name in names for variant in variants.get(name.lower(), ())]
        if own := _only_fitting(item, candidates):
            siblings = (each for each in candidates if each.product_id == own.product_id and each is not own)
            if any(each.is_listed and each.available for each in siblings):
                links.append((item, own.sku))
    return links


def _variants_by_name(names: set[str]) -> dict[str, list[Variant]]:
    """The variants of the listed products that have these names, by the name in lower case."""
    if not names:
        return {}
    # A condition on `is_listed` would make SQLite choose that index, and read all the tenant's products.
    named = Product.objects.alias(lower_name=Lower("name")).filter(lower_name__in=in_lower_case(names))
    products = {product.pk: product for product in named.only("name", "is_listed") if product.is_listed}
    variants = defaultdict(list)
    for variant in Variant._base_manager.filter(product__in=list(products)):
        variant.product = products[variant.product_id]
        variants[variant.product.name.lower()].append(variant)
    return variants


def _only_fitting(item: ItemData, variants: list[Variant]) -> Variant | None:
    """A listed variant wins a tie, since one whose SKU was changed has an unlisted twin."""
    by_rank = defaultdict(list)
    for variant in variants:
        if variant.is_listed or variant.options:
            fit = variant_names.fit(item, variant.product.name, variant.options)
            if fit is not Fit.NONE:
                by_rank[fit, variant.is_listed].append(variant)
    best = by_rank[max(by_rank)] if by_rank else []
    return best[0] if len(best) == 1 else None
