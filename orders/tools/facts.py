"""What the order tools' results establish, for the fact check. The names are those of `orders/phrases`."""

import re
from collections import defaultdict
from datetime import date
from decimal import Decimal
from typing import Any

from agents.facts import Facts, Part, Record
from chatsite.lib.texts import Text
from orders.data.items import label
from orders.requests.action import kinds

Result = dict[str, Any]

_DATES = {
    "placed": "placed_at",
    "shipped": "shipped_at",
    "estimated": "estimated_delivery",
    "delivered": "delivered_at",
    "refunded": "refunded_at",
}
_DEADLINES = {"return_by": "deadline", "exchange_by": "deadline if exchanging"}
_AMOUNTS = {"subtotal": "subtotal", "shipping": "shipping_cost", "tax": "tax", "discount": "discount"}
_ON_THE_WAY = frozenset({"shipped", "in_transit", "delivered"})
_COMING = {"shipped", "delivered"}

# For each status: what may be asserted of it, what may not be denied, and what may be promised.
_STATES: dict[str, tuple[set[str], set[str], set[str]]] = {
    "awaiting_payment": (set(), set(), _COMING),
    "processing": ({"paid", "processing"}, {"paid"}, _COMING),
    "partially_shipped": ({"paid", "processing", "partly_shipped", "shipped", "in_transit"}, {"paid"}, _COMING),
    "shipped": ({"paid", "shipped", "in_transit"}, {"paid", "shipped", "in_transit"}, _COMING),
    "delivered": ({"paid", "shipped", "delivered"}, {"paid", "shipped", "delivered"}, set()),
    "completed": ({"paid"}, {"paid"}, set()),
    "cancelled": ({"paid", "cancelled"}, {"cancelled"}, {"refunded"}),
    "returned": (
        {"paid", "shipped", "delivered", "return", "returned"},
        {"paid", "shipped", "returned", "return"},
        {"refunded"},
    ),
    "refunded": ({"paid", "refunded"}, {"paid", "refunded"}, {"refunded"}),
}
_PARCEL_STATES = {"not_shipped": {"processing"}, "shipped": {"shipped", "in_transit"}, "delivered": _COMING}
# The topic that an action makes true, and what may be promised of it while it is possible or asked for.
_ACTIONS: dict[str, tuple[str, set[str]]] = {
    "cancel": ("cancelled", {"cancelled", "refunded"}),
    "return": ("return", {"refunded"}),
    "exchange": ("exchange", {"exchange", "replacement", "shipped", "delivered"}),
    "change_items": ("exchange", {"exchange"}),
    "address": ("address", set()),
}
_MATTERS = ("cancelled", "return", "address")
"""Words for an exchange, such as "change" and "switch", are said of any request."""
_STAGES = {"waiting": "pending", "unknown": "pending", "done": "approved", "rejected": "rejected"}
_POSSIBLE = {"cancellable": ("cancel", "address", "change_items"), "returnable": ("return", "exchange")}


def of_order(result: Result) -> Facts:
    """The facts in a look-up's result, a refusal, or the news of a request, which may lack even the status."""
    if "error" in result:
        return _of_refusal(result)
    requests = result.get("requests", [])
    # It replaces what each action's own result said of its request.
    details = {f"requests {kind}": Record("") for kind in kinds} | {"requests": _of_requests(requests)}
    if "items" in result:
        details |= _parcels(result) | _refunds(result) | _deadlines(result) | {"possible": _possibilities(result)}
    return Facts([_record(result, details | _request_dates(requests))], text=_texts(requests))


def of_listing(result: Result) -> Facts:
    requests = result.get("requests", [])
    days = [request[name] for request in requests for name in ("asked_on", "closed_on") if name in request]
    return Facts(
        [_record(order, _listed_items(order)) for order in result.get("orders", ())],
        counts={"orders": result["order_count"]} if "order_count" in result else {},
        text="\n".join([_texts(requests), *days]),
        states=(standing := _of_requests(requests)).states,
        prospects=standing.prospects,
    )


