import threading

import pytest
from django.utils import timezone

from agents.models import WithheldStatement
from chatsite.tenants.models import Role
from orders.models import Connector, Order, OrderItem, OrderRequest, ShopRules
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.models import Response, calls, says
from tests.support.records.orders import ACTIONS, ADDRESS, ADDRESS_FIELDS, confirm, days_ago

pytestmark = pytest.mark.usefixtures("recent_delivery")


@pytest.mark.postgresql
@pytest.mark.parametrize("kind", ACTIONS)
def test_an_action_on_an_original_is_done(shop, kind):
    answer = confirm(shop.client(ACTIONS[kind][0]), ACTIONS[kind][1])
    assert answer.text == answer.all("receipt")[0]["text"] and "requested" not in answer.text
    order = Order.objects.get(number="ORD-1002")
    assert [order.status == "cancelled", order.shipping_address == ADDRESS, OrderRequest.objects.exists()] == [
        kind == each for each in ACTIONS
    ]
    assert not WithheldStatement.objects.exists()


@pytest.mark.postgresql
@pytest.mark.parametrize("kind", ACTIONS)
def test_an_action_on_a_copy_is_a_request_that_staff_complete(shop, kind):
    Order.objects.update(is_copy=True)
    client, text = shop.client(ACTIONS[kind][0]), ACTIONS[kind][1]
    answer = confirm(client, text)
    assert "requested" in answer.text and answer.text == answer.all("receipt")[0]["text"]
    assert "already been requested" in client.ask(text).text
    assert "requested" in client.ask(f"Where is {OrderRequest.objects.get().order_number}?").text
    assert Order.objects.filter(number="ORD-1002", status="processing", shipping_address="")
    assert not WithheldStatement.objects.exists()

    form = {"action": "mark_done", "_selected_action": OrderRequest.objects.get().pk}
    admin_client(shop.base_url, staff_user("sam", shop)).post("/admin/orders/orderrequest/", data=form)
    assert (OrderRequest.objects.get().closed_by, Order.objects.filter(status="cancelled").exists()) == (
        "sam",
        kind == "cancel",
    )


@pytest.mark.parametrize(
    ("reply", "is_shown"),
    [
        ("I've cancelled your order.", False),
        ("Your order has been cancelled.", False),
        ("I've submitted a cancellation request to our team.", True),
        ("I've asked our staff to cancel ORD-1002. It hasn't been cancelled yet.", True),
    ],
)
def test_a_request_is_never_called_done(alice, model, reply, is_shown):
    Order.objects.update(is_copy=True)
    model.will(calls("cancel_order", order_number="ORD-1002"), says(reply))
    assert (reply in confirm(alice, "Cancel it").text) == is_shown


@pytest.mark.parametrize(
    ("rules", "order", "reason"),
    [
        ({"return_days": 3}, {}, None),
        ({"return_days": 2}, {}, "within 2 days of delivery"),
        ({"return_days": 0}, {}, "can't be started"),
        ({}, {"delivered_at": None, "shipped_at": days_ago(31), "estimated_delivery": days_ago(29)}, "ran out"),
        (
            {"return_days_from": "estimated_delivery"},
            {"delivered_at": None, "shipped_at": days_ago(31), "estimated_delivery": days_ago(29)},
            None,
        ),
        ({}, {"delivered_at": None, "shipped_at": None, "placed_at": days_ago(31)}, "ran out"),
        ({"final_sale_skus": "tea-*\nS*"}, {}, "Final-sale items"),
        ({}, {"status": "processing"}, "no return can be started"),
    ],
)
def test_the_return_rules(shop, bob, rules, order, reason):
    ShopRules.objects.create(tenant=shop.tenant, **rules)
    Order.objects.filter(number="ORD-2001").update(number="ORD-2001", **order)
    answer = bob.ask("I want to return ORD-2001")
    assert reason in answer.text if reason else answer.approval
    assert not WithheldStatement.objects.exists()


