"""Erasure and retention beside other work: short transactions, interruptions, long reads and races."""

import sqlite3
import subprocess
import threading
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connection, transaction
from django.db.models.signals import post_delete
from django.utils import timezone

from chatsite.tenants import privacy
from chatsite.tenants.access import guests
from chatsite.tenants.models import Customer, Job, Storefront, Tenant
from chatsite.tenants.scope import tenant_scope
from conversations.evals import sandbox
from conversations.models import Conversation, Handoff, Message
from orders.models import Order, OrderItem
from tests.support.clients.api import Answer, assert_problem, at_once, eventually, read_events
from tests.support.clients.commands import manage
from tests.support.clients.handoffs import ask_for_person
from tests.support.clients.staff import admin_client, staff_user
from tests.support.records.dumps import holding


@pytest.fixture
def sqlite_only():
    if connection.vendor != "sqlite":
        pytest.skip("It is about SQLite's one write lock and its log.")


def erase(name="alice"):
    return manage("erase_customer", name, "--tenant", "demo", "--no-input")


def expire(shop):
    Conversation.objects.update(updated_at=timezone.now() - timedelta(31))
    shop.tenant.retention_days = 30
    privacy.enforce_retention(shop.tenant)


def fill(shop, name, count):
    """That many orders, and a conversation with that many messages."""
    tenant, customer = shop.tenant, shop.customers[name]
    conversation = shop.client(name).ask("Hello").conversation
    Message.objects.bulk_create(Message(tenant=tenant, conversation_id=conversation) for _ in range(count))
    orders = [Order(tenant=tenant, customer=customer, lookup_key=f"{name}{n}") for n in range(count)]
    OrderItem.objects.bulk_create(OrderItem(order=order) for order in Order.objects.bulk_create(orders))


@contextmanager
def steps_of_sqlite():
    """Counts the work of the database's own machine, in all and in the longest transaction."""
    counts = {"all": 0, "current": 0, "longest": 0}

    def count():
        counts["all"] += 1
        counts["current"] += connection.in_atomic_block
        counts["longest"] = max(counts["longest"], counts["current"])

    def notice(statement):
        if statement.startswith("BEGIN"):
            counts["current"] = 0

    connection.ensure_connection()
    connection.connection.set_progress_handler(count, 100)
    connection.connection.set_trace_callback(notice)
    yield counts
    connection.connection.set_progress_handler(None, 0)
    connection.connection.set_trace_callback(None)


@pytest.mark.parametrize("way", ["erasure", "retention", "sandbox"])
def test_four_times_the_data_is_four_times_as_many_transactions_of_the_same_length(sqlite_only, shop, way):
    measured = []
    for name, count in (("alice", 400), ("bob", 1600)):
        fill(shop, name, count)
        throwaway = sandbox.create_sandbox(shop.tenant)
        with steps_of_sqlite() as counts:
            if way == "sandbox":  # It is empty, but shares its tables with the shop.
                sandbox.remove_sandboxes([throwaway])
            else:
                erase(name) if way == "erasure" else expire(shop)
        measured.append(counts)
    small, large = measured
    assert large["longest"] <= 1.3 * small["longest"] + 5
    assert large["all"] <= 5 * small["all"] + 5
    assert Tenant.objects.count() == 1 if way == "sandbox" else not Message.objects.exists()


@pytest.mark.postgresql
def test_the_admin_deletes_many_orders_in_several_transactions(shop):
    fill(shop, "alice", 250)
    commits = set()

    def note(**signal):
        commits.add(connection.atomic_blocks[0])

    post_delete.connect(note, Order)
    form = {"action": "delete_selected", "post": "yes", "select_across": 1, "_selected_action": 0}
    admin_client(shop.base_url, staff_user("sam", shop)).post("/admin/orders/order/", data=form)
    post_delete.disconnect(note, Order)
    assert len(commits) == 2 and not Order.objects.exists()


@contextmanager
def interrupted_after_deleting(model):
    def stop():
        raise KeyboardInterrupt

    def interrupt(**signal):
        transaction.on_commit(stop)

    post_delete.connect(interrupt, model)
    with pytest.raises(KeyboardInterrupt):
        yield
    post_delete.disconnect(interrupt, model)


@pytest.mark.postgresql
def test_an_interrupted_erasure_runs_again_and_still_says_what_is_left(shop, alice):
    fill(shop, "alice", 250)
    Order.objects.filter(lookup_key="alice0").update(email="old@example.com")
    Order.objects.create(tenant=shop.tenant, number="GUEST-2", email="old@example.com")
    with interrupted_after_deleting(Order):
        erase()
    assert 0 < Order.objects.filter(customer__external_id="alice").count() < 250
    eventually(lambda: alice.get("/api/conversations").status_code == 401)
    assert "GUEST-2" in erase()
    assert not holding("alice")


@pytest.mark.postgresql
def test_an_interrupted_erasure_finds_the_guest_whose_address_it_had_deleted(shop):
    shop.set(Storefront, allows_guests=True)
    conversation = ask_for_person(guest := shop.guest(), guest.ask("I am zebra").conversation)
    guest.patch(f"/api/conversations/{conversation}/handoff", json={"email": "zebra@example.com"}).raise_for_status()
    with interrupted_after_deleting(Handoff):
        erase("zebra@example.com")
    assert holding("i am zebra")
    erase("zebra@example.com")
    assert not holding("zebra")


