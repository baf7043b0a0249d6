"""No list in the admin runs more queries when it has more rows."""

from uuid import uuid4

import pytest
from django.contrib import admin
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.models import AgentConfig
from chatsite.tenants.access.credentials import ensure_customer
from chatsite.tenants.models import Membership, Role
from conversations.models import EvalRun
from orders.models import Order, OrderRequest
from tests.support.clients.admin import add_records, url
from tests.support.clients.handoffs import ask_for_person
from tests.support.clients.staff import staff_user
from tests.support.fakes.models import calls, says
from tests.support.records.shops import Shop

pytestmark = pytest.mark.postgresql

SUMMARY = {"cases": 1, "pass_rate": 1, "pass_all_rate": 1, "fact_check_rate": 1}


def add_a_row_to_each_list(shop, model, staff):
    """Lists of settings have one row for each tenant, so a tenant is added too."""
    name, own = uuid4().hex[:8], {"tenant": shop.tenant}
    branch = Shop(name, shop.base_url)
    add_records(branch, name)
    Membership.objects.create(user=staff, tenant=branch.tenant, role=Role.OWNER)

    customer = shop.customers[name] = ensure_customer(shop.tenant, name, f"{name}@demo.example")
    order = Order.objects.filter(**own).first()
    order.pk, order.number, order.customer = None, name, customer
    order.save()
    OrderRequest.objects.create(**own, customer=customer, order=order, kind="cancel")
    model.will(calls("get_order_status", order_number="ORD-1001"), says("Sorry."))
    with shop.client(name) as client:
        ask_for_person(client, client.ask(name).conversation)
    AgentConfig.objects.create(**own, name=name, slug=name, model=shop.add_model("fake", name))
    EvalRun.objects.create(**own, model=name, summary=SUMMARY)
    staff_user(name, shop)


def queries_of_each_list(client):
    counts = {}
    for model in admin.site._registry:
        client.get(url(model))  # The first visit fills caches.
        with CaptureQueriesContext(connection) as queries:
            status = client.get(url(model)).status_code
        assert status == 200, model
        counts[model] = len(queries)
    return counts


def test_no_list_runs_a_query_for_each_row(shop, model, client):
    staff = staff_user("root", shop, is_superuser=True)
    client.force_login(staff, "django.contrib.auth.backends.ModelBackend")
    for _ in range(2):
        add_a_row_to_each_list(shop, model, staff)
    rows = {each: each._base_manager.count() for each in admin.site._registry}
    few = queries_of_each_list(client)
    for _ in range(3):
        add_a_row_to_each_list(shop, model, staff)
    assert [each for each, count in rows.items() if each._base_manager.count() <= count] == []
    assert queries_of_each_list(client) == few
