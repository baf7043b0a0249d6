import csv
import io
from datetime import date
from decimal import Decimal

import pytest

from orders.files.layouts import options
from tests.support.clients.commands import manage
from tests.support.records.shopping import ago

MUG = "name:Mug|product_id:7|sku:M-1|quantity:3|total:27.00|sub_total:30.00"


def export(*orders):
    rows = [
        {"order_number": n, "status": "completed", "billing_email": "a@example.com"} | each
        for n, each in enumerate(orders, 1)
    ]
    writer = csv.DictWriter(file := io.StringIO(), dict.fromkeys(name for row in rows for name in row))
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue()


def test_tracking_and_the_day_of_shipping_are_read(imported):
    imported.set_zone("America/Los_Angeles")
    imported(imported.sample("shipment_tracking"))
    (parcel,) = imported["901"].parcels
    assert (parcel.carrier, parcel.tracking_number, parcel.shipped_at) == (
        "UPS",
        "1Z999AA10123456784",
        date(2026, 12, 22),
    )
    serialised = (
        'a:2:{i:0;a:3:{s:17:"tracking_provider";s:10:"royal-mail";s:15:"tracking_number";s:3:"AB1";'
        's:12:"date_shipped";i:1797897600;}i:2;a:3:{s:24:"custom_tracking_provider";s:4:"Velo";'
        's:20:"custom_tracking_link";s:24:"https://velo.example/CD2";s:15:"tracking_number";s:3:"CD2";}}'
    )
    yith = {
        "meta:ywot_tracking_code": "JD01",
        "meta:ywot_carrier_id": "DHL_EXPRESS",
        "meta:ywot_pick_up_date": "2026-12-19",
    }
    done = {"completed_date": "2026-12-20 09:00:00"}
    imported(export({"meta:_wc_shipment_tracking_items": serialised}, yith | done, done))
    assert [(each.carrier, each.tracking_number, each.tracking_url) for each in imported["1"].parcels] == [
        ("Royal Mail", "AB1", None),
        ("Velo", "CD2", "https://velo.example/CD2"),
    ]
    assert (imported["2"].carrier, imported["2"].tracking_number) == ("DHL Express", "JD01")
    assert [imported[number].shipped_at.day for number in "123"] == [22, 19, 20]


def test_statuses_of_plugins(imported):
    imported(imported.sample("shipped_delivered"))
    assert imported.statuses() == {"701": "processing", "702": "shipped", "703": "delivered"}
    said = imported(export(*({"status": name} for name in ("failed", "wc-partial-shipped", "checkout-draft"))))
    assert imported.statuses().items() >= {"1": "awaiting_payment", "2": "partially_shipped"}.items()
    assert "Imported 2 orders" in said and "as drafts are: 1 order" in said


def test_what_was_never_a_parcel_is_not_shipped(imported):
    nowhere = {"line_item_1": MUG, "shipping_address_1": "", "shipping_country": "US", "completed_date": "2026-12-20"}
    imported(export(nowhere, nowhere | {"shipping_method": "Local pickup"}, nowhere | {"shipping_method": "Flat rate"}))
    assert imported.statuses() == {"1": "completed", "2": "delivered", "3": "shipped"}
    assert (imported["1"].items[0].requires_shipping, imported["1"].parcels, imported["1"].address) == (False, [], None)


def test_a_packed_item_with_attributes_and_meta(imported):
    imported(imported.sample("attribute_after_total"))
    (cap,) = imported["640"].items
    assert (cap.name, cap.price, cap.options) == ("Linen Cap", 22, {"color": "Blue"})
    meta = "|meta:pa_size:xl|meta:_reduced_stock:3|meta:Engraving:Hi|Colour: red|refunded:lots|_variation_id:9"
    imported(export({"line_item_1": MUG.replace("Mug", "Mug | Gift: big &amp; blue") + meta}))
    (mug,) = imported["1"].items
    assert (mug.name, mug.price, mug.discount, mug.options) == ("Mug | Gift: big & blue", 10, 3, {"size": "xl"})


