"""Products as the customer is shown them, made from the catalogue tools' results."""

from orders.tools.cards import Card, picked
from orders.tools.results import Result

_HEADING = ("id", "name", "url", "image_url", "currency")
_SUMMARY = ("price", "highest_price", "available", "variant_count")


def of_product(product: Result) -> list[Card]:
    variants = product["variants"]
    card = {"kind": "product", "variantCount": len(variants)}
    return [card | picked(product, *_HEADING, "description", "asked_sku", "variant_count") | {"variants": variants}]


def of_search(found: Result) -> list[Card]:
    """A brief card has what holds for the whole product, and the variants that the query named, if any."""
    return [
        {"kind": "product", "brief": True, **picked(hit, *_HEADING, *_SUMMARY), "variants": _named_variants(hit)}
        for hit in found["products"]
    ]


def _named_variants(hit: Result) -> list[Result]:
    """None, if only some of them are listed, since a part could be taken for all."""
    named: list[Result] = hit.get("matching_variants", [])
    return named if len(named) == hit.get("matching_count") else []
