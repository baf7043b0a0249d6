"""An order number that is used again never shows one customer's order to another."""

import pytest
from django.core.management import CommandError
from django.utils import timezone

from chatsite.tenants.models import Customer
from chatsite.tenants.scope import tenant_scope
from orders.files.staging import stage
from orders.files.tables.cells import FileFault, Spelling
from orders.models import Order, OrderRequest
from tests.support.clients.api import assert_problem
from tests.support.clients.commands import manage
from tests.support.clients.staff import NO_ORDER_PARTS, admin_client, staff_user

pytestmark = pytest.mark.postgresql

FIRST = {
    "number": "ORD-500",
    "status": "delivered",
    "total": "99.00",
    "tracking_number": "TRACK1",
    "shipping_address": "1 Secret Street",
    "placed_at": "2027-01-02",
    "items": [{"name": "Secret", "sku": "S", "price": "99.00"}],
}
ANN, BEN = "ann@example.com", "ben@example.com"
ANNS_FILE = f"number,email,status,shipping_address,item_name\n1,{ANN},delivered,1 Secret Street,Secret\n"
BENS_FILE = f"Name,Email,Financial Status,Fulfillment Status\n2,{BEN},paid,fulfilled\n1,{BEN},paid,fulfilled\n"


@pytest.fixture
def send(other_shop):
    service = other_shop.client(None)
    return lambda *orders, **options: service.post("/api/orders", json={"orders": orders, **options})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"customer_id": "7"}, {"customer_id": "8"}),
        ({"customer_id": "7", "email": ANN}, {"customer_id": "8", "email": BEN}),
        ({"customer_id": "7"}, {"email": BEN}),
        ({"email": ANN}, {"email": BEN}),
        ({"email": ANN}, {"customer_id": "8"}),
        ({"email": ANN}, {"customer_id": "bob", "email": BEN}),
    ],
)
def test_another_owner_is_refused(send, first, second):
    send(FIRST | first).raise_for_status()
    before = list(Order.objects.values()), Customer.objects.count()
    answer = send({"number": "9", "status": "shipped"}, {"number": "ord 500", "status": "processing", **second})
    detail = assert_problem(answer, 400)
    assert "orders[1]" in detail and "ord 500" in detail and "replace" in detail
    assert (list(Order.objects.values()), Customer.objects.count()) == before


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"email": ANN}, {"customer_id": "7", "email": " Ann@Example.com"}),
        ({"email": "alice@other.example"}, {"customer_id": "alice"}),
        ({"customer_id": "alice"}, {"email": "alice@other.example"}),
        ({"customer_id": "7", "email": ANN}, {"customer_id": 7, "email": BEN}),
        ({"customer_id": "7", "email": ANN}, {"email": ANN}),
        ({"customer_id": "7", "email": ANN}, {"customer_id": "8", "email": ANN}),
        ({"customer_id": "7"}, {}),
        ({}, {"customer_id": "7"}),
    ],
)
def test_the_same_owner_is_an_update(send, first, second):
    send(FIRST | first).raise_for_status()
    assert send({"number": "ORD-500", "carrier": "DHL", **second}).json() == {"created": 0, "updated": 1}
    assert Order.objects.values_list("carrier", "items__name").get() == ("DHL", "Secret")


def test_a_replaced_order_leaves_only_its_open_request_with_its_old_owner(send, other_shop):
    send(FIRST | {"customer_id": "alice"}, FIRST | {"number": "ORD-501", "customer_id": "bob"})
    old, alice = Order.objects.get(number="ORD-500"), other_shop.customers["alice"]
    request = {"tenant": other_shop.tenant, "order": old, "order_number": old.number, "customer": alice}
    OrderRequest.objects.create(**request, kind="return")
    OrderRequest.objects.create(**request, kind="address", status="done", closed_at=timezone.now())
    new = {"number": "ORD-500", "customer_id": "bob"}
    assert "orders[0].status" in assert_problem(send(new, replace=True), 400)

    answer = send(new | {"status": "processing"}, {"number": "ORD-501", "carrier": "DHL"}, replace=True)

    assert answer.json() == {"created": 0, "updated": 1, "replaced": 1}
    assert manage("export_orders", "--tenant", "other").splitlines()[-1].rstrip(",") == "ORD-500,bob,,processing"
    assert Order.objects.get(number="ORD-501").items.count() == 1
    assert OrderRequest.objects.values_list("kind", "order", "customer").get() == ("return", None, alice.pk)


