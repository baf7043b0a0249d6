"""Importing a product file: it is checked whole, then compared with the catalogue, and only then written."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import msgspec
from django.db.models import QuerySet

from agents.facts.reading.lexicon import month_names
from chatsite.tenants.storage import batches
from orders.catalogue import writing
from orders.data.products import ProductData
from orders.files import mappings
from orders.files.products.layout import Shop
from orders.files.products.reading import LAYOUTS, Findings, read_products
from orders.files.tables.cells import FileFault, Spelling
from orders.files.tables.checking import Scratch, checked
from orders.files.tables.progress import Progress
from orders.files.tables.sheets import ReadProgress
from orders.models import Order, Product, Variant

NAMED_PRODUCTS = 10
LATEST_ROWS = 1000

NOTES = {
    "hidden": "Drafts, archived and hidden products, which customers will not find",
    "without_variants": "Products that have no variant in the file, and keep any that they had",
    "without_sku": "Variants without a SKU, which get a code of ours, and are matched to orders by their names",
    "shared_sku": "Variants that share a SKU, and so get a code of ours",
    "stock_unknown": "Variants whose stock is not in the file, and which count as available if they are new",
    "timed_sales": "Sale prices that start or end later, when the file must be imported again",
    "groups": "Grouped products, which are skipped since their parts are products too",
    "orphans": "Variations without a parent, which are skipped",
    "remarks": "Rows of totals or notes, which are skipped",
}


@dataclass
class StagedProducts:
    """A checked file's products, waiting in a temporary file, with what importing them does."""

    scratch: Scratch
    findings: Findings
    shop_currency: str
    count: int = 0
    new: int = 0
    variants: int = 0
    missing: dict[int, str] = field(default_factory=dict)
    """The names of the listed products that the file lacks, by their keys."""
    counts: Counter[str] = field(default_factory=Counter)
    progress: Progress = field(default_factory=lambda: Progress("products"))

    @property
    def progress_in_words(self) -> str:
        return self.progress.in_words(self.count)

    @property
    def summary(self) -> str:
        products = f"{self.count:,} product{'s' * (self.count != 1)}"
        variants = f"{self.variants:,} variant{'s' * (self.variants != 1)}"
        return (
            f"{products} with {variants} ({self.findings.layout}): {self.new:,} new, {self.count - self.new:,} updated"
        )

    @property
    def notes(self) -> list[str]:
        counts = self.counts + Counter(self.findings.notes)
        notes = [f"{text}: {counts[name]:,}." for name, text in NOTES.items() if counts[name]]
        if counts["currency_unknown"] and not self.shop_currency:
            notes.append("The file names no currency. Give one, or new prices are shown without it.")
        elif counts["currency_unknown"]:
            notes.append(f"The file names no currency, so prices are taken to be in {self.shop_currency}.")
        if counts["without_link"] and self.findings.layout != "plain":
            notes.append("The file has no links to the products. Give the store's address to have them.")
        if self.findings.unread_columns:
            notes.append(f"Columns that are not read: {', '.join(self.findings.unread_columns)}.")
        return notes

    @property
    def missing_in_words(self) -> str:
        names = list(self.missing.values())
        return f"{len(names):,} ({', '.join(names[:NAMED_PRODUCTS])}{', …' * (len(names) > NAMED_PRODUCTS)})"

    def batches(self) -> Iterator[list[ProductData]]:
        return map(msgspec.msgpack.Decoder(list[ProductData]).decode, self.scratch.batches())

    def survey(self) -> None:
        stored = {row[0]: row[1:] for row in Product.objects.values_list("source_id", "pk", "name", "is_listed")}
        for batch in self.batches():
            for product in batch:
                self.count += 1
                self.new += stored.pop(str(product.id), None) is None
                on_sale = [variant for variant in product.variants or () if variant.listed]
                self.variants += len(on_sale)
                self.counts.update(hidden=product.listed is False, without_variants=product.variants is None)
                self.counts["without_link"] += not product.url
        self.missing = {pk: name for pk, name, is_listed in stored.values() if is_listed}

    def write(self, advance: Callable[[int], None] = lambda count: None, *, remove_missing: bool = False) -> None:
        """Import the products in short transactions, so that chats go on. Needs the tenant's scope."""
        for batch in self.batches():
            with self.progress.writing(len(batch)):
                batches.step(partial(writing.upsert, batch))
            advance(len(batch))
        with self.progress.writing(0):
            if remove_missing:
                writing.drop(self.missing)
            if self.findings.encoding:
                mappings.remember_encoding(self.findings.encoding)


@contextmanager
def stage(
    path: Path, spelling: Spelling, shop: Shop, on_row: Callable[[float], None] = lambda share: None
) -> Iterator[StagedProducts]:
    """Read and check a whole file, and yield it ready to write. Needs the tenant's scope. Raises `FileFault`."""
    found: list[Findings] = []

    def hear(news: ReadProgress | Findings) -> None:
        if isinstance(news, Findings):
            found.append(news)
        else:
            on_row(news.share)

    shop = shop._replace(currency=shop.currency or _usual_currency(), url=shop.url or _store_url())
    spelling = spelling._replace(encoding=spelling.encoding or mappings.remembered_encoding())
    with checked(path, read_products, spelling, month_names(), shop, on_progress=hear) as scratch:
        staged = StagedProducts(scratch, found[0], shop.currency)
        staged.survey()
        if not staged.count:
            raise FileFault("The file has a header but no products.")
        yield staged


def _usual_currency() -> str:
    """The one currency of the shop's latest variants or, if it has none, of its latest orders."""
    sources: list[QuerySet[Variant | Order]] = [Variant.objects.all(), Order.objects.all()]
    for rows in sources:
        if currencies := set(rows.order_by("-pk").values_list("currency", flat=True)[:LATEST_ROWS]) - {""}:
            return currencies.pop() if len(currencies) == 1 else ""
    return ""


def _store_url() -> str:
    """The store's address, as the links from an earlier import show it."""
    for source_id, url in Product.objects.order_by("-pk").values_list("source_id", "url")[:LATEST_ROWS]:
        for layout in LAYOUTS:
            if layout.PRODUCT_PATH and url.endswith(ending := f"{layout.PRODUCT_PATH}{source_id}"):
                return url.removesuffix(ending)
    return ""
