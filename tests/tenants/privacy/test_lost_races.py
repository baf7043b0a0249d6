"""A write whose customer is deleted after they were looked up gets a clean answer."""

from contextlib import contextmanager

import pytest
from django.db import connection
from django.db.models.signals import pre_save

from chatsite.tenants.models import EmailCode, Storefront
from orders.models import Order
from tests.support.clients.api import assert_problem
from tests.support.clients.staff import NO_ORDER_PARTS, admin_client, staff_user

pytestmark = pytest.mark.postgresql


@contextmanager
def deleted_just_before_saving(model, key):
    def delete_the_customer(instance, **signal):
        with connection.cursor() as cursor:
            cursor.execute("DELETE FROM tenants_customer WHERE id = %s", [getattr(instance, key)])

    pre_save.connect(delete_the_customer, model)
    try:
        yield
    finally:
        pre_save.disconnect(delete_the_customer, model)


def test_the_api_answers_409(shop):
    shop.set(Storefront, allows_guests=True)
    with deleted_just_before_saving(EmailCode, "guest_id"):
        answer = shop.guest().post("/api/guests/code", json={"email": "ann@example.com"})
    assert_problem(answer, 409, "deleted_meanwhile")
    assert not EmailCode.objects.exists()


def test_the_admin_says_that_it_was_not_saved(other_shop):
    staff = admin_client(other_shop.base_url, staff_user("sam", other_shop))
    form = {"tenant": other_shop.tenant.pk, "customer": other_shop.customers["bob"].pk, "number": "A-1"}
    form |= {"status": "shipped", **NO_ORDER_PARTS}
    with deleted_just_before_saving(Order, "customer_id"):
        page = staff.post("/admin/orders/order/add/", data=form, headers={"Accept": "text/html"})
    assert page.status_code == 409 and "was not saved" in page.text and not Order.objects.exists()
