"""The look-ups' results as sentences, written by code and so always true."""

from typing import Any

from chatsite.lib.text import link_target
from orders.data.items import label
from orders.requests.wording import describe_request
from orders.wording import STATUSES, amount, counted, day

_UNDER_WAY = ("awaiting_payment", "processing", "partially_shipped", "shipped")


def describe_order(order: dict[str, Any]) -> str:
    number, status, currency = order["order_number"], order["status"], order.get("currency")
    when = order.get({"shipped": "shipped_at", "delivered": "delivered_at"}.get(status, ""))
    opening = f"Order **{number}** {STATUSES[status]}"
    sentences = [f"{opening.replace('** has ', '** was ')} on {day(when)}." if when else f"{opening}."]
    if not when and "placed_at" in order:
        sentences.append(f"It was placed on {day(order['placed_at'])}.")
    sentences += _about_parcel(order, is_under_way=status in _UNDER_WAY)
    if order.get("refunded"):
        sentences.append(f"{amount(order['refunded'], currency)} has been refunded.")
    can_return = any("start_return" in each.get("can", ()) for each in (order, *order["items"]))
    if status == "delivered" and "return_days_left" in order and can_return:
        sentences.append(f"You can start a return until {day(order['return_by'])}.")
    requests = [describe_request(request, number) for request in order.get("requests", ())]
    parcels = [_parcel_line(position, parcel) for position, parcel in enumerate(order.get("shipments", ()), 1)]
    contents = [counted(order["item_count"], "item")] if order["items"] else []
    if "total" in order:
        contents.append(f"a total of {amount(order['total'], currency)}")
    items = "".join(f"\n- {_item_line(item)}" for item in order["items"])
    ending = f":\n{items}" if items else "."
    holds = f"It has {' and '.join(contents)}{ending}" if contents else ""
    return "\n\n".join(filter(None, [" ".join(sentences), *requests, "\n".join(parcels), holds]))


def describe_orders(listing: dict[str, Any]) -> str:
    orders, count = listing["orders"], listing["order_count"]
    notes = [describe_request(request, "") for request in listing.get("requests", ())]
    note = "".join(f"\n\n{text}" for text in [*notes, listing.get("note")] if text)
    if not orders:
        return f"There are no orders on this account.{note}"
    lines = ""
    for order in orders:
        placed = f", placed on {day(order['placed_at'])}," if "placed_at" in order else ""
        names = [*order.get("item_names", ()), *(["…"] if "more_items" in order else [])]
        holds = f" ({', '.join(names)})" if names else ""
        lines += f"\n- **{order['order_number']}**{placed} {STATUSES[order['status']]}{holds}"
    return f"You have {counted(count, 'order')}{':' if count == len(orders) else '. The latest are:'}\n{lines}{note}"


def _about_parcel(parcel: dict[str, Any], *, is_under_way: bool) -> list[str]:
    sentences = []
    if is_under_way and "estimated_delivery" in parcel:
        sentences.append(f"The estimated delivery date is {day(parcel['estimated_delivery'])}.")
    if "carrier" in parcel:
        sentences.append(f"The carrier is {parcel['carrier']}.")
    if "tracking_number" in parcel:
        sentences.append(f"The tracking number is `{parcel['tracking_number']}`.")
    if is_under_way and "tracking_url" in parcel:
        sentences.append(f"[Track the parcel]({link_target(parcel['tracking_url'])})")
    return sentences


def _parcel_line(position: int, parcel: dict[str, Any]) -> str:
    status = parcel["status"]
    when = parcel.get({"shipped": "shipped_at", "delivered": "delivered_at"}.get(status, ""))
    state = "has not shipped yet" if status == "not_shipped" else f"was {status}{f' on {day(when)}' if when else ''}"
    items = ", ".join(map(_item_line, parcel.get("items", ())))
    opening = f"- Parcel {position}{f' ({items})' if items else ''} {state}."
    return " ".join([opening, *_about_parcel(parcel, is_under_way=status != "delivered")])


def _item_line(item: dict[str, Any]) -> str:
    return f"{item['quantity']} × {label(item['name'], item.get('options', {}))}"
