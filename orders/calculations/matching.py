"""Finds the items of an order that a parcel, a refund or a request refers to."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from orders.data import AskedItem, ItemData, Units


class Matcher:
    """Matches as exactly as it can, since variants may share a name, and in some shops a SKU."""

    def __init__(self, items: Sequence[ItemData]) -> None:
        self._items = items
        self._positions: dict[Hashable, list[int]] = defaultdict(list)
        for position, item in enumerate(items):
            for key in (*_exact_keys(item), ("name", folded(item.name), bool(item.sku))):
                self._positions[key].append(position)

    def positions(self, units: Units) -> list[int]:
        """The items that match, the likeliest first."""
        found = self._alike(units)
        if len(found) > 1 and isinstance(units, AskedItem):
            price, position = units.price, units.position
            return sorted(found, key=lambda each: (self._items[each].price != price, each != position))
        return found

    def _alike(self, units: Units) -> list[int]:
        for key in _exact_keys(units):
            if key in self._positions:
                return self._positions[key]
        # An item with another SKU is another variant, whatever its name.
        with_sku = [] if units.sku else self._positions.get(("name", folded(units.name), True), [])
        return sorted(with_sku + self._positions.get(("name", folded(units.name), False), []))

    def spread(self, references: Iterable[Units]) -> list[int]:
        """How many units of each item these are. Items that match alike are filled in their order."""
        counts = [0] * len(self._items)
        for units in references:
            left = units.quantity
            for position in self.positions(units):
                taken = min(left, self._items[position].quantity - counts[position])
                counts[position] += taken
                if not (left := left - taken):
                    break
        return counts


def _exact_keys(item: ItemData | Units) -> Iterator[Hashable]:
    options = frozenset((item.options or {}).items())
    both, sku = folded(f"{item.name} {item.sku}"), folded(item.sku)
    yield "name and SKU", both, options
    if sku:
        yield "SKU", sku, options
    yield "name and SKU", both
    if sku:
        yield "SKU", sku


def folded(text: str) -> str:
    """The text without what differs between two ways of typing it: case, spaces and Unicode forms."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
