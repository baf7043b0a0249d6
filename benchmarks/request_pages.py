"""Times the admin's pages for requests in a shop that has many, on a temporary SQLite database."""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import django

OPEN_ONE_IN = 200
REPEATS = 7


def fill(count: int) -> int:
    """Add `count` shipped orders with a cancellation each, and return the key of an open one."""
    from django.utils import timezone

    from chatsite.tenants.models import Customer, Tenant
    from orders.models import Order, OrderRequest

    tenant, now = Tenant.objects.create(slug="shop", name="Shop"), timezone.now()
    customers = Customer.objects.bulk_create(Customer(tenant=tenant, external_id=str(n)) for n in range(count // 5))
    orders = Order.objects.bulk_create(
        Order(tenant=tenant, customer=customers[n // 5], number=str(n), lookup_key=str(n), status="shipped")
        for n in range(len(customers) * 5)
    )
    requests = []
    for position, order in enumerate(orders):
        request = OrderRequest(tenant=tenant, customer=customers[position // 5], order=order, kind="cancel")
        request.order_number, request.order_status = order.number, "processing"
        if position % OPEN_ONE_IN:
            request.status, request.closed_at = "done", now
        requests.append(request)
    return OrderRequest.objects.bulk_create(requests)[0].pk


def measure(count: int) -> None:
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.test import Client

    from chatsite.tenants.models import Membership, Tenant
    from chatsite.tenants.scope import all_tenants

    call_command("migrate", verbosity=0)
    user, client = User.objects.create_user("sam", is_staff=True), Client(headers={"Host": "localhost"})
    with all_tenants():
        key = fill(count)
        Membership.objects.create(user=user, tenant=Tenant.objects.get())
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    listing = "/admin/orders/orderrequest/"
    pages = {"list": listing, "waiting": f"{listing}?needs=staff", "page": f"{listing}{key}/change/", "home": "/admin/"}
    for name, path in pages.items():
        timings = []
        for _ in range(REPEATS):
            start = time.process_time()
            if (status := client.get(path).status_code) != 200:
                sys.exit(f"{path} answered {status}.")
            timings.append(time.process_time() - start)
        print(f"{name}: {statistics.median(timings) * 1000:.0f} ms of processor time")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=50_000)
    wanted = parser.parse_args().requests
    sys.path.insert(0, str(Path(__file__).parent.parent))
    with tempfile.TemporaryDirectory() as data_dir:
        os.environ.update(DATA_DIR=data_dir, DATABASE_URL="", DJANGO_SETTINGS_MODULE="chatsite.settings")
        django.setup()
        measure(wanted)