@pytest.mark.parametrize("way", ["erasure", "retention"])
def test_the_text_leaves_the_files_once_a_long_read_ends(sqlite_only, shop, alice, model, way):
    path = Path(connection.settings_dict["NAME"])

    def is_on_disk():
        # In another process: closing a file here would drop this one's locks on it.
        files = [path, f"{path}-wal"]
        return subprocess.run(["grep", "-qs", f"okapi-{way}", *files]).returncode == 0

    alice.ask(f"I am okapi-{way}")
    with closing(sqlite3.connect(path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM conversations_message").fetchall()
        report = erase() if way == "erasure" else expire(shop)
        assert is_on_disk()
        reader.rollback()
        Job.objects.update(due_at=timezone.now())
        eventually(lambda: not is_on_disk(), seconds=10)
    assert way == "retention" or "long read" in report


def test_a_turn_that_was_admitted_before_the_erasure_is_refused_cleanly(shop, alice):
    alice.ask()
    with connection.cursor() as cursor:  # The server has not heard of this yet, as if another process had done it.
        cursor.execute("UPDATE tenants_customer SET is_active = false")
    assert_problem(alice.send_message(), 401)


@pytest.mark.postgresql(only=True)
def test_batches_in_opposite_order_both_succeed(shop):
    service = shop.client(None)
    for attempt in range(3):
        orders = [
            {"number": f"{attempt}-{n}", "customer_id": f"{attempt}-{n}", "status": "shipped"} for n in range(300)
        ]
        batches = [orders, orders[::-1]]
        answers = at_once(2, lambda n, batches=batches: service.post("/api/orders", json={"orders": batches[n]}))
        assert sorted(answer.json().get("created", -1) for answer in answers) == [0, 300]


@pytest.mark.postgresql(only=True)
def test_of_two_owners_who_send_one_new_number_only_one_gets_it(shop):
    service = shop.client(None)

    def send(n):
        orders = [{"number": f"N-{k}", "customer_id": f"owner{n}", "status": "shipped"} for k in range(200)]
        return service.post("/api/orders", json={"orders": orders}).status_code

    assert sorted(at_once(3, send)) == [200, 400, 400]


@pytest.mark.postgresql(only=True)
@pytest.mark.parametrize("rival", ["chat", "approval", "orders", "erasure"])
def test_erasure_and_its_rivals_each_get_a_clean_answer(shop, rival, caplog):
    shop.tenant.rate_limit = "100000/m"
    shop.tenant.save()
    service = shop.client(None)
    for attempt in range(2):
        name = f"zebra{attempt}"
        shop.customers[name] = customer = Customer.objects.create(tenant=shop.tenant, external_id=name)
        Order.objects.create(tenant=shop.tenant, customer=customer, number=f"ORD-9{attempt}", is_copy=True)
        client, is_over = shop.client(name), threading.Event()
        approvals = [client.ask(f"Cancel ORD-9{attempt}").approval for _ in range(3 if rival == "approval" else 1)]

        def send(n, name=name, client=client, approvals=approvals, attempt=attempt):
            if rival == "chat":
                return client.send_message()
            if rival == "approval":
                return client.post(f"/api/approvals/{approvals[n - 1]}", json={"approve": True})
            if rival == "erasure":
                return service.delete(f"/api/customers/{name}")
            orders = [{"number": f"{attempt}-{n}-{k}", "customer_id": name, "status": "shipped"} for k in range(20)]
            return service.post("/api/orders", json={"orders": orders})

        def take_part(n, name=name, is_over=is_over, send=send):
            if n == 0:
                answer = service.delete(f"/api/customers/{name}")
                is_over.set()
                return [answer]
            answers = [send(n)]
            while not is_over.wait(0.01):
                answers.append(send(n))
            return answers

        for answer in (answer for answers in at_once(4, take_part) for answer in answers):
            assert answer.status_code in (200, 204, 401, 404, 409), answer.text
            if answer.headers.get("content-type", "").startswith("text/event-stream"):
                assert Answer(read_events(answer)).outcome in ("stop", "stopped", "interrupted")
        assert not Customer.objects.filter(pk=customer.pk).exists() and not Conversation.objects.exists()
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


@pytest.mark.postgresql(only=True)
def test_a_guest_may_sign_in_while_they_send_messages(shop, alice):
    shop.set(Storefront, allows_guests=True)
    for _ in range(3):
        guest = shop.guest()
        conversations = [guest.ask().conversation for _ in range(2)]

        def take_part(n, guest=guest, conversations=conversations):
            if n:
                return guest.send_message("Hello", conversations[n - 1])
            return alice.post("/api/guests/merge", json={"guestToken": guest.key})

        assert {answer.status_code for answer in at_once(3, take_part)} <= {200, 204, 401, 404, 409}


@pytest.mark.postgresql
def test_a_guest_with_a_long_history_is_merged_whole(shop, alice):
    shop.set(Storefront, allows_guests=True)
    first = Conversation.objects.get(pk=(guest := shop.guest()).ask().conversation)
    like_it = {"tenant": shop.tenant, "customer": first.customer, "agent": first.agent}
    Conversation.objects.bulk_create(Conversation(**like_it) for _ in range(450))
    assert alice.post("/api/guests/merge", json={"guestToken": guest.key}).status_code == 204
    assert Conversation.objects.filter(customer=shop.customers["alice"]).count() == 451
    assert not Customer.objects.filter(is_guest=True).exists()


def test_long_addresses_that_begin_alike_are_two_guests(shop):
    with tenant_scope(shop.tenant.pk):
        owners = [guests.owner_of(shop.tenant.pk, f"{'a' * 200}@{host}.example") for host in ("one", "two", "one")]
    assert owners[0] == owners[2] != owners[1]
