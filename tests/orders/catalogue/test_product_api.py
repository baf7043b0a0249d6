import pytest

from orders.models import Product, Variant
from tests.support.clients.api import assert_problem, at_once
from tests.support.records.products import on_sale, product, sell, variant

SHIRT = product("Shirt", variant("S-S", size="S"), variant("S-M", size="M"), url="https://shop.example/shirt")


@pytest.fixture
def send(other_shop):
    service = other_shop.client(None)
    return lambda *products: service.post("/api/products", json={"products": products})


@pytest.mark.postgresql
def test_products_are_added_and_updated(shop, other_shop, send):
    sell(shop.tenant, SHIRT)
    described = SHIRT | {"description": "<p>Fits 3 < 4 &amp; more</p><script>alert(1)</script>"}
    assert send(described, product("Cap", id=7)).json() == {"created": 2, "updated": 0}
    changed = product("Shirt", {"sku": "S-M", "price": 12.5, "available": False}, variant("S-L", size="L"))
    assert send(changed).json() == {"created": 0, "updated": 1}
    assert on_sale(other_shop.tenant) == {
        "shirt": {"S-M": ({"size": "M"}, "12.50", False), "S-L": ({"size": "L"}, "10.00", True)},
        "7": {"cap-1": ({}, "10.00", True)},
    }
    shirt = Product.objects.get(tenant=other_shop.tenant, source_id="shirt")
    assert (shirt.description, shirt.url) == ("Fits 3 < 4 & more", SHIRT["url"])
    assert shirt.variants.get(is_listed=False).sku == "S-S"
    assert set(on_sale(shop.tenant)["shirt"]) == {"S-S", "S-M"}


@pytest.mark.postgresql
def test_a_sku_moves_to_another_product_and_a_product_stays_unlisted(other_shop, send):
    send(SHIRT, product("Cap", listed=False)).raise_for_status()
    send(product("Blouse", variant("S-M", size="M")), product("Cap")).raise_for_status()
    assert {name: list(skus) for name, skus in on_sale(other_shop.tenant).items()} == {
        "shirt": ["S-S"],
        "blouse": ["S-M"],
    }


def test_one_fault_refuses_all_and_is_named(other_shop, send):
    faults = {
        "unknown field `titel`": product("Cap", titel="Cap"),
        "unknown field `stock` - at `$.products[1].variants[0]`": product("Cap", variant("C") | {"stock": 1}),
        "required field `variants`": {"id": "cap", "name": "Cap"},
        "`price` may not be negative": product("Cap", variant("C", "-1")),
        "`price` must be an amount": product("Cap", variant("C", "NaN")),
        "`sku` may not be blank": product("Cap", variant(" ")),
        "`name` holds a NUL": product("Cap") | {"name": "C\0p"},
        "`image_url` must be a web address": product("Cap", image_url="javascript:alert(1)"),
        "variants[0].currency": product("Cap", variant("C") | {"currency": "euro"}),
        "products[1].id: shirt is given twice": product("Shirt"),
        "products[1].variants[0].sku: S-M is given twice": product("Cap", variant("S-M")),
    }
    for cause, faulty in faults.items():
        assert cause in assert_problem(send(SHIRT, faulty), 400)
    assert not on_sale(other_shop.tenant)


def test_it_needs_a_service_key_and_is_in_the_openapi_document(alice):
    assert_problem(alice.post("/api/products", json={"products": [SHIRT]}), 403)
    document = alice.get("/api/openapi.json").json()
    assert "post" in document["paths"]["/api/products"]
    assert document["components"]["schemas"]["SentProduct"]["required"] == ["id", "name", "variants"]


@pytest.mark.postgresql
def test_batches_sent_at_once_do_not_trip_over_each_other(other_shop, send):
    products = [product(f"Cap {n}") for n in range(200)]
    answers = at_once(2, lambda n: send(*products[:: 1 if n else -1]).json())
    assert sorted(answer["created"] for answer in answers) == [0, 200]
    assert Variant.objects.filter(tenant=other_shop.tenant).count() == 200
