import io
import zipfile

import pytest
from django.core.management import CommandError

from orders.models import Product, Variant
from tests.support.clients.commands import manage
from tests.support.processes.site import ROOT
from tests.support.records.products import on_sale, product, sell
from tests.support.records.shopping import MUGS, Shopper

SHOPIFY, WOOCOMMERCE, PLAIN = (
    (ROOT / f"tests/data/products/{name}.csv").read_text() for name in ("shopify", "woocommerce", "plain")
)


@pytest.fixture
def load(ann, tmp_path):
    """Imports text or bytes into an empty catalogue, and returns what the command says."""
    Product.objects.all().delete()

    def import_products(content, *arguments):
        (path := tmp_path / "products").write_bytes(content.encode() if isinstance(content, str) else content)
        return manage("import_products", path, "--tenant", "acme", *arguments)

    return import_products


@pytest.mark.postgresql
def test_a_shopify_export(ann, load):
    said = load(SHOPIFY, "--currency", "eur", "--store-url", "shop.example/")
    assert said.startswith("Imported 7 products with 10 variants (Shopify): 7 new, 0 updated.")
    assert "customers will not find: 4." in said
    assert on_sale(ann.tenant) == {
        "rain-shell": {
            "RS-BLU-M": ({"Colour": "Blue", "Size": "M"}, "89.00", True),
            "RS-BLU-L": ({"Colour": "Blue", "Size": "L"}, "89.00", False),
            "0042": ({"Colour": "Red", "Size": "M"}, "1095.50", True),
        },
        "creme-mug": {"creme-mug": ({}, "12.00", True)},
        "cap": {"cap/None": ({"Logo": "None"}, "15.00", True), "cap/Stitched": ({"Logo": "Stitched"}, "18.00", True)},
    }
    shell = ann.call("search_products", query="alpina jackets")["products"][0]
    assert [shell[name] for name in ("description", "url", "image_url", "currency")] == [
        "Keeps you dry & warm.\nTaped seams",
        "https://shop.example/products/rain-shell",
        "https://cdn.example.com/shell.jpg?v=1",
        "EUR",
    ]
    assert Variant.objects.get(sku="CAP", is_listed=False).product.name == "Cap"


def test_shopifys_newer_columns_and_a_store_whose_export_has_no_stock(ann, load):
    header = "Title,URL handle,Status,SKU,Option1 name,Option1 value,Price,Inventory tracker,Inventory quantity\n"
    load(f"{header}Cap,cap,Active,C-S,Size,S,5,shopify,0\n", "--currency", "EUR", "--store-url", "https://shop.example")
    said = load(f"{header}Cap,cap,Active,C-S,Size,S,6,shopify,\nHat,hat,Active,H,Size,S,7,shopify,\n")
    assert on_sale(ann.tenant) == {
        "cap": {"C-S": ({"Size": "S"}, "6.00", False)},
        "hat": {"H": ({"Size": "S"}, "7.00", True)},
    }
    assert "stock is not in the file" in said and "taken to be in EUR" in said
    assert ann.call("get_product", product="H")["url"] == "https://shop.example/products/hat"


def test_a_woocommerce_export(ann, load):
    said = load(WOOCOMMERCE, "--store-url", "https://shop.example")
    assert on_sale(ann.tenant) == {
        "10": {
            "TEE-RED": ({"Colour": "Red", "Size": "S, M"}, "15.00", True),
            "id:11": ({"Colour": "Blue", "Size": "M"}, "20.00", False),
        },
        "20": {"BELT": ({"Material": "Leather"}, "65.00", True)},
        "21": {"id:21": ({}, "9.50", True)},
        "22": {"HAT": ({}, None, False)},
    }
    assert "start or end later" in said and "Grouped products" in said and "Give one, or new prices" in said
    tee = ann.call("get_product", product="tee")
    assert [tee.get(name) for name in ("name", "description", "url", "image_url", "currency")] == [
        "Tee & Co",
        "Soft.\nOrganic cotton.\nMade in Portugal.",
        "https://shop.example/?post_type=product&p=10",
        "https://shop.example/tee.jpg",
        None,
    ]


def test_a_draft_stays_hidden_however_a_spreadsheet_writes_its_minus_one(ann, load):
    load("ID,Name,Published,Regular price\n1,Cap,1.0,5\n2,Hat,−1,5\n3,Fez,-1.0,5\n")
    assert list(on_sale(ann.tenant)) == ["1"]


