"""An order as the model reads it. Every figure that a customer will rely on is worked out here, and kept short."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from chatsite.lib.texts import ENGLISH, worded
from orders import rules
from orders.calculations.lines import Line, has_left
from orders.calculations.matching import Matcher
from orders.calculations.situation import Situation
from orders.calculations.tracking import tracking_url
from orders.data import AMOUNT_FIELDS, DATE_FIELDS, OrderData, ShipmentData, Units
from orders.data.items import plain_options
from orders.data.orders import PARCEL_DATE_FIELDS
from orders.models import OrderRequest
from orders.requests.action import Obstacle, action_of, kinds

Result = dict[str, Any]

LISTED_ITEMS, LISTED_REQUESTS = 50, 10
# The characters that each list may take, so that the whole stays within a result's limit.
_ROOM = {"items": 12_000, "shipments": 8_000, "refunds": 3_000, "requests": 5_000}
_AMOUNTS = [name for name in AMOUNT_FIELDS if name != "shipping_tax"]
_STATES = {"open": "waiting", "accepted": "waiting"}
_COUNTED_FROM = {"estimated_delivery": "estimated delivery", "shipped_at": "shipping", "placed_at": "the order date"}


def order_result(situation: Situation, time_zone: str, language: str = ENGLISH) -> Result:
    """The one-line address and the delivery note are left out: they are the customer's own, unchecked text."""
    order, lines = situation.order, situation.lines
    result = {"order_number": order.number, **filled(order, "status", *DATE_FIELDS)}
    result |= _parcels(situation, time_zone) | filled(order, *_AMOUNTS, "currency", "payment_method")
    if order.address and (address := order.address.short_parts):
        result["address"] = address
    items = [_item(situation, line) for line in lines]
    result |= _deadlines(situation, lines, items) | _possibilities(situation, lines, items)
    result["item_count"] = sum(item.quantity for item in order.items)
    result |= {"items": []} | _listed("items", items[:LISTED_ITEMS], len(lines))
    if order.refunds:
        result["refunded"] = sum(refund.amount for refund in order.refunds)
        result |= _refunds(order)
    return result | requests_result(situation.requests, time_zone, language) if situation.requests else result


def requests_result(requests: Sequence[OrderRequest], time_zone: str, language: str = ENGLISH) -> Result:
    """The latest requests, newest first. An order's card shows their `about` and `terms`, hence the language."""
    latest = (_request(request, ZoneInfo(time_zone), language) for request in requests[: -LISTED_REQUESTS - 1 : -1])
    return _listed("requests", latest, len(requests))


def filled(source: object, *names: str) -> Result:
    return {name: value for name in names if (value := getattr(source, name)) is not None and value != ""}


def _listed(name: str, entries: Iterable[Result], count: int) -> Result:
    """As many entries as there is room for, and the number of those left out."""
    kept, room = [], _ROOM[name]
    for entry in entries:
        if (room := room - len(msgspec.json.encode(entry))) < 0:
            break
        kept.append(entry)
    return ({name: kept} if kept else {}) | ({f"{name}_not_listed": count - len(kept)} if count > len(kept) else {})


def _parcels(situation: Situation, time_zone: str) -> Result:
    order, parcels = situation.order, situation.order.parcels
    if len(parcels) == 1:
        return _parcel(order, parcels[0], time_zone)
    if not parcels:
        return {}
    matcher = Matcher(order.items)
    entries = (
        {"status": parcel_status(order, parcel)}
        | _parcel(order, parcel, time_zone)
        | _contents(order, matcher, parcel.items)
        for parcel in parcels
    )
    return _listed("shipments", entries, len(parcels))


def _parcel(order: OrderData, parcel: ShipmentData, time_zone: str) -> Result:
    link = tracking_url(parcel, order.address, time_zone)
    return filled(parcel, *PARCEL_DATE_FIELDS, "carrier", "tracking_number") | ({"tracking_url": link} if link else {})


def parcel_status(order: OrderData, parcel: ShipmentData) -> str:
    if parcel.delivered_at or order.status == "delivered":
        return "delivered"
    return "shipped" if has_left(order, parcel) else "not_shipped"


def _refunds(order: OrderData) -> Result:
    matcher = Matcher(order.items)
    entries = (filled(each, "amount", "refunded_at") | _contents(order, matcher, each.items) for each in order.refunds)
    return _listed("refunds", entries, len(order.refunds))


