"""Reading a shop's rules. What each rule allows is in its action's file."""

import functools
import re
from fnmatch import translate

from chatsite.tenants.scope import current_tenant
from orders.data import ItemData
from orders.models import ShopRules

_OPEN_STATUSES: dict[str, tuple[str, ...]] = {
    ShopRules.Until.SHIPPED: ("awaiting_payment", "processing"),
    ShopRules.Until.PAID: ("awaiting_payment",),
    ShopRules.Until.NEVER: (),
}
_SEPARATOR = re.compile(r"[,;\r\n\t]")


def rules_of(tenant_id: int) -> ShopRules:
    """The tenant's rules, or the defaults if it has set none. Needs a scope that has the tenant."""
    return next(iter(ShopRules.objects.filter(tenant=tenant_id)), None) or ShopRules()


def current_rules() -> ShopRules:
    return rules_of(current_tenant())


def is_open(until: str, status: str | None) -> bool:
    """Whether an order in this status may still be changed, under a rule such as "until it ships"."""
    return status in _OPEN_STATUSES[until]


def exchange_days(rules: ShopRules) -> int:
    return rules.return_days if rules.exchange_days is None else rules.exchange_days


def is_final_sale(rules: ShopRules, item: ItemData) -> bool:
    if item.final_sale:
        return True
    return bool(item.sku and rules.final_sale_skus and _final_sale_pattern(rules.final_sale_skus).match(item.sku))


@functools.lru_cache(maxsize=256)
def _final_sale_pattern(typed: str) -> re.Pattern[str]:
    """A SKU may hold a comma itself, so each line counts both whole and in its parts."""
    entries = [*typed.splitlines(), *_SEPARATOR.split(typed)]
    patterns = {entry.strip() for entry in entries} - {""}
    return re.compile("|".join(map(translate, sorted(patterns))) or "(?!)", re.IGNORECASE)
