import pytest

from chatsite.tenants.models import Role
from orders.models import Order
from tests.support.clients.pages import Page
from tests.support.clients.staff import NO_ORDER_PARTS, admin_client, staff_user
from tests.support.records.shopping import MUGS, SHIRT_L, SHIRT_M, Shopper, ago

ADDRESS = {"name": "Ann Lee", "line1": "1 Old Road", "city": "Reno", "postcode": "89501", "country": "US"}
ENGRAVED = {"name": "Pen [gift]", "options": {"text: front": "For\nMum", "ink": ""}}
WHOLE = {
    "address": ADDRESS,
    "subtotal": "64.00",
    "shipments": [
        {"carrier": "UPS", "tracking_number": "1Z999", "items": [{"sku": "MUG", "quantity": 2}, {"sku": "GONE"}]},
        {"tracking_number": "JD0146", "items": [{"name": "Pen [gift]"}]},
    ],
    "refunds": [{"amount": "8.00", "refunded_at": ago(1), "items": [{"sku": "MUG"}]}],
}
SAVED = "changed successfully"
NEW_PARCEL = {"shipments-TOTAL_FORMS": "3", "shipments-2-carrier": "DHL"}


@pytest.fixture
def ann(site):
    shopper = Shopper()
    shopper.has_order(MUGS, SHIRT_M, SHIRT_L, ENGRAVED, **WHOLE)
    return shopper


@pytest.fixture
def opens(ann, site):
    client = admin_client(site, staff_user("sam", ann, role=Role.SUPPORT))
    own_page = f"{Order.objects.get().pk}/change/"
    return lambda path=own_page: Page(client, f"/admin/orders/order/{path}")


def address():
    return Order.objects.values_list("address", "shipping_address").get()


def test_saving_an_untouched_page_changes_nothing(ann, opens):
    before, page = ann.looks_up(), opens()
    assert page.fields["shipments-0-items"] == ["2 × [MUG]\r\n1 × [GONE]"]
    assert SAVED in page.send(**{"items-3-quantity": "1", "shipments-1-carrier": " "}).text
    assert ann.looks_up() == before and Order.objects.get().items.last().options == ENGRAVED["options"]


def test_text_that_a_browser_alters_or_a_form_would_refuse_stays_while_it_is_untouched(ann, opens):
    stored = {"shipping_address": "Ann Lee\n1 Old Road", "delivery_note": "Ring\ntwice ", "email": "jörg@exämple.de"}
    stored["payment_method"] = "Visa\n4242"
    stored["address"] = ADDRESS | {"country": "UK"}
    ann.has_order(**stored)
    sent = {
        "shipping_address": "Ann Lee\r\n1 Old Road",
        "delivery_note": "Ring\r\ntwice ",
        "payment_method": "Visa4242",
    }
    assert SAVED in opens().send(tax="1", **sent).text
    assert Order.objects.values(*stored).get() == stored
    assert "valid email" in opens().send(email="n/a", **sent).text
    assert SAVED in opens().send(address_3="Elko", **sent).text and "Elko" in address()[1]