def of_action(result: Result) -> Facts:
    """The facts in an action's result. If it was only requested, the reply may not say that it was done."""
    if "error" in result:
        return _of_refusal(result)
    request = {**result, "state": "done" if result["outcome"] == "done" else "waiting"}
    standing = _of_requests([request])
    if "order_number" not in result:
        return Facts(actions={"request", "handover"}, states=standing.states, prospects=standing.prospects)
    amounts = {role: abs(Decimal(amount)) for role, amount in result.get("amounts", {}).items()}
    # These stay true whatever a later look-up says of the request.
    terms = Record("", amounts={"refunded" if role == "refund" else role: amount for role, amount in amounts.items()})
    if result["action"] == "change_items" and "price_difference" in amounts:
        terms = Record("", amounts={**terms.amounts, "change_of_total": Decimal(result["amounts"]["price_difference"])})
    is_free = amounts.get("price_difference") == 0 and len(amounts) == 1
    details = {f"requests {result['action']}": standing, f"{result['action']} of {result.get('about', '')}": terms}
    return Facts(
        [_record(result, details)],
        standing.states - {"pending"},
        text=_texts([request]),
        prospects={"free"} if is_free else set(),
    )


def _of_refusal(result: Result) -> Facts:
    text = result.get("message", "")
    is_repeat = result["error"] == "already_requested"
    waiting = _of_requests([{"action": result.get("action", ""), "state": "waiting"}] * is_repeat)
    if "status" not in result:
        return Facts(text=text, states=waiting.states, prospects=waiting.prospects)
    details = {"refusal": Record("", states={"final_sale"})} if result["error"] == "final_sale" else {}
    if result["error"] in ("not_cancellable", "address_locked") and result["status"] in _ON_THE_WAY:
        details = {"refusal": Record("", states={"returnable"})}  # The reply may point to a return instead.
    return Facts(
        [_record(result, details | ({f"requests {result['action']}": waiting} if is_repeat else {}))], text=text
    )


def _record(order: Result, details: dict[str, Record]) -> Record:
    states, must_not_deny, prospects = _order_states(order) if "status" in order else (set(), set(), set())
    codes = {
        "tracking": order.get("tracking_number"),
        "payment": order.get("payment_method"),
        **order.get("address", {}),
    }
    dates = _dates(order)
    return Record(
        order["order_number"],
        states=states,
        must_not_deny=must_not_deny,
        in_part={"shipped", "in_transit"} if order.get("status") == "partially_shipped" else set(),
        prospects=prospects,
        # Each of several parcels has its own days.
        dates={"placed": dates["placed"]} if "placed" in dates and "shipments" in order else dates,
        codes={kind: text for kind, text in codes.items() if text},
        names=_carrier(order),
        total=Decimal(order["total"]) if "total" in order else None,
        currency=order.get("currency", ""),
        parts=[_part(order, item) for item in order.get("items", ())],
        amounts={role: Decimal(order[field]) for role, field in _AMOUNTS.items() if field in order},
        details=details,
        summary=Text(f"facts.status.{order['status']}", order=order["order_number"]) if "status" in order else "",
    )


def _order_states(order: Result) -> tuple[set[str], set[str], set[str]]:
    status, parcels, items = order["status"], order.get("shipments", ()), order.get("items", ())
    states, must_not_deny, prospects = _STATES[status]
    has_arrived = all(parcel["status"] == "delivered" for parcel in parcels) if parcels else "delivered_at" in order
    if has_arrived and status != "partially_shipped":
        states, must_not_deny = states | _COMING, must_not_deny | _COMING
    elif status in ("refunded", "cancelled") and ("shipped_at" in order or "tracking_number" in order):
        states = states | {"shipped"}
    if "shipped" in states and any(item["shipped"] < item["quantity"] for item in items if "shipped" in item):
        states = states | {"partly_shipped"}
    if len({parcel["status"] for parcel in parcels}) > 1:
        states = states | {"partly_shipped"}
    if "refunded" in order and "total" in order and Decimal(order["refunded"]) >= Decimal(order["total"]):
        states = states | {"refunded"}
    if "shipping_cost" in order and not Decimal(order["shipping_cost"]):
        prospects = prospects | {"free if sending"}
    return states | ({"voucher"} if Decimal(order.get("discount", 0)) else set()), must_not_deny, prospects


