"""What the catalogue tools' results establish, for the fact check: each variant's price and whether it is in stock."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from agents.facts import Facts, Part

Result = dict[str, Any]


def of_product(result: Result) -> Facts:
    return Facts() if "error" in result else of_search({"products": [result]})


def of_search(result: Result) -> Facts:
    products = result.get("products", ())
    text = "\n".join(f"# {product['name']}\n{product['id']}\n{product.get('description', '')}" for product in products)
    return Facts(text=text, on_sale=[variant for product in products for variant in _variants(product)])


def _variants(product: Result) -> Iterator[Part]:
    for variant in product.get("variants") or product.get("matching_variants", ()):
        yield _part(
            product, variant.get("price"), variant["available"], *variant["options"].values(), sku=variant["sku"]
        )
    if "variant_count" not in product:
        return
    # A summary tells the range of prices, and which options are in stock in no combination.
    yield _part(product, product.get("price"), product["available"])
    if "highest_price" in product or product["available_count"] < product["variant_count"]:
        yield _part(product, product.get("highest_price"), False, "")
    for option in (option for options in product.get("options", {}).values() for option in options):
        yield _part(product, None, product["available"] and option not in product.get("sold_out_options", ()), option)


def _part(product: Result, price: str | None, is_available: bool, *options: str, sku: str = "") -> Part:
    lacks = frozenset(() if is_available else ("stock",))
    return Part(product["name"], price=Decimal(price) if price else None, code=sku, lacks=lacks, options=options)
