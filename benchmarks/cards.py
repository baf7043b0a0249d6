"""Measures the CPU time that cards add to a turn, and that reading a catalogue's image hosts adds to the chat page."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import django
import msgspec

PRODUCTS = 50_000


def microseconds(work: Callable[[], object], times: int) -> float:
    began = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - began) / times * 1e6


def order(item_count: int) -> dict[str, Any]:
    item = {
        "name": "Ceramic Dripper",
        "sku": "DRP-WHT",
        "quantity": 1,
        "price": "24.50",
        "options": {"colour": "white"},
    }
    parcel = {"shipped_at": "2027-01-02", "carrier": "UPS", "tracking_number": "1Z5R27D90342186754"}
    return {"order_number": "A-1", "status": "shipped", "total": "49.00", "items": [item] * item_count, **parcel}


def product(variant_count: int) -> dict[str, Any]:
    variant = {"sku": "SH-M", "options": {"size": "M", "colour": "blue"}, "price": "20.00", "available": True}
    return {"id": "shirt", "name": "Shirt", "currency": "USD", "variants": [variant] * variant_count}


def measure_cards() -> None:
    from agents import core, registry
    from conversations.engine.runs.cards import Cards

    for label, name, value in (
        ("An order of 2 items", "get_order_status", order(2)),
        ("An order of 50 items", "get_order_status", order(50)),
        ("A product with 100 variants", "get_product", product(100)),
    ):
        result = core.ToolResult(core.ToolCall(name), msgspec.json.encode(value).decode())

        def make(result: core.ToolResult = result) -> str:
            cards = Cards()
            cards.new_in(result, registry.tools[result.call.name])
            return cards.take()

        print(f"{label}: {microseconds(make, 2000):.0f} µs, {len(make()):,} bytes")


def measure_image_hosts() -> None:
    from django.core.management import call_command

    from chatsite.tenants.models import Tenant
    from chatsite.tenants.scope import all_tenants
    from conversations.chat.product_images import read_origins
    from orders.models import Product

    call_command("migrate", verbosity=0)
    with all_tenants():
        tenant = Tenant.objects.create(slug="shop", name="Shop")
        Product.objects.bulk_create(
            Product(tenant=tenant, source_id=str(number), name="Shirt", image_url=f"https://cdn.example/{number}.jpg")
            for number in range(PRODUCTS)
        )
    milliseconds = microseconds(lambda: read_origins(tenant.pk), 5) / 1000
    print(f"The image hosts of {PRODUCTS:,} products, when they are not remembered: {milliseconds:.0f} ms")


if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[1]))
    with tempfile.TemporaryDirectory() as data_dir:
        os.environ.update(DATA_DIR=data_dir, DATABASE_URL="", REDIS_URL="", DJANGO_SETTINGS_MODULE="chatsite.settings")
        django.setup()
        measure_cards()
        measure_image_hosts()
