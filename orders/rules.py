"""A shop's rules. Refusals, the explanation that the agent is given and generated evals all come from here."""

from datetime import date, timedelta
from fnmatch import fnmatchcase

from agents.core import Refusal
from orders import wording
from orders.data import ItemData, OrderData
from orders.models import ShopRules

_OPEN_STATUSES: dict[str, tuple[str, ...]] = {
    ShopRules.Until.SHIPPED: ("awaiting_payment", "processing"),
    ShopRules.Until.PAID: ("awaiting_payment",),
    ShopRules.Until.NEVER: (),
}
_UNTIL: dict[str, str] = {ShopRules.Until.SHIPPED: "until it ships", ShopRules.Until.PAID: "until it is paid"}


def current_rules() -> ShopRules:
    """The tenant's rules, or the defaults if it has set none. Needs the tenant's scope."""
    return next(iter(ShopRules.objects.all()), None) or ShopRules()


def explain() -> str:
    return f"The shop's rules: {in_words(current_rules())}"


def in_words(rules: ShopRules) -> str:
    return f"{cancel_rule(rules)} {address_rule(rules)} {return_rule(rules)}"


def cancel_rule(rules: ShopRules) -> str:
    until = _UNTIL.get(rules.cancel_until)
    return f"An order can be cancelled {until}." if until else "Orders can't be cancelled in this chat."


def address_rule(rules: ShopRules) -> str:
    until = _UNTIL.get(rules.change_address_until)
    return f"An order's address can be changed {until}." if until else "Addresses can't be changed in this chat."


def return_rule(rules: ShopRules) -> str:
    if not rules.return_days:
        return "Returns can't be started in this chat."
    start = ShopRules.Start(rules.return_days_from).label.lower()
    return (
        f"A return can be started within {wording.counted(rules.return_days, 'day')} of delivery, or of {start} if "
        "delivery is not recorded. Final-sale items can't be returned."
    )


def check_cancellation(rules: ShopRules, order: OrderData) -> None:
    if order.status not in _OPEN_STATUSES[rules.cancel_until]:
        raise _refusal(
            "not_cancellable", order, f"{wording.state(order)}, so it can't be cancelled. {cancel_rule(rules)}"
        )


def check_address_change(rules: ShopRules, order: OrderData) -> None:
    if order.status not in _OPEN_STATUSES[rules.change_address_until]:
        reason = f"{wording.state(order)}, so its address can't be changed. {address_rule(rules)}"
        raise _refusal("address_locked", order, reason)


def last_return_day(rules: ShopRules, order: OrderData) -> date | None:
    names = ShopRules.Start.values
    days = [order.delivered_at, *(getattr(order, name) for name in names[names.index(rules.return_days_from) :])]
    return next((day + timedelta(rules.return_days) for day in days if day), None)


def check_return(rules: ShopRules, order: OrderData, named: list[str], today: date) -> list[ItemData]:
    """Raise a `Refusal` unless the return is allowed. Returns the items named, or else all that can go back."""
    if not rules.return_days:
        raise _refusal("no_returns", order, return_rule(rules))
    if order.status not in ("shipped", "partially_shipped", "delivered"):
        raise _refusal("not_returnable", order, f"{wording.state(order)}, so no return can be started.")
    if (last_day := last_return_day(rules, order)) is None:
        raise _refusal("not_returnable", order, f"Order {order.number} has no date to count from. {return_rule(rules)}")
    if today > last_day:
        reason = f"The time to return order {order.number} ran out on {wording.day(last_day)}. {return_rule(rules)}"
        raise _refusal("return_window_closed", order, reason)
    chosen = [item for name in named for item in _named(order, name)]
    items = [item for item in order.items if item in chosen or not named]
    final = [item for item in items if _is_final_sale(rules, item)]
    if final and (named or final == items):
        reason = f"Final-sale items can't be returned: {', '.join(item.name for item in final)}."
        raise _refusal("final_sale", order, reason)
    return [item for item in items if item not in final]


def _named(order: OrderData, name: str) -> list[ItemData]:
    name = name.strip().casefold()
    exact = [item for item in order.items if name in (item.name.casefold(), item.sku.casefold())]
    found = exact or [item for item in order.items if name.removesuffix("s") in item.name.casefold()]
    if not name or len({item.name for item in found}) != 1:
        choices = ", ".join(item.name for item in order.items[:20])
        raise _refusal("item_unclear", order, f"Say which items of order {order.number} to return: {choices}.")
    return found


def _is_final_sale(rules: ShopRules, item: ItemData) -> bool:
    patterns = filter(None, map(str.strip, rules.final_sale_skus.upper().splitlines()))
    return bool(item.final_sale or item.sku and any(fnmatchcase(item.sku.upper(), pattern) for pattern in patterns))


def _refusal(code: str, order: OrderData, reason: str) -> Refusal:
    return Refusal(code, reason, order_number=order.number, status=order.status)
