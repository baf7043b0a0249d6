"""What is not known about a file is asked once, and remembered for its tenant."""

import shlex
from datetime import date
from decimal import Decimal

import pytest
from django.core.management import CommandError

from chatsite.tenants.scope import tenant_scope
from orders.files.layouts.mapping import Answers, UnknownColumns
from orders.files.staging import stage
from orders.files.tables.cells import Spelling
from orders.models import FileMapping, Order
from tests.support.clients.commands import manage
from tests.support.clients.staff import admin_client, staff_user

WOO = "order_number,billing_email,status\n1,a@example.com,wc-in-kiln\n2,a@example.com,Quote\n3,a@example.com,In kiln\n"
CAFE = "number,status,item_name\nA-1,shipped,Café\n"


def suggested_options(imported, content):
    with pytest.raises(CommandError, match="No header was recognised") as refusal:
        imported(content)
    return shlex.split(str(refusal.value).partition("suggest: ")[2].splitlines()[0])


@pytest.mark.postgresql
def test_unknown_statuses_are_asked_about_together_and_once(imported, shop):
    with pytest.raises(
        CommandError, match=r"Row 2, column status: 'wc-in-kiln' is not a known status\. Nor is 'Quote'\."
    ):
        imported(WOO)
    answers = ("--status", "In kiln=processing", "--status", "quote=skip")
    imported(WOO, *answers, "--dry-run")
    assert not FileMapping.objects.exists()
    assert imported(WOO, *answers).replace("2 new, 0", "0 new, 2") == imported(WOO)
    assert imported.statuses() == {"1": "processing", "3": "processing"}
    imported(WOO, "--status", "in-kiln=awaiting_payment")
    assert (imported["1"].status, FileMapping.objects.count()) == ("awaiting_payment", 2)
    for content, tenant in ((WOO, "demo"), ("number,status\nA-1,In kiln\n", "other")):
        with pytest.raises(CommandError, match="is not a known status"):
            imported(content, tenant=tenant)


@pytest.mark.postgresql
def test_another_exporters_layout(imported):
    content = imported.sample("order_id_columns")
    options = suggested_options(imported, content)
    with pytest.raises(CommandError, match="'completed' is not a known status"):
        imported(content, *options)
    assert "Columns that are not read: Date Paid, Name." in imported(content, *options, "--status", "completed=shipped")
    imported(content.replace("955", "956").replace("Order ID", "order_id"))
    order = imported["956"]
    assert (order.status, order.email, order.total, order.items[0].name) == (
        "shipped",
        "di@example.com",
        19,
        "Yoga Block",
    )


def test_etsys_export(imported):
    content = imported.sample("etsy_items")
    options = suggested_options(imported, content)
    with pytest.raises(CommandError, match=r"3300002 has no status.*--status '=MEANING'"):
        imported(content, *options)
    assert "No customer can reach 2 orders" in imported(content, *options, "--status", "=processing")
    sent, waiting = imported["3300001"], imported["3300002"]
    assert (sent.status, sent.shipped_at, sent.shipping_cost) == ("shipped", date(2026, 12, 17), Decimal("4.90"))
    assert [item.options for item in sent.items] == [{"Finish": "Dark oil"}, None]
    assert (waiting.status, waiting.address.country, waiting.discount) == ("processing", "AT", 4)
    imported("number,status\n3300001,refunded\n")
    imported(content.replace("12/28/26,,Jo", "12/28/26,12/29/26,Jo"))
    assert imported.statuses() == {"3300001": "refunded", "3300002": "shipped"}


@pytest.mark.parametrize("header", ["number,email,Order State", "order_number,billing_email,Bestellstatus"])
def test_a_status_column_is_never_ignored_in_silence(imported, header):
    imported("number,status\n1,processing\n")
    content, column = f"{header}\n1,a@example.com,Shipped\n", header.rpartition(",")[2]
    with pytest.raises(CommandError, match=f"The column '{column}' may hold the orders' status"):
        imported(content)
    assert "No column is read as the status" in imported(content, "--column", f"{column}=")
    assert imported["1"].status == "processing"
    imported(content, "--column", f"{column}=status")
    assert imported["1"].status == "shipped"
    said = imported("number,Tila\n1,Peruttu\n")
    assert "No column is read as the status" in said and "not read: Tila" in said


