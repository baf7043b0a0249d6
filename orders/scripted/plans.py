"""One plan for each tool: the steps that a model would take to answer with it."""

from collections.abc import Callable
from typing import Any

from agents.providers.scripted.scene import Answer, Refused, Scene, question, reply
from orders.scripted import addresses, items, which_order
from orders.scripted.which_order import NOT_SENT, SENT, UNDER_WAY
from orders.wording import STATUSES

_SWAPS = ("exchange_items", "change_order_items")
_MENTIONED_ORDERS = 3


def look_up(scene: Scene) -> str:
    if product := _picked_from_search(scene):
        return scene.tell("get_product", product=product["id"])
    scene.require("get_order_status")
    if number := which_order.given(scene) or which_order.being_discussed(scene):
        return _about_order(scene, number)
    listed = which_order.listed(scene)
    likely = ("delivered", *which_order.CLOSED) if scene.terms & {"refund", "refunded", "return", "back"} else UNDER_WAY
    named = which_order.described(scene, listed)
    orders = named or [order for order in listed if order["status"] in likely] or listed[:1]
    # Someone who asks where their order is most likely waits for one that has left.
    first, *others = sorted(orders, key=lambda order: order["status"] not in SENT)
    answer = _about_order(scene, first["order_number"])
    notes = [f"Order **{order['order_number']}** {STATUSES[order['status']]}." for order in others[:_MENTIONED_ORDERS]]
    return f"{answer}\n\n{reply('other_orders', orders=' '.join(notes))}" if notes else answer


def _about_order(scene: Scene, number: str) -> str:
    """The order in words, with help for a parcel that never came or the size of a refund, if that was asked."""
    order = scene.call("get_order_status", order_number=number)
    answer = scene.describe("get_order_status", order)
    if (
        order["status"] == "delivered"
        and scene.terms & {"says", "marked", "not arrive"}
        and "ask_staff" in scene.offered
    ):
        return f"{answer}\n\n{reply('if_missing')}"
    if not (scene.terms & {"refund", "back"} and scene.terms & {"what", "how much"}):
        return answer
    returns = [request for request in order.get("requests", ()) if request["action"] == "return"]
    terms = [request["terms"] for request in returns if "terms" in request]
    if not terms and any("start_return" in each.get("can", ()) for each in (order, *order["items"])):
        terms = [reply("refund_depends")]
    return "\n\n".join([*terms, answer])


def cancel(scene: Scene) -> str:
    return scene.tell("cancel_order", order_number=which_order.choose(scene, NOT_SENT))


def change_address(scene: Scene) -> str:
    number = which_order.choose(scene, NOT_SENT)
    if (address := addresses.read(scene.texts)) is None:
        order = scene.call("get_order_status", order_number=number)
        if scene.tool in order.get("can", ()):
            raise question("which_address", number=order["order_number"])
        address = {"line1": ""}  # The tool says why it is too late.
    try:
        return scene.tell(scene.tool, order_number=number, address=address)
    except Refused as refusal:
        if refusal.code == "address_incomplete":
            raise question("rest_of_address", problem=refusal.text) from None
        raise


def start_return(scene: Scene) -> str:
    number = which_order.choose(scene, SENT)
    if items.means_whole_order(scene):
        return scene.tell(scene.tool, order_number=number)
    order = scene.call("get_order_status", order_number=number)
    if scene.tool in order.get("cannot", ()) or not order["items"]:
        return scene.tell(scene.tool, order_number=number)
    chosen = items.choose(scene, order, "which_items_to_return")
    return scene.tell(scene.tool, order_number=number, items=[each.arguments for each in chosen])


def swap(scene: Scene) -> str:
    """Customers use the same words before and after delivery, so the item's state decides between the two tools."""
    number = which_order.choose(scene, SENT if scene.tool == "exchange_items" else (*NOT_SENT, "partially_shipped"))
    order = scene.call("get_order_status", order_number=number)
    if not order["items"]:
        return scene.describe("get_order_status", order)
    chosen = items.choose(scene, order, "which_item_to_swap")[0]
    possible = [*order.get("can", ()), *chosen.item.get("can", ())]
    if not (tool := next((name for name in _SWAPS if name in possible), None)):
        has_left = order["status"] in SENT and chosen.item.get("shipped") != 0
        # The tool refuses before it reads the SKU, and says why.
        return _swap(scene, _SWAPS[0] if has_left else _SWAPS[1], number, chosen, chosen.item.get("sku", ""))
    product = scene.call("get_product", product=chosen.item["sku"])
    return _swap(scene, tool, number, chosen, items.new_variant(scene, chosen.item, product))


