"""What the order tools' results establish, for the fact check."""

import re
from datetime import date
from decimal import Decimal
from typing import Any

from agents.facts import Facts, Part, Record
from orders.data.items import label
from orders.requests.action import kinds

Result = dict[str, Any]

_DATES = {
    "placed": "placed_at",
    "shipped": "shipped_at",
    "estimated": "estimated_delivery",
    "delivered": "delivered_at",
    "ended": "refunded_at",
}
_AMOUNTS = {"subtotal": "subtotal", "shipping": "shipping_cost", "tax": "tax", "discount": "discount"}
_SENT = {"shipped", "fully shipped", "was processing", "was in transit"}
_KEPT = {"paid", "not returned"}
_ON_THE_WAY = frozenset({"shipped", "in transit", "delivered"})

# For each status: its state now, what else may be said of it, and what it would be false to deny.
_STATES: dict[str, tuple[set[str], set[str], set[str]]] = {
    "awaiting_payment": ({"awaiting payment"}, {"not shipped", "not returned"}, set()),
    "processing": ({"processing"}, {"not shipped", *_KEPT}, {"paid"}),
    "partially_shipped": ({"partly shipped", "in transit", "processing"}, {"shipped", *_KEPT}, set()),
    "shipped": ({"shipped", "fully shipped", "in transit"}, _SENT | _KEPT, {"shipped", "in transit"}),
    "delivered": ({"delivered"}, _SENT | _KEPT, {"shipped", "delivered"}),
    "completed": ({"completed"}, {"not shipped", *_KEPT}, set()),
    "cancelled": ({"cancelled"}, {"not shipped", *_KEPT}, {"cancelled"}),
    "returned": ({"returned"}, {"paid", "delivered", "return opened", *_SENT}, {"returned", "shipped"}),
    "refunded": ({"refunded"}, _KEPT, {"refunded"}),
}
_PARCEL_STATES = {
    "not_shipped": {"processing"},
    "shipped": {"shipped", "in transit"},
    "delivered": {"shipped", "delivered", "was in transit"},
}


def of_order(result: Result) -> Facts:
    """The facts in a look-up's result, a refusal, or the news of a request, which may lack even the status."""
    if "error" in result:
        return _of_refusal(result)
    requests = result.get("requests", [])
    details = _requests(requests)
    if "items" in result:
        details |= _parcels(result) | _refunds(result) | _deadlines(result)
    # Without a request, "it is still waiting" is about something else.
    details["waiting"] = _in_states(set() if requests else {"waiting"})
    return Facts([_record(result, details)], text=_texts(requests), earlier_actions=_done_before(requests))


def of_listing(result: Result) -> Facts:
    requests = result.get("requests", [])
    days = [request[name] for request in requests for name in ("asked_on", "closed_on") if name in request]
    return Facts(
        [_record(order, _item_names(order)) for order in result.get("orders", ())],
        counts={"orders": result["order_count"]} if "order_count" in result else {},
        text="\n".join([_texts(requests), *days]),
        earlier_actions=_done_before(requests),
        states={state for request in requests for state in _request_states(request["action"], request["state"])},
    )


def of_action(result: Result) -> Facts:
    """The facts in an action's result. If it was only requested, the reply may not say that it was done."""
    if "error" in result:
        return _of_refusal(result)
    kind, is_done = result["action"], result["outcome"] == "done"
    request = {**result, "state": "done" if is_done else "waiting"}
    actions = {kind if is_done else "request"}
    if "order_number" not in result:
        return Facts(actions=actions, states=_request_states(kind, request["state"]))
    amounts = {role: abs(Decimal(amount)) for role, amount in result.get("amounts", {}).items()}
    if kind == "change_items" and "price_difference" in amounts:
        amounts["change_of_total"] = Decimal(result["amounts"]["price_difference"])
    # This stays true whatever a later look-up says of the request.
    lasting = Record("", states={f"{kind} opened"} if is_done else set(), amounts=amounts)
    details = _requests([request]) | {f"{kind} of {result.get('about', '')}": lasting}
    return Facts([_record(result, details)], actions, text=_texts([request]))


def _of_refusal(result: Result) -> Facts:
    is_repeat = result["error"] == "already_requested"
    states = _request_states(result.get("action", ""), "waiting") if is_repeat else {"request rejected"}
    text = result.get("message", "")
    if "status" not in result:
        return Facts(text=text, states=states)
    # A look-up replaces this, since it knows more of the requests.
    record = _record(result, {"waiting": _in_states(states)})
    return Facts([record], text=text, earlier_actions={"request"} if is_repeat else set())


