import pytest

from chatsite.tenants.access.credentials import issue_key


@pytest.fixture
def keys(shop):
    return {name: issue_key(shop.tenant, customer) for name, customer in shop.customers.items()}