def test_a_plain_file_in_other_forms(ann, load):
    expected = {
        "shell": {
            "RS-M": ({"colour": "blue", "size": "M"}, "89.00", True),
            "RS-L": ({"colour": "blue", "size": "L"}, "1095.50", False),
        },
        "1001": {"0042": ({}, "12.00", True)},
    }
    from_a_spreadsheet = (
        "Our range\r\n\r\nID;Title;SKU;colour;Option: size;Price;Stock;Supplier\r\n"
        "shell;Rain Shell;RS-M;blue;M;89,00 €;3;x\r\n"
        "1001;Crème Mug;0042;;;12 €;1;x\r\n"
        "shell;;RS-L;blue;L;1.095,50 €;0;x\r\n"
        "Total;;;;;1.196,50 €;4;\r\n"
    )
    header, *rows = PLAIN.splitlines(keepends=True)
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("products_1.csv", header + rows[0])
        archive.writestr("products_2.csv", "".join([header, *rows[1:]]))
    for content in (PLAIN, zipped.getvalue(), from_a_spreadsheet.encode("cp1252")):
        Product.objects.all().delete()
        said = load(content, "--encoding", "windows-1252")
        assert on_sale(ann.tenant) == expected
        assert set(Variant.objects.values_list("currency", flat=True)) == {"EUR"}
    assert "Columns that are not read: Supplier." in said
    assert "0 new, 2 updated" in load(from_a_spreadsheet.encode("cp1252"))


def test_prices_without_a_currency_take_that_of_the_shops_orders(ann, load):
    ann.has_order(MUGS, currency="SEK")
    assert "taken to be in SEK" in load("name,price\nMug,80\n")
    assert ann.call("get_product", product="mug")["currency"] == "SEK"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PLAIN.replace("12.00", "twelve"), "Row 4, column price: 'twelve' is not a number"),
        (PLAIN.replace("12.00", "-1"), "Row 4, column price: '-1' is a negative"),
        (PLAIN.replace("0042", "RS-M"), "Row 4, column sku: 'RS-M' is given twice. Row 2"),
        (PLAIN.replace("1001", "shell"), "Row 4, column name: the id 'shell' is that of 'Rain Shell'"),
        (PLAIN.replace("https://", "javascript:"), "Row 2, column url"),
        (PLAIN.replace("colour: blue; size: L", "large"), "Row 3, column options"),
        (PLAIN.removesuffix("00,EUR,yes\n"), "Row 4, the last, has fewer cells"),
        ('name,sku,price\n"Mug,M,1\nCap,C,2\nHat",H,3\n', "Row 2 has a cell that holds whole rows"),
        (SHOPIFY.replace("archived", "gone"), "Row 10, column Status: 'gone' is not one of"),
        (SHOPIFY.replace("cap,Cap,", "cap,,"), "Row 7, column Title: no row gives 'cap' a name"),
        (WOOCOMMERCE.replace("10,variable,TEE", "10,variable,T"), "Row 2, column Parent: .* no variable product 'TEE'"),
        ("number,status\n1,shipped\n", "No header was recognised"),
        ("name,price\n", "a header but no products"),
    ],
    ids=lambda value: value[:24] if "\n" not in value else "",
)
def test_a_fault_names_its_place_and_changes_nothing(ann, load, content, cause):
    sell(ann.tenant, product("Vase"))
    with pytest.raises(CommandError, match=rf"{cause}.*Nothing was imported\.$"):
        load(content, "--remove-missing")
    assert list(on_sale(ann.tenant)) == ["vase"]


@pytest.mark.postgresql
def test_products_that_a_full_export_lacks_are_unlisted_until_they_come_back(ann, load):
    other = Shopper("other").tenant
    sell(ann.tenant, product("Vase"), product("Draft", listed=False))
    assert "stay listed without --remove-missing: 1 (Vase)" in load(PLAIN)
    assert "would be unlisted: 1 (Vase)" in load(PLAIN, "--remove-missing", "--dry-run")
    assert "vase" in on_sale(ann.tenant)
    load(PLAIN, "--remove-missing")
    assert (set(on_sale(ann.tenant)), set(on_sale(other))) == ({"shell", "1001"}, {"Shirt", "Mug"})
    load("id,name,price\nvase,Vase,5\ndraft,Draft,5\n")
    assert set(on_sale(ann.tenant)) == {"shell", "1001", "vase"}


@pytest.mark.parametrize("heading", ["available", "stock", "Qty"])
def test_stock_may_be_a_quantity_or_a_word_under_either_heading(ann, load, heading):
    rows = ["Mug,M,12,€,,5", "Hat,H,3,€,,0", "Cap,C,3,€,,Out of stock", 'Boot,B,9,€,"{""size"": 8.5}",yes']
    load("\n".join([f"name,sku,price,currency,options,{heading}", *rows, ""]))
    assert on_sale(ann.tenant) == {
        "Mug": {"M": ({}, "12.00", True)},
        "Hat": {"H": ({}, "3.00", False)},
        "Cap": {"C": ({}, "3.00", False)},
        "Boot": {"B": ({"size": "8.5"}, "9.00", True)},
    }
    assert {variant.currency for variant in Variant.objects.all()} == {"EUR"}