def _record(order: Result, details: dict[str, Record]) -> Record:
    current, earlier, must_not_deny = _order_states(order) if "status" in order else (set(), set(), set())
    codes = {"payment": order.get("payment_method"), **order.get("address", {})}
    return Record(
        order["order_number"],
        states=current | earlier,
        current=current,
        must_not_deny=must_not_deny,
        dates=_dates(order),
        codes=_tracking(order) | {kind: text for kind, text in codes.items() if text},
        names=_carrier(order),
        total=Decimal(order["total"]) if "total" in order else None,
        currency=order.get("currency", ""),
        parts=[_part(order, item) for item in order.get("items", ())],
        amounts={role: Decimal(order[field]) for role, field in _AMOUNTS.items() if field in order},
        details=details,
    )


def _order_states(order: Result) -> tuple[set[str], set[str], set[str]]:
    status, parcels = order["status"], order.get("shipments", ())
    current, earlier, must_not_deny = _STATES[status]
    has_arrived = all(parcel["status"] == "delivered" for parcel in parcels) if parcels else "delivered_at" in order
    if has_arrived and status != "partially_shipped":
        earlier, must_not_deny = earlier | {"delivered", *_SENT}, must_not_deny | {"delivered", "shipped"}
    elif status in ("refunded", "cancelled") and ("shipped_at" in order or "tracking_number" in order):
        earlier = earlier | _SENT
    items = order.get("items", ())
    if any(item["shipped"] + item.get("refunded", 0) < item["quantity"] for item in items if "shipped" in item):
        current, earlier = current - {"fully shipped"}, earlier - {"fully shipped"}
    if "shipped" in earlier and any(item["shipped"] < item["quantity"] for item in items if "shipped" in item):
        earlier = earlier | {"partly shipped"}
    if "refunded" in order and "total" in order and Decimal(order["refunded"]) >= Decimal(order["total"]):
        earlier = earlier | {"refunded"}
    return current, earlier, must_not_deny


def _in_states(states: set[str], **fields: Any) -> Record:
    return Record("", states=states, current=states, **fields)


def _dates(source: Result) -> dict[str, date]:
    return {role: date.fromisoformat(source[field]) for role, field in _DATES.items() if field in source}


def _tracking(parcel: Result) -> dict[str, str]:
    link = " ".join(re.findall(r"[A-Z0-9]{8,}", parcel.get("tracking_url", "")))
    return {kind: text for kind, text in (("tracking", parcel.get("tracking_number")), ("link", link)) if text}


def _carrier(parcel: Result) -> dict[str, str]:
    return {"carrier": parcel["carrier"]} if "carrier" in parcel else {}


def _item_names(order: Result) -> dict[str, Record]:
    """A listing names items without their quantities. A figure in such a name is no count or order number."""
    return {"item names": Record("", codes={name: name for name in order.get("item_names", ())})}


def _parcels(order: Result) -> dict[str, Record]:
    parcels = {
        f"parcel {position}": _in_states(
            _PARCEL_STATES[parcel["status"]],
            dates=_dates(parcel),
            codes=_tracking(parcel),
            names=_carrier(parcel),
            parts=[Part(item["name"], item["quantity"]) for item in parcel.get("items", ())],
        )
        for position, parcel in enumerate(order.get("shipments", ()))
    }
    return parcels or ({"parcel 0": _in_states(_PARCEL_STATES["delivered"])} if "delivered_at" in order else {})


def _refunds(order: Result) -> dict[str, Record]:
    items, requests = order.get("items", ()), order.get("requests", ())
    states = {state for state in ("refunded", "returned") if state in order or any(state in item for item in items)}
    # While a return waits, "you have not been refunded" is about that.
    is_more_due = any(request["state"] == "waiting" for request in requests)
    refunds = {
        "refunds": _in_states(
            states,
            must_not_deny=set() if is_more_due else states & {"refunded"},
            amounts=_refunded(order["refunded"]) if "refunded" in order else {},
        )
    }
    if "refunded" in order and "total" in order:
        refunds["net"] = Record("", amounts={"net": Decimal(order["total"]) - Decimal(order["refunded"])})
    for position, refund in enumerate(order.get("refunds", ())):
        refunds[f"refund {position}"] = Record("", dates=_dates(refund), amounts=_refunded(refund["amount"]))
    return refunds


