"""The reasons that rule out several kinds of action."""

from chatsite.lib.texts import Joined, Text
from orders import rules, wording
from orders.calculations.lines import Line
from orders.calculations.situation import Situation
from orders.models import OrderRequest, ShopRules
from orders.requests.action import Action, Obstacle
from orders.requests.wording import describe_repeat

UNSENT = ("awaiting_payment", "processing")
SENT = ("shipped", "partially_shipped", "delivered")


def too_late(action: type[Action], situation: Situation, until: str, code: str) -> Obstacle | None:
    """Whether the order is past the point up to which the shop lets it be changed."""
    order = situation.order
    if not rules.is_open(until, order.status):
        state = wording.state(order)
        in_brief = "not offered in this chat" if until == ShopRules.Until.NEVER else wording.state_in_brief(order)
        if until == ShopRules.Until.PAID and order.status == "processing":
            in_brief = "already paid"
    elif situation.has_begun_shipping:
        state, in_brief = Text("orders.state.begun_shipping", order=order.number), "partly shipped"
    else:
        return None
    return Obstacle(code, in_brief, Joined([action.text("too_late", state=state), action.rule(situation.rules)]))


def repeat(action: type[Action], situation: Situation, earlier: list[OrderRequest]) -> Obstacle:
    sentence = describe_repeat(action, situation.order.number, {request.status for request in earlier})
    return Obstacle("already_requested", "already requested", sentence)


def window_closed(action: type[Action], situation: Situation, line: Line | None, days: int) -> Obstacle | None:
    """Whether the time to return or exchange an item is over. With no line, the order's."""
    number = situation.order.number
    if (last_day := situation.last_day(line, days)) is None:
        sentence = Joined([Text("orders.items.no_date", order=number), action.rule(situation.rules)])
        return Obstacle("not_returnable", "no date to count from", sentence)
    if situation.today <= last_day:
        return None
    if line and len(situation.order.shipments) > 1:
        ran_out = action.text("item_ran_out", item=line.item.label, order=number, day=last_day)
    else:
        ran_out = action.text("ran_out", order=number, day=last_day)
    return Obstacle("return_window_closed", f"ran out on {last_day}", Joined([ran_out, action.rule(situation.rules)]))


def cannot_go_back(action: type[Action], situation: Situation, line: Line) -> Obstacle | None:
    """Whether an item is not with the customer, or is theirs to keep."""
    is_final_sale = rules.is_final_sale(situation.rules, line.item)
    if line.with_customer and not is_final_sale:
        return None
    name = line.item.label
    if not line.needs_parcel:
        return Obstacle("not_returnable", "not sent in a parcel", action.text("no_parcel", item=name))
    if line.shipped == 0:
        return Obstacle("not_returnable", "not shipped", action.text("not_shipped", item=name))
    if is_final_sale:
        return Obstacle("final_sale", "final sale", action.text("final_sale", item=name))
    if earlier := situation.requests_to_send_back(line):
        alike = [request for request in earlier if request.kind == action.kind]
        if alike:
            return repeat(action, situation, alike)
        return Obstacle("not_returnable", "part of an earlier request", action.text("earlier_request", item=name))
    gone = "returned" if line.returned else "refunded"
    return Obstacle("not_returnable", f"already {gone}", Text(f"orders.items.already_{gone}", item=name))
