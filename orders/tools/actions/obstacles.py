"""The reasons that rule out several kinds of action."""

from orders import rules, wording
from orders.calculations.lines import Line
from orders.calculations.situation import Situation
from orders.models import OrderRequest, ShopRules
from orders.requests.action import Action, Obstacle
from orders.requests.wording import describe_repeat

UNSENT = ("awaiting_payment", "processing")
SENT = ("shipped", "partially_shipped", "delivered")

_UNTIL: dict[str, str] = {ShopRules.Until.SHIPPED: "until it ships", ShopRules.Until.PAID: "until it is paid"}


def until_in_words(until: str) -> str:
    """Such as "until it ships", or nothing for never."""
    return _UNTIL.get(until, "")


def too_late(situation: Situation, until: str, code: str, consequence: str) -> Obstacle | None:
    """Whether the order is past the point up to which the shop lets it be changed."""
    order = situation.order
    if not rules.is_open(until, order.status):
        in_brief = "not offered in this chat" if until == ShopRules.Until.NEVER else wording.state_in_brief(order)
        if until == ShopRules.Until.PAID and order.status == "processing":
            in_brief = "already paid"
        return Obstacle(code, in_brief, f"{wording.state(order)}, so {consequence}")
    if situation.has_begun_shipping:
        return Obstacle(code, "partly shipped", f"Part of order {order.number} has shipped, so {consequence}")
    return None


def repeat(action: type[Action], situation: Situation, earlier: list[OrderRequest]) -> Obstacle:
    sentence = describe_repeat(action, situation.order.number, {request.status for request in earlier})
    return Obstacle("already_requested", "already requested", sentence)


def window_closed(
    action: type[Action], situation: Situation, line: Line | None, days: int, verb: str
) -> Obstacle | None:
    """Whether the time to return or exchange an item is over. With no line, the order's."""
    number = situation.order.number
    if (last_day := situation.last_day(line, days)) is None:
        sentence = f"Order {number} has no date to count from. {action.rule(situation.rules)}"
        return Obstacle("not_returnable", "no date to count from", sentence)
    if situation.today <= last_day:
        return None
    has_own_day = len(situation.order.shipments) > 1
    what = f"{line.item.label} of order {number}" if line and has_own_day else f"order {number}"
    sentence = f"The time to {verb} {what} ran out on {wording.day(last_day)}. {action.rule(situation.rules)}"
    return Obstacle("return_window_closed", f"ran out on {last_day}", sentence)


def cannot_go_back(action: type[Action], situation: Situation, line: Line, participle: str) -> Obstacle | None:
    """Whether an item is not with the customer, or is theirs to keep. `participle` is such as "returned"."""
    is_final_sale = rules.is_final_sale(situation.rules, line.item)
    if line.with_customer and not is_final_sale:
        return None
    name = line.item.label
    if not line.needs_parcel:
        sentence = f"{name} was not sent in a parcel, so it can't be {participle} in this chat."
        return Obstacle("not_returnable", "not sent in a parcel", sentence)
    if line.shipped == 0:
        return Obstacle("not_returnable", "not shipped", f"{name} has not been shipped, so it can't be {participle}.")
    if is_final_sale:
        return Obstacle("final_sale", "final sale", f"Final-sale items can't be {participle}: {name}.")
    if earlier := situation.requests_to_send_back(line):
        alike = [request for request in earlier if request.kind == action.kind]
        if alike:
            return repeat(action, situation, alike)
        sentence = f"{name} is part of an earlier request, so it can't be {participle}."
        return Obstacle("not_returnable", "part of an earlier request", sentence)
    gone = "returned" if line.returned else "refunded"
    return Obstacle("not_returnable", f"already {gone}", f"{name} has already been {gone}.")
