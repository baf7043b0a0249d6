"""Which order the customer means: by its number, by "it", by an item in it, or by what can be done with it."""

from collections.abc import Collection
from typing import Any

from agents.providers.scripted.scene import Answer, Scene, question
from agents.providers.scripted.words import codes_in
from orders import numbers
from orders.scripted import addresses, items
from orders.wording import STATUSES

Listed = dict[str, Any]

NOT_SENT = ("awaiting_payment", "processing")
SENT = ("partially_shipped", "shipped", "delivered")
UNDER_WAY = (*NOT_SENT, "partially_shipped", "shipped")
CLOSED = ("cancelled", "returned", "refunded")
MOST_CHOICES = 5


def choose(scene: Scene, statuses: Collection[str]) -> str:
    """The order for an action that suits these statuses. If several could be meant, it asks."""
    scene.require(scene.tool)
    if number := given(scene) or being_discussed(scene):
        return number
    orders = listed(scene)
    suitable = [order for order in orders if order["status"] in statuses]
    if len(suitable) > 1 and not any("item_names" in order for order in suitable):
        suitable = _with_items(scene, suitable[:MOST_CHOICES])
    named = items.best_named(scene.texts, [order.get("item_names", ()) for order in (*suitable, *orders)])
    choices = [suitable[at] for at in named if at < len(suitable)] or [orders[at - len(suitable)] for at in named]
    choices = (choices or suitable or orders)[:MOST_CHOICES]
    if len(choices) == 1 or "latest" in scene.terms:
        return str(choices[0]["order_number"])
    asked = question("which_order", [_in_a_line(order) for order in choices])
    return str(items.picked(scene, asked, choices)["order_number"])


def given(scene: Scene) -> str | None:
    """The number that the customer typed. Of several codes, a SKU is likely to have the fewer digits."""
    texts = addresses.without_address(scene.texts) if scene.tool == "change_shipping_address" else scene.texts
    for text in texts:
        if codes := codes_in(text):
            return max(codes, key=lambda code: min(len(numbers.digits(code)), 4))
    return None


def being_discussed(scene: Scene) -> str | None:
    """The order that was last talked about, unless the customer's words point away from it."""
    if (number := _picked_from_list(scene)) is not None:
        return number
    step = next((step for step in scene.past_steps if "order_number" in step.arguments), None)
    says_it = "it" in scene.turns[0].terms
    if step is None:
        return (
            next((code for turn in reversed(scene.earlier) for code in codes_in(turn.text)), None) if says_it else None
        )
    shown = step.value.get("items", ()) if step.call.name == "get_order_status" else ()
    if items.best_named(scene.texts, [[item["name"] for item in shown]]) or not items.may_name_an_item(scene):
        if says_it or scene.terms.isdisjoint({"order", "different", "latest"}):
            return str(step.arguments["order_number"])
    return None


def listed(scene: Scene) -> list[Listed]:
    """The customer's latest orders, newest first. With none, the plan ends."""
    listing = scene.call("list_my_orders")
    if not listing["orders"]:
        raise Answer(scene.describe("list_my_orders", listing))
    return list(listing["orders"])


def described(scene: Scene, orders: list[Listed]) -> list[Listed]:
    """The orders that the customer's words single out, by an item or as in "my latest order"."""
    named = items.best_named(scene.texts, [order.get("item_names", ()) for order in orders])
    return [orders[position] for position in named] or (orders[:1] if "latest" in scene.terms else [])


def _picked_from_list(scene: Scene) -> str | None:
    """The order that "the second one" means, just after the customer's orders were listed."""
    if scene.earlier and [step.call.name for step in scene.earlier[-1].steps if step.is_usable] == ["list_my_orders"]:
        if order := items.at_position(scene.turns[0].text, scene.past_steps[0].value.get("orders", ())):
            return str(order["order_number"])
    return None


def _with_items(scene: Scene, orders: list[Listed]) -> list[Listed]:
    """A connector's list may leave out the items."""
    results = scene.call_each("get_order_status", [{"order_number": order["order_number"]} for order in orders])
    return [result | {"item_names": [item["name"] for item in result["items"]]} for result in results]


def _in_a_line(order: Listed) -> str:
    names = f" ({', '.join(order['item_names'])})" if order.get("item_names") else ""
    return f"**{order['order_number']}**{names} {STATUSES[order['status']]}"
