"""An order together with everything that decides what can be done with it."""

from collections.abc import Hashable, Sequence, Set
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from django.utils.functional import cached_property

from orders.calculations.lines import Line, has_left, lines_of
from orders.calculations.matching import Matcher
from orders.data import ItemData, OrderData, ShipmentData, Units
from orders.models import OrderRequest, ShopRules

Status = OrderRequest.Status

USUAL_TRANSIT = timedelta(days=5)
"""When a parcel is taken to have arrived, if its source gives neither a delivery nor an estimate."""

_STARTS = ShopRules.Start.values


@dataclass
class Situation:
    order: OrderData
    rules: ShopRules
    today: date
    """In the shop's time zone."""
    requests: Sequence[OrderRequest] = ()
    """All that were made on the order, oldest first."""
    swappable: Set[str] = frozenset()
    """The SKUs of the items for which the catalogue has another variant available."""
    read_at: datetime | None = None
    """When the order was read from another system. It may not yet show a request that was done after that."""
    links: Sequence[tuple[ItemData, str]] = ()
    """The items without a SKU that can be swapped, each with the SKU that the catalogue has for it."""

    def sku_of(self, item: ItemData) -> str:
        return item.sku or self._linked_skus.get(_description(item), "")

    def is_swappable(self, item: ItemData) -> bool:
        return item.sku in self.swappable if item.sku else bool(self.sku_of(item))

    @cached_property
    def _linked_skus(self) -> dict[Hashable, str]:
        return {_description(item): sku for item, sku in self.links}

    @cached_property
    def under_way(self) -> list[OrderRequest]:
        """The requests that may still change the order, or have done so since it was read."""
        return [
            request
            for request in self.requests
            if request.closed_at is None
            or (request.status == Status.DONE and self.read_at and request.closed_at >= self.read_at)
        ]

    @cached_property
    def standing(self) -> list[OrderRequest]:
        """The requests that are under way or done."""
        return [request for request in self.requests if request.status not in (Status.REJECTED, Status.REPLACED)]

    @property
    def has_exchanges(self) -> bool:
        return any(item.new and item.is_sent_back for request in self.standing for item in request.items)

    @property
    def characters(self) -> int:
        """Roughly its size as text, which says whether work on it is too long for the event loop."""
        order = self.order
        in_parcels = sum(len(parcel.items) for parcel in order.shipments)
        in_refunds = sum(len(refund.items) for refund in order.refunds)
        return 100 * (len(order.items) + in_parcels + in_refunds + len(self.requests))

    @cached_property
    def has_begun_shipping(self) -> bool:
        """Whether a parcel or an item has left, whatever the order's status says."""
        order = self.order
        return any(has_left(order, parcel) for parcel in order.shipments) or any(line.shipped for line in self.lines)

    @cached_property
    def lines(self) -> list[Line]:
        done = [request for request in self.standing if request not in self.under_way]
        return lines_of(self.order, self.under_way, done)

    def lines_of_item(self, units: Units) -> list[Line]:
        """The lines that a request's item refers to. There are none if the order no longer has it."""
        return [self.lines[position] for position in self._matcher.positions(units)]

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher([line.item for line in self.lines])

    def under_way_of(self, kind: str) -> list[OrderRequest]:
        return [request for request in self.under_way if request.kind == kind]

    def requests_to_send_back(self, line: Line) -> list[OrderRequest]:
        """The returns and exchanges that are under way or done, and hold some of this item."""
        return [request for request in self.standing if request.pk in line.request_keys]

    def window_start(self, line: Line | None) -> tuple[date, str] | None:
        """The day from which an item's returns count, and the name of that date. With no line, the order's."""
        return self._latest_start(line.parcels) if line and line.parcels else self._start_of_order

    @cached_property
    def _start_of_order(self) -> tuple[date, str] | None:
        return self._latest_start(self._sent_parcels) if self._sent_parcels else self._start(None)

    def _latest_start(self, parcels: list[ShipmentData]) -> tuple[date, str] | None:
        return max(filter(None, map(self._start, parcels)), default=None)

    def _start(self, parcel: ShipmentData | None) -> tuple[date, str] | None:
        order = self.order
        for name in ("delivered_at", *_STARTS[_STARTS.index(self.rules.return_days_from) :]):
            is_of_another_parcel = name == "delivered_at" and len(order.shipments) > 1 and order.status != "delivered"
            if day := getattr(parcel, name, None) or (None if is_of_another_parcel else getattr(order, name)):
                return day, name
        return None

    def last_day(self, line: Line | None, days: int) -> date | None:
        """The last day of a window of this length, if the order has a date to count from."""
        start = self.window_start(line)
        return start and start[0] + timedelta(days)

    def has_arrived(self, line: Line) -> bool:
        """Whether an item that was sent is with the customer. Most order exports never record a delivery."""
        if self.order.status in ("delivered", "returned"):
            return True
        parcels = line.parcels or self._sent_parcels or [ShipmentData(estimated_delivery=self.order.estimated_delivery)]
        return any(map(self._has_arrived, parcels))

    def _has_arrived(self, parcel: ShipmentData) -> bool:
        if parcel.delivered_at:
            return True
        if parcel.estimated_delivery:
            return parcel.estimated_delivery < self.today
        sent = parcel.shipped_at or self.order.shipped_at or self.order.placed_at
        return bool(sent and sent + USUAL_TRANSIT <= self.today)

    @cached_property
    def _sent_parcels(self) -> list[ShipmentData]:
        parcels = self.order.parcels
        return [parcel for parcel in parcels if has_left(self.order, parcel)] or parcels


def _description(item: ItemData) -> Hashable:
    return item.name, frozenset((item.options or {}).items())