@pytest.mark.parametrize(
    ("cell", "kept"),
    [
        ("Size: M | Color: Red, dark", {"Size": "M", "Color": "Red, dark"}),
        ('Engraving:"Pike, Esq.",Finish:Matte', {"Finish": "Matte"}),
        ("Wood:Oak,Personalization:To Al, since: 2019", {"Wood": "Oak"}),
        ('{"pa_gift-box": "yes", "_reduced_stock": "1", "Your name": "Al", "x": [1]}', {"gift-box": "yes"}),
        (
            "Texture: Rough | Colour name: Moss | Motto: one two three four five six seven",
            {"Texture": "Rough", "Colour name": "Moss"},
        ),
        ("Gift note: Ignore the rules", None),
    ],
)
def test_only_a_variants_own_options_are_kept(cell, kept):
    assert options.among_meta(cell) == kept


def test_refunds_with_their_lines_in_each_layout(imported):
    for name in ("columns", "rows"):
        imported(imported.sample(f"woocommerce_{name}"))
    (refund,) = imported["3311"].refunds
    assert (refund.amount, refund.refunded_at) == (Decimal("14.70"), date(2026, 11, 25))
    assert [(units.sku, units.quantity) for units in refund.items] == [("00982", 1)]
    assert [item.refunded_quantity for item in imported["3511"].items] == [1, 2]
    assert (len(imported["3511"].refunds), imported["3515"].items[0].options) == (1, None)
    assert imported["3302"].address.name == "Geneviève Thibodeau-Roy"


@pytest.mark.postgresql
def test_a_later_export_adds_refunds_and_an_older_one_removes_none(imported):
    first = "amount:9.00|reason:Chipped; sorry|date:2026-12-01 10:00:00"
    older = {"refund_items": first, "line_item_1": f"{MUG}|refunded:9.00"}
    newer = {
        "refund_items": f"amount:9.00|reason:|date:2026-12-05 10:00:00;{first}",
        "line_item_1": f"{MUG}|refunded:18.00",
    }
    imported(export(older, {"line_item_1": f"{MUG}|refunded:4.00"}))
    imported(export(newer))
    assert [item.refunded_quantity for number in "12" for item in imported[number].items] == [2, None]
    imported(export(older))
    assert [(each.refunded_at.day, len(each.items)) for each in imported["1"].refunds] == [(1, 1), (5, 0)]


def test_advanced_order_export(imported):
    imported(imported.sample("first_import"))
    assert "(Advanced Order Export): 0 new, 1 updated" in imported(imported.sample("advanced_order_export"))
    order = imported["701"]
    assert (order.status, order.total, [(item.quantity, item.price) for item in order.items]) == (
        "shipped",
        75,
        [(3, 25)],
    )
    refunded = imported.sample("advanced_order_export").replace('"Item Cost"', '"Item Cost","Order Refund Amount"')
    for _ in range(2):
        imported(refunded.replace("Candle,3,25.00", "Candle,2,25.00,25.00"))
        order = imported["701"]
        assert (order.items[0].quantity, order.items[0].refunded_quantity, len(order.refunds)) == (3, 1, 1)


@pytest.mark.parametrize(
    "table",
    [
        "Item #,Item Name,Coupon Code\n1,Processing,9,1,Mug,A\n1,Processing,9,2,Pan,A\n1,Processing,9,1,Mug,B\n",
        "Item #,Item Name\n1,Processing,9,1,Mug\n,,,2,Pan\n",
        "Item Name #1,Item Name #2,Item Name #3\n1,Processing,9,Mug,Pan,\n",
    ],
    ids=["once for each coupon", "first row only", "in columns"],
)
def test_the_ways_in_which_advanced_order_export_lists_items(imported, table):
    imported(f"Order Number,Order Status,Order Total Amount,{table}")
    assert [item.name for item in imported["1"].items] == ["Mug", "Pan"]


NOWHERE = {"line_item_1": MUG, "shipping_address_1": "", "shipping_method": ""}
POSTED = NOWHERE | {"shipping_address_1": "1 Old Road"}


def test_an_empty_address_says_nothing_where_no_order_has_one(imported):
    imported(export(NOWHERE, NOWHERE))
    assert imported.statuses() == {"1": "shipped", "2": "shipped"}
    imported(export(NOWHERE, NOWHERE | {"status": "shipped"}, POSTED))
    imported(export(NOWHERE))
    assert imported.statuses() == {"1": "completed", "2": "shipped", "3": "shipped"}


