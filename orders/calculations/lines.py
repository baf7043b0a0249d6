"""What has become of each item of an order: how many units were sent, refunded, returned or asked about."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from orders.calculations.matching import Matcher
from orders.data import ItemData, OrderData, ShipmentData
from orders.models import OrderRequest

_SENT_WHOLE = ("shipped", "delivered", "returned")
_COUNTS = ("shipped_quantity", "refunded_quantity", "returned_quantity")


@dataclass(slots=True)
class Line:
    """One item of an order, with counts of its units."""

    item: ItemData
    position: int
    shipped: int | None = None
    """`None` if only a part of the order has shipped, and its source does not say which."""
    parcels: list[ShipmentData] = field(default_factory=list)
    """Those that are known to hold some of it."""
    refunded: int = 0
    returned: int = 0
    returned_on_request: int = 0
    """Units in returns and exchanges that are done."""
    asked_back: int = 0
    """Units in returns and exchanges that are under way or done."""
    request_keys: set[int] = field(default_factory=set)
    """The keys of those returns and exchanges."""
    gone_otherwise: int = 0
    being_changed: int = 0

    @property
    def needs_parcel(self) -> bool:
        return self.item.requires_shipping is not False

    @property
    def came_back(self) -> int:
        """The units that were sent, and then refunded or returned. A refund is put down to unsent units first."""
        unsent = 0 if self.shipped is None else self.item.quantity - self.shipped
        return max(self.refunded - unsent, self.returned)

    @property
    def gone(self) -> int:
        """The units that were sent, and that the customer has given back or asked to.

        A refund may be for a request of ours, so the two are not added.
        """
        return max(self.came_back, self.gone_otherwise + self.asked_back)

    @property
    def with_customer(self) -> int:
        """The units that could still be sent back."""
        return max(0, (self.item.quantity if self.shipped is None else self.shipped) - self.gone)

    @property
    def is_all_back(self) -> bool:
        """Whether every unit that was sent has come back or been refunded, with no request still open for one."""
        sent = self.item.quantity if self.shipped is None else self.shipped
        return max(self.came_back, self.gone_otherwise + self.returned_on_request) >= sent

    @property
    def unsent(self) -> int:
        """The units that are still to be sent as they were ordered."""
        return max(0, self.item.quantity - (self.shipped or 0) - self.refunded - self.being_changed)


def lines_of(order: OrderData, under_way: Sequence[OrderRequest], done: Sequence[OrderRequest]) -> list[Line]:
    lines = [Line(item, position) for position, item in enumerate(_merged(order.items))]
    if order.shipments or order.refunds or under_way or done:
        matcher = Matcher([line.item for line in lines])
        _count_parcels(order, lines, matcher)
        for line, count in zip(lines, matcher.spread(u for each in order.refunds for u in each.items), strict=True):
            line.refunded = count
        _count_requests(lines, matcher, under_way, done)
    for line in lines:
        item = line.item
        line.shipped = _shipped(order, line)
        refunded = item.quantity if order.status == "refunded" else max(line.refunded, item.refunded_quantity or 0)
        line.refunded = min(item.quantity, refunded)
        if line.returned:  # What had gone before our requests, and no refund explains, was returned too.
            line.returned += max(0, line.gone_otherwise - line.refunded)
        line.returned = min(item.quantity, max(line.returned, item.returned_quantity or 0))
    # One that was taken out of the order was needed only so that its refund is not put down to another.
    return [line for line in lines if line.item.quantity] or lines


def line_key(item: ItemData) -> Hashable:
    """Items with the same key differ only in their quantities."""
    options, is_counted = frozenset((item.options or {}).items()), item.shipped_quantity is not None
    return item.name, item.sku, item.price, bool(item.final_sale), item.requires_shipping, options, is_counted


def _merged(items: Sequence[ItemData]) -> list[ItemData]:
    """Join the items that are alike, since nobody could say which is meant. Those with no units come last."""
    alike: dict[Hashable, ItemData] = {}
    for item in items:
        key = line_key(item)
        if first := alike.get(key):
            sums = {
                name: (getattr(first, name) or 0) + (getattr(item, name) or 0)
                for name in (*_COUNTS, "discount")
                if getattr(first, name) is not None or getattr(item, name) is not None
            }
            item = replace(first, given_quantity=first.quantity + item.quantity, **sums)
        alike[key] = item
    return sorted(alike.values(), key=lambda item: not item.quantity)


def _count_parcels(order: OrderData, lines: list[Line], matcher: Matcher) -> None:
    parcels = [parcel for parcel in order.parcels if has_left(order, parcel)] if order.shipments else []
    for parcel in parcels:
        for position in {position for units in parcel.items for position in matcher.positions(units)}:
            lines[position].parcels.append(parcel)
    listed = [units for parcel in parcels for units in parcel.items]
    # If a parcel holds something unnamed, any of the other items may be in it.
    is_all_known = bool(parcels) and all(parcel.items for parcel in parcels) and all(map(matcher.positions, listed))
    for line, count in zip(lines, matcher.spread(listed), strict=True):
        if is_all_known or count == line.item.quantity:
            line.shipped = count


def has_left(order: OrderData, parcel: ShipmentData) -> bool:
    """Whether a parcel is on its way or there. Some shops list one as soon as it is planned."""
    if parcel.shipped_at or parcel.delivered_at or order.status in _SENT_WHOLE:
        return True
    return order.status in ("partially_shipped", "refunded") and bool(parcel.tracking_number or parcel.tracking_url)


def _shipped(order: OrderData, line: Line) -> int | None:
    item = line.item
    if not line.needs_parcel:
        return 0
    if item.shipped_quantity is not None:
        return min(item.quantity, item.shipped_quantity)
    if line.shipped is not None:
        return line.shipped
    if order.status in _SENT_WHOLE:
        return item.quantity
    return None if order.status in ("partially_shipped", "refunded") else 0


def _count_requests(
    lines: list[Line], matcher: Matcher, under_way: Sequence[OrderRequest], done: Sequence[OrderRequest]
) -> None:
    sent_back = [(request, item) for request in (*under_way, *done) for item in request.items if item.is_sent_back]
    asked_back = matcher.spread(item for _, item in sent_back)
    finished = [(request, item) for request, item in sent_back if request in done]
    returned_on_request = matcher.spread(item for _, item in finished)
    # A backend's "done" means that it has started the return. Its order says when the units are back.
    returned = matcher.spread(item for request, item in finished if request.closed_by != OrderRequest.BY_THE_SHOP)
    being_changed = matcher.spread(item for request in under_way for item in request.items if not item.is_sent_back)
    for position, line in enumerate(lines):
        line.asked_back = asked_back[position]
        line.returned_on_request = returned_on_request[position]
        line.returned = returned[position]
        line.being_changed = being_changed[position]
    for request, item in sent_back:
        alike = [lines[position] for position in matcher.positions(item)]
        for line in alike:
            line.request_keys.add(request.pk)
        for line in alike[:1]:
            line.gone_otherwise = max(line.gone_otherwise, item.gone_otherwise)
