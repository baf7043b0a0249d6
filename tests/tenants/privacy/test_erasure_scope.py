"""Export and erasure cover what is provably one person's, and say what else may be."""

import io
import json

import pytest
from django.core.management import CommandError
from django.utils import timezone

from chatsite.tenants.models import Customer, Storefront
from orders.models import Order, OrderRequest
from tests.support.clients.api import assert_problem
from tests.support.clients.commands import manage
from tests.support.clients.handoffs import act, ask_for_person
from tests.support.clients.staff import admin_client, staff_user
from tests.support.records.dumps import holding

pytestmark = pytest.mark.postgresql

ADDRESS = "zebra@example.com"
ORDERS = f"""number,customer_id,email,status,shipping_address
ACC-1,kim17,{ADDRESS},shipped,1 Account Road
GUEST-2,,{ADDRESS},shipped,2 Guest Road
"""


def erase(name):
    return manage("erase_customer", name, "--tenant", "other", "--no-input")


def export(name):
    notes = io.StringIO()
    return manage("export_customer", name, "--tenant", "other", stderr=notes), notes.getvalue()


def numbers():
    return sorted(Order.objects.values_list("number", flat=True))


def verified(shop, name, **fields):
    return Customer.objects.update_or_create({"email": ADDRESS, **fields}, tenant=shop.tenant, external_id=name)[0]


def test_an_id_leaves_and_names_a_guest_order_with_its_unverified_address(load):
    load(ORDERS)
    document, notes = export("kim17")
    assert "Account Road" in document and "Guest Road" not in document and "GUEST-2" not in document
    assert "never verified" in json.loads(document)["left_out"][0]["reason"] and "GUEST-2" in notes

    report = erase("kim17")

    assert numbers() == ["GUEST-2"] and "GUEST-2" in report and "never verified" in report and ADDRESS in report
    assert erase(ADDRESS) == f"Erased {ADDRESS}.\n" and not holding("zebra")


@pytest.mark.parametrize("name", [ADDRESS, f"guest:{ADDRESS}"])
def test_an_address_leaves_and_names_an_accounts_order(load, other_shop, name):
    load(ORDERS)
    if name != ADDRESS:
        verified(other_shop, name, is_guest=True)
    document, notes = export(name)
    assert "Guest Road" in document and "Account Road" not in document and "kim17" not in document
    assert "ACC-1" in notes

    report = erase(name)

    assert numbers() == ["ACC-1"] and "ACC-1" in report and "kim17" in report
    with pytest.raises(CommandError, match="Give their id: kim17"):
        erase(ADDRESS)


def test_a_verified_address_covers_its_guest_orders(load, other_shop):
    load(ORDERS)
    verified(other_shop, "kim17"), verified(other_shop, f"guest:{ADDRESS}", is_guest=True)
    document, notes = export("kim17")
    assert "Guest Road" in document and "left_out" not in document and not notes
    assert other_shop.client(None).delete("/api/customers/kim17").status_code == 204
    assert not holding("zebra")


def test_a_shared_address_proves_nothing(load, other_shop):
    load(ORDERS)
    verified(other_shop, "kim17"), verified(other_shop, "partner")
    service = other_shop.client(None)
    exported = service.get("/api/customers/partner").text
    assert "Road" not in exported and "kim17" not in exported and "left_out" in exported

    answer = service.delete("/api/customers/partner")

    assert numbers() == ["ACC-1", "GUEST-2"]
    assert (answer.status_code, answer.json()["erased"]) == (200, ["partner"])
    assert [(each["kind"], each["names"]) for each in answer.json()["left"]] == [
        ("customer", ["kim17"]),
        ("order", ["GUEST-2"]),
    ]
    assert_problem(service.delete(f"/api/customers/{ADDRESS}"), 409, "not_a_guest")


def test_the_admin_says_what_is_left_before_and_after(load, other_shop):
    load(ORDERS)
    owner = admin_client(other_shop.base_url, staff_user("olive", other_shop))
    page = f"/admin/tenants/customer/{Customer.objects.get(external_id='kim17').pk}"
    assert "GUEST-2" in owner.get(f"{page}/export/").text
    assert "Account Road" in owner.get(f"{page}/export/?download").text
    assert "GUEST-2" in owner.get(f"{page}/erase/").text
    after = owner.post(f"{page}/erase/", data={"sure": 1})
    assert "GUEST-2" in after.text and "never verified" in after.text and numbers() == ["GUEST-2"]


def test_a_guest_who_typed_a_customers_address_is_named_and_not_erased_with_them(other_shop):
    other_shop.set(Storefront, allows_guests=True)
    conversation = ask_for_person(guest := other_shop.guest(), guest.ask("A stranger's words").conversation)
    guest.patch(f"/api/conversations/{conversation}/handoff", json={"email": "alice@other.example"}).raise_for_status()
    assert Customer.objects.get(is_guest=True).external_id in erase("alice")
    assert holding("stranger's words")
    assert "stranger's words" not in export("alice@other.example")[0]
    erase("alice@other.example")
    assert not holding("stranger's words")


def test_a_request_on_their_order_goes_whoever_made_it(load, other_shop):
    load(ORDERS)
    guest = verified(other_shop, f"guest:{ADDRESS}", is_guest=True)
    order = Order.objects.get(number="ACC-1")
    OrderRequest.objects.create(tenant=other_shop.tenant, order=order, customer=guest, details="3 Moved Road")
    erase("kim17")
    assert not holding("moved road")


@pytest.mark.parametrize(("first_name", "shown"), [("Sam", "Sam"), ("", "Support")])
def test_an_export_holds_no_login_of_staff(shop, alice, first_name, shown):
    user = staff_user("login7", shop, first_name=first_name, email="mailbox7@shop.example")
    staff, conversation = admin_client(shop.base_url, user), ask_for_person(alice)
    for action in ("claim", "reply", "note"):
        act(staff, conversation, action, "Hello")
    request = {"tenant": shop.tenant, "customer": shop.customers["alice"], "kind": "return"}
    waiting = OrderRequest.objects.create(**request, conversation_id=conversation)
    staff.post(
        "/admin/orders/orderrequest/",
        data={"action": "reject", "_selected_action": waiting.pk, "confirmed": "yes", "answer": "Too late."},
    )
    OrderRequest.objects.create(**request, closed_at=timezone.now(), closed_by="login7-who-left")

    exported = shop.client(None).get("/api/customers/alice")

    assert "login7" not in exported.text and "mailbox7" not in exported.text
    assert [row["closed_by"] for row in exported.json()["orders.orderrequest"]] == [shown, "Support"]
