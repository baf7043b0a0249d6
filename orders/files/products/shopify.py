"""Shopify's product export. A product's first row has its own fields, and each row a variant, an image or both."""

from collections.abc import Sequence

from orders.data.checks import MAX_OPTION_NAME
from orders.data.products import MAX_ID, MAX_NAME
from orders.files.products import layout
from orders.files.products.layout import Draft, ProductLayout
from orders.files.tables import cells

_OPTIONS = ("Option1", "Option2", "Option3")
_SIGNS = ("URL handle", "Body (HTML)", "Variant Price", "Option1 Value")


class Shopify(ProductLayout):
    title = "Shopify"
    # Shopify has renamed its columns, and files with either names are about.
    COLUMNS = {  # noqa: RUF012
        "id": ("Handle", "URL handle"),
        "name": ("Title",),
        "description": ("Body (HTML)", "Description"),
        "vendor": ("Vendor",),
        "type": ("Type", "Custom Product Type"),
        "category": ("Product Category", "Standardized Product Type"),
        "tags": ("Tags",),
        "published": ("Published", "Published on online store"),
        "status": ("Status",),
        "sku": ("Variant SKU", "SKU"),
        "price": ("Variant Price", "Price"),
        "tracker": ("Variant Inventory Tracker", "Inventory tracker"),
        "stock": ("Variant Inventory Qty", "Inventory quantity"),
        "policy": ("Variant Inventory Policy", "Continue selling when out of stock"),
        "image": ("Image Src", "Product image URL"),
        "image_position": ("Image Position",),
    }
    NEEDS = ("id", "name", "price")
    PRODUCT_PATH = "/products/"

    @classmethod
    def fits(cls, header: Sequence[str]) -> bool:
        return super().fits(header) and not set(map(cells.name_of, header)).isdisjoint(map(cells.name_of, _SIGNS))

    def add_row(self) -> None:
        handle = self.required("id", layout.code(MAX_ID))
        draft = self.drafts.setdefault(handle, Draft(self.where, {"url": self.link_to(handle)}))
        if "name" not in draft.fields and (name := self.cell("name", layout.line(MAX_NAME))):
            is_active = self.cell("status", layout.one_of(layout.IS_ACTIVE))
            draft.fields |= {
                "name": name,
                "description": self.optional("description", layout.description),
                "keywords": self.keywords("type", "vendor", "category", "tags"),
                "listed": layout.all_known([is_active, self.cell("published", cells.flag)]),
                "option_names": {each: self.get(f"{each} Name", layout.line(MAX_OPTION_NAME)) for each in _OPTIONS},
            }
        image = self.optional("image", layout.link_if_any)
        if not draft.fields.get("image_url") or image and self.cell("image_position") == "1":
            draft.fields["image_url"] = image
        price = self.price("price")
        if price is not None or self.cell("sku") or self.get("Option1 Value"):
            values = {each: self.option(f"{each} Value") for each in _OPTIONS}
            options = {each: value for each, value in values.items() if value not in ("", "Default Title")}
            known = {"price": price, "currency": self.currency(), "available": self._is_available()}
            given = options if self.has("Option1 Value") else None
            draft.offers.append(self.offer("/".join([handle, *options.values()]), options=given, **known))

    def finish(self) -> None:
        for draft in self.drafts.values():
            names = draft.fields.pop("option_names", {})
            for offer in draft.offers:
                if options := offer.variant.options:
                    offer.variant.options = {names.get(each) or each: value for each, value in options.items()}

    def _is_available(self) -> bool | None:
        is_untracked = self.has(self.column["tracker"]) and not self.cell("tracker")
        if is_untracked or self.cell("policy", layout.flag_or({"continue": True, "deny": False})):
            return True
        if (stock := self.cell("stock", self.read.amount)) is None:
            self.notes["stock_unknown"] += 1  # A store with several locations exports no quantities.
            return None
        return stock > 0
