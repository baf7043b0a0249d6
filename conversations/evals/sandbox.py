"""A throwaway tenant that stands in for a real one. With no credentials, connector or staff, it reaches nothing."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import uuid4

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
from orders.data import OrderData
from orders.models import Order, ShopRules
from orders.rules import current_rules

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


def stock(sandbox: Tenant, orders: Sequence[OrderData], rules: ShopRules, *, are_copies: bool = False) -> None:
    """Replace the sandbox's customers, orders and rules with these."""
    with tenant_scope(sandbox.pk):
        for model in (Customer, Order, ShopRules):
            model.objects.all().delete()
        fields = {field.attname: getattr(rules, field.attname) for field in ShopRules._meta.concrete_fields}
        ShopRules(**fields | {"id": None, "tenant_id": sandbox.pk}).save()
        store.upsert(orders, is_copy=are_copies)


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
        fields = {field.attname: getattr(config, field.attname) for field in AgentConfig._meta.concrete_fields}
        copy = AgentConfig(**fields | {"id": own_id, "tenant_id": sandbox.pk, "model_id": None})
        return Caller(sandbox, "session", person), ServedAgent(copy, build_agent(copy, models), has_budget)
