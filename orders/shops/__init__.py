"""Where a tenant's orders live: in this database, or in the shop's own backend."""

from agents.core import RunContext
from chatsite.tenants.scope import tenant_scope
from chatsite.tenants.storage.memo import Memo
from orders.models import Connector
from orders.shops.base import Action, Outcome, Shop
from orders.shops.connected import ConnectedShop
from orders.shops.local import LocalShop

__all__ = ["Action", "Outcome", "Shop", "shop_for"]


async def shop_for(context: RunContext) -> Shop:
    connector = await _connectors.get(context.tenant_id)
    return ConnectedShop(context, connector) if connector else LocalShop(context)


def _connector_of(tenant_id: int) -> Connector | None:
    with tenant_scope(tenant_id):
        return next(iter(Connector.objects.filter(is_active=True)), None)


_connectors = Memo(_connector_of, "settings")