@pytest.mark.parametrize("name", ["shopify", "woocommerce_columns", "woocommerce_rows", "advanced_order_export"])
def test_confirming_the_columns_of_a_known_export_changes_nothing(imported, name):
    imported(content := imported.sample(name))
    before = manage("export_orders", "--tenant", "other")
    with tenant_scope(imported.tenant.pk), pytest.raises(UnknownColumns) as question:
        stage(imported.path, Spelling(), answers=Answers(wants_to_map=True)).__enter__()
    Order.objects.all().delete()
    imported(content, *(f"--column={column.name}={column.field}" for column in question.value.columns))
    assert manage("export_orders", "--tenant", "other") == before


def test_a_file_that_only_resembles_an_export_names_what_is_not_read(imported):
    said = imported("Order Number,Billing Email,Status,Product\n1,a@example.com,processing,Mug\n")
    assert "Columns that are not read: Product." in said
    assert "(plain)" in imported("number,order_id,billing_email,status\nA-2,9,a@example.com,shipped\n")


def test_a_column_can_be_added_to_a_known_layout(imported):
    imported("Name,Financial Status,Fulfillment Status,AWB\n#1,paid,fulfilled,T1\n", "--column", "AWB=tracking_number")
    assert (imported["#1"].status, imported["#1"].tracking_number) == ("shipped", "T1")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--column", "Sum=total"], "The file has no column 'Sum'"),
        (["--column", "status=carrier", "--column", "item_name=carrier"], "Two columns are read as"),
        (["--column", "number="], "No column is read as the order number"),
        (["--column", "status=state"], "is not a column's name, =, and one of: number"),
        (["--status", "Lost=gone"], "is not a status, =, and one of: awaiting_payment"),
        (["--encoding", "rot13"], "invalid encoding"),
    ],
)
def test_a_wrong_answer_is_refused(imported, options, message):
    with pytest.raises(CommandError, match=message):
        imported(CAFE, *options)


def test_an_encoding_is_asked_for_and_then_used_only_where_it_is_needed(imported):
    with pytest.raises(CommandError, match=r"not UTF-8.*--encoding"):
        imported(CAFE.encode("cp1252"))
    imported(CAFE.encode("cp1252"), "--encoding", "windows-1252")
    for number, encoding in (("A-2", "cp1252"), ("A-3", "utf-8"), ("A-4", "utf-16")):
        said = imported(CAFE.replace("A-1", number).encode(encoding))
        assert imported[number].items[0].name == "Café"
        assert ("read as Western European" in said) == (encoding == "cp1252")
    with pytest.raises(CommandError, match="UTF-8 text, but a part of it is not"):
        imported(CAFE.encode() + "A-2,shipped,Café\n".encode("cp1252"))


def test_an_owner_sees_and_forgets_only_their_own_mappings(imported, shop, other_shop):
    imported(WOO, "--status", "In kiln=processing", "--status", "Quote=skip")
    page, row = "/admin/orders/filemapping/", FileMapping.objects.get(written="Quote")
    stranger, owner = (admin_client(each.base_url, staff_user(each.tenant.slug, each)) for each in (shop, other_shop))
    assert "In kiln → Processing" in owner.get(page).text and "In kiln" not in stranger.get(page).text
    for client, left in ((stranger, 2), (owner, 1)):
        client.post(f"{page}{row.pk}/delete/", data={"post": "yes"})
        assert FileMapping.objects.count() == left
    with pytest.raises(CommandError, match="'Quote' is not a known status"):
        imported(WOO)


def test_etsys_export_of_orders_without_their_items(imported):
    content = "Order ID,Date Shipped,Status,SKU\n1,12/29/26,Paid,A\n2,,Paid,B\n3,12/29/99,Paid,C\n"
    imported(content, *suggested_options(imported, content), "--status", "Paid=processing")
    assert imported.statuses() == {"1": "shipped", "2": "processing", "3": "processing"}


@pytest.mark.parametrize(("earlier", "later"), [("cp1252", "utf-16-le"), ("utf-16-le", "cp1252")])
def test_a_remembered_encoding_that_cannot_be_the_files_is_asked_for_again(imported, earlier, later):
    imported(CAFE.encode(earlier), "--encoding", earlier)
    with pytest.raises(CommandError, match=r"not UTF-8.*--encoding"):
        imported(CAFE.encode(later))
