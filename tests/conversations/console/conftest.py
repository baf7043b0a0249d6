import pytest

from chatsite.tenants.models import Role
from tests.support.clients.staff import admin_client, staff_user


@pytest.fixture
def sam(shop):
    return admin_client(
        shop.base_url, staff_user("sam", shop, role=Role.SUPPORT, first_name="Sam", email="sam@example.com")
    )
