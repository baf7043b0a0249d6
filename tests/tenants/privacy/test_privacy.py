import json
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db.models import Sum
from django.utils import timezone

from agents.models import KnowledgeGap, ModelCall, ToolAudit
from chatsite.lib.cards import mask_cards
from chatsite.tenants import privacy
from chatsite.tenants.jobs import mail
from chatsite.tenants.models import Customer, Job, Storefront
from chatsite.tenants.privacy.housekeeping import clear_up
from chatsite.tenants.scope import tenant_scope
from conversations.models import Conversation, DailyFigures, Message
from orders.models import Order, OrderRequest
from tests.support.clients.admin import url
from tests.support.clients.api import Client, assert_problem, eventually, until
from tests.support.clients.commands import manage
from tests.support.clients.handoffs import act, ask_for_person
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.models import Gate, calls, says
from tests.support.records.dumps import holding

pytestmark = pytest.mark.postgresql


@pytest.fixture
def zed(shop, model):
    """A customer who has left the word "zebra" in every store."""
    owner = admin_client(shop.base_url, staff_user("olive", shop))
    shop.set(Storefront, allows_guests=True)
    client = Client(shop.base_url, shop.token("zebra-1", email="zebra@example.com", email_verified=True))
    theirs = {"email": "zebra@example.com", "address": {"city": "Zebra Bay"}, "payment_method": "Zebra card"}
    order = Order.objects.create(tenant=shop.tenant, number="Z-1", is_copy=True, **theirs)
    order.items.create(name="Zebra", options={"engraving": "For zebra"})
    order.shipments.create(tracking_number="ZEBRA1")
    order.refunds.create(amount=1, items=[{"name": "Zebra"}])
    model.will(
        says("Hello zebra."), calls("search_help_center", query="zebra"), says("Your zebra order Z-9 was delivered.")
    )
    first = client.ask("I am zebra")
    client.ask("Zebra?", first.conversation)
    address = {"line1": "1 Zebra Road", "city": "Zebra Town", "postcode": "12345"}
    model.will(calls("change_shipping_address", order_number="Z-1", address=address), says("Ok, zebra."))
    client.decide(client.ask("Move it").approval, True)
    OrderRequest.objects.update(answer="Sorry, zebra")
    client.put(f"/api/runs/{first.run}/rating", json={"rating": "up", "comment": "zebra"})
    client.patch(f"/api/conversations/{ask_for_person(client)}/handoff", json={"email": "zebra@home.example"})
    act(owner, first.conversation, "note", "The zebra again")
    owner.post(url(Conversation), data={"action": "make_cases", "_selected_action": first.conversation})
    owner.post(url(KnowledgeGap, KnowledgeGap.objects.get().pk, "delete"), data={"post": "yes"})
    shop.guest().post("/api/guests/code", json={"email": "zebra@example.com"})
    with tenant_scope(shop.tenant.pk):
        mail.OutgoingMail.objects.create(tenant=shop.tenant, address="zebra@example.com", body="zebra")
    client.owner, client.pk = owner, Customer.objects.get(external_id="zebra-1").pk
    return client


def test_every_model_says_whether_it_holds_personal_data(monkeypatch):
    assert privacy.uncovered() == []
    monkeypatch.delitem(privacy.stores, KnowledgeGap)
    assert privacy.uncovered() == [KnowledgeGap]
    monkeypatch.setattr(privacy, "_impersonal", privacy._impersonal | {KnowledgeGap})
    assert privacy.uncovered() == [KnowledgeGap]


@pytest.mark.parametrize("way", ["command", "admin", "api"])
def test_export_and_erasure(shop, zed, alice, outsider, model, way):
    model.will(says("Noted."))
    alice.ask("Alice's words")
    totals = [ModelCall.objects.aggregate(Sum("input_tokens")), DailyFigures.objects.aggregate(Sum("tokens"))]
    service, page = shop.client(None), f"/admin/tenants/customer/{zed.pk}"
    exported = {
        "command": lambda: manage("export_customer", "zebra-1", "--tenant", "demo"),
        "admin": lambda: zed.owner.get(f"{page}/export/").text,
        "api": lambda: service.get("/api/customers/zebra-1").text,
    }[way]()
    filled = {
        name.partition(".")[2] for name, rows in json.loads(exported).items() if "zebra" in json.dumps(rows).lower()
    }
    assert filled >= {
        "message",
        "run",
        "toolaudit",
        "approval",
        "order",
        "orderitem",
        "shipment",
        "refund",
        "orderrequest",
        "evalcase",
        "handoff",
    }
    document = json.loads(exported)
    (order,), (item,), (request,) = (document[f"orders.{name}"] for name in ("order", "orderitem", "orderrequest"))
    assert (order["address"], item["options"]) == ({"city": "Zebra Bay"}, {"engraving": "For zebra"})
    assert (request["data"]["address"]["line1"], request["answer"]) == ("1 Zebra Road", "Sorry, zebra")
    assert "Alice" not in exported and '"digest"' not in exported
    {
        "command": lambda: manage("erase_customer", "zebra-1", "--tenant", "demo", "--no-input"),
        "admin": lambda: zed.owner.post(f"{page}/erase/", data={"sure": 1}),
        "api": lambda: service.delete("/api/customers/zebra-1"),
    }[way]()
    assert not holding("zebra") and holding("alice's words") and ToolAudit.objects.count() == 3
    assert totals == [ModelCall.objects.aggregate(Sum("input_tokens")), DailyFigures.objects.aggregate(Sum("tokens"))]
    model.will(says("Hello stranger."))
    assert alice.ask("I am zebra").text == "Hello stranger."