def _dates(source: Result) -> dict[str, date]:
    return {role: date.fromisoformat(source[field]) for role, field in _DATES.items() if field in source}


def _carrier(parcel: Result) -> dict[str, str]:
    return {"carrier": parcel["carrier"]} if "carrier" in parcel else {}


def _listed_items(order: Result) -> dict[str, Record]:
    """A listing names items without their quantities."""
    return {"listed": Record("", parts=[Part(name) for name in order.get("item_names", ())])}


def _parcels(order: Result) -> dict[str, Record]:
    names = {label(item["name"], item.get("options", {})): item["name"] for item in order["items"]}
    if "delivered_at" in order and "shipments" not in order:  # The one parcel of an order that is partly shipped.
        return {
            "parcel 0": Record("", _COMING, in_part={"delivered"} if order["status"] == "partially_shipped" else set())
        }
    return {
        f"parcel {position}": Record(
            "",
            states=_PARCEL_STATES[parcel["status"]],
            dates=_dates(parcel),
            codes={"tracking": parcel["tracking_number"]} if "tracking_number" in parcel else {},
            names=_carrier(parcel),
            parts=[Part(names.get(item["name"], item["name"]), item["quantity"]) for item in parcel.get("items", ())],
        )
        for position, parcel in enumerate(order.get("shipments", ()))
    }


def _refunds(order: Result) -> dict[str, Record]:
    items, requests = order["items"], order.get("requests", ())
    states = {state for state in ("refunded", "returned") if state in order or any(state in item for item in items)}
    # While a return waits, "you have not been refunded" is about that.
    is_more_due = any(request["state"] == "waiting" for request in requests)
    amounts = {"refunded": Decimal(order["refunded"])} if "refunded" in order else {}
    in_part = (
        states
        if order["status"] not in ("refunded", "returned") and order.get("refunded") != order.get("total")
        else set()
    )
    refunds = {"refunds": Record("", states, set() if is_more_due else states & {"refunded"}, in_part, amounts=amounts)}
    for position, refund in enumerate(order.get("refunds", ())):
        refunds[f"refund {position}"] = Record(
            "", dates=_dates(refund), amounts={"refunded": Decimal(refund["amount"])}
        )
    return refunds


def _deadlines(order: Result) -> dict[str, Record]:
    """Items that came in different parcels have different deadlines."""
    items: dict[tuple[str, str], list[Part]] = defaultdict(list)
    for name in _DEADLINES:
        is_shared = not any(name in item for item in order["items"])
        for item in order["items"]:
            if day := item.get(name, order.get(name)):
                items[name, day] += [] if is_shared else [Part(item["name"])]
    return {
        f"{name} {day}": Record("", dates={_DEADLINES[name]: date.fromisoformat(day)}, parts=parts)
        for (name, day), parts in sorted(items.items())
    }


def _possibilities(order: Result) -> Record:
    sources = [order, *order["items"]]
    possible = {
        kind for kind, action in kinds.items() if any(action.tool_name in each.get("can", ()) for each in sources)
    }
    states = {topic for topic, actions in _POSSIBLE.items() if possible.intersection(actions)}
    is_for_all = {
        topic
        for topic, actions in _POSSIBLE.items()
        if all(kinds[kind].tool_name in order.get("can", ()) for kind in actions[:2])
    }
    if "shipped" in _STATES[order["status"]][2] or "can" not in order and "cannot" not in order:
        states |= {"returnable"}  # It will be, once it has arrived.
    if any(item.get("final_sale") for item in order["items"]):
        states |= {"final_sale"}
    return Record(
        "",
        states,
        is_for_all,
        prospects={
            f"{topic} if {_ACTIONS[kind][0]}" for kind in possible & _ACTIONS.keys() for topic in _ACTIONS[kind][1]
        },
    )


