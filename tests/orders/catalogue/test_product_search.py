import asyncio
import subprocess
import sys

import pytest
from asgiref.sync import async_to_sync

from chatsite.tenants.models import changes
from orders.catalogue.search import indexing, warming
from orders.catalogue.search.postings import Postings
from orders.models import Product, Variant
from tests.support.processes.site import ROOT
from tests.support.records.products import product, sell, variant

SHIRTS = [("blue", "S"), ("blue", "M"), ("navy blue", "M"), ("red", "L"), ("red", "XL")]
RANGE = [
    product("Shoe Polish", description="For leather boots and shoes. Made from beeswax."),
    product("Boot Laces"),
    product("Hiking Boots", variant("HB-80", size="8"), variant("HB-85", size="8.5"), keywords="Footwear, Alpina"),
    product("Oxford Shirt", *(variant(f"OX-{n}", colour=c, size=s) for n, (c, s) in enumerate(SHIRTS))),
    product("Men's T-Shirt", variant("TS-1", size="Small"), variant("TS-2", size="X-Large")),
    product("Water Bottle", variant("WB5", capacity="500ml"), variant("WB7", capacity="750 ml")),
    product("Backpack", variant("77001", waterproof="yes"), variant("77002", waterproof="no"), id="8"),
    product("Wireless Earbuds"),
    product("Crème Brûlée Torch"),
    product("Down Jacket"),
    product("Rain Jacket"),
    product("緑茶セット"),
]


def found(shopper, query):
    return [each["name"] for each in shopper.call("search_products", query=query).get("products", ())]


@pytest.fixture
def indexed(monkeypatch):
    """The names of the products that each build has indexed."""
    builds = []

    def noting(texts):
        builds.append([each.name for each in texts])
        return Postings(texts)

    monkeypatch.setattr(indexing, "Postings", noting)
    return builds


def test_products_are_found_as_shoppers_ask_and_names_come_first(ann):
    sell(ann.tenant, *RANGE)
    expected = {
        "boots": ["Hiking Boots", "Boot Laces", "Shoe Polish"],
        "Do you have any water bottles in stock?": ["Water Bottle"],
        "hikng bots": ["Hiking Boots"],
        "ackpack": ["Backpack"],
        "yellow botos": ["Hiking Boots", "Boot Laces"],
        "sailing boats": [],
        "beeswax": ["Shoe Polish"],
        "alpina footwear": ["Hiking Boots"],
        "tshirt": ["Men's T-Shirt"],
        "tees": ["Men's T-Shirt"],
        "back pack under $50": ["Backpack"],
        "creme brulee": ["Crème Brûlée Torch"],
        "down jacket": ["Down Jacket"],
        "緑茶": ["緑茶セット"],
        "sku 77002": ["Backpack"],
        "hiking boots 8": ["Hiking Boots"],
        **{query: [] for query in ("zebra", "blue zebra", "wireless microscope", "do you have it?", "?", "\0")},
    }
    assert {query: found(ann, query) for query in expected} == expected
    assert ann.call("search_products", query="what do you sell?")["product_count"] == Product.objects.count()
    assert ann.call("search_products", query="jaket")["read_as"] == {"jaket": "jacket"}


def test_options_and_skus_pick_variants_and_what_is_lacking_is_said(ann):
    sell(ann.tenant, *RANGE)

    def best(query):
        hit = ann.call("search_products", query=query)["products"][0]
        return [each["sku"] for each in hit.get("matching_variants", ())], hit.get("unmatched_words", [])

    expected = {
        "blue shirt in M": (["OX-1"], []),
        "shirt blue S": (["OX-0"], []),
        "I'm after a medium navy shirt": (["OX-2"], []),
        "oxford shirt extra large": (["OX-4"], []),
        "men's t-shirt XL": (["TS-2"], []),
        "boots size 8.5": (["HB-85"], []),
        "hiking boots 9.5": ([], ["9.5"]),
        "750ml bottle": (["WB7"], []),
        "waterproof backpack": (["77001"], []),
        "is ox3 in stock": (["OX-3"], []),
        "green oxford shirt": ([], ["green"]),
        "oxford shirt blue XL": (["OX-0", "OX-1", "OX-4"], ["xl"]),
    }
    assert {query: best(query) for query in expected} == expected


def test_of_equal_matches_what_can_be_bought_comes_first(ann):
    sell(ann.tenant, *(product(f"Cap {n}", variant(f"C{n}", available=n == 8)) for n in range(9)))
    assert found(ann, "cap")[0] == "Cap 8"