def test_only_the_tenants_service_key_or_a_confirmed_command_erases(shop, other_shop, alice):
    assert_problem(alice.delete("/api/customers/alice"), 403)
    assert_problem(shop.client(None).delete("/api/customers/nobody"), 404)
    with pytest.raises(CommandError, match="Nothing was erased"):
        manage("erase_customer", "alice", "--tenant", "demo")
    assert other_shop.client(None).delete("/api/customers/alice").status_code == 204
    assert "shipped" in alice.ask("Where is ORD-1001?").text


def test_an_address_alone_erases_a_guests_orders(shop):
    Order.objects.create(tenant=shop.tenant, number="Z-1", email="zebra@example.com")
    manage("erase_customer", "Zebra@example.com", "--tenant", "demo", "--no-input")
    assert not holding("zebra") and Order.objects.count() == 3


def test_an_answer_under_way_leaves_nothing_behind(alice, model):
    model.will(says("Zebra ", Gate()))
    with alice.asking("zebra") as events:
        until(events, "delta")
        manage("erase_customer", "alice", "--tenant", "demo", "--no-input")
        list(events)
    assert not holding("zebra") and ModelCall.objects.get().customer is None
    assert_problem(alice.send_message(), 401)


def test_retention_is_off_until_set_and_spares_what_is_recent_or_waiting(shop, alice, outsider, model):
    model.will(calls("get_order_status", order_number="ORD-1001"), says("Ok."))
    (
        alice.ask("Where is ORD-1001? old"),
        outsider.ask("Other tenant"),
        ask_for_person(alice, alice.ask("Waiting").conversation),
    )
    long_ago = timezone.now() - timedelta(31)
    Conversation.objects.update(updated_at=long_ago), ToolAudit.objects.update(created_at=long_ago)
    alice.ask("Recent")
    clear_up.run()
    assert Conversation.objects.count() == 4
    shop.tenant.retention_days = 30
    shop.tenant.save()
    clear_up.run()
    eventually(lambda: not Job.objects.filter(name="enforce_retention"))
    assert set(Conversation.objects.values_list("title", flat=True)) == {"Other tenant", "Waiting", "Recent"}
    assert ToolAudit.objects.values_list("arguments", "customer").get() == ("", None) and Order.objects.count() == 3


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("card 4242424242424242.", "card [card ending 4242]."),
        ("4242 4242 4242 4242 12 27 123", "[card ending 4242] 12 27 123"),
        ("order 1001 5555-5555-5555-4444", "order 1001 [card ending 4444]"),
        ("3782 822463 10005/4111.1111.1111.1111", "[card ending 0005]/[card ending 1111]"),
        ("４２４２\u00a0４２４２\u00a0４２４２\n４２４２", "[card ending 4242]"),
        ("4242424242424241", None),
        ("9400111899223197428490 and 1Z999AA10123456784", None),
        ("+49 151 2345 6789", None),
        ("parcel 1Z3526512995470278", None),
        ("44f22859c5364305a39433881691198f", None),
        ("4ffe9b30-3363-4748-9033-253ff4a61759", None),
        ("1z3526512995470278 4242424242424242", "1z3526512995470278 [card ending 4242]"),
        ("visa4242424242424242cvc123", "visa[card ending 4242]cvc123"),
        ("cc4242424242424242", "cc[card ending 4242]"),
        ("卡号4242424242424242", "卡号[card ending 4242]"),
    ],
)
def test_card_numbers(text, masked):
    assert mask_cards(text) == (masked or text)


def test_a_card_number_reaches_neither_the_model_nor_storage(alice, model):
    card = "4242 4242 4242 4242"
    answer = alice.ask(f"Refund {card}")
    alice.put(f"/api/runs/{answer.run}/rating", json={"rating": "up", "comment": card})
    history = [{"role": role, "content": card} for role in ("user", "assistant", "user")]
    alice.post("/v1/chat/completions", json={"model": "support", "messages": history})
    assert Message.objects.first().text == "Refund [card ending 4242]"
    assert not holding("4242 4242") and "4242 4242" not in repr([request.messages for request in model.requests])


def test_an_address_never_stands_for_a_customer_with_an_id(shop):
    with pytest.raises(CommandError, match="Give their id: alice"):
        manage("erase_customer", "alice@demo.example", "--tenant", "demo", "--no-input")


def test_an_address_finds_the_guest_who_left_it_and_otherwise_nothing(shop):
    erase = ("erase_customer", "zebra@example.com", "--tenant", "demo", "--no-input")
    with pytest.raises(CommandError, match="has no customer"):
        manage(*erase)
    shop.set(Storefront, allows_guests=True)
    conversation = ask_for_person(guest := shop.guest(), guest.ask("I am zebra").conversation)
    guest.patch(f"/api/conversations/{conversation}/handoff", json={"email": "zebra@example.com"})
    manage(*erase)
    assert not holding("zebra")


def test_a_guest_with_a_shared_address_is_in_neither_customers_export(shop):
    for name in ("mum", "dad", "guest:home"):
        Customer.objects.create(tenant=shop.tenant, external_id=name, email="home@example.com", is_guest=":" in name)
    assert [each.external_id for each in privacy.identities(shop.tenant, "dad")] == ["dad"]


def test_an_export_leaves_out_a_guest_who_only_typed_the_customers_address(shop):
    shop.set(Storefront, allows_guests=True)
    conversation = ask_for_person(guest := shop.guest(), guest.ask("A stranger's words").conversation)
    guest.patch(f"/api/conversations/{conversation}/handoff", json={"email": "alice@demo.example"}).raise_for_status()
    exported = manage("export_customer", "alice", "--tenant", "demo")
    assert "ORD-1001" in exported and "stranger" not in exported
