import json

import pytest
from asgiref.sync import async_to_sync

from agents import registry
from agents.core import RunContext
from agents.core.invocation import MAX_RESULT_CHARACTERS
from chatsite.tenants.scope import tenant_scope
from conversations.evals.sandbox import create_sandbox
from orders.models import Product
from tests.support.records.products import product, sell, variant
from tests.support.records.shopping import SHIRT_M, Shopper

SHELL = product(
    "Rain Shell",
    variant("RS-BLU-M", "89", colour="blue", size="M"),
    variant("RS-RED-M", "95.5", colour="red", size="M"),
    variant("RS-RED-L", "70", False, colour="red", size="L"),
    description="Keeps you dry.",
    url="https://shop.example/shell",
    image_url="https://shop.example/shell.jpg",
)
HEADING = {name: SHELL[name] for name in ("id", "name", "description", "url", "image_url")} | {"currency": "USD"}


@pytest.mark.postgresql
def test_a_product_is_given_with_every_variant(ann):
    sell(ann.tenant, SHELL)
    assert ann.call("get_product", product="rain-shell") == HEADING | {
        "variants": [
            {"sku": "RS-BLU-M", "options": {"colour": "blue", "size": "M"}, "price": "89.00", "available": True},
            {"sku": "RS-RED-M", "options": {"colour": "red", "size": "M"}, "price": "95.50", "available": True},
            {"sku": "RS-RED-L", "options": {"colour": "red", "size": "L"}, "price": "70.00", "available": False},
        ]
    }


@pytest.mark.postgresql
def test_an_id_or_a_sku_finds_it_in_any_case_and_an_id_wins_a_tie(ann):
    sell(ann.tenant, SHELL, product("Cap", variant("rain-shell"), variant("MÜTZE-1")))
    found = {
        code: ann.call("get_product", product=code) for code in ("rain-shell", "RAIN-SHELL", " rs-red-l", "mütze-1")
    }
    assert [result["name"] for result in found.values()] == ["Rain Shell", "Rain Shell", "Rain Shell", "Cap"]
    assert found[" rs-red-l"]["asked_sku"] == "RS-RED-L"
    assert ann.call("get_product", product="a\0b")["error"] == "product_not_found"


@pytest.mark.postgresql
def test_a_search_gives_enough_for_a_small_card(ann):
    sell(ann.tenant, SHELL)
    summary = {"price": "89.00", "highest_price": "95.50", "available": True, "variant_count": 3, "available_count": 2}
    assert ann.call("search_products", query="rain shells") == {
        "product_count": 1,
        "products": [
            HEADING | summary | {"options": {"colour": ["blue", "red"], "size": ["M", "L"]}, "sold_out_options": ["L"]}
        ],
    }


def test_neither_tool_shows_an_unlisted_product_or_another_tenants(ann):
    sell(Shopper("other").tenant, SHELL)
    sell(ann.tenant, product("Secret Boots", variant("SB-1"), listed=False))
    for code in ("rain-shell", "RS-BLU-M", "secret-boots", "SB-1"):
        assert ann.call("get_product", product=code)["error"] == "product_not_found"
        assert ann.call("search_products", query=code)["error"] == "no_product"


def test_a_huge_product_is_cut_and_says_so(ann):
    variants = [variant(f"R-{n}", available=n % 2 == 0, width=str(n // 50), length=str(n % 50)) for n in range(2000)]
    sell(ann.tenant, product("Rug", *variants, description="wool " * 5000))
    result = ann.call("get_product", product="R-1999")
    assert len(json.dumps(result, separators=",:", ensure_ascii=False)) <= MAX_RESULT_CHARACTERS
    assert result["note"].startswith(f"Only {len(result['variants'])} of its 2000 variants")
    assert [each["sku"] for each in result["variants"] if not each["available"]] == ["R-1999"]
    assert len(result["options"]["length"]) == 50 and len(result["description"]) <= 1500


def test_the_longest_fields_still_fit(ann):
    options = {f"{n:0100}": '"' * 300 for n in range(30)}
    link = "https://shop.example/" + "x" * 970
    fields = {"description": "\x01" * 4000, "url": link, "image_url": link}
    sell(
        ann.tenant,
        *(product(f"Lamp {n}", *(variant(f"{n}-{m}", **options) for m in range(3)), **fields) for n in "12345"),
    )
    assert "note" in ann.call("get_product", product="lamp-1")
    assert len(ann.call("search_products", query="lamp")["products"]) == 5


def test_results_are_put_in_words_with_the_shops_text_kept_as_text(ann):
    sell(ann.tenant, SHELL | {"name": "Rain [Shell]", "url": "https://shop.example/a_(b)"})
    title = r"[Rain \[Shell\]](https://shop.example/a_%28b%29)"
    described = registry.tools["get_product"].describe(ann.call("get_product", product="RS-RED-L"))
    assert described.startswith(f"{title}\n\nKeeps you dry.\n\n- red, L: 70.00 USD, not available at the moment\n")
    described = registry.tools["search_products"].describe(ann.call("search_products", query="shell"))
    assert described == f"Here is what I found:\n\n- {title}: from 89.00 USD, available"


def test_a_sandbox_reads_its_own_products_or_else_those_of_its_shop(ann):
    sandbox = create_sandbox(ann.tenant)
    context = RunContext(tenant_id=sandbox.pk, sandbox_of=ann.tenant.pk)

    def names(query):
        with tenant_scope(sandbox.pk):
            found = async_to_sync(registry.tools["search_products"].function)(context=context, query=query)
        return [each["name"] for each in found["products"]]

    assert names("all products") == ["Shirt", "Mug"]
    sell(sandbox, SHELL)
    assert names("all products") == ["Rain Shell"]


def test_an_item_is_not_swapped_for_a_variant_of_an_unlisted_product(ann):
    ann.has_order(SHIRT_M)
    Product.objects.update(is_listed=False)
    assert "error" in ann.call("exchange_items", items=[{"item": "SH-M", "new_sku": "SH-L"}])
