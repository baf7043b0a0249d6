import pytest

from chatsite.tenants.access.credentials import issue_key
from orders.models import Order


@pytest.fixture
def keys(shop):
    return {name: issue_key(shop.tenant, customer) for name, customer in shop.customers.items()}


def status_of(number="ORD-1002"):
    return Order.objects.get(number=number).status
