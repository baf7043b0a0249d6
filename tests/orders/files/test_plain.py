import io
import zipfile

import pytest
from django.core.management import CommandError

from orders.files.tables import unpacking
from orders.models import FileMapping, Order
from tests.support.clients.commands import manage

CLEAN = """number,email,status,total,currency,item_name
A-1,a@example.com,shipped,5.00,USD,Café
A-2,a@example.com,shipped,7.00,USD,Mug
"""
UNITS = [{"sku": "S-1", "quantity": 1}]
WHOLE = {
    "number": "A-1",
    "customer_id": "17",
    "status": "partially_shipped",
    "placed_at": "2027-01-02",
    "currency": "KWD",
    "subtotal": "60.125",
    "shipping_cost": "0",
    "tax": "3.10",
    "shipping_tax": "0.10",
    "discount": "5",
    "total": "58.225",
    "payment_method": "Visa ending 4242",
    "source_id": "007",
    "source_updated_at": "2027-01-03T10:00:00.25+02:00",
    "address": {"name": "Nat", "line1": "-", "line2": "'12", "city": "Nan", "postcode": "05500", "country": "TH"},
    "items": [
        {"name": "Shirt", "sku": "S-1", "quantity": 3, "price": "20", "discount": "5", "shipped_quantity": 2}
        | {"options": {"size": "M; tall: yes", "Engraving": '="Hi"'}, "refunded_quantity": 1, "returned_quantity": 0},
        {"name": "None", "requires_shipping": False, "final_sale": True},
    ],
    "shipments": [
        {"carrier": "UPS", "tracking_number": "1Z1", "shipped_at": "2027-01-02", "items": UNITS},
        {"tracking_url": "https://post.example/?a=1&b=2", "estimated_delivery": "2027-01-09"},
    ],
    "refunds": [{"amount": "18.125", "refunded_at": "2027-01-03", "items": UNITS}, {"amount": "1"}],
}


