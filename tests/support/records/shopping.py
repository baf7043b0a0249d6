"""A shop with a small catalogue, and a customer who calls its tools without a server or a model."""

import asyncio
import json
from decimal import Decimal

import msgspec
from asgiref.sync import async_to_sync
from django.db import transaction

from agents import registry
from agents.core import Consent, RunContext, ToolCall
from agents.core.invocation import Invocation, chain
from chatsite.tenants.access.credentials import ensure_customer
from chatsite.tenants.models import Tenant
from chatsite.tenants.scope import tenant_scope
from chatsite.web import outbound
from orders import store
from orders.data import OrderData
from orders.models import OrderRequest, Product, ShopRules, Variant
from orders.requests import records
from tests.support.records.orders import days_ago

MUGS = {"name": "Mug", "sku": "MUG", "quantity": 3, "price": "8.00"}
SHIRT_M = {"name": "Shirt", "sku": "SH-M", "price": "20.00", "options": {"size": "M"}}
SHIRT_L = {"name": "Shirt", "sku": "SH-L", "price": "20.00", "options": {"size": "L"}}
CATALOGUE = {
    "Shirt": [
        ("SH-S", "S", "18.00", True),
        ("SH-M", "M", "20.00", True),
        ("SH-L", "L", "20.00", True),
        ("SH-XL", "XL", "25.00", True),
        ("SH-XXL", "XXL", "25.00", False),
    ],
    "Mug": [("MUG", "One size", "8.00", True)],
}


def ago(days):
    return days_ago(days).isoformat()


def add_catalogue(tenant):
    for name, variants in CATALOGUE.items():
        product = Product.objects.create(tenant=tenant, source_id=name, name=name)
        for sku, size, price, available in variants:
            fields = {"sku": sku, "options": {"size": size}, "price": Decimal(price), "available": available}
            Variant.objects.create(tenant=tenant, product=product, currency="USD", **fields)


def add_order(tenant, *items, is_copy=True, **fields):
    """Adds or updates A-1, which was delivered three days ago unless `fields` say otherwise."""
    usual = {"status": "delivered", "delivered_at": ago(3)} if "status" not in fields else {}
    order = {"number": "A-1", "customer_id": "ann", "currency": "USD", "items": list(items), **usual, **fields}
    with tenant_scope(tenant.pk):
        return store.upsert([msgspec.convert(order, OrderData)], is_copy=is_copy)[0].kind


async def _run(invocations):
    try:
        return await asyncio.gather(*map(chain(()), invocations))
    finally:
        await outbound.close_connections()


class Shopper:
    def __init__(self, slug="acme", **tenant_fields):
        self.tenant = Tenant.objects.create(slug=slug, name="Acme", **tenant_fields)
        self.customer = ensure_customer(self.tenant, "ann", "ann@example.com")
        add_catalogue(self.tenant)

    def has_order(self, *items, **fields):
        return add_order(self.tenant, *items, **fields)

    def under_rules(self, **fields):
        ShopRules.objects.update_or_create(fields, tenant=self.tenant)

    def call(self, name, confirmed=None, **arguments):
        """The tool's result. One that needs confirmation gives its `summary` until that is passed as `confirmed`."""
        return self.runs_at_once(self.invocation(name, confirmed, **arguments))[0]

    def runs_at_once(self, *invocations):
        with tenant_scope(self.tenant.pk):
            return [result.value for result in async_to_sync(_run)(invocations)]

    def invocation(self, name, confirmed=None, **arguments):
        tool = registry.tools[name]
        if "order_number" in tool.parameters.get("required", ()):
            arguments.setdefault("order_number", "A-1")
        who = {"customer_id": self.customer.pk, "customer": "ann", "email": self.customer.email}
        context = RunContext(tenant_id=self.tenant.pk, time_zone=self.tenant.time_zone, **who)
        consent = confirmed and Consent(confirmed, "ann")
        return Invocation(ToolCall(name, json.dumps(arguments)), tool, context, consent=consent)

    def summary(self, name, **arguments):
        result = self.call(name, **arguments)
        assert "summary" in result, result
        return result["summary"]

    def confirms(self, name, **arguments):
        return self.call(name, self.summary(name, **arguments), **arguments)

    def looks_up(self):
        return self.call("get_order_status")

    def hears_back(self, status="done", answer=""):
        """Staff close the oldest open request."""
        request = OrderRequest.objects.filter(tenant=self.tenant, closed_at=None).earliest("pk")
        with transaction.atomic():
            records.close_by_staff(request, status, "sam", answer)
