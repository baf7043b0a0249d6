import csv
import io
import json
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from django.core.management import CommandError

from orders.models import Order
from tests.support.clients.api import assert_problem
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.files import workbook
from tests.support.fakes.models import calls, says

DATA = Path(__file__).parents[2] / "data/orders"
EXPECTED = json.loads((DATA / "expected.json").read_text())
HEADER = "number,customer_id,email,status,placed_at,total,currency,item_name,item_quantity,item_price\n"
CLEAN = f"""{HEADER}A-1,alice,,shipped,2027-01-13,1234.50,EUR,Mug,2,10.25
A-1,alice,,shipped,2027-01-13,1234.50,EUR,Café table,1,1214.00
A-2,,Bob@other.example,processing,2027-02-03,1000.00,EUR,Chair,1,1000.00
"""


@pytest.mark.postgresql
@pytest.mark.parametrize("as_xlsx", [False, True])
@pytest.mark.parametrize("name", EXPECTED)
def test_shop_exports(load, name, as_xlsx):
    text = (DATA / name).read_bytes().decode()
    exported = load(content := workbook(*csv.reader(io.StringIO(text, newline=""))) if as_xlsx else text)
    assert load(content) == load(exported) == exported
    assert Order.objects.count() == len(EXPECTED[name])
    for order in Order.objects.all():
        expected = EXPECTED[name][order.number]
        assert (order.email, order.status, order.currency) == (
            expected["email"],
            expected["status"],
            expected["currency"],
        )
        assert (order.total, sum(i.quantity for i in order.items.all())) == (
            Decimal(expected["total"]),
            expected["quantity"],
        )


LINES = CLEAN.splitlines(keepends=True)
SAVED_OTHERWISE = {
    "semicolons and decimal commas": CLEAN.replace(",", ";")
    .replace("1234.50", "1.234,50")
    .replace("1000.00", "1.000")
    .replace("10.25", "10,25")
    .replace("1214.00", "1214,00"),
    "BOM, CRLF and header case": "\ufeff"
    + CLEAN.replace(HEADER, HEADER.replace("_", " ").title()).replace("\n", "\r\n"),
    "title, empty and total rows": f"Orders of January,,\n\n{CLEAN},,,,,,,,,\nTotal,,,,,2234.50,,,,\n",
    "day first": CLEAN.replace("2027-01-13", "13/01/2027").replace("2027-02-03", "3/2/27"),
    "month first": CLEAN.replace("2027-01-13", "1/13/2027 9:30").replace("2027-02-03", "02/03/2027"),
    "months in words": CLEAN.replace("2027-01-13", '"Jan 13, 2027"').replace("2027-02-03", "3. Februar 2027"),
    "currency signs": CLEAN.replace("1234.50", '"€1,234.50"').replace("10.25", "10.25 €"),
    "exponents": CLEAN.replace("10.25", "1.025E+01"),
    "sorted by item": "".join([*LINES[:2], LINES[3], LINES[2]]),
    "typed cells": workbook(
        HEADER.strip().split(","),
        ["A-1", "alice", None, "Shipped", date(2027, 1, 13), 1234.5, "eur", "Mug", 2, 10.25],
        ["A-1", None, None, None, None, None, None, "Café table", 1.0, 1214],
        ["A-2", 0, "bob@other.example", "processing", 46421, 1000, "EUR", "Chair", 1, 1000],
    ),
}


@pytest.mark.parametrize("name", SAVED_OTHERWISE)
def test_a_file_as_people_save_it(load, name):
    exported = load(SAVED_OTHERWISE[name])
    Order.objects.all().delete()
    assert exported == load(CLEAN) and "1234.50" in exported


