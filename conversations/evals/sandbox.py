"""A throwaway tenant that stands in for a real one. With no credentials, connector or staff, it reaches nothing."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, TypeVar
from uuid import uuid4

from django.db.models import Model
from django.utils import timezone

from agents.assembly import ServedAgent, build_agent
from agents.core import ModelSpec
from agents.models import AgentConfig, Budget
from agents.usage.reasoning import with_known_reasoning
from chatsite.tenants.access.callers import Caller
from chatsite.tenants.models import Customer, Tenant
from chatsite.tenants.scope import all_tenants, tenant_scope
from chatsite.tenants.storage.removal import remove_tenant
from orders import store
from orders.catalogue import reading, writing
from orders.data import OrderData
from orders.data.products import ProductData
from orders.models import Order, Product, ShopRules, Variant
from orders.rules import current_rules
from orders.shops.linking import linked_skus

Row = TypeVar("Row", bound=Model)

FORGOTTEN_AFTER = timedelta(days=1)


def create_sandbox(source: Tenant | None, slug: str = "") -> Tenant:
    with all_tenants():
        name, unlimited = source.name if source else "Example Shop", f"{10**14}/d"
        return Tenant.objects.create(
            slug=slug or f"sandbox-{uuid4().hex}",
            name=name,
            time_zone=source.time_zone if source else "UTC",
            is_active=False,
            is_sandbox=True,
            sandbox_of=source,
            token_limit=unlimited,
        )


def remove_forgotten() -> None:
    """Delete the sandboxes that are older than `FORGOTTEN_AFTER`."""
    with all_tenants():
        remove_sandboxes(list(Tenant.objects.filter(is_sandbox=True, created_at__lt=timezone.now() - FORGOTTEN_AFTER)))


def remove_sandboxes(sandboxes: Sequence[Tenant]) -> None:
    for sandbox in sandboxes:
        if sandbox.is_sandbox:
            remove_tenant(sandbox.pk)


def rules_of(source: Tenant | None) -> ShopRules:
    if source is None:
        return ShopRules()
    with tenant_scope(source.pk):
        return current_rules()


def stock(
    sandbox: Tenant,
    orders: Sequence[OrderData],
    rules: ShopRules,
    *,
    are_copies: bool = False,
    products: Sequence[ProductData] = (),
) -> None:
    """Replace the sandbox's customers, orders, rules and products. With no products, it reads its shop's."""
    with tenant_scope(sandbox.pk):
        for model in (Customer, Order, ShopRules, Product):
            model.objects.all().delete()
        _copy_of(rules, sandbox).save()
        store.upsert(orders, is_copy=are_copies)
        writing.upsert(products)
    if sandbox.sandbox_of_id and not products:
        with tenant_scope(sandbox.sandbox_of_id):
            linked = {sku for order in orders for _, sku in linked_skus(order.items)}
        _borrow_products(sandbox, linked | {item.sku for order in orders for item in order.items})


def _borrow_products(sandbox: Tenant, skus: set[str]) -> None:
    """Copy the shop's products that have these SKUs, since an exchange reads only its own tenant's rows."""
    with all_tenants():
        variants = Variant.objects.filter(tenant=sandbox.sandbox_of_id)
        pks = {
            pk for page in reading.pages(skus) for pk in variants.filter(sku__in=page).values_list("product", flat=True)
        }
        for page in reading.pages(pks):
            for product in Product.objects.filter(pk__in=page).prefetch_related("variants"):
                (copy := _copy_of(product, sandbox, source_id=f"{reading.BORROWED}{product.pk}")).save()
                Variant.objects.bulk_create(
                    _copy_of(each, sandbox, product_id=copy.pk) for each in product.variants.all()
                )


def _copy_of(row: Row, sandbox: Tenant, **changes: Any) -> Row:
    fields = {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}
    return type(row)(**fields | {"id": None, "tenant_id": sandbox.pk} | changes)


def enter(
    sandbox: Tenant, customer: str, email: str, config: AgentConfig, models: list[ModelSpec]
) -> tuple[Caller, ServedAgent]:
    """Make a caller and an agent for a turn in the sandbox. `config` need not be saved."""
    with all_tenants():
        has_budget = Budget.objects.filter(tenant=sandbox.sandbox_of_id).exists()
    models = with_known_reasoning(sandbox.sandbox_of_id or sandbox.pk, models)
    with tenant_scope(sandbox.pk):
        person, _ = Customer.objects.update_or_create(tenant=sandbox, external_id=customer, defaults={"email": email})
        own_id = AgentConfig.objects.values_list("pk", flat=True).get()
        copy = _copy_of(config, sandbox, id=own_id, model_id=None, reviewer_id=None)
        return Caller(sandbox, "session", person), ServedAgent(copy, build_agent(copy, models), has_budget)