def _swap(scene: Scene, tool: str, number: str, chosen: items.Chosen, new_sku: str) -> str:
    return scene.tell(tool, order_number=number, items=[chosen.arguments | {"new_sku": new_sku}])


def ask_staff(scene: Scene) -> str:
    scene.require(scene.tool)
    if len(scene.turns) == 1 and scene.terms <= items.word_class("only_asking_staff"):
        raise question("what_for_staff")
    arguments = {"summary": scene.texts[0]}
    if number := which_order.given(scene) or _order_still_meant(scene) or _only_order_described(scene):
        arguments["order_number"] = number
    return scene.tell(scene.tool, **arguments)


def _order_still_meant(scene: Scene) -> str | None:
    """A request can be about anything, so it must point to the order that was last talked about."""
    is_about_it = "it" in scene.terms and not items.own_words(scene.texts[0])
    if is_about_it or scene.terms & items.word_class("about_an_order"):
        return which_order.being_discussed(scene)
    return None


def _only_order_described(scene: Scene) -> str | None:
    if "add" in scene.terms:  # The item that is named is in no order yet.
        return None
    try:
        orders = which_order.described(scene, scene.call("list_my_orders")["orders"])
    except Answer:  # Staff can be asked even while orders cannot be read.
        return None
    return orders[0]["order_number"] if len(orders) == 1 else None


def find_article(scene: Scene) -> str:
    """What the help centre cannot answer may be about a product, and the other way round."""
    return _first_answer(scene, _from_fitting_article, _from_catalogue, _from_articles)


def find_product(scene: Scene) -> str:
    asks_for_a_detail = "how much" in scene.terms or scene.terms & items.word_class("about_a_product")
    goes_on = asks_for_a_detail and "you" not in scene.terms and not items.own_words(scene.texts[0])
    if ("it" in scene.terms or goes_on) and (known := _product_being_discussed(scene)):
        return scene.tell("get_product", product=known)
    return _first_answer(scene, _from_catalogue, _from_articles)


def _first_answer(scene: Scene, *searches: Callable[[Scene], str]) -> str:
    apologies = []
    for search in searches:
        try:
            return search(scene)
        except Refused as refusal:
            apologies += [refusal.text] if refusal.code != "no_catalogue" else []
        except Answer:  # The agent does not offer that search, or what it found does not fit.
            continue
    return scene.with_suggestions(apologies[0] if apologies else reply("not_offered"))


def _from_articles(scene: Scene) -> str:
    return scene.tell("search_help_center", query=scene.texts[0])


def _from_fitting_article(scene: Scene) -> str:
    """An article that only mentions the kettle does not say whether it works on induction."""
    answer = _from_articles(scene)
    asked = {word for word in items.own_words(scene.texts[0]) if len(word) > 3}
    if len(asked) > 1 and "my" not in scene.terms and sum(word in answer.casefold() for word in asked) == 1:
        raise Answer(answer)
    return answer


def _from_catalogue(scene: Scene) -> str:
    found = scene.call("search_products", query=scene.texts[0])
    best = found["products"][0]
    if found["product_count"] == 1 and "matching_variants" not in best and "get_product" in scene.offered:
        return scene.tell("get_product", product=best["id"])
    return scene.describe("search_products", found)


def _picked_from_search(scene: Scene) -> Any:
    """The product that "the second one" means, just after some were listed."""
    for step in scene.past_steps[:1]:
        if step.call.name == "search_products" and "order" not in scene.terms:
            return items.at_position(scene.texts[0], step.value["products"])
    return None


def _product_being_discussed(scene: Scene) -> Any:
    for step in scene.past_steps[:1]:
        if step.call.name == "get_product":
            return step.value["id"]
        if step.call.name == "search_products":
            return step.value["products"][0]["id"]
        if step.call.name == "get_order_status" and len(step.value.get("items", ())) == 1:
            return step.value["items"][0].get("sku")
    return None
