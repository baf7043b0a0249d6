"""Where a tenant's orders live: in this database, or in the shop's own backend."""

from agents.core import RunContext
from chatsite.tenants.scope import tenant_scope
from chatsite.tenants.storage.memo import Memo
from orders.models import Connector, ShopRules
from orders.rules import current_rules
from orders.shops.base import Outcome, Shop
from orders.shops.connected import ConnectedShop
from orders.shops.local import LocalShop

__all__ = ["Outcome", "Shop", "shop_for"]


async def shop_for(context: RunContext) -> Shop:
    rules, connector = await _settings.get(context.tenant_id)
    return ConnectedShop(context, rules, connector) if connector else LocalShop(context, rules)


def _settings_of(tenant_id: int) -> tuple[ShopRules, Connector | None]:
    with tenant_scope(tenant_id):
        return current_rules(), next(iter(Connector.objects.filter(is_active=True)), None)


_settings = Memo(_settings_of, "settings")
