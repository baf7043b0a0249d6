import pytest

from tests.support.clients.handoffs import support_client


@pytest.fixture
def sam(shop):
    return support_client(shop)
