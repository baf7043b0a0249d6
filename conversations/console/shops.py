"""Lets staff read orders as a customer would be given them."""

from agents.core import RunContext
from chatsite.tenants.models import Customer, Tenant
from orders.shops import Shop, shop_for


async def shop_of(tenant: Tenant, customer: Customer) -> Shop:
    """Use the shop in the tenant's scope."""
    context = RunContext(
        tenant_id=tenant.pk,
        tenant=tenant.slug,
        time_zone=tenant.time_zone,
        customer_id=customer.pk,
        customer=customer.external_id,
        email=customer.email,
    )
    return await shop_for(context)
