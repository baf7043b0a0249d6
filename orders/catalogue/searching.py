"""Finding products by words."""

from typing import NamedTuple

from django.db.models import Q

from chatsite.runtime import database
from orders.catalogue import reading
from orders.catalogue.reading import ListedProduct, ListedVariant
from orders.models import Product


class Hit(NamedTuple):
    product: ListedProduct
    variants: list[ListedVariant]
    """Those that have the options or the SKU that the query names."""
    unmatched: list[str]
    """The query's words that the product lacks."""


class Found(NamedTuple):
    hits: list[Hit]
    count: int  # type: ignore[assignment]


async def search(query: str, limit: int) -> Found:
    named = Q(pk=0)
    for word in query.split()[:20]:
        if len(word) > 3:
            named |= Q(name__icontains=word.strip("?.,").removesuffix("s"))
    pks = await database.read(list, Product.objects.filter(named, is_listed=True).values_list("pk", flat=True))
    products = await database.read(reading.listed, pks[:limit])
    return Found([Hit(product, [], []) for product in products.values()], len(pks))
