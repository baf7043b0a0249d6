"""The catalogue tools' results as Markdown, written by code and so always true."""

from typing import Any

from orders.data.products import shortened
from orders.wording import amount, counted, one_line

LISTED_VARIANTS = 12


def describe_product(product: dict[str, Any]) -> str:
    variants, currency = product["variants"], product.get("currency")
    paragraphs = [_title(product), _text(shortened(product.get("description", ""), 300))]
    if not variants:
        paragraphs.append("It is not available at the moment.")
    elif len(variants) == 1 and not variants[0]["options"]:
        paragraphs[0] += f": {_offer(variants[0], currency)}."
    else:
        shown = sorted(variants, key=lambda variant: variant["sku"] != product.get("asked_sku"))[:LISTED_VARIANTS]
        paragraphs.append("\n".join(f"- {_variant_line(variant, currency)}" for variant in shown))
        if more := product.get("variant_count", len(variants)) - len(shown):
            paragraphs.append(f"It has {counted(more, 'more variant')}.")
    return "\n\n".join(filter(None, paragraphs))


def describe_search(result: dict[str, Any]) -> str:
    products = result["products"]
    if "unmatched_words" in products[0] or "read_as" in result:
        opening = "I found no exact match. The nearest:"
    elif result["product_count"] > len(products):
        opening = "Here are the best matches:"
    else:
        opening = "Here is what I found:"
    lines = []
    for product in products:
        lines.append(f"- {_title(product)}: {_offer(product, product.get('currency'))}")
        for variant in product.get("matching_variants", ()):
            if product["variant_count"] > 1:
                lines.append(f"  - {_variant_line(variant, product.get('currency'))}")
    return f"{opening}\n\n" + "\n".join(lines)


def _title(product: dict[str, Any]) -> str:
    if "url" not in product:
        return f"**{_text(product['name'])}**"
    return f"[{_text(product['name'])}]({product['url'].replace('(', '%28').replace(')', '%29')})"


def _variant_line(variant: dict[str, Any], currency: str | None) -> str:
    return f"{_text(', '.join(variant['options'].values()) or variant['sku'])}: {_offer(variant, currency)}"


def _offer(offer: dict[str, Any], currency: str | None) -> str:
    availability = "available" if offer["available"] else "not available at the moment"
    if "price" not in offer:
        return availability
    price = amount(offer["price"], offer.get("currency", currency))
    return f"{'from ' * ('highest_price' in offer)}{price}, {availability}"


def _text(text: str) -> str:
    return "".join(f"\\{character}" if character in "[]\\<>`*_#" else character for character in one_line(text))
