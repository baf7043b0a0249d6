"""Reads the listed products of the tenant in scope, in plain SQL since a product may have thousands of variants."""

import functools
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar

import msgspec
from django.db import connection

from chatsite.lib.text import is_storable
from chatsite.tenants.scope import current_tenant
from orders.models import Product, Variant
from orders.store import money, sql

T = TypeVar("T")

KEYS_IN_A_QUERY = 900
PRODUCTS, VARIANTS = Product._meta.db_table, Variant._meta.db_table
BORROWED = "borrowed:"
"""Begins the id of a product that a sandbox has copied from its shop, so that an item of it can be swapped."""

_decode_options = msgspec.json.Decoder(dict[str, str]).decode


class ListedVariant(NamedTuple):
    sku: str
    options: dict[str, str]
    price: Decimal | None
    currency: str
    available: bool


class ListedProduct(NamedTuple):
    id: str
    name: str
    description: str
    url: str
    image_url: str
    variants: list[ListedVariant]


def has_products() -> bool:
    return Product.objects.filter(is_listed=True).exists()


def has_own_products() -> bool:
    return Product.objects.filter(is_listed=True).exclude(source_id__startswith=BORROWED).exists()


def listed(pks: Sequence[int]) -> dict[int, ListedProduct]:
    """Those of the products that are listed, with their listed variants, in the order given."""
    columns = "id, source_id, name, description, url, image_url"
    rows = by_key(f"SELECT {columns} FROM {PRODUCTS} WHERE is_listed AND id", pks)  # noqa: S608
    products = {row[0]: ListedProduct._make([*row[1:], []]) for row in rows}
    query = (
        f"SELECT product_id, sku, options, price, currency, available FROM {VARIANTS} WHERE is_listed AND product_id"  # noqa: S608
    )
    for pk, sku, options, price, currency, available in by_key(query, products, "ORDER BY position, id"):
        variant = ListedVariant(sku, stored_options(options), stored_price(price), currency, bool(available))
        products[pk].variants.append(variant)
    return {pk: products[pk] for pk in pks if pk in products}


def availability(pks: Sequence[int]) -> dict[int, bool]:
    """For those of the products that are listed, whether any variant can be bought."""
    for_sale = f"SELECT 1 FROM {VARIANTS} v WHERE v.product_id = p.id AND v.is_listed AND v.available"  # noqa: S608
    return dict(by_key(f"SELECT id, EXISTS ({for_sale}) FROM {PRODUCTS} p WHERE is_listed AND id", pks))  # noqa: S608


def find(code: str) -> ListedProduct | None:
    """The listed product with this id or SKU. The exact spelling comes first, and then an id before a SKU."""
    if not is_storable(code):
        return None
    # SQLite's `lower` changes only ASCII letters, so other letters are tried in both cases.
    spellings = [code, code.lower(), code.upper()]
    among = "IN (lower(%s), lower(%s), lower(%s))"
    query = (
        f"SELECT source_id <> %s, 0, id FROM {PRODUCTS} "  # noqa: S608
        f"WHERE tenant_id = %s AND lower(source_id) {among} AND is_listed UNION ALL "
        f"SELECT sku <> %s, 1, product_id FROM {VARIANTS} WHERE tenant_id = %s AND lower(sku) {among} ORDER BY 1, 2, 3"
    )
    with connection.cursor() as cursor:
        cursor.execute(query, [code, current_tenant(), *spellings] * 2)
        candidates = [pk for _, _, pk in cursor.fetchall()]
    return next((found[pk] for pk in candidates if (found := listed([pk]))), None)


def by_key(query: str, pks: Collection[int], ending: str = "") -> list[Any]:
    """Run a query that ends in the name of a key, for these keys and the tenant in scope."""
    if not pks:
        return []
    # The `+` keeps SQLite from choosing the tenant's index, and so reading all the tenant's rows.
    with connection.cursor() as cursor:
        cursor.execute(f"{query} IN ({sql.marks(pks)}) AND +tenant_id = %s {ending}", [*pks, current_tenant()])
        return list(cursor.fetchall())


def pages(values: Collection[T]) -> Iterator[list[T]]:
    in_order = list(values)
    for start in range(0, len(in_order), KEYS_IN_A_QUERY):
        yield in_order[start : start + KEYS_IN_A_QUERY]


def stored_options(text: str) -> dict[str, str]:
    return _decode_options(text) if text else {}


@functools.lru_cache(1024)
def stored_price(value: Any) -> Decimal | None:
    """SQLite gives a float."""
    return None if value is None else money(Decimal(str(value)))
