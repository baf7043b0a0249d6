"""Finds the items of an order that a parcel, a refund or a request refers to."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from orders.data import ItemData, Units


class Matcher:
    """Matches as exactly as it can, since variants may share a name, and in some shops a SKU."""

    def __init__(self, items: Sequence[ItemData]) -> None:
        self._items = items
        self._positions: dict[Hashable, list[int]] = defaultdict(list)
        for position, item in enumerate(items):
            for key in (*_exact_keys(item), ("name", _folded(item.name), bool(item.sku))):
                self._positions[key].append(position)

    def positions(self, units: Units) -> list[int]:
        for key in _exact_keys(units):
            if key in self._positions:
                return self._positions[key]
        # An item with another SKU is another variant, whatever its name.
        with_sku = [] if units.sku else self._positions.get(("name", _folded(units.name), True), [])
        return sorted(with_sku + self._positions.get(("name", _folded(units.name), False), []))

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
    both, sku = _folded(f"{item.name} {item.sku}"), _folded(item.sku)
    yield "name and SKU", both, options
    if sku:
        yield "SKU", sku, options
    yield "name and SKU", both
    if sku:
        yield "SKU", sku


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
