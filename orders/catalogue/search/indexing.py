"""Building a tenant's index from its stored products, and searching it."""

from collections.abc import AsyncIterator, Sequence

import numpy as np

from agents.knowledge.search import keeping
from chatsite.lib.stems import stems_of
from chatsite.runtime import database
from chatsite.tenants.scope import current_tenant
from orders.catalogue import reading
from orders.catalogue.reading import PRODUCTS, VARIANTS, by_key
from orders.catalogue.search import queries
from orders.catalogue.search.postings import Postings, Texts
from orders.catalogue.search.ranking import Flags, ProductIndex
from orders.catalogue.search.searching import Found, Hit, Version
from orders.catalogue.search.variants import named_variants
from orders.models import Product

KEPT_PRODUCTS = 300_000
MOST_CHANGED_SHARE = 0.1
MOST_CHARACTERS_IN_PROCESS = 200_000
REBUILD_WAIT_SECONDS = 0.25
MISSING_WAIT_SECONDS = 10
MOST_INDEXED_FOR_A_QUERY = 200
CANDIDATES = 50
SOLD_OUT_WEIGHT = 0.95

_indexes: keeping.Indexes[ProductIndex] = keeping.Indexes("catalogue", KEPT_PRODUCTS)


async def warm(tenant_id: int, version: Version) -> None:
    await _indexes.get(tenant_id, version, _build, None)


async def search(version: Version, text: str, limit: int) -> Found:
    tenant_id = current_tenant()
    if tenant_id not in _indexes and version.products > MOST_INDEXED_FOR_A_QUERY:
        by_name = await keeping.on_a_thread(tenant_id, _find_by_name, text, limit)
        if by_name.is_exact:
            _indexes.start(tenant_id, version, _build)
            return by_name
    index = await _indexes.get(tenant_id, version, _build, REBUILD_WAIT_SECONDS)
    found = await keeping.on_a_thread(tenant_id, _find, index, text, limit)
    if not found.is_exact:  # While the index is rebuilt, a new product must not seem missing.
        newer = await _indexes.newer(tenant_id, version, _build, index, MISSING_WAIT_SECONDS)
        if newer is not index:
            return await keeping.on_a_thread(tenant_id, _find, newer, text, limit)
    return found


def _find_by_name(text: str, limit: int) -> Found:
    """Until there is an index, search only the products whose names hold the query's words, if they are few."""
    query = queries.parse(text, lambda term: True, lambda word: [])
    stems = stems_of([word.typed for word in query.words if not word.is_filler])
    for wanted in ([query.noun], stems):
        named = Product.objects.filter(is_listed=True)
        for stem in wanted:
            named = named.filter(name__icontains=stem.removesuffix("i"))  # The stem of "battery" is "batteri".
        pks = list(named.values_list("pk", flat=True)[: MOST_INDEXED_FOR_A_QUERY + 1])
        if 0 < len(pks) <= MOST_INDEXED_FOR_A_QUERY:
            found = _find(ProductIndex(Postings(_texts(pks)[0])), text, limit)
            if not found.corrections:  # Another product may have the word as it was typed.
                return found
    return Found([], 0, {})


def _find(index: ProductIndex, text: str, limit: int) -> Found:
    """Prices and stock are not in the index, so they are always those of this moment."""
    query = index.parse(text)
    candidates, count = index.rank(query, CANDIDATES)
    in_stock = reading.availability([each.pk for each in candidates])
    still_listed = [each for each in candidates if each.pk in in_stock]
    still_listed.sort(key=lambda each: -(each.score + 0.01) * (1 if in_stock[each.pk] else SOLD_OUT_WEIGHT))
    best = {each.pk: each for each in still_listed[:limit]}
    hits = []
    for pk, product in reading.listed(list(best)).items():
        variants, lacking = named_variants(product, query)
        unmatched = [word.shown for word in (*best[pk].lacking, *lacking)]
        hits.append(Hit(product, variants, list(dict.fromkeys(unmatched))))
    return Found(hits, count - len(candidates) + len(still_listed), query.corrections)


async def _build(outdated: ProductIndex | None) -> AsyncIterator[ProductIndex]:
    """Index only the products that have changed, while they are few, so that an edit is found at once."""
    revisions = await database.blocking(_revisions)
    if outdated:
        is_current, changed = await database.blocking(_compare, outdated.whole, revisions)
        if max(len(changed), int(np.count_nonzero(~is_current))) <= len(revisions) * MOST_CHANGED_SHARE:
            yield ProductIndex(outdated.whole, is_current, await _postings(changed))
            return
    yield ProductIndex(await _postings(list(revisions)))


def _revisions() -> dict[int, int]:
    return dict(Product.objects.filter(is_listed=True).values_list("pk", "revision"))


def _compare(indexed: Postings, revisions: dict[int, int]) -> tuple[Flags, list[int]]:
    """Which of the indexed products are unchanged, and the keys of all others."""
    is_current = indexed.revisions == np.array([revisions.get(pk, -1) for pk in indexed.pks.tolist()], np.int64)
    return is_current, list(revisions.keys() - indexed.pks[is_current].tolist())


async def _postings(pks: Sequence[int]) -> Postings:
    texts, length = await database.blocking(_texts, pks)
    return await keeping.made(Postings, texts, is_large=length > MOST_CHARACTERS_IN_PROCESS)


def _texts(pks: Sequence[int]) -> tuple[list[Texts], int]:
    """The products' texts and their length. A revision is read before its variants, so no change can go unnoticed."""
    texts: dict[int, Texts] = {}
    for page in reading.pages(pks):
        query = f"SELECT id, revision, source_id, name, keywords, description FROM {PRODUCTS} WHERE id"  # noqa: S608
        products = {row[0]: Texts._make([*row, [], []]) for row in by_key(query, page)}
        query = f"SELECT product_id, sku, options FROM {VARIANTS} WHERE is_listed AND product_id"  # noqa: S608
        for pk, sku, options in by_key(query, products):
            products[pk].skus.append(sku)
            products[pk].options.append(options)
        texts |= products
    return [texts[pk] for pk in sorted(texts)], sum(each.length for each in texts.values())
