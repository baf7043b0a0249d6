"""A value must fit its column as it will be stored, and what an earlier release let through must still be readable."""

import pytest
from django.core.management import CommandError

from orders.models import Order
from tests.shop.conftest import manage
from tests.support.client import assert_problem

GROWS_IN_LOWER_CASE = "İ" * 130 + "@example.com"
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


def test_the_api_names_the_field(other_shop):
    service, order = other_shop.client(None), {"number": "1", "status": "shipped"}
    for name, value in REFUSED:
        assert name in assert_problem(service.post("/api/orders", json={"orders": [order | {name: value}]}), 400)
    items = [{"name": "Mug", "price": "99999999999.9999"}]
    assert "price" in assert_problem(service.post("/api/orders", json={"orders": [order | {"items": items}]}), 400)
    assert not Order.objects.exists()
    service.post("/api/orders", json={"orders": [order | {"total": "99999999999.9994"}]}).raise_for_status()
    assert ",99999999999.999," in manage("export_orders", "--tenant", "other")


@pytest.mark.parametrize(
    ("column", "cell"),
    [("total", "99999999999.9999"), ("item_price", "99999999999.9999"), ("email", GROWS_IN_LOWER_CASE)],
    ids=range(3),
)
def test_a_file_names_the_column(load, column, cell):
    with pytest.raises(CommandError, match=f"Row 2, column {column}"):
        load(f"number,status,item_name,{column}\n1,shipped,Mug,{cell}\n")
