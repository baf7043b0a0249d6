"""WooCommerce's product export. Each row is a product, or a variation that names its parent and may come before it."""

import re
from collections.abc import Sequence
from decimal import Decimal

from orders.data.checks import MAX_OPTION_NAME, MAX_OPTION_VALUE, MAX_OPTIONS
from orders.data.products import MAX_ID, MAX_NAME, MAX_SKU, VariantData, plain_text, shortened
from orders.files.products import layout
from orders.files.products.layout import Draft, Gathered, Offer, ProductLayout, Shop
from orders.files.tables import cells
from orders.files.tables.cells import FileFault, Reader
from orders.files.tables.columns import CellFault

_UNPUBLISHED = {"-1": False, "2": False}  # A draft, and one that awaits review. 0 is private.
_IS_VISIBLE = {"visible": True, "catalog": True, "search": True, "hidden": False}
_SHORTCODE = re.compile(r"\[/?(?:[a-z]++_\w++|caption|gallery|video|embed|audio)\b[^\[\]]*+\]")


class WooCommerce(ProductLayout):
    title = "WooCommerce"
    COLUMNS = {  # noqa: RUF012
        "id": ("ID",),
        "type": ("Type",),
        "sku": ("SKU",),
        "name": ("Name",),
        "published": ("Published",),
        "visibility": ("Visibility in catalog", "Visibility in catalogue"),
        "summary": ("Short description",),
        "description": ("Description",),
        "sale_starts": ("Date sale price starts",),
        "sale_ends": ("Date sale price ends",),
        "in_stock": ("In stock?",),
        "stock": ("Stock",),
        "backorders": ("Backorders allowed?",),
        "sale_price": ("Sale price",),
        "price": ("Regular price",),
        "categories": ("Categories",),
        "tags": ("Tags",),
        "brands": ("Brands",),
        "images": ("Images",),
        "parent": ("Parent",),
        "url": ("External URL",),
    }
    NEEDS = ("name", "price")
    PRICES = ("price", "sale_price")
    DATES = ("sale_starts", "sale_ends")
    PRODUCT_PATH = "/?post_type=product&p="

    def __init__(self, header: Sequence[str], reader: Reader, shop: Shop, gathered: Gathered) -> None:
        super().__init__(header, reader, shop, gathered)
        self._attributes = [f"Attribute {n}" for n in range(1, len(header)) if self.has(f"Attribute {n} name")]
        self._parents, self._variations = gathered.parents, gathered.variations

    def add_row(self) -> None:
        kind = (self.cell("type") or ("variation" if self.cell("parent") else "simple")).lower()
        if "grouped" in kind:
            self.notes["groups"] += 1
        elif "variation" not in kind:
            self._add_product(is_variable="variable" in kind)
        elif parent := self.cell("parent", cells.code):
            self._variations.append((parent, self._variation(parent)))
        else:
            self.notes["orphans"] += 1

    def finish(self) -> None:
        for reference, offer in self._variations:
            if (parent := self._parents.get(reference) or self._parents.get(f"id:{reference}")) is None:
                raise FileFault(
                    f"{offer.row}, column Parent: the file has no variable product {reference!r}. Export it too."
                )
            draft, own = parent
            self._inherit(offer.variant, own.variant)
            draft.offers.append(offer)
        for draft, own in self._parents.values():
            if own.has_sku and draft.offers and draft.offers[-1] is not own:
                # An order for a variation that has no SKU carries its parent's.
                own.variant = VariantData(own.variant.sku, {}, listed=False)
                draft.offers.append(own)

    def _add_product(self, *, is_variable: bool) -> None:
        name = self.required("name", lambda cell: layout.line(MAX_NAME)(plain_text(cell)))
        number = self.cell("id", lambda cell: layout.line(MAX_SKU)(cells.identifier(cell)))
        product_id = number or self.cell("sku", layout.code(MAX_SKU)) or shortened(name, MAX_ID)
        if earlier := self.drafts.get(product_id):
            raise CellFault("ID" if number else "SKU", f"{product_id!r} is given twice. {earlier.row} has it too")
        options = self._options(only_visible=not is_variable)
        keywords = self.keywords("categories", "brands", "tags")
        is_visible = self.cell("visibility", layout.one_of(_IS_VISIBLE))
        draft = self.drafts[product_id] = Draft(self.where)
        draft.fields = {
            "name": name,
            "description": self._description(),
            "keywords": keywords,
            "url": self.cell("url", layout.link_if_any) or (self.link_to(number) if number else None),
            "image_url": self.optional("images", lambda cell: layout.link_if_any(re.split(r",\s|,(?=http)", cell)[0])),
            "listed": layout.all_known([self._is_published(), is_visible]),
        }
        own = self._offer(f"id:{product_id}", options, is_available=self._is_in_stock())
        if is_variable:
            self._parents[f"id:{product_id}"] = self._parents[own.variant.sku] = (draft, own)
        else:
            draft.offers.append(own)
            if own.variant.price is None:
                own.variant.available = False  # WooCommerce does not sell what has no price.

    def _variation(self, parent: str) -> Offer:
        options, number = self._options(only_visible=False), self.cell("id", cells.identifier)
        stand_in = f"id:{number}" if number else "/".join([parent, *(options or {}).values()])
        offer = self._offer(stand_in, options, is_available=self._is_in_stock())
        offer.variant.listed = self._is_published() is not False
        return offer

    def _offer(self, stand_in: str, options: dict[str, str] | None, *, is_available: bool | None) -> Offer:
        price = self._price_today()
        return self.offer(stand_in, options=options, price=price, currency=self.currency(), available=is_available)

    def _inherit(self, variant: VariantData, parent: VariantData) -> None:
        if variant.options:  # An empty value stands for any of the parent's.
            choices = parent.options or {}
            variant.options = {name: value or choices.get(name) or "any" for name, value in variant.options.items()}
        if variant.price is None:
            variant.price = parent.price
        if variant.available is None:
            variant.available = parent.available
        if variant.price is None:
            variant.available = False

    def _is_published(self) -> bool | None:
        return self.cell("published", layout.flag_or(_UNPUBLISHED))

    def _is_in_stock(self) -> bool | None:
        if (self.cell("stock") or "").lower() == "parent":
            return None
        stock = self.cell("stock", self.read.amount)
        takes_backorders = self.cell("backorders", layout.flag_or({"notify": True}))
        is_in_stock = self.cell("in_stock", layout.flag_or({"backorder": True}))
        return layout.all_known([is_in_stock, None if stock is None else stock > 0 or bool(takes_backorders)])

    def _price_today(self) -> Decimal | None:
        regular, sale = self.price("price"), self.price("sale_price")
        if sale is None or regular is not None and sale >= regular:
            return regular
        today = self.shop.today
        starts, ends = self.cell("sale_starts", self.read.date), self.cell("sale_ends", self.read.date)
        if starts and starts > today or ends and ends >= today:
            self.notes["timed_sales"] += 1
        return sale if (starts or today) <= today <= (ends or today) else regular

    def _options(self, *, only_visible: bool) -> dict[str, str] | None:
        options = {}
        for attribute in self._attributes:
            name = self.get(f"{attribute} name", layout.line(MAX_OPTION_NAME))
            if name and not (only_visible and self.get(f"{attribute} visible", layout.flag) is False):
                column = f"{attribute} value(s)"
                values = self.get(column, lambda cell: " ".join(plain_text(cell).split())) or self.option(column)
                if values or not only_visible:
                    options[name] = shortened(values.replace("\\,", ","), MAX_OPTION_VALUE)
        return dict(list(options.items())[:MAX_OPTIONS]) if self._attributes else None

    def _description(self) -> str | None:
        parts = [self.optional(name, _text) for name in ("summary", "description")]
        return None if parts == [None, None] else "\n".join(dict.fromkeys(filter(None, parts)))


def _text(cell: str) -> str:
    """The export writes a line break as two characters, and page builders leave codes in brackets."""
    return layout.description(_SHORTCODE.sub("", re.sub(r"(?<!\\)\\n", "\n", cell).replace("\\\\n", "\\n")))
