"""The catalogue tools' results: compact, and never longer than a result may be."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import msgspec

from agents.core.invocation import MAX_RESULT_CHARACTERS
from orders.catalogue.reading import ListedProduct, ListedVariant
from orders.catalogue.search.searching import Found, Hit
from orders.data.products import shortened

T = TypeVar("T")

DESCRIPTION, BRIEF_DESCRIPTION = 1500, 160
MATCHING_VARIANTS = 4
OPTION_VALUES = 12
ROOM = MAX_RESULT_CHARACTERS - 1000
"""What is left over is for a note, and for what middleware adds."""

CUT_SHORT = (
    "Only {shown} of its {count} variants fit here. For another, call search_products with its name and options."
)


def product_result(product: ListedProduct, code: str) -> dict[str, Any]:
    """`code` is what was asked for. If it is a SKU, that variant is named, and is never among those that are cut."""
    result, variants = _heading(product, DESCRIPTION), product.variants
    asked = [variant for variant in variants if variant.sku == code]
    asked = asked or [variant for variant in variants if variant.sku.lower() == code.lower()]
    if asked and code != product.id:
        result["asked_sku"] = asked[0].sku
    entries = [_variant(variant, result.get("currency", "")) for variant in variants]
    if _length(result) + _length(entries) <= ROOM:
        return result | {"variants": entries}
    result |= _summary(variants, result.get("currency", ""), values=100, room=5000)
    by_need = sorted(entries, key=lambda entry: (entry["sku"] != result.get("asked_sku"), not entry["available"]))
    kept = {entry["sku"] for entry in _fitting(by_need, ROOM - _length(result))}
    note = CUT_SHORT.format(shown=len(kept), count=len(variants))
    return result | {"variants": [entry for entry in entries if entry["sku"] in kept], "note": note}


def search_result(found: Found) -> dict[str, Any]:
    result = {"read_as": found.corrections} if found.corrections else {}
    products = _fitting(map(_hit, found.hits), ROOM - _length(result))
    return {**result, "product_count": found.total, "products": products}


def _hit(hit: Hit) -> dict[str, Any]:
    entry = _heading(hit.product, BRIEF_DESCRIPTION)
    currency = entry.get("currency", "")
    entry |= _summary(hit.product.variants, currency, values=OPTION_VALUES, room=800)
    if hit.variants:
        available_first = sorted(hit.variants, key=lambda variant: not variant.available)[:MATCHING_VARIANTS]
        entry["matching_count"] = len(hit.variants)
        entry["matching_variants"] = _fitting((_variant(variant, currency) for variant in available_first), 2000)
    if hit.unmatched:
        entry["unmatched_words"] = [word[:40] for word in hit.unmatched]
    return entry


def _heading(product: ListedProduct, longest_description: int) -> dict[str, Any]:
    currencies = Counter(variant.currency for variant in product.variants if variant.price is not None)
    fields = {
        "id": product.id,
        "name": product.name,
        "description": shortened(product.description, longest_description),
        "url": product.url,
        "image_url": product.image_url,
        "currency": currencies.most_common(1)[0][0] if currencies else "",
    }
    return {name: text for name, text in fields.items() if text}


def _variant(variant: ListedVariant, usual_currency: str) -> dict[str, Any]:
    entry: dict[str, Any] = {"sku": variant.sku, "options": variant.options}
    if variant.price is not None:
        entry["price"] = str(variant.price)
        if variant.currency != usual_currency:
            entry["currency"] = variant.currency
    entry["available"] = variant.available
    return entry


def _summary(variants: Sequence[ListedVariant], currency: str, *, values: int, room: int) -> dict[str, Any]:
    """What stands in for a list of variants. The prices are of those that can be bought, if any can."""
    available = [variant for variant in variants if variant.available]
    summary: dict[str, Any] = {}
    if prices := [each.price for each in available or variants if each.price is not None and each.currency == currency]:
        summary["price"] = str(min(prices))
        if max(prices) > min(prices):
            summary["highest_price"] = str(max(prices))
    summary |= {"available": bool(available), "variant_count": len(variants), "available_count": len(available)}
    choices: dict[str, dict[str, None]] = {}
    for variant in variants:
        for name, value in variant.options.items():
            choices.setdefault(name, {})[value] = None
    if options := _fitting(((name, _first(list(texts), values)) for name, texts in choices.items()), room):
        summary["options"] = dict(options)
    for_sale = {pair for variant in available for pair in variant.options.items()}
    sold_out = [text for name, texts in options for text in texts if text != "…" and (name, text) not in for_sale]
    if available and sold_out:
        summary["sold_out_options"] = sold_out
    return summary


def _first(texts: list[str], most: int) -> list[str]:
    return texts if len(texts) <= most else [*texts[:most], "…"]


def _fitting(entries: Iterable[T], room: int) -> list[T]:
    """As many of the entries as fit into so many characters of JSON."""
    kept = []
    for entry in entries:
        if (length := _length(entry) + 1) <= room:
            kept.append(entry)
            room -= length
    return kept


def _length(value: Any) -> int:
    return len(msgspec.json.encode(value).decode())