@pytest.mark.postgresql
def test_only_changed_words_are_indexed_again(ann, indexed):
    caps = [product(f"Cap {n}") for n in range(30)]
    sell(ann.tenant, *caps, product("Kettle", variant("K-1", colour="red"), id="p1"))
    assert found(ann, "kettle") == ["Kettle"]

    sell(
        ann.tenant,
        *caps,
        product("Kettle", variant("K-1", "12.00", False, colour="red"), id="p1", url="https://a.example"),
    )
    row = Variant.objects.get(sku="cap-1-1")
    row.available = False
    row.save()
    row.product.save()
    (kettle,) = ann.call("search_products", query="kettle")["products"]
    assert (kettle["price"], kettle["available"], len(indexed)) == ("12.00", False, 1)

    sell(ann.tenant, product("Teapot", variant("K-1", colour="red"), id="p1"))
    assert (found(ann, "teapot"), found(ann, "kettle"), indexed[1:]) == (["Teapot"], [], [["Teapot"]])
    row.options = {"colour": "mauve"}
    row.save()
    assert found(ann, "mauve") == ["Cap 1"]
    Product.objects.filter(name="Teapot").update(is_listed=False)
    assert found(ann, "teapot") == []


def test_a_large_catalogue_is_indexed_elsewhere_and_a_new_product_is_waited_for(ann, monkeypatch):
    assert found(ann, "mug") == ["Mug"]
    monkeypatch.setattr(indexing, "REBUILD_WAIT_SECONDS", 0)
    monkeypatch.setattr(indexing, "MISSING_WAIT_SECONDS", 50)
    monkeypatch.setattr(Postings, "__init__", None)
    sell(ann.tenant, *(product(f"Vase {n}", description="Blown glass. " * 300) for n in range(60)))
    assert found(ann, "vase 42") == ["Vase 42"]


def test_compounds_and_short_words_of_other_languages_are_found(ann):
    names = ["Regenjacke", "Wanderschuhe Damen", "Sunglasses", "Portable Speaker", "Thé vert", "绿茶", "咖啡"]
    sell(ann.tenant, *map(product, names))
    expected = {
        "Jacke": ["Regenjacke"],
        "Jacken": ["Regenjacke"],
        "Schuh": ["Wanderschuhe Damen"],
        "glasses": ["Sunglasses"],
        "table": [],
        "thé": ["Thé vert"],
        "茶": ["绿茶"],
        "你们有绿茶吗": ["绿茶"],
    }
    assert {query: found(ann, query) for query in expected} == expected
    assert ann.call("search_products", query="Jacke")["read_as"] == {"jacke": "regenjacke"}


def test_the_index_is_built_ahead_once_changes_pause(ann, indexed, monkeypatch):
    async_to_sync(warming.Warmer().warm_if_due)()
    assert not indexed
    monkeypatch.setattr(warming, "FEWEST_WARMED_PRODUCTS", 2)
    warmer = warming.Warmer()
    async_to_sync(warmer.warm_if_due)()
    assert indexed == [["Shirt", "Mug"]]

    sell(ann.tenant, product("Kettle"))
    warmer.note_change()
    async_to_sync(warmer.warm_if_due)()
    assert len(indexed) == 1
    async_to_sync(warmer.warm_if_due)()
    assert (len(indexed), found(ann, "kettle"), len(indexed)) == (2, ["Kettle"], 2)


@pytest.mark.postgresql
def test_a_name_is_found_before_the_first_index_is_ready(ann, monkeypatch):
    async def never_ready(outdated):
        yield await asyncio.Future()

    monkeypatch.setattr(indexing, "_build", never_ready)
    sell(ann.tenant, *(product(f"Cap {n}") for n in range(210)), product("Battery"), product("Battery 2", listed=False))
    assert (found(ann, "any batteries?"), found(ann, "cap 207")) == (["Battery"], ["Cap 207"])


def test_a_product_that_another_process_has_just_added_is_found(ann, monkeypatch):
    assert found(ann, "kettle") == []
    monkeypatch.setattr(changes, "is_listening", lambda: True)
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(changes, "_tell", lambda topic: None)
        sell(ann.tenant, product("Kettle"))
    assert found(ann, "kettle") == ["Kettle"]


def test_a_shop_without_a_catalogue_is_not_said_to_lack_the_product(ann, indexed):
    Product.objects.all().delete()
    assert ann.call("search_products", query="mug")["error"] == "no_catalogue"
    assert ann.call("get_product", product="MUG")["error"] == "no_catalogue"
    async_to_sync(warming.Warmer().warm_if_due)()
    assert not indexed


def test_the_search_is_not_loaded_with_the_site(tmp_path):
    heavy = ("numpy", "orders.catalogue.search.queries")
    code = f"import sys, chatsite.asgi; print([name for name in {heavy} if name in sys.modules])"
    run = subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT, env={"DATA_DIR": tmp_path}, capture_output=True, text=True
    )
    assert run.stdout == "[]\n", run.stderr