@pytest.mark.postgresql
def test_what_is_typed_reaches_a_look_up(ann, opens):
    typed = {
        "tax": "4",
        "discount": "-2",
        "currency": "eur",
        "address_3": "Elko",
        "address_6": "Canada",
        "items-TOTAL_FORMS": "5",
        "items-4-name": "Hat",
        "items-4-quantity": "2",
        "items-4-options": "size: S\ncolour:  dark blue",
        "items-4-requires_shipping": "on",
        "shipments-2-items": "2x hat\nShirt (L)\n1 × sh-m",
        "refunds-0-items": "2 x Mug",
        **NEW_PARCEL,
    }
    assert SAVED in opens().send(**typed).text
    result = ann.looks_up()
    assert (result["tax"], result["discount"], result["currency"]) == ("4.00", "2.00", "EUR")
    assert address() == (ADDRESS | {"city": "Elko", "country": "CA"}, "Ann Lee, 1 Old Road, Elko 89501, CA")
    contents = [(item["quantity"], item["name"]) for item in result["shipments"][2]["items"]]
    assert contents == [(2, "Hat (S, dark blue)"), (1, "Shirt (L)"), (1, "Shirt (M)")]
    assert result["items"][0]["refunded"] == 2
    assert SAVED in opens().send().text and ann.looks_up() == result


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({"shipments-2-items": "Hat", **NEW_PARCEL}, "no item “Hat”"),
        ({"shipments-2-items": "Shirt", **NEW_PARCEL}, "could be Shirt [SH-M] (size: M) or Shirt [SH-L] (size: L)"),
        ({"refunds-0-items": "4 x Mug"}, "has 3 × Mug, and not 4"),
        ({"refunds-0-items": "2 x Mug", "items-0-DELETE": "on"}, "no item “Mug”"),
        ({"refunds-0-items": "999999999 x Mug"}, "1000000"),
        ({"refunds-0-items": "a\0b"}, "NUL"),
        ({"refunds-0-amount": "-1"}, "greater than or equal to 0"),
        ({"shipments-0-tracking_url": "javascript:alert(1)"}, "begins with https://"),
        ({"items-0-options": "blue"}, "needs a name, a colon and a value"),
        ({"items-0-options": "size: a\0b"}, "NUL"),
        ({"items-0-shipped_quantity": "4"}, "Only 3 were ordered"),
        ({"items-0-quantity": "1000001"}, "at most 1000000"),
        ({"address_6": "Narnia"}, "two letters"),
        ({"address_1": "x" * 301}, "may have 300"),
        ({"shipping_address": "9 Other Way"}, "Change the address in its fields"),
        ({"tracking_number": "OTHER1"}, "Add the one with the number OTHER1"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_saved(ann, opens, typed, said):
    before = ann.looks_up()
    assert said in opens().send(total="1", **typed).text and ann.looks_up() == before


def test_an_address_on_one_line_takes_the_place_of_emptied_fields(opens):
    emptied = {f"address_{index}": "" for index in range(7)}
    opens().send(shipping_address="9 Other Way", **emptied)
    assert address() == (None, "9 Other Way")
    opens().send(address_1="2 New Road")
    assert address() == ({"line1": "2 New Road"}, "2 New Road")
    opens().send(**emptied)
    assert address() == (None, "")


def test_a_stale_page_undoes_no_address_parcel_or_refund(ann, opens):
    page = opens()
    parcels = [WHOLE["shipments"][0] | {"items": [{"sku": "MUG", "quantity": 3}]}, WHOLE["shipments"][1]]
    refunds = [*WHOLE["refunds"], {"amount": "20.00", "items": [{"sku": "SH-M"}]}]
    ann.has_order(MUGS | {"options": {"glaze": "red"}}, SHIRT_M, address=ADDRESS | {"city": "Elko"})
    ann.has_order(shipments=parcels, refunds=refunds)
    expected = ann.looks_up() | {"tax": "4.00"}
    again = page.send(tax="4")
    assert "Nothing was saved" in again.text and "city: Elko" in again.text and "has your value" not in again.text
    assert "that you edited" not in again.text
    assert SAVED in again.send().text and ann.looks_up() == expected


def test_an_order_is_added_with_its_parcel(ann, opens):
    typed = {"number": "A-2", "email": "ann@example.com", "status": "shipped", "items-TOTAL_FORMS": "1"}
    typed |= {"items-0-name": "Hat", "items-0-quantity": "1", "shipments-TOTAL_FORMS": "1", "shipments-0-items": "Hat"}
    assert "added successfully" in opens("add/").send(**typed).text
    assert Order.objects.get(number="A-2").shipments.get().items == [{"name": "Hat"}]


def test_a_reader_sees_words(ann, site):
    reader = admin_client(site, staff_user("rita", ann, role=Role.READ_ONLY))
    text = Page(reader, f"/admin/orders/order/{Order.objects.get().pk}/change/").text
    assert all(words in text for words in ("size: M", "2 × [MUG]", "1 Old Road, Reno")) and '"sku"' not in text


def test_the_list_shows_who_can_reach_each_order(ann, opens):
    Order.objects.create(tenant=ann.tenant, number="B-2", email="guest@example.com")
    Order.objects.create(tenant=ann.tenant, number="C-3")
    ann.has_order(email="ann@example.com")
    text = opens("").text
    assert all(
        row in text for row in ("A-1 ann, ann@example.com", "B-2 guest@example.com", "C-3 No customer can reach it")
    )
    for query, number in (("owner=nobody", "C-3"), ("owner=email", "B-2"), ("q=jd0146", "A-1")):
        found = opens(f"?{query}").text
        assert [each for each in ("A-1", "B-2", "C-3") if each in found] == [number]


def test_the_largest_order_can_be_saved(ann, opens):
    page, order = opens(), Order.objects.get()
    form = {"tenant": ann.tenant.pk, "number": "A-1", "status": "shipped", "customer": order.customer_id}
    form |= NO_ORDER_PARTS | {"items-TOTAL_FORMS": 996}
    names = [name.removeprefix("items-0-") for name in page.fields if name.startswith("items-0-")]
    row = dict.fromkeys([*names, "final_sale"], "1") | {"id": "", "order": "", "options": "size: M"}
    form |= {f"items-{number}-{name}": value for number in range(996) for name, value in row.items()}
    page.client.post(page.path, data=form)
    assert order.items.count() == 1000
