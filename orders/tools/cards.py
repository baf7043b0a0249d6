"""An order as the customer is shown it. A card is made from the look-up's result, so it says what the model read."""

import functools
from typing import Any

import msgspec

from orders.data import AMOUNT_FIELDS
from orders.data.orders import PARCEL_DATE_FIELDS, StoredOrder, StoredShipment
from orders.tools.results import Result, parcel_status

Card = dict[str, Any]

_UNSENT = ("awaiting_payment", "processing")
_ENDED = ("cancelled", "returned", "refunded")
_PARCEL = ("carrier", "tracking_number", "tracking_url", *PARCEL_DATE_FIELDS)
_RETURNS = ("return_by", "return_days_left", "return_counted_from", "exchange_by")
_NOT_LISTED = ("items_not_listed", "shipments_not_listed", "refunds_not_listed", "requests_not_listed")
_ORDER = ("order_number", "status", "placed_at", "item_count", "currency", "payment_method", "refunded")
_ITEM = ("name", "sku", "options", "quantity", "price", "discount", "final_sale", "shipped", "returned", "refunded")
_REQUEST = ("action", "about", "state", "asked_on", "closed_on", "terms", "answer")


def picked(source: Result, *names: str) -> Card:
    """The fields of these names that are there, named as the chat API names its own."""
    return {_camel_case(name): source[name] for name in names if name in source}


@functools.cache
def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.capitalize, rest))


def of_order(order: Result) -> list[Card]:
    parcels = order.get("shipments") or _only_parcel(order)
    card = {
        "kind": "order",
        "id": order["order_number"],
        **picked(order, *_ORDER, *AMOUNT_FIELDS, *_RETURNS, *_NOT_LISTED),
        "progress": _progress(order, parcels),
        "shipments": [_parcel(order, parcel) for parcel in parcels],
        "items": [picked(item, *_ITEM, *_RETURNS) for item in order["items"]],
        "refunds": [picked(refund, "amount", "refunded_at", "items") for refund in order.get("refunds", ())],
        "requests": [picked(request, *_REQUEST) for request in order.get("requests", ())],
    }
    return [card]


def _parcel(order: Result, parcel: Result) -> Card:
    card = picked(parcel, "status", *_PARCEL, "items")
    if order["status"] in _ENDED:  # Shops leave the estimate in place when an order is called off.
        card.pop("estimatedDelivery", None)
    return card


def _only_parcel(order: Result) -> list[Result]:
    """A result gives an only parcel among the order's own fields. An estimate alone is no parcel."""
    fields = {name: order[name] for name in _PARCEL if name in order}
    if not fields.keys() - {"estimated_delivery"} or not _needs_parcel(order):
        return []
    status = parcel_status(StoredOrder("", status=order["status"]), msgspec.convert(fields, StoredShipment))
    return [{"status": status, **fields}]


def _needs_parcel(order: Result) -> bool:
    if order["status"] == "completed":
        return False
    items = order["items"]
    return not items or "items_not_listed" in order or not all(item.get("needs_no_shipping") for item in items)


def _progress(order: Result, parcels: list[Result]) -> list[Card]:
    """The steps of the order's way. One is `done` only if the status or a recorded date says so."""
    status = order["status"]
    steps = [_step("placed", "done", order.get("placed_at"))]
    if status in _ENDED:
        reached = [(name, _latest(parcels, f"{name}_at")) for name in ("shipped", "delivered")]
        return [*steps, *(_step(name, "done", day) for name, day in reached if day), _step(status, "ended")]
    if status == "awaiting_payment":
        steps.append(_step("paid", "upcoming"))
    if not _needs_parcel(order):
        return [*steps, _step("completed", "upcoming" if status in _UNSENT else "done")]
    estimate = order.get("estimated_delivery")
    # A status can be behind the parcels, as it is until cash on delivery is paid.
    if status in _UNSENT and all(parcel["status"] == "not_shipped" for parcel in parcels):
        return [*steps, _step("shipped", "upcoming"), _step("delivered", "upcoming", estimate=estimate)]
    if _is_more_to_come(order, parcels):
        # A date of one parcel would be taken for that of the whole order.
        return [*steps, _step("shipped", "partial"), _delivery(parcels, "upcoming", None)]
    steps.append(_step("shipped", "done", _latest(parcels, "shipped_at") or order.get("shipped_at")))
    delivered_at = _latest(parcels, "delivered_at")
    if status == "delivered" or delivered_at and "shipments_not_listed" not in order:
        return [*steps, _step("delivered", "done", delivered_at or order.get("delivered_at"))]
    # Many shops never record a delivery, so the parcel may well have arrived.
    return [*steps, _delivery(parcels, "unknown", _latest(parcels, "estimated_delivery") or estimate)]


def _is_more_to_come(order: Result, parcels: list[Result]) -> bool:
    """Whether some of an order is known to be unsent. Some shops say `shipped` as soon as the first parcel has left."""
    if order["status"] == "partially_shipped" or any(parcel["status"] == "not_shipped" for parcel in parcels):
        return True
    items = [item for item in order["items"] if not item.get("needs_no_shipping")]
    if order["status"] == "delivered" or not any("shipped" in item for item in items):
        return False
    # An item has no count of its own where the status implies it.
    counted = items if order["status"] in _UNSENT else [item for item in items if "shipped" in item]
    return any(item.get("shipped", 0) + item.get("refunded", 0) < item["quantity"] for item in counted)


def _delivery(parcels: list[Result], otherwise: str, estimate: str | None) -> Card:
    if any(parcel["status"] == "delivered" for parcel in parcels):
        return _step("delivered", "partial")
    return _step("delivered", otherwise, estimate=estimate)


def _latest(parcels: list[Result], name: str) -> str | None:
    """The last of the parcels' dates, if each has one."""
    days = [parcel.get(name, "") for parcel in parcels]
    return max(days) if days and all(days) else None


def _step(name: str, state: str, day: str | None = None, *, estimate: str | None = None) -> Card:
    dates = {"date": day, "estimate": estimate}
    return {"step": name, "state": state} | {key: value for key, value in dates.items() if value}
