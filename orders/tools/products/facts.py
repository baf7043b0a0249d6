"""What the catalogue tools' results establish, for the fact check: a reply may repeat their names, codes and prices."""

from typing import Any

from agents.facts import Facts
from orders.wording import amount


def of_product(result: dict[str, Any]) -> Facts:
    return Facts(text="\n".join(_lines(result)))


def of_search(result: dict[str, Any]) -> Facts:
    lines = [line for product in result.get("products", ()) for line in _lines(product)]
    return Facts(text="\n".join([str(result.get("product_count", "")), *lines]))


def _lines(product: dict[str, Any]) -> list[str]:
    currency = product.get("currency")
    names = ("id", "name", "description", "url", "variant_count", "available_count", "matching_count")
    lines = [str(product[name]) for name in names if name in product]
    lines += [amount(product[name], currency) for name in ("price", "highest_price") if name in product]
    lines += [", ".join(values) for values in product.get("options", {}).values()]
    for variant in product.get("variants") or product.get("matching_variants", ()):
        price = [amount(variant["price"], variant.get("currency", currency))] if "price" in variant else []
        lines.append(", ".join([variant["sku"], *variant["options"].values(), *price]))
    return lines
