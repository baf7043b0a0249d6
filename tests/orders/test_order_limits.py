"""A value must fit its column as it will be stored, and what an earlier release let through must still be readable."""

import json
from datetime import date

import pytest
from django.core.management import CommandError
from django.db import connection

from chatsite.tenants.models import Customer, Storefront
from conversations.evals.suite import SuiteError, parse_suite
from orders.models import Order
from tests.support.clients.api import assert_problem
from tests.support.clients.commands import manage
from tests.support.clients.staff import NO_ORDER_PARTS, admin_client, staff_user
from tests.support.fakes.models import calls, says

GROWS_IN_LOWER_CASE = "a@" + ("İ" * 20 + ".") * 8 + "com"
GROWS_IN_UPPER_CASE = "ﬃ" * 60 + "1"

REFUSED = [
    ("total", "99999999999.9999"),
    ("total", "-99999999999.9996"),
    ("total", "1e999999999"),
    ("customer_id", 10**250),
    ("email", GROWS_IN_LOWER_CASE),
    ("number", GROWS_IN_UPPER_CASE),
    ("delivered_at", "9999-12-31"),
    ("placed_at", "0001-01-01"),
    ("carrier", "D\0HL"),
]


@pytest.mark.postgresql
def test_the_api_names_the_field(other_shop):
    service, order = other_shop.client(None), {"number": "1", "status": "shipped"}
    for name, value in REFUSED:
        assert name in assert_problem(service.post("/api/orders", json={"orders": [order | {name: value}]}), 400)
    items = [{"name": "Mug", "price": "99999999999.9999"}]
    assert "price" in assert_problem(service.post("/api/orders", json={"orders": [order | {"items": items}]}), 400)
    assert not Order.objects.exists()
    service.post("/api/orders", json={"orders": [order | {"total": "99999999999.9994"}]}).raise_for_status()
    assert ",99999999999.999," in manage("export_orders", "--tenant", "other")


@pytest.mark.postgresql
@pytest.mark.parametrize(
    ("column", "cell"),
    [("total", "99999999999.9999"), ("item_price", "99999999999.9999"), ("email", GROWS_IN_LOWER_CASE)],
    ids=range(3),
)
def test_a_file_names_the_column(load, column, cell):
    with pytest.raises(CommandError, match=f"Row 2, column {column}"):
        load(f"number,status,item_name,{column}\n1,shipped,Mug,{cell}\n")


@pytest.mark.postgresql
@pytest.mark.parametrize(
    ("name", "value"),
    [("delivered_at", "9999-12-31"), ("email", GROWS_IN_LOWER_CASE), ("total", "1" + "0" * 11)],
    ids=range(3),
)
def test_the_admin_form_names_the_field(shop, name, value):
    form = {"tenant": shop.tenant.pk, "number": "A-1", "status": "shipped", name: value}
    form |= NO_ORDER_PARTS
    page = admin_client(shop.base_url, staff_user("sam", shop)).post("/admin/orders/order/add/", data=form)
    assert page.status_code == 200 and not Order.objects.filter(number="A-1").exists()


@pytest.mark.parametrize(
    ("of_suite", "of_case", "named"),
    [
        ({"customer": "a\0b"}, {}, "`customer`"),
        ({}, {"customer": "a\0b"}, "case 'c'.*`customer`"),
        ({}, {"email": GROWS_IN_LOWER_CASE}, "case 'c'.*`email`"),
        ({"orders": [{"number": "1", "status": "shipped", "total": "99999999999.9999"}]}, {}, "`total`"),
        ({}, {"orders": [{"number": "1", "status": "shipped", "placed_at": "9999-12-31"}]}, "`placed_at`"),
    ],
    ids=range(5),
)
def test_an_eval_suite_names_the_field(of_suite, of_case, named):
    suite = {**of_suite, "cases": [{"name": "c", "turns": [{"say": "Hello"}], **of_case}]}
    with pytest.raises(SuiteError, match=named):
        parse_suite(json.dumps(suite), "suite.yaml", "suite")


@pytest.mark.postgresql
def test_what_an_earlier_release_stored_stays_readable(shop, alice, model):
    order = Order.objects.get(number="ORD-1001")
    Order.objects.filter(pk=order.pk).update(status="delivered", delivered_at=date.max)
    with connection.cursor() as cursor:
        cursor.execute("UPDATE orders_order SET total = '100000000000.000' WHERE id = %s", [order.pk])
        cursor.execute("UPDATE orders_orderitem SET price = '100000000000.000' WHERE order_id = %s", [order.pk])
    staff, service = admin_client(shop.base_url, staff_user("sam", shop)), shop.client(None)
    for page in ("", f"{order.pk}/change/"):
        assert "100000000000.00" in staff.get(f"/admin/orders/order/{page}").text
    assert "100000000000.00" in manage("export_orders", "--tenant", "demo")
    assert "9999-12-31" in service.get("/api/customers/alice").text
    model.will(calls("get_order_status", order_number="ORD-1001"), says("Ok"))
    alice.ask()
    assert model.tool_result()["status"] == "delivered"
    model.will(calls("start_return", order_number="ORD-1001"), says("Ok"))
    assert alice.ask("Return it").approval
    assert service.delete("/api/customers/alice").status_code == 204


@pytest.mark.postgresql
def test_an_address_that_grows_in_lower_case_is_refused_everywhere(shop):
    address = GROWS_IN_LOWER_CASE
    shop.set(Storefront, allows_guests=True)
    assert "email" in assert_problem(shop.guest().post("/api/guests/code", json={"email": address}), 400)
    form = {"tenant": shop.tenant.pk, "external_id": "new", "email": address}
    page = admin_client(shop.base_url, staff_user("sam", shop)).post("/admin/tenants/customer/add/", data=form)
    assert page.status_code == 200 and not Customer.objects.filter(external_id="new").exists()