def _of_requests(requests: list[Result]) -> Record:
    matters = {topic: dict.fromkeys(_MATTERS, False) for topic in ("request", *_STAGES.values())}
    states, prospects, codes = set[str](), set[str](), {}
    for position, request in enumerate(requests):
        kind, stage = request["action"], _STAGES.get(request["state"], "request")
        done, promises = _ACTIONS.get(kind, ("other_action", set()))
        states |= {"request", "handover", stage} | ({done} if stage == "approved" else set())
        prospects |= promises | {"handover", "message"} if stage in ("pending", "approved") else set()
        for topic in ("request", stage):
            matters[topic] |= {done: True} if kind in _ACTIONS else dict.fromkeys(matters[topic], True)
        # What staff are asked in free text is the customer's word, and proves nothing.
        if kind in _ACTIONS and "about" in request:
            codes[f"about {position}"] = request["about"]
    return Record("", states, by_matter=matters if requests else {}, prospects=prospects, codes=codes)


def _request_dates(requests: list[Result]) -> dict[str, Record]:
    days = {request[name] for request in requests for name in ("asked_on", "closed_on") if name in request}
    return {f"request {day}": Record("", dates={"requested": date.fromisoformat(day)}) for day in days}


def _texts(requests: list[Result]) -> str:
    """The terms, and what staff have answered."""
    return "\n".join(request[name] for request in requests for name in ("terms", "answer") if name in request)


def _part(order: Result, item: Result) -> Part:
    name, options = label(item["name"], item.get("options", {})), tuple(item.get("options", {}).values())
    lacks, may_lack = _states_lacked(order, item, name)
    price = Decimal(item["price"]) if "price" in item else None
    discount, shares = Decimal(item.get("discount", 0)), _shares(order, item, name)
    if price and not discount and Decimal(order.get("subtotal", 0)):  # Its share of the order's discount.
        discount = price * item["quantity"] * Decimal(order.get("discount", 0)) / Decimal(order["subtotal"])
    return Part(item["name"], item["quantity"], price, item.get("sku", ""), shares, lacks, may_lack, discount, options)


def _shares(order: Result, item: Result, name: str) -> frozenset[int]:
    counts = {item[state] for state in ("shipped", "refunded", "returned") if state in item}
    for holder in (*order.get("shipments", ()), *order.get("refunds", ())):
        counts.update(units["quantity"] for units in holder.get("items", ()) if units["name"] == name)
    for request in order.get("requests", ()):
        counts.update(map(int, re.findall(rf"(\d{{1,7}}) × {re.escape(name)}", request.get("about", ""))))
    return frozenset(counts | {item["quantity"] - count for count in counts if count < item["quantity"]})


def _states_lacked(order: Result, item: Result, name: str) -> tuple[frozenset[str], frozenset[str]]:
    """The states that no unit of the item is in, and those that some may not be in."""
    lacks = {"returnable"} if item.get("final_sale") else {"final_sale"}
    is_all_back = order["status"] == "refunded" or "refunded" in order and order["refunded"] == order.get("total")
    may_lack = set() if item.get("refunded") == item["quantity"] or is_all_back else {"refunded"}
    if item.get("shipped") == 0:
        lacks |= _ON_THE_WAY
    elif (
        item.get("shipped", item["quantity"] * (order["status"] != "partially_shipped")) < item["quantity"]
        or "needs_no_shipping" in item
    ):
        may_lack |= _ON_THE_WAY
    parcels, refunds = order.get("shipments", ()), order.get("refunds", ())
    holding = [parcel for parcel in parcels if any(units["name"] == name for units in parcel.get("items", ()))]
    is_all_known = all("items" in parcel for parcel in parcels) and "shipments_not_listed" not in order
    if holding and is_all_known and not any(parcel["status"] == "delivered" for parcel in holding):
        lacks.add("delivered")
    if refunds and all("items" in refund for refund in refunds) and may_lack >= {"refunded"} and "refunded" not in item:
        lacks.add("refunded")
    return frozenset(lacks), frozenset(may_lack)
