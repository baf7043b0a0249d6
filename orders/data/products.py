"""Products as they travel: from a file, the REST API or an eval case."""

import html
import re
from decimal import Decimal
from typing import Annotated

from msgspec import Meta, Struct

from chatsite.lib.text import storable
from orders.data.checks import check_link, check_options, check_text, checked_amount

MAX_ID, MAX_NAME, MAX_SKU = 200, 300, 100
MAX_VARIANTS = 5000
KEPT_DESCRIPTION, KEPT_KEYWORDS = 4000, 1000

_UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style|template|svg)\b.*?(?:</\1\s*+>|\Z)", re.IGNORECASE | re.DOTALL)
_ATTRIBUTES = r"""(?:\s(?:=\s*+"[^"<]*+"|[^<>])*+)?/?"""
_LINE_TAG = re.compile(rf"</?(?:p|br|div|li|ul|ol|tr|table|h[1-6]|hr|dt|dd|blockquote){_ATTRIBUTES}>", re.IGNORECASE)
_CELL_TAG = re.compile(rf"</?t[dh]{_ATTRIBUTES}>", re.IGNORECASE)
_OTHER_TAG = re.compile(rf"</?[a-z!?][\w:-]*+{_ATTRIBUTES}>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,8};")


class VariantData(Struct, omit_defaults=True):
    """A field that is null or left out keeps what is stored. A new variant is available unless it says otherwise."""

    sku: Annotated[str, Meta(min_length=1, max_length=MAX_SKU)]
    options: dict[str, str] | None = None
    price: Decimal | None = None
    currency: Annotated[str, Meta(pattern=r"^(?:[A-Za-z]{3})?$")] | None = None
    available: bool | None = None
    listed: Annotated[bool, Meta(description="An unlisted one only links earlier orders to the product.")] = True

    def __post_init__(self) -> None:
        self.sku = _required("sku", self.sku, MAX_SKU)
        self.currency = self.currency and self.currency.strip().upper()
        self.price = checked_amount("price", self.price)
        if self.price and self.price < 0:
            raise ValueError("`price` may not be negative")
        check_options(self.options or {})


class ProductData(Struct, omit_defaults=True):
    """A field that is null or left out keeps what is stored. `variants` are all that the product has now."""

    id: str | int
    name: Annotated[str, Meta(min_length=1, max_length=MAX_NAME)]
    variants: Annotated[list[VariantData], Meta(max_length=MAX_VARIANTS)] | None = None
    description: str | None = None
    url: str | None = None
    image_url: str | None = None
    keywords: Annotated[str, Meta(description="Other words to find it by, such as its kind and brand.")] | None = None
    listed: Annotated[bool, Meta(description="Customers find only listed products.")] | None = None

    def __post_init__(self) -> None:
        self.id = _required("id", str(self.id), MAX_ID)
        self.name = _required("name", " ".join(self.name.split()), MAX_NAME)
        self.description = self.description and shortened(self.description, KEPT_DESCRIPTION)
        self.keywords = self.keywords and shortened(self.keywords, KEPT_KEYWORDS)
        check_text("description", self.description, KEPT_DESCRIPTION)
        check_text("keywords", self.keywords, KEPT_KEYWORDS)
        check_link("url", self.url)
        check_link("image_url", self.image_url)


def _required(name: str, text: str, longest: int) -> str:
    if not (text := text.strip()):
        raise ValueError(f"`{name}` may not be blank")
    check_text(name, text, longest)
    return text


def shortened(text: str, longest: int) -> str:
    """The text or, if it is too long, its first words and an ellipsis."""
    if len(text) <= longest:
        return text
    start = text[: longest - 1]
    last_space = max(start.rfind(" "), start.rfind("\n"))
    return f"{start[:last_space] if last_space > longest * 0.8 else start}…"


def plain_text(markup: str) -> str:
    """The words of a description that may be HTML. It takes linear time, which no HTML parser promises."""
    text = _LINE_TAG.sub("\n", _UNSEEN.sub("", markup))
    text = _OTHER_TAG.sub("", _CELL_TAG.sub(" ", text))
    text = storable(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