def test_the_command_refuses_or_replaces(load):
    load(ANNS_FILE)
    for options in ((), ("--dry-run",)):
        with pytest.raises(CommandError, match=r"Row 3, column email: 1 is another customer's.*--replace"):
            load(BENS_FILE, *options)
    assert Order.objects.count() == 1
    exported = load(BENS_FILE, "--replace")
    assert f"1,,{BEN},shipped" in exported and "Secret" not in exported


def test_neighbouring_rows_of_two_owners_are_not_one_order(load):
    """As when two shops' files are joined and then sorted by number."""
    first = "number,customer_id,email,status,item_name\n1,7,,shipped,Mug\n"
    with pytest.raises(CommandError, match="Row 3: the order 1 has another owner here than in row 2"):
        load(f"{first}1,,{BEN},shipped,Secret\n")
    assert f"1,7,{ANN},shipped" in load(f"{first}1,7,{ANN},shipped,Lid\n1,,,,Spoon\n")


def test_the_preview_names_what_would_be_replaced(load, other_shop):
    load(ANNS_FILE)
    staff = admin_client(other_shop.base_url, staff_user("sam", other_shop))

    def upload(**fields):
        form = {"tenant": other_shop.tenant.pk, **fields}
        return staff.post("/admin/orders/order/import/", data=form, files={"file": ("o.csv", BENS_FILE)}).text

    for step in ("preview", "import"):
        assert "1 is another customer" in upload(step=step)
    assert "1 new, 0 updated, 1 replaced" in upload(step="preview", replace="on")
    assert Order.objects.get().email == ANN
    upload(step="import", replace="on")
    assert set(Order.objects.values_list("email", "shipping_address")) == {(BEN, "")}


def test_the_owner_is_checked_again_as_the_file_is_written(send, other_shop, tmp_path):
    (path := tmp_path / "orders.csv").write_text(BENS_FILE)
    with tenant_scope(other_shop.tenant.pk), stage(path, Spelling()) as staged:
        send(FIRST | {"number": "1", "email": ANN}).raise_for_status()
        with pytest.raises(FileFault, match="Row 3, column email: 1 is another customer's"):
            staged.write()
    assert Order.objects.get().email == ANN


def test_the_admin_form_hands_an_order_over_only_when_told_to(send, other_shop):
    send(FIRST | {"customer_id": "alice", "items": []})
    order, alice, bob = Order.objects.get(), other_shop.customers["alice"], other_shop.customers["bob"]
    OrderRequest.objects.create(tenant=other_shop.tenant, order=order, customer=alice, kind="return")
    staff = admin_client(other_shop.base_url, staff_user("sam", other_shop))
    page = f"/admin/orders/order/{order.pk}/change/"
    form = {"tenant": other_shop.tenant.pk, "number": order.number, "status": "shipped"}
    form |= NO_ORDER_PARTS

    for owner in ({"customer": bob.pk}, {"email": BEN}, {}):
        assert "belongs to someone else" in staff.post(page, data=form | owner).text
    assert staff.post(page, data=form | {"customer": alice.pk, "email": ANN}).status_code == 302
    assert OrderRequest.objects.get().order == order

    assert staff.post(page, data=form | {"customer": bob.pk, "corrects_owner": "on"}).status_code == 302
    assert Order.objects.get().customer == bob and OrderRequest.objects.get().order is None
