"""Giving each variant of a file a SKU of its own. Shopify lets variants have none, or share one."""

from collections import defaultdict

from orders.data.products import VariantData
from orders.files.products.layout import Draft, Offer, ProductLayout
from orders.files.tables.cells import FileFault


def make_distinct(layout: ProductLayout) -> None:
    """Raises `FileFault` if two rows cannot be told apart."""
    holders: dict[str, list[tuple[Draft, Offer]]] = defaultdict(list)
    for draft in layout.drafts.values():
        for offer in draft.offers:
            if offer.has_sku:
                holders[offer.variant.sku].append((draft, offer))
            elif offer.variant.listed:
                layout.notes["without_sku"] += 1
    if layout.allows_repeated_skus:
        for sku, sharing in holders.items():
            if len(sharing) > 1:
                layout.notes["shared_sku"] += _give_up(sku, sharing)
    first: dict[str, Offer] = {}
    for draft in layout.drafts.values():
        for offer in draft.offers:
            if (earlier := first.setdefault(offer.variant.sku, offer)) is not offer:
                cause = f"{offer.variant.sku!r} is given twice" if offer.has_sku else "the variant is given twice"
                raise FileFault(f"{offer.row}, column {layout.column['sku']}: {cause}. {earlier.row} has it too.")


def _give_up(sku: str, sharing: list[tuple[Draft, Offer]]) -> int:
    """Give the variants other codes, and return how many. The only one on sale keeps the SKU, as beside a draft copy.

    If several are on sale, an order's SKU does not say which was bought. It may still say which product.
    """
    on_sale = [pair for pair in sharing if pair[0].fields.get("listed") is not False and pair[1].variant.listed]
    keeper = on_sale[0][1] if len(on_sale) == 1 else None
    for _, offer in sharing:
        if offer is not keeper:
            offer.variant.sku, offer.has_sku = offer.stand_in, False
    draft, first = (on_sale or sharing)[0]
    is_free = not keeper and all(offer.stand_in != sku for _, offer in sharing)
    if is_free and all(other is draft for other, _ in on_sale):
        draft.offers.append(Offer(first.row, VariantData(sku, {}, listed=False), sku, has_sku=True))
    return len(sharing) - bool(keeper)