@pytest.mark.postgresql
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("2027-02-03", "02/03/2027"), "Row 4, column placed_at: .*day or the month first"),
        (CLEAN.replace("2027-02-03", "2027-02-30"), "Row 4, column placed_at: .*not a date"),
        (f"{HEADER}A-1,,,shipped,,1.234,,,,", "Row 2, column total: .*decimals or thousands"),
        (CLEAN.replace("1000.00,EUR", "lots,EUR"), "Row 4, column total: 'lots' is not a number"),
        (CLEAN.replace("processing", "lost"), "Row 4, column status: 'lost' is not a known status"),
        (CLEAN.replace("processing", ""), "Row 4, column status: the new order A-2"),
        (CLEAN.replace("1234.50,EUR,Caf", "99,EUR,Caf"), "Row 3, column total: .*differs .* row 2"),
        (CLEAN.replace("A-2", ""), "Row 4, column number: it is empty"),
        (CLEAN.replace("A-2", "1.23457E+15"), "Row 4, column number: .*rounded"),
        (CLEAN.replace("Chair,1", "Chair,1.5"), "Row 4, column item_quantity"),
        (CLEAN.replace("Chair", "Chair, oak"), "Row 4 has more cells"),
        (CLEAN.replace("Chair", "C" * 301), "Row 4, column item_name"),
        (CLEAN.replace("Chair", "Ch\0air"), "NUL"),
        (CLEAN[:-22], "Row 4, the last, .*cut off"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        ("a,b\n1,2\n", "No header was recognised"),
        (HEADER, "no orders"),
        (b"PK\x03\x04broken", "workbook cannot be read"),
        (workbook(["number", "status"], far="XFD1000000"), "Cell limit exceeded"),
    ],
    ids=range(19),
)
def test_a_fault_is_named_and_nothing_is_imported(load, content, message):
    with pytest.raises(CommandError, match=message):
        load(content)
    assert not Order.objects.exists()


@pytest.mark.postgresql
def test_an_update_wipes_nothing_that_the_file_lacks(load):
    before = load(CLEAN)
    after = load("number,tracking_number,status\na 1,T123,delivered\n")
    assert after.replace("T123", "").replace("delivered,2027", "shipped,2027") == before
    load("Name,Financial Status,Fulfillment Status\nA-1,paid,fulfilled\n")
    assert Order.objects.get(number="A-1").status == "delivered"


@pytest.mark.postgresql
def test_an_export_is_safe_in_a_spreadsheet_and_comes_back_the_same(load):
    exported = load(CLEAN.replace("Mug", "=1+1").replace("Chair", "@SUM(A1)"))
    assert ",'=1+1," in exported and ",'@SUM(A1)," in exported and load(exported) == exported


@pytest.mark.parametrize("typed", ["1001", "#1001", "ord 1001", "ORD1001", "order no. 1001", "01001"])
def test_numbers_as_customers_type_them(alice, model, typed):
    model.will(calls("get_order_status", order_number=typed), says("Ok"))
    alice.ask()
    assert model.tool_result()["order_number"] == "ORD-1001"


@pytest.mark.postgresql
def test_an_order_without_an_id_belongs_to_the_verified_address_alone(load, other_shop, shop, model):
    load(CLEAN + "A-3,carol,bob@other.example,shipped,,,,,,\nA-4,,,shipped,,,,,,\n")
    shop.customers["bob"].email = "bob@other.example"
    shop.customers["bob"].save()
    service = other_shop.client(None)
    model.will(lambda request: calls("list_my_orders") if request.messages[-1].role == "user" else says("Ok"))
    for client, name, numbers in (
        (service, "bob", ["A-2"]),
        (service, "bob@other.example", []),
        (shop.client("bob"), "", ["ORD-2001"]),
    ):
        client.headers["X-Customer-Id"] = name
        client.ask()
        assert [order["order_number"] for order in model.tool_result()["orders"]] == numbers