def zipped(**files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return file.getvalue()


@pytest.mark.postgresql
def test_an_export_loses_nothing(imported, other_shop):
    other_shop.client(None).post("/api/orders", json={"orders": [WHOLE]}).raise_for_status()
    before, exported = imported["A-1"], manage("export_orders", "--tenant", "other")
    imported(exported)
    assert imported["A-1"] == before
    Order.objects.all().delete()
    assert imported(exported) == "Imported 1 order (plain): 1 new, 0 updated.\n"
    assert imported["A-1"] == before and manage("export_orders", "--tenant", "other") == exported
    imported("number,item_name,item_options,refunds,shipments,tax,address_city\nA-1,Shirt,,,,,\nA-1,'None,,,,,\n")
    assert imported["A-1"] == before


def test_the_short_ways_to_give_options_a_parcel_and_a_refund(imported):
    imported(
        "number,status,item_name,item_options,tracking_number,tracking_url,refunded_amount,address_city,address_country\n"
        "A-1,shipped,Shirt,size: M; color: blue,T1,https://post.example/T1,-4.50,Leeds,United Kingdom\n"
        "A-2,shipped,,,,,,Köln,Deutschland\n"
    )
    order = imported["A-1"]
    assert (order.items[0].options, order.address.country) == ({"size": "M", "color": "blue"}, "GB")
    assert (order.parcels[0].tracking_url, order.refunds[0].amount) == ("https://post.example/T1", 4.5)
    assert imported["A-2"].address_line == "Köln, Deutschland"


@pytest.mark.postgresql
def test_an_outdated_order_is_skipped_and_named(imported):
    imported("number,status,source_updated_at\nA-1,delivered,2027-01-03 10:00\nA-2,processing,2027-01-01\n")
    said = imported("number,status,source_updated_at\nA-1,shipped,2027-01-03T10:30+01:00\nA-2,shipped,2027-01-02\n")
    assert "0 new, 1 updated, 1 outdated" in said and "a newer version is stored: A-1." in said
    assert imported.statuses() == {"A-1": "delivered", "A-2": "shipped"}


SAVED = {
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "totals with no label": CLEAN + ",,,12.00,USD,\n",
    "totals with a count": CLEAN + "Total (2 orders),,,12.00,,\n",
    "totals of every figure": "x,number,status,currency,item_name\n,A-1,shipped,,Café\n,A-2,shipped,USD,\nSum,3,,,\n",
    "totals in German": CLEAN + "Gesamtsumme,,,12.00,,\n",
    "totals in any other word": CLEAN + "Összesen:,,,12.00,,\n",
    "totals under the items": CLEAN + ",,,12.00,,Total\n",
    "totals that count the orders": CLEAN + "2 orders,,,12.00,,\n",
    "several rows of totals": CLEAN + "Net,,,10.00,,\nVAT,,,2.00,,\nTotal,,,12.00,,\n",
    "usd beside USD": CLEAN + "A-2,,,,usd,\n",
    "zipped": zipped(**{"orders_export_1.csv": CLEAN, "__MACOSX/._orders_export_1.csv": "\0\5"}),
    "zipped in parts": zipped(**{"1.csv": CLEAN.rpartition("A-2")[0], "2.csv": CLEAN, "README.txt": "Your export"}),
}


@pytest.mark.parametrize("name", SAVED)
def test_an_ordinary_file_is_imported(imported, name):
    assert "Imported 2 orders" in imported(SAVED[name])
    assert ([item.name for item in imported["A-1"].items], imported["A-2"].currency) == (["Café"], "USD")


BROKEN = {
    "figures in the middle": (CLEAN.replace("A-2", ",,,5.00,,\nA-2"), "Row 3, column number: it is empty"),
    "a word in the middle": (CLEAN.replace("A-2", "Net,,,5.00,,\nA-2"), "Row 3, column number: 'Net' is not an"),
    "a word for the last number": (CLEAN.replace("A-2", "Ann"), "Row 3, column number: 'Ann' is not an"),
    "an item with no number": (CLEAN + ",,,,,Pan\n", "Row 4, column number: it is empty"),
    "a cut zip": (zipped(**{"a.csv": CLEAN})[:-30], "zip archive or workbook cannot be read"),
    "a changed zip": (zipped(**{"a.csv": CLEAN * 9})[:60] + b"?" + zipped(**{"a.csv": CLEAN * 9})[61:], "Nothing was"),
    "no table": (zipped(**{"a.pdf": "x"}), "holds no CSV file"),
    "a stranger among the parts": (zipped(**{"a.csv": CLEAN, "b.csv": "x,y\n1,2\n"}), "recognised in 'b.csv'"),
    "a fault in a part": (zipped(**{"a.csv": CLEAN, "b.csv": CLEAN.replace("7.00", "x")}), "In 'b.csv': Row 3"),
    "a misspelt field": ('number,status,refunds\nA-1,shipped,"[{""amount"":1,""on"":2}]"\n', "column refunds: .*`on`"),
    "not JSON": ("number,status,shipments\nA-1,shipped,UPS\n", "Row 2, column shipments: it is not a JSON list"),
    "a flag with a sign": ("number,status,item_name,item_final_sale\nA-1,shipped,Mug,-1\n", "'-1' is not yes or no"),
    "a vast line": (f"order_number,item_name,item_subtotal\n1,Mug,{'9' * 30}\n", "item_price: .* at most"),
    "a link alone": ("number,status,tracking_url\nA-1,shipped,https://post.example/\n", "needs its parcel's tracking"),
    "two addresses": ("number,status,address_city\nA-1,shipped,Bath\nA-1,,York\n", "'York' differs from 'Bath'"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_changes_nothing(imported, name):
    content, message = BROKEN[name]
    with pytest.raises(CommandError, match=message):
        imported(content, "--status", "Lost=cancelled")
    assert not imported.statuses() and not FileMapping.objects.exists()


def test_a_zip_that_unpacks_past_the_limit_is_refused_unread(imported):
    with pytest.raises(CommandError, match=r"more than the limit of 100 MB\. Nothing was imported"):
        imported(zipped(**{"a.csv": CLEAN.encode() + b"\n" * unpacking.MAX_UNPACKED_BYTES}))
