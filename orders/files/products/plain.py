"""A plain table with a row for each variant. Rows with the same id, or else the same name, are one product."""

import re
from collections.abc import Sequence

import msgspec

from orders.data import checks
from orders.data.products import MAX_ID, MAX_NAME, shortened
from orders.files.products import layout
from orders.files.products.layout import Draft, Gathered, ProductLayout, Shop
from orders.files.tables import cells
from orders.files.tables.cells import Reader
from orders.files.tables.columns import CellFault

_OPTION_COLUMN = re.compile(r"options?[\s_:.-]*+(\w.*)|(size|colou?r|material|style)", re.IGNORECASE)
_IS_IN_STOCK = {"instock": True, "outofstock": False, "soldout": False, "preorder": True, "backorder": True}


class Plain(ProductLayout):
    title = "plain"
    COLUMNS = {  # noqa: RUF012
        "id": ("id", "product_id", "handle"),
        "name": ("name", "product_name", "title", "product"),
        "description": ("description",),
        "keywords": ("keywords", "tags"),
        "category": ("category",),
        "brand": ("brand",),
        "url": ("url", "link"),
        "image_url": ("image_url", "image", "image_link"),
        "listed": ("listed", "published"),
        "status": ("status",),
        "sku": ("sku",),
        "options": ("options",),
        "price": ("price",),
        "currency": ("currency",),
        "available": ("available", "in_stock", "availability"),
        "stock": ("stock", "quantity", "qty", "stock_quantity", "inventory"),
    }
    NEEDS = ("name", "price")
    allows_repeated_skus = False

    def __init__(self, header: Sequence[str], reader: Reader, shop: Shop, gathered: Gathered) -> None:
        super().__init__(header, reader, shop, gathered)
        known = set(map(cells.name_of, self.column.values()))
        others = [name for name in map(cells.text, header) if name and cells.name_of(name) not in known]
        found = {name: _OPTION_COLUMN.fullmatch(name) for name in others}
        self._option_columns = {name: match[1] or match[2] for name, match in found.items() if match}
        self.unread_columns = [name for name, match in found.items() if not match]

    def add_row(self) -> None:
        name = self.cell("name", layout.line(MAX_NAME))
        product_id = self.cell("id", lambda cell: layout.line(MAX_ID)(cells.identifier(cell)))
        product_id = product_id or shortened(self.required("name", layout.line(MAX_NAME)), MAX_ID)
        draft = self.drafts.setdefault(product_id, Draft(self.where))
        if name and (earlier := draft.fields.get("name", name)) != name:
            raise CellFault(self.column["name"], f"the id {product_id!r} is that of {earlier!r}. {draft.row} has it")
        fields = {
            "name": name,
            "description": self.optional("description", layout.description),
            "keywords": self.keywords("keywords", "category", "brand"),
            "url": self.optional("url", layout.link),
            "image_url": self.optional("image_url", layout.link),
        }
        draft.fields |= {key: text for key, text in fields.items() if text is not None and not draft.fields.get(key)}
        is_active = self.cell("status", layout.one_of(layout.IS_ACTIVE | {"published": True, "hidden": False}))
        is_listed = layout.all_known([self.cell("listed", layout.flag), is_active])
        # A row that says nothing follows the product's other rows.
        if is_listed is not None:
            draft.fields["listed"] = is_listed or draft.fields.get("listed", False)
        options = self._options()
        offer = self.offer(
            "/".join([product_id, *(options or {}).values()]),
            options=options,
            price=self.price("price"),
            currency=self.cell("currency", layout.currency_code) or self.currency(),
            available=self._is_available(),
            listed=is_listed is not False,
        )
        draft.offers.append(offer)

    def finish(self) -> None:
        """The variants of an unlisted product stay as they are, so that listing it again is enough."""
        for draft in self.drafts.values():
            if draft.fields.get("listed") is False:
                for offer in draft.offers:
                    offer.variant.listed = True

    def _is_available(self) -> bool | None:
        for name in ("available", "stock"):
            if (is_available := self.cell(name, self._is_in_stock)) is not None:
                return is_available
        self.notes["stock_unknown"] += 1
        return None

    def _is_in_stock(self, cell: str) -> bool:
        """People write a quantity or a word under either heading."""
        return self.read.amount(cell) > 0 if any(map(str.isdigit, cell)) else layout.flag_or(_IS_IN_STOCK)(cell)

    def _options(self) -> dict[str, str] | None:
        if not (self._option_columns or self.has("options")):
            return None
        options = self.cell("options", options_from) or {}
        for column, name in self._option_columns.items():
            if value := self.option(column):
                options[name] = value
                try:
                    checks.check_options(options)
                except ValueError as error:
                    raise CellFault(column, error) from None
        return options


def options_from(text: str) -> dict[str, str]:
    """Read `size: M; colour: blue`, or the same as a JSON object. Raises `ValueError`."""
    if text.startswith("{"):
        given = msgspec.json.decode(text, type=dict[str, str | int | float])
        options = {name: str(value) for name, value in given.items()}
    else:
        entries = re.split(r"[;|\n]|,(?=[^,:=;|\n]*+[:=])", text)
        pairs = [re.split("[:=]", entry, maxsplit=1) for entry in entries if entry.strip()]
        if not all(len(pair) == 2 and pair[0].strip() for pair in pairs):
            raise ValueError(f"{text[:80]!r} is not written like size: M; colour: blue")
        options = {name.strip(): value.strip() for name, value in pairs}
    checks.check_options(options)
    return options