def test_one_rule_refuses_and_is_explained_and_items_are_chosen(shop, alice, bob, model):
    ShopRules.objects.create(tenant=shop.tenant, cancel_until="paid")
    OrderItem.objects.filter(sku="SEN-100").update(final_sale=True)
    model.will(calls("cancel_order", order_number="ORD-1002"), says("No."))
    alice.ask()
    assert all(
        "cancelled until it is paid" in text
        for text in (model.requests[0].messages[0].text, model.tool_result()["message"])
    )
    for items, error in ((["sencha"], "final_sale"), (["tea"], "item_unclear")):
        model.will(calls("start_return", order_number="2001", items=items), says("No."))
        bob.ask(error)
        assert model.tool_result()["error"] == error
    model.will(calls("start_return", order_number="2001"))
    assert bob.ask().all("approval")[0]["summary"].splitlines() == [
        "Start a return for order ORD-2001 (1 × Cast Iron Teapot, 1 × Bamboo Tea Scoop).",
        "Expected refund: 64.50 USD.",
    ]


def test_the_example_shop_is_read_and_written(backend, alice, bob):
    assert "1Z5R27D90342186754" in alice.ask("Where is 1001?").text and "2 orders" in alice.ask("List my orders").text
    assert "no order" in bob.ask("Where is ORD-1001?").text
    for kind in ("address", "cancel", "return"):
        assert confirm(bob if kind == "return" else alice, ACTIONS[kind][1]).all("receipt")[0]["status"] == "completed"
    assert (backend.orders[1]["status"], backend.orders[1]["shipping_address"], len(backend.orders[2]["return"])) == (
        "cancelled",
        ADDRESS,
        3,
    )
    OrderRequest.objects.all().delete()  # As if the return had been started somewhere else.
    assert confirm(bob, ACTIONS["return"][1]).text == "A return is open for this order already."


def test_ownership_is_checked_again_on_our_side(backend, bob):
    backend.answer = lambda call: (200, {"order": backend.orders[1], "orders": backend.orders, "order_count": 3})
    assert "no order" in bob.ask("Cancel ORD-1002").text and "1 order:" in bob.ask("List my orders").text


@pytest.mark.parametrize("fault", ["error", "silence", "hang-up"])
def test_an_unknown_outcome_is_reported_as_unknown(backend, alice, fault):
    real = backend.answer

    def answer(call):
        if call["action"] != "cancel_order":
            return real(call)
        threading.Event().wait(1.3 * (fault == "silence"))
        return (500, {}) if fault != "hang-up" else None

    backend.answer, backend.handle_error = answer, lambda *_: None
    answer = confirm(alice, "Cancel ORD-1002")
    assert "not known" in answer.all("receipt")[0]["text"] and "isn't known" in answer.text
    assert OrderRequest.objects.get().status == "unknown"


def test_a_private_or_broken_backend_is_unavailable(shop, alice, upstream, settings):
    Connector.objects.create(tenant=shop.tenant, url=upstream.url)
    assert "isn't answering" in alice.ask("Where is ORD-1001?").text and not upstream.received
    settings.ALLOWED_PRIVATE_HOSTS = ["127.0.0.1"]
    upstream.will(Response([b'{"order": {"number": "ORD-1001", "status": "lost"}}']))
    assert "isn't answering" in alice.ask("Where is ORD-1001 now?").text


@pytest.mark.parametrize(
    ("question", "reply", "is_shown"),
    [
        ("Actually, send it to 2 Second Street", "I've changed the address of ORD-1002.", False),
        ("2 Second Street, 22222", "Your address has been updated.", False),
        ("Can you change it to my office?", "Done, I've updated the address.", False),
        ("Is ORD-1001 going there?", "I've changed the address of ORD-1001.", False),
        ("What did you do?", "I've changed the address of ORD-1002 and ORD-1001.", False),
        ("Thanks. Please add gift wrap", "I've added gift wrap.", False),
        ("Did you change it?", "Yes, I've changed the address of ORD-1002.", True),
        ("Thanks!", "You're welcome. Your address has been updated.", True),
        ("Change it, please", "I've already changed the address of ORD-1002.", True),
        ("What did you do?", "I've changed the address of ORD-1002, leaving ORD-1001 as it was.", True),
    ],
)
def test_one_real_action_supports_no_claim_of_another(alice, model, question, reply, is_shown):
    model.will(
        calls("list_my_orders"), calls("change_shipping_address", order_number="ORD-1002", address=ADDRESS_FIELDS)
    )
    asked = alice.ask()
    model.will(says(first := "I've changed the address of ORD-1002."), says(reply))
    assert alice.decide(asked.approval, True).text == first
    assert (reply in alice.ask(question, asked.conversation).text) == is_shown