def test_the_bulk_upsert(other_shop, shop, outsider):
    order = {"number": "ORD-1001", "customer_id": 7, "status": "shipped", "total": "5.50", "items": [{"name": "Mug"}]}
    service = other_shop.client(None)
    assert_problem(outsider.post("/api/orders", json={"orders": [order]}), 403)
    assert "orders[1].status" in assert_problem(
        service.post("/api/orders", json={"orders": [order, {"number": "9"}]}), 400
    )
    assert not Order.objects.filter(tenant=other_shop.tenant)
    assert service.post("/api/orders", json={"orders": [order]}).json() == {"created": 1, "updated": 0}
    assert (
        service.post("/api/orders", json={"orders": [{"number": "ORD-1001", "carrier": "DHL"}]}).json()["updated"] == 1
    )
    assert sorted(Order.objects.filter(number="ORD-1001").values_list("carrier", "items__name")) == [
        *[("DHL", "Mug"), ("UPS", "Ceramic Dripper"), ("UPS", "Pour-Over Coffee Kettle")]
    ]


def test_staff_upload_large_files_but_only_to_their_own_tenant(shop, other_shop):
    staff, files = admin_client(shop.base_url, staff_user("sam", shop)), {"file": ("o.csv", CLEAN + "\n" * 1_100_000)}
    for tenant, count in ((other_shop.tenant, 0), (shop.tenant, 2)):
        staff.post("/admin/orders/order/import/", data={"tenant": tenant.pk, "step": "import"}, files=files)
        assert Order.objects.filter(is_copy=True).count() == count


@pytest.mark.parametrize("written", ["3302", "3302.0", "3 302", '"3,302"', '"3\u202f302,00"'])
def test_ids_that_a_spreadsheet_took_for_quantities(load, written):
    load(f"{HEADER}{written},{written},,shipped,,,,,,")
    assert list(Order.objects.values_list("number", "customer__external_id")) == [("3302", "3302")]


@pytest.mark.postgresql
def test_importing_again_keeps_what_the_file_leaves_out_of_each_item(load):
    full = load(
        "number,status,item_name,item_sku,item_quantity,item_price,item_final_sale\n"
        "A-1,shipped,Shirt,SALE-S,4,5.00,yes\nA-1,shipped,Shirt,REG-L,2,30.00,no\n"
    )
    assert load("number,item_name\nA-1,Shirt\nA-1,Shirt\n") == full
    swapped = load("number,item_name,item_sku\nA-1,Shirt,REG-L\nA-1,Shirt,SALE-S\n")
    assert swapped != full and sorted(swapped.splitlines()) == sorted(full.splitlines())


def test_joined_exports_may_overlap_or_split_an_order(load):
    header, *rows = CLEAN.splitlines(keepends=True)
    assert load(CLEAN + CLEAN) == load(CLEAN + header + rows[2]) == load(CLEAN)
    assert load(header + rows[0] + header + rows[1] + rows[2]) == load(CLEAN)
    assert load(header + rows[0] * 2).count("Mug") == 2


@pytest.mark.parametrize(
    ("other", "options", "day"),
    [("", (), "2026-04-03"), ("", ("--dates", "mdy"), "2026-03-04"), ("12.25.2026", (), "2026-03-04")],
)
def test_dotted_dates_have_the_day_first_unless_shown_otherwise(load, other, options, day):
    assert day in load(f"number,status,placed_at\nA-1,shipped,03.04.2026\nA-2,shipped,{other}\n", *options)


def test_an_amount_in_other_digits(load):
    assert ",123.00," in load("number,status,total\nA-1,shipped,١٢٣\n")


@pytest.mark.parametrize("fields", [{"item_name": "Kettle"}, {"items": [{"name": "Kettle", "item_sku": "K"}]}])
def test_an_unknown_field_is_refused_and_not_dropped(shop, fields):
    answer = shop.client(None).post("/api/orders", json={"orders": [{"number": "A-1", "status": "shipped", **fields}]})
    assert answer.status_code == 400 and "item_" in answer.json()["detail"]
