"""Addresses, forms and rows for tests of the admin."""

from uuid import uuid4

from agents.models import AgentConfig, Article, Budget, KnowledgeGap, KnowledgeSource, WithheldStatement
from chatsite.tenants.models import Storefront, TokenIssuer
from chatsite.tenants.scope import tenant_scope
from conversations.models import EvalCase, HandoffSettings
from orders import store
from orders.data import OrderData
from orders.models import Connector, FileMapping, OrderRequest, Product, ShopRules, Variant
from tests.support.clients.pages import Page
from tests.support.clients.staff import staff_user


def press_test(owner, row):
    return Page(owner, "/admin/agents/modelsettings/").act("test_models", row).text


def agent_form(shop, **changes):
    fields = AgentConfig.objects.filter(tenant=shop.tenant).values().get() | {"tenant": shop.tenant.pk, "tools": []}
    return {name: value for name, value in (fields | changes).items() if value not in (None, False)}


def url(model, *parts):
    return "/".join(["/admin", model._meta.app_label, model._meta.model_name, *map(str, parts), ""])


def add_records(shop, text):
    WithheldStatement.objects.create(tenant=shop.tenant, run_id=uuid4(), text=text)
    own = {"tenant": shop.tenant}
    EvalCase.objects.create(**own, name=text)
    Article.objects.create(**own, title=text, body=text)
    KnowledgeSource.objects.create(**own, origin=f"https://example.com/{text}", refresh_days=0)
    KnowledgeGap.objects.create(**own, customer=shop.customers["bob"], question=text)
    OrderRequest.objects.create(**own, customer=shop.customers["bob"], kind="cancel", details=text)
    Variant.objects.create(**own, sku=text, product=Product.objects.create(**own, source_id=text, name=text))
    FileMapping.objects.create(**own, kind="encoding", applies_to=text, meaning="cp1252")
    for model in (ShopRules, Budget, Storefront, TokenIssuer, HandoffSettings):
        model.objects.create(**own)
    staff_user(f"{shop.tenant.slug} clerk", shop)
    Connector.objects.create(**own, url="https://example.com/", is_active=False)


HELD_BACK = "Nothing was saved"
REFUSED = "Nothing was done"


def stored(row, *names):
    return type(row).objects.values_list(*names).get(pk=row.pk)


def reimport(order, *items):
    with tenant_scope(order.tenant_id):
        store.upsert([OrderData(order.number, items=list(items))], is_copy=False)
