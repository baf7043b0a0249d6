"""Adding and updating products in bulk. Only rows that differ are written, so a repeated full export costs little."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from django.db import connection, transaction

from chatsite.tenants.models import changes
from chatsite.tenants.scope import current_tenant
from chatsite.tenants.storage import batches, locks
from orders.catalogue.reading import PRODUCTS, VARIANTS, by_key, pages, stored_price
from orders.data.products import ProductData
from orders.models import Product
from orders.models.products import new_revision, revise
from orders.store import sql


class Counts(NamedTuple):
    created: int
    updated: int


class Refused(ValueError):
    """The text begins with the place of the fault, such as `products[3].id`."""


class _ProductRow(NamedTuple):
    name: str = ""
    description: str = ""
    keywords: str = ""
    url: str = ""
    image_url: str = ""
    is_listed: bool = True
    was_dropped: bool = False
    revision: int = 0

    @property
    def words(self) -> tuple[object, ...]:
        return self.name, self.description, self.keywords


class _VariantRow(NamedTuple):
    product_id: int
    options: str = ""
    is_listed: bool = True
    price: str | None = None
    currency: str = ""
    available: bool = True
    position: int = 0

    @property
    def words(self) -> tuple[object, ...]:
        return self.product_id, self.options, self.is_listed


def upsert(products: Sequence[ProductData]) -> Counts:
    """Add or update products, all or none. Needs the tenant's scope. Raises `Refused`.

    A variant that its product no longer has is unlisted, and a SKU that another product had is moved.
    """
    _check_distinct(products)
    with transaction.atomic(savepoint=False):
        locks.take_turns("catalogue", current_tenant())
        pks, created = _write_products(products)
        for page in pages(_write_variants(products, pks)):
            revise(page)
    return Counts(created, len(products) - created)


def drop(pks: Collection[int]) -> int:
    """Unlist products that the shop no longer has, in short transactions. Their SKUs are on earlier orders."""
    listed = Product.objects.filter(is_listed=True)
    return sum(batches.update(listed.filter(pk__in=page), is_listed=False, was_dropped=True) for page in pages(pks))


def _check_distinct(products: Sequence[ProductData]) -> None:
    ids: dict[str | int, int] = {}
    skus: dict[str, int] = {}
    for position, product in enumerate(products):
        if ids.setdefault(product.id, position) != position:
            raise Refused(f"products[{position}].id: {product.id} is given twice.")
        for place, variant in enumerate(product.variants or ()):
            if variant.sku in skus:
                raise Refused(
                    f"products[{position}].variants[{place}].sku: {variant.sku} is given twice, "
                    f"first in products[{skus[variant.sku]}]."
                )
            skus[variant.sku] = position


def _write_products(products: Sequence[ProductData]) -> tuple[dict[str, int], int]:
    """Return the products' keys by their ids, and how many are new."""
    ids = [str(product.id) for product in products]
    found = _select(PRODUCTS, "source_id", ("id", *_ProductRow._fields), ids)
    stored = {source_id: _ProductRow(*values) for source_id, _, *values in found}
    changed = {}
    for source_id, product in zip(ids, products, strict=True):
        old = stored.get(source_id, _ProductRow())
        texts = {name: getattr(product, name) for name in ("name", "description", "keywords", "url", "image_url")}
        new = old._replace(is_listed=old.is_listed or old.was_dropped, was_dropped=False)
        new = new._replace(**_known(is_listed=product.listed, **texts))
        if new != old:
            changed[source_id] = new if new.words == old.words else new._replace(revision=new_revision())
    if changed:
        _put(PRODUCTS, "source_id", _ProductRow._fields, changed)
        changes.announce(Product.topic)
    return dict(_select(PRODUCTS, "source_id", ("id",), ids)), len(ids) - len(stored)


def _write_variants(products: Sequence[ProductData], pks: dict[str, int]) -> set[int]:
    """Return the keys of the products whose SKUs or options have changed."""
    owners = {pks[str(product.id)]: product.variants for product in products if product.variants is not None}
    stored = _stored_variants(list(owners), [variant.sku for variants in owners.values() for variant in variants])
    rows = {sku: old._replace(is_listed=False) for sku, old in stored.items()}
    for pk, variants in owners.items():
        for position, variant in enumerate(variants):
            given = _known(
                options=None if variant.options is None else sql.json(variant.options) if variant.options else "",
                price=sql.amount(variant.price),
                currency=variant.currency or None,
                available=variant.available,
            )
            old = stored.get(variant.sku) or _VariantRow(pk)
            rows[variant.sku] = old._replace(product_id=pk, is_listed=variant.listed, position=position, **given)
    changed = {sku: row for sku, row in rows.items() if row != stored.get(sku)}
    _put(VARIANTS, "sku", _VariantRow._fields, changed)
    reworded = set()
    for sku, row in changed.items():
        if sku not in stored or stored[sku].words != row.words:
            reworded |= {row.product_id, stored.get(sku, row).product_id}
    return reworded


def _known(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _stored_variants(product_pks: list[int], skus: Collection[str]) -> dict[str, _VariantRow]:
    """The variants that these products have, and those that have these SKUs."""
    query = f"SELECT sku, {', '.join(_VariantRow._fields)} FROM {VARIANTS} WHERE product_id"  # noqa: S608
    found = [row for page in pages(product_pks) for row in by_key(query, page)]
    found += _select(VARIANTS, "sku", _VariantRow._fields, set(skus) - {row[0] for row in found})
    rows = {sku: _VariantRow(*values) for sku, *values in found}
    return {sku: row._replace(price=sql.amount(stored_price(row.price))) for sku, row in rows.items()}


def _select(table: str, key: str, columns: Sequence[str], values: Collection[str]) -> list[Any]:
    query = f"SELECT {key}, {', '.join(columns)} FROM {table} WHERE tenant_id = %s AND {key} IN"  # noqa: S608
    return [row for page in pages(values) for row in sql.select(query, page)]


def _put(table: str, key: str, columns: Sequence[str], rows: dict[str, Any]) -> None:
    names, tenant_id = ("tenant_id", key, *columns), current_tenant()
    statement = (
        f"INSERT INTO {table} ({', '.join(names)}) VALUES ({sql.marks(names)}) "  # noqa: S608
        f"ON CONFLICT (tenant_id, {key}) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in columns)}"
    )
    with connection.cursor() as cursor:
        cursor.executemany(statement, [(tenant_id, value, *row) for value, row in rows.items()])
