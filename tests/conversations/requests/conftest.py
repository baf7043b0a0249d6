import pytest

from orders.models import Order
from tests.support.clients.handoffs import support_client


@pytest.fixture(autouse=True)
def copies(shop):
    """The demo's orders as copies of the shop's own, so that every action is left for staff."""
    Order.objects.update(is_copy=True)


@pytest.fixture
def sam(shop):
    return support_client(shop)