def _refunded(amount: str) -> dict[str, Decimal]:
    return {"refunded": Decimal(amount)}


def _deadlines(order: Result) -> dict[str, Record]:
    sources = [order, *order.get("items", ())]
    days = {source[name] for source in sources for name in ("return_by", "exchange_by") if name in source}
    return {f"deadline {day}": Record("", dates={"deadline": date.fromisoformat(day)}) for day in days}


def _requests(requests: list[Result]) -> dict[str, Record]:
    """A look-up lists the newest first, so that it replaces what the action's own result said."""
    details: dict[str, Record] = {}
    counts = dict.fromkeys(kinds, 0)
    for request in requests:
        kind = request["action"]
        key = f"{kind} {counts[kind]}"
        counts[kind] += 1
        # What staff are asked in free text is the customer's word, and proves nothing.
        about = "" if kinds[kind].is_only_for_staff else request.get("about", "")
        details[key] = _in_states(_request_states(kind, request["state"]), codes={"about": about} if about else {})
        for name in ("asked_on", "closed_on"):
            if name in request:
                details[f"{key} {name}"] = Record("", dates={"requested": date.fromisoformat(request[name])})
    return details


def _request_states(kind: str, state: str) -> set[str]:
    states = {f"{kind} requested", f"request {state}"}
    if state in ("waiting", "unknown"):
        states |= {"waiting", "request waiting", f"{kind} waiting"}
    return states | ({f"{kind} opened"} if state == "done" else set())


def _done_before(requests: list[Result]) -> set[str]:
    newest = {request["action"]: request["state"] for request in reversed(requests)}
    return {kind if state == "done" else "request" for kind, state in newest.items()}


def _texts(requests: list[Result]) -> str:
    """The terms, and what staff have answered."""
    return "\n".join(request[name] for request in requests for name in ("terms", "answer") if name in request)


def _part(order: Result, item: Result) -> Part:
    name, quantity = label(item["name"], item.get("options", {})), item["quantity"]
    lacks, may_lack = _states_lacked(order, item, name)
    price = Decimal(item["price"]) if "price" in item else None
    discount = Decimal(item.get("discount", 0))
    return Part(name, quantity, price, item.get("sku", ""), _shares(order, item, name), lacks, may_lack, discount)


def _shares(order: Result, item: Result, name: str) -> frozenset[int]:
    counts = {item[state] for state in ("shipped", "refunded", "returned") if state in item}
    for holder in (*order.get("shipments", ()), *order.get("refunds", ())):
        counts.update(units["quantity"] for units in holder.get("items", ()) if units["name"] == name)
    for request in order.get("requests", ()):
        counts.update(map(int, re.findall(rf"(\d{{1,7}}) × {re.escape(name)}", request.get("about", ""))))
    sizes = {int(size) for text in item.get("options", {}).values() for size in re.findall(r"\b\d{1,3}\b", text)}
    return frozenset(counts | {item["quantity"] - count for count in counts if count < item["quantity"]} | sizes)


def _states_lacked(order: Result, item: Result, name: str) -> tuple[frozenset[str], frozenset[str]]:
    """The states that no unit of the item has reached, and those that some may not have."""
    lacks: set[str] = set()
    may_lack = set() if item.get("refunded") == item["quantity"] or order["status"] == "refunded" else {"refunded"}
    if item.get("shipped") == 0:
        lacks |= _ON_THE_WAY
    elif item.get("shipped", item["quantity"]) < item["quantity"] or "needs_no_shipping" in item:
        may_lack |= _ON_THE_WAY
    parcels, refunds = order.get("shipments", ()), order.get("refunds", ())
    holding = [parcel for parcel in parcels if any(units["name"] == name for units in parcel.get("items", ()))]
    is_all_known = all("items" in parcel for parcel in parcels) and "shipments_not_listed" not in order
    if holding and is_all_known and not any(parcel["status"] == "delivered" for parcel in holding):
        lacks.add("delivered")
    if refunds and all("items" in refund for refund in refunds) and may_lack >= {"refunded"} and "refunded" not in item:
        lacks.add("refunded")
    return frozenset(lacks), frozenset(may_lack)