def _contents(order: OrderData, matcher: Matcher, references: list[Units]) -> Result:
    if not references:
        return {}
    items = []
    for units in references[:LISTED_ITEMS]:
        named = order.items[found[0]] if (found := matcher.positions(units)) else units
        items.append({"name": named.label, "quantity": units.quantity})
    return {"items": items}


def _item(situation: Situation, line: Line) -> Result:
    item, status = line.item, situation.order.status
    entry = filled(item, "name", "sku", "quantity", "price")
    flags = {
        "sku": situation.sku_of(item),
        "options": plain_options(item.options),
        "discount": item.discount,
        "final_sale": rules.is_final_sale(situation.rules, item),
        "needs_no_shipping": not line.needs_parcel and status != "completed",
        "refunded": line.refunded if status != "refunded" else 0,
        "returned": line.returned,
    }
    entry |= {name: value for name, value in flags.items() if value}
    implied = item.quantity if status in ("shipped", "delivered", "returned") else 0
    if line.needs_parcel and line.shipped is not None and (line.shipped != implied or status == "partially_shipped"):
        entry["shipped"] = line.shipped
    return entry


def _deadlines(situation: Situation, lines: Sequence[Line], items: list[Result]) -> Result:
    """The last day for a return. If the items' days differ, each gets its own, and the order the next to come."""
    if situation.order.status not in ("shipped", "partially_shipped", "delivered"):
        return {}
    returnable = [
        (line, item)
        for line, item in zip(lines, items, strict=True)
        if line.shipped != 0 and not item.get("final_sale")
    ]
    own = (
        [(_deadline(situation, line), item) for line, item in returnable]
        if lines
        else [(_deadline(situation, None), {})]
    )
    name = "return_by" if situation.rules.return_days else "exchange_by"
    known = sorted((deadline for deadline, _ in own if deadline), key=lambda deadline: deadline[name])
    if not known:
        return {}
    if any(deadline != known[0] for deadline, _ in own):
        for deadline, item in own:
            item |= deadline
    return next((deadline for deadline in known if deadline[name] >= situation.today), known[-1])


def _deadline(situation: Situation, line: Line | None) -> Result:
    days, exchange_days = situation.rules.return_days, rules.exchange_days(situation.rules)
    if (start := situation.window_start(line)) is None:
        return {}
    deadline: Result = {}
    if days:
        deadline["return_by"] = last_day = start[0] + timedelta(days)
        if last_day >= situation.today:
            deadline["return_days_left"] = (last_day - situation.today).days
        if start[1] in _COUNTED_FROM:
            deadline["return_counted_from"] = _COUNTED_FROM[start[1]]
    if exchange_days not in (0, days):
        deadline["exchange_by"] = start[0] + timedelta(exchange_days)
    return deadline


def _possibilities(situation: Situation, lines: Sequence[Line], items: list[Result]) -> Result:
    """Which tools can be used, and why not the others. What holds for every item is said once, of the order."""
    of_order: Result = {}
    for action in kinds.values():
        if not action.is_in_look_ups:
            continue
        obstacle = action.obstacle(situation)
        if action.is_for_items and lines and not obstacle:
            each = [action.item_obstacle(situation, line) for line in lines]
            if len({found and found.in_brief for found in each}) > 1:
                for item, found in zip(items, each, strict=True):
                    _note(item, action.tool_name, found)
                continue
            obstacle = each[0]
        _note(of_order, action.tool_name, obstacle)
    return of_order


def _note(entry: Result, tool_name: str, obstacle: Obstacle | None) -> None:
    if obstacle:
        entry.setdefault("cannot", {})[tool_name] = obstacle.in_brief
    else:
        entry.setdefault("can", []).append(tool_name)


def _request(request: OrderRequest, zone: ZoneInfo, language: str) -> Result:
    action = action_of(request)
    entry = {
        "action": request.kind,
        "about": worded(action.subject, language),
        "state": _STATES.get(request.status, request.status),
        "asked_on": request.created_at.astimezone(zone).date(),
        "closed_on": request.closed_at and request.closed_at.astimezone(zone).date(),
        "terms": worded(action.terms, language) if request.status not in ("rejected", "replaced") else "",
        "answer": request.answer,
    }
    return {name: value for name, value in entry.items() if value}
