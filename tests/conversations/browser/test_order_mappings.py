from playwright.sync_api import expect

from orders.models import FileMapping, Order
from tests.support.processes.site import ROOT


def test_an_unknown_file_is_mapped_in_its_preview_once(console):
    page, content = console, (ROOT / "tests/data/orders/etsy_items.csv").read_text("utf-8")
    upload = {"name": "etsy.csv", "mimeType": "text/csv", "buffer": content.encode("cp1252")}
    expect(page.locator("#nav-sidebar")).to_be_visible()
    page.goto("/admin/orders/order/import/")
    page.locator("#id_file").set_input_files(upload)
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#outcome")).to_contain_text("say which encoding it has. Nothing was imported.")
    page.get_by_label("Encoding").select_option("cp1252")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_label("Order ID")).to_have_value("number")
    page.get_by_label("Buyer").select_option("customer_id")
    page.get_by_role("button", name="Continue").click()
    page.get_by_label("No status").select_option("processing")
    page.get_by_label("01/02/2027 means").select_option("mdy")  # The answers outlast a change to another field.
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("1 × Café Spoon")).to_be_visible()
    page.get_by_role("button", name="Change the columns").click()
    expect(page.get_by_label("Buyer")).to_have_value("customer_id")
    page.get_by_label("Buyer").select_option("")
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("No customer can reach 2 orders")).to_be_visible()
    assert not FileMapping.objects.exists()
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("Imported 2 orders (mapped)")).to_be_visible()
    assert sorted(Order.objects.filter(is_copy=True).values_list("status", flat=True)) == ["processing", "shipped"]

    page.reload()
    page.locator("#id_file").set_input_files(upload)
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("Ready to import 2 orders (mapped): 0 new, 2 updated")).to_be_visible()
    page.get_by_role("link", name="remembered mappings").click()
    expect(page.get_by_text("Order ID → Order number")).to_be_visible()
