import pytest

from orders.models import Order
from tests.support.clients.staff import admin_client, staff_user


@pytest.fixture
def operator(shop):
    return admin_client(shop.base_url, staff_user("root", is_superuser=True))


@pytest.fixture
def owner(shop):
    return admin_client(shop.base_url, staff_user("olive", shop))


@pytest.fixture
def order(shop):
    return Order.objects.get(number="ORD-1002")