@pytest.mark.postgresql
def test_each_item_is_returned_once(shop, bob, model):
    def give_back(*items):
        model.will(calls("start_return", order_number="ORD-2001", items=list(items)), says("Ok."))
        answer = bob.ask(f"Return {items}, after {len(model.requests)} calls")
        return bob.decide(answer.approval, True).all("receipt") if answer.all("approval") else model.tool_result()

    assert give_back("Teapot")[0]["status"] == give_back("Scoop")[0]["status"] == "completed"
    assert "is waiting" in give_back("Teapot")["message"]
    OrderRequest.objects.update(status="done", closed_at=timezone.now())
    assert give_back("Teapot")["message"] == "A return for order ORD-2001 had already been requested."
    give_back()
    assert [row.details.count("×") for row in OrderRequest.objects.all()] == [1, 1, 1]
    assert give_back()["error"] == "already_requested"


@pytest.mark.postgresql
def test_a_newer_address_replaces_one_that_is_still_waiting(alice):
    Order.objects.update(is_copy=True)
    for address in ("1 Wrong Street, Leeds LS1 4AB", ADDRESS):
        confirm(alice, f"Change the address of ORD-1002 to {address}")
    assert OrderRequest.objects.get(status="open").details == ADDRESS and OrderRequest.objects.count() == 2


@pytest.mark.postgresql
def test_only_an_owner_deletes_an_order_and_its_requests_stay(shop, bob):
    confirm(bob, ACTIONS["return"][1])
    form = {"action": "delete_selected", "post": "yes", "_selected_action": Order.objects.get(number="ORD-2001").pk}
    for role, left in ((Role.SUPPORT, 1), (Role.OWNER, 0)):
        admin_client(shop.base_url, staff_user(role.name, shop, role=role)).post("/admin/orders/order/", data=form)
        assert Order.objects.filter(number="ORD-2001").count() == left and OrderRequest.objects.get().status == "open"


@pytest.mark.parametrize(("action", "told"), [("mark_done", "has carried out"), ("reject", "couldn't carry out")])
def test_the_customer_is_told_what_became_of_a_request(shop, alice, action, told):
    Order.objects.update(is_copy=True)
    conversation = confirm(alice, "Cancel ORD-1002").conversation
    form = {
        "action": action,
        "_selected_action": OrderRequest.objects.get().pk,
        "confirmed": "yes",
        "answer": "Too late.",
    }
    assert (
        admin_client(shop.base_url, staff_user("sam", shop)).post("/admin/orders/orderrequest/", data=form).is_redirect
    )
    last = alice.get(f"/api/conversations/{conversation}/messages").json()["results"][-1]
    assert (
        last["text"]
        == f"Cancellation of order ORD-1002\nOur team {told} this request.\nMessage from our team: Too late."
    )


def test_a_connector_that_could_never_be_reached_is_not_saved(shop, settings):
    owner = admin_client(shop.base_url, staff_user("sam", shop))
    form = {"tenant": shop.tenant.pk, "url": "http://127.0.0.1:9/", "timeout_seconds": 8}
    assert "ALLOWED_PRIVATE_HOSTS" in owner.post("/admin/orders/connector/add/", data=form).text
    settings.ALLOWED_PRIVATE_HOSTS = ["127.0.0.1:9"]
    assert owner.post("/admin/orders/connector/add/", data=form).is_redirect
