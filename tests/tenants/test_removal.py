import pytest

from chatsite.tenants.storage.removal import remove_tenant
from orders.models import Order, OrderItem, OrderRequest, Product, Refund, Shipment, Variant
from tests.support.records.shopping import SHIRT_M, Shopper

pytestmark = pytest.mark.postgresql

PARTS = {"shipments": [{"carrier": "UPS", "items": [{"sku": "SH-M"}]}], "refunds": [{"amount": "1.00"}]}
MODELS = (Order, OrderItem, Shipment, Refund, OrderRequest, Product, Variant)


def counts():
    return [model.objects.count() for model in MODELS]


def stocked(slug):
    shopper = Shopper(slug)
    shopper.has_order(SHIRT_M, **PARTS)
    shopper.confirms("exchange_items", items=[{"item": "SH-M", "new_sku": "SH-L"}])
    return shopper


def test_a_removed_tenant_leaves_no_order_or_product_and_takes_no_others(site):
    kept = stocked("kept")
    before, result = counts(), kept.looks_up()
    remove_tenant(stocked("gone").tenant.pk)
    assert all(before) and counts() == before and kept.looks_up() == result
