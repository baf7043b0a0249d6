import pytest

from orders import store
from orders.models import Order
from tests.support.clients.commands import manage
from tests.support.processes.site import ROOT


class Importer:
    """Imports files into a tenant that has no orders, and reads back what is stored."""

    def __init__(self, tenant, folder):
        self.tenant, self.path = tenant, folder / "orders"

    def sample(self, name):
        return (ROOT / "tests/data/orders" / f"{name}.csv").read_bytes().decode()

    def __call__(self, content, *options, tenant="other"):
        self.path.write_bytes(content.encode() if isinstance(content, str) else content)
        return manage("import_orders", self.path, "--tenant", tenant, *options)

    def __getitem__(self, number):
        return store.as_data(Order.objects.get(tenant=self.tenant, number=number))

    def statuses(self):
        return dict(Order.objects.filter(tenant=self.tenant).values_list("number", "status"))

    def set_zone(self, name):
        self.tenant.time_zone = name
        self.tenant.save()


@pytest.fixture
def imported(other_shop, tmp_path):
    return Importer(other_shop.tenant, tmp_path)