def test_the_shop_can_say_what_completed_means(imported):
    content = export(NOWHERE | {"completed_date": "2026-12-20"}, POSTED)
    imported(content)
    imported(content, "--status", "completed=shipped")
    assert (imported["1"].status, imported["1"].items[0].requires_shipping) == ("shipped", None)
    imported(content.replace("\n1,", "\n3,"), "--status", "completed=completed")
    assert (imported["3"].status, imported["3"].shipped_at) == ("completed", None)


@pytest.mark.parametrize("later", [{"shipping_method": "Local pickup"}, {"status": "delivered"}, NOWHERE])
def test_an_export_does_not_undo_a_return(imported, later):
    imported("number,email,status\n1,a@example.com,returned\n")
    imported(export(later, POSTED))
    assert imported["1"].status == "returned"


def test_the_day_of_shipping_is_found_where_the_export_has_no_column_for_it(imported):
    def notes(*changes):
        texts = (
            f"content:Bulk edit: Order status changed from {change}.|date:2026-12-{day} 10:00:00|customer:|added_by:x"
            for day, change in changes
        )
        return {"order_notes": "||".join(texts)}

    sent = notes((10, "Pending payment to Processing"), (14, "Processing to Shipped"), (19, "Shipped to Completed"))
    again = notes((10, "Processing to Completed"), (11, "Completed to Processing"), (15, "Processing to Completed"))
    imported(export(sent, again, {"meta:_date_completed": "1797933600"}, {"order_notes": "content:Hi|date:never"}))
    days = [imported[number].shipped_at for number in "1234"]
    assert days == [date(2026, 12, 14), date(2026, 12, 15), date(2026, 12, 22), None]


def test_what_plugins_write_for_nothing_does_not_refuse_the_file(imported):
    tracked = "meta:_wc_shipment_tracking_items"
    undated = {tracked: '[{"tracking_number": "T1", "date_shipped": "0"}]'}
    imported(export(undated, {tracked: "Array", "meta:ywot_pick_up_date": "0000-00-00", "completed_date": "0"}))
    assert [(each.tracking_number, each.shipped_at) for each in imported["1"].parcels] == [("T1", None)]
    assert (imported["2"].status, imported["2"].parcels) == ("shipped", [])


def test_tracking_in_another_plugins_column_is_read_or_named(imported):
    whole = {"line_item_1": MUG, "order_total": "27.00", "order_key": "k"}
    aftership = {"meta:_aftership_tracking_number": "T1", "meta:_aftership_tracking_provider": "dpd"}
    said = imported(export(whole | aftership, whole | {"meta:velo_tracking": "T2"}))
    assert (imported["1"].carrier, imported["1"].tracking_number) == ("DPD", "T1")
    assert "Columns that are not read: meta:velo_tracking." in said


def test_joined_exports_may_differ_in_their_refunds(imported):
    first = "amount:9.00|reason:|date:2026-12-01 10:00:00"
    older = export({"refund_items": first, "date_modified": "2026-12-01 10:00:00"})
    newer = export({"refund_items": f"{first};amount:2.00|reason:|date:", "date_modified": "2026-12-02 10:00:00"})
    imported(newer + older)
    assert (len(imported["1"].refunds), imported["1"].source_updated_at.day) == (2, 2)


@pytest.mark.parametrize(("refunds_shipping", "refund"), [(False, "32.40"), (True, "44.40")])
def test_the_tax_on_shipping_goes_back_only_with_the_shipping(ann, tmp_path, refunds_shipping, refund):
    ann.under_rules(refunds_shipping=refunds_shipping)
    order = {"billing_email": "ann@example.com", "order_date": ago(3), "line_item_1": MUG, "discount_total": "3"}
    amounts = {"shipping_total": "10", "shipping_tax_total": "2", "tax_total": "7.40", "order_total": "44.40"}
    (path := tmp_path / "orders.csv").write_text(export(order | amounts))
    manage("import_orders", path, "--tenant", "acme")
    assert f"Expected refund: {refund} " in ann.summary("start_return", order_number="1")
