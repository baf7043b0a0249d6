"""No admin page overwrites a change made since it was opened, or does the same thing twice."""

import re
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from django.contrib import admin
from django.contrib.auth.models import User
from django.core import mail
from django.db import connection, transaction

from agents.models import AgentConfig, Article, Budget, KnowledgeSource, ModelSettings
from chatsite.tenants.admin.guard import GuardedAdmin
from chatsite.tenants.models import ApiKey, Customer, Membership, Role, Storefront, Tenant, TokenIssuer
from conversations.models import Conversation, EvalCase, HandoffSettings, Message
from orders.data import ItemData
from orders.models import Connector, Order, OrderItem, OrderRequest, Product, ShopRules, Variant
from tests.support.clients.admin import HELD_BACK, REFUSED, add_records, reimport, stored, url
from tests.support.clients.api import Client, at_once, eventually
from tests.support.clients.pages import BROWSER, Page
from tests.support.clients.staff import admin_client, staff_user

REPEATED = "not carried out a second time"

# For each page with a form, a change that someone else makes while it is open.
CHANGES = {
    AgentConfig: {"instructions": "Newer"},
    ApiKey: {"label": "Newer"},
    Article: {"body": "Newer"},
    Budget: {"shop_day_tokens": 7},
    Connector: {"timeout_seconds": 7},
    Customer: {"is_active": False},
    Product: {"name": "Newer"},
    Variant: {"available": False},
    EvalCase: {"name": "Newer"},
    HandoffSettings: {"opening_hours": "Sat 10-14"},
    KnowledgeSource: {"exclude": "/newer/"},
    Membership: {"role": Role.READ_ONLY},
    ModelSettings: {"options": {"seconds_per_word": 0}},
    Order: {"total": Decimal(7)},
    ShopRules: {"cancel_until": "never"},
    Storefront: {"allows_guests": True},
    Tenant: {"retention_days": 7},
    TokenIssuer: {"jwks_url": "https://example.com/keys"},
    User: {"is_active": False},
}


@pytest.mark.postgresql
def test_every_registered_page_notices_a_change_and_keeps_it(shop, operator, alice, rf, monkeypatch):
    monkeypatch.setattr(Connector._meta.get_field("url"), "validators", [])  # It would look the host up.
    shop.add_model("scripted")
    add_records(shop, "Ours")
    User.objects.filter(username="demo clerk").update(username="clerk")
    EvalCase.objects.update(source="cases:\n- name: hello\n  turns:\n  - say: Hello\n")
    (request := rf.get("/")).user = User.objects.get(username="root")
    pages = admin.site._registry
    assert all(isinstance(page, GuardedAdmin) for page in pages.values())
    assert {model for model, page in pages.items() if page.has_change_permission(request)} == CHANGES.keys()
    for model, change in CHANGES.items():
        row = model.objects.order_by("pk").last()
        form, deleting = (Page(operator, url(model, row.pk, page)) for page in ("change", "delete"))
        assert "changed successfully" in Page(operator, form.path).send().text, model
        model.objects.filter(pk=row.pk).update(**change)
        if deleting.fields.get("post"):
            assert REFUSED in deleting.send().text, model
        again = form.send()
        assert HELD_BACK in again.text and stored(row, *change) == tuple(change.values()), model
        assert "changed successfully" in again.send().text, model
        assert stored(row, *change) == tuple(change.values()), model


def test_a_cancellation_survives_a_form_that_was_open_and_so_does_what_was_typed(owner, alice, order):
    form = Page(owner, url(Order, order.pk, "change"))
    alice.decide(alice.ask("Cancel ORD-1002").approval, True)
    again = form.send(carrier="DHL")
    assert "Status is now “Cancelled”." in again.text and stored(order, "status", "carrier") == ("cancelled", "")
    again.send()
    assert stored(order, "status", "carrier") == ("cancelled", "DHL")


def test_a_field_that_both_changed_keeps_what_was_typed_and_says_so(owner, order):
    form = Page(owner, url(Order, order.pk, "change"))
    Order.objects.update(carrier="UPS")
    again = form.send(carrier="DHL", total="not a number")
    assert "Carrier is now “UPS”. The form below has your value" in again.text
    assert (again.fields["carrier"], again.fields["total"]) == (["DHL"], ["not a number"])


def test_a_form_with_errors_still_notices_a_later_change(owner, order):
    wrong = Page(owner, url(Order, order.pk, "change")).send(total="x")
    Order.objects.update(status="cancelled")
    assert HELD_BACK in wrong.send(total="1").text and stored(order, "status") == ("cancelled",)


@pytest.mark.postgresql
def test_items_that_an_import_replaced_are_merged_with_what_was_typed(owner, order):
    reimport(order, ItemData("Mug", "M", 1), ItemData("Pot", "P", 1), ItemData("Lid", "L", 1), ItemData("Tin", "T", 1))
    form = Page(owner, url(Order, order.pk, "change"))
    reimport(order, ItemData("Cup", "C", 1), ItemData("Mug", "M", 5), ItemData("Pot", "P", 1))
    typed = {"items-0-price": "3", "items-1-DELETE": "on", "items-2-quantity": "9", "items-TOTAL_FORMS": "5"}
    again = form.send(**typed, **{"items-4-name": "Spoon", "items-4-quantity": "2"})
    for said in ("“Cup”: It was added.", "“Mug”: Quantity is now “5”.", "removed: 2.", "has it as a new one"):
        assert said in again.text
    again.send()
    expected = {("Cup", 1, None), ("Mug", 5, 3), ("Lid", 9, None), ("Spoon", 2, None)}
    assert set(order.items.values_list("name", "quantity", "price")) == expected


def test_an_import_that_changed_nothing_does_not_get_in_the_way(owner, order):
    reimport(order, ItemData("Mug", "M", 1))
    form = Page(owner, url(Order, order.pk, "change"))
    reimport(order, ItemData("Mug", "M", 1))
    assert "changed successfully" in form.send(**{"items-0-quantity": "2"}).text
    assert order.items.get().quantity == 2


def test_the_staff_page_notices_a_changed_membership_but_not_a_login(shop, operator):
    user = staff_user("sam", shop)
    form = Page(operator, url(User, user.pk, "change"))
    admin_client(shop.base_url, user)
    form = form.send(first_name="Sam", _continue="1")
    assert "changed successfully" in form.text
    Membership.objects.filter(user=user).update(role=Role.READ_ONLY)
    again = form.send(first_name="Samuel")
    assert "Role is now “Read-only”." in again.text
    again.send()
    assert Membership.objects.values_list("role", "user__first_name").get(user=user) == (Role.READ_ONLY, "Samuel")


def test_a_typed_key_is_asked_for_again_and_never_shown(shop, owner):
    row = shop.add_model("scripted")
    form = Page(owner, url(ModelSettings, row.pk, "change"))
    ModelSettings.objects.update(position=3)
    again = form.send(new_api_key="sk-typed-in")
    assert "Enter the API key again" in again.text and "sk-typed-in" not in again.response.text
    row.delete()
    assert "sk-typed-in" not in again.send(new_api_key="sk-typed-in").response.text


def test_a_row_that_was_deleted_meanwhile_is_not_brought_back_and_the_text_is_kept(shop, owner):
    article = Article.objects.create(tenant=shop.tenant, title="Returns", body="Old")
    form, deleting = (Page(owner, url(Article, article.pk, page)) for page in ("change", "delete"))
    listing = Page(owner, url(Article))
    Article.objects.all().delete()
    answer = form.send(body="An hour of writing")
    assert "has been deleted" in answer.text and "An hour of writing" in answer.text
    assert "deleted already" in deleting.send().text
    assert "Deleted since: 1" in listing.act("delete_selected", article).text
    assert not Article.objects.exists()


def test_deleting_several_notices_a_change_after_the_question(owner, order):
    asked = Page(owner, url(Order)).act("delete_selected", order)
    OrderItem.objects.filter(order=order).update(quantity=7)
    assert "Quantity is now “7”" in asked.send().text
    asked = Page(owner, url(Order)).act("delete_selected", order)
    assert "Successfully deleted" in asked.send().text and REPEATED in asked.send().text


def test_a_page_from_before_an_upgrade_saves_nothing_unseen(owner, order):
    form = Page(owner, url(Order, order.pk, "change"))
    Order.objects.update(status="cancelled")
    for stamp in (None, "signed with another key"):
        assert "Status is now “Cancelled”" in form.send(_stamp=stamp).text
        assert stored(order, "status") == ("cancelled",)


@pytest.mark.postgresql
def test_of_two_forms_saved_at_once_one_is_held_back(owner, order):
    forms = [Page(owner, url(Order, order.pk, "change")) for _ in range(4)]
    answers = at_once(4, lambda number: forms[number].send(carrier=f"Carrier {number}"))
    assert sum(HELD_BACK in answer.text for answer in answers) == 3


@pytest.mark.postgresql(only=True)
def test_the_check_waits_for_a_change_that_is_not_yet_committed(owner, order):
    def someone_waits():
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
            return cursor.fetchone()[0]

    form = Page(owner, url(Order, order.pk, "change"))
    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():
            Order.objects.filter(pk=order.pk).update(status="cancelled")
            answer = pool.submit(form.send, carrier="DHL")
            eventually(someone_waits)
        assert HELD_BACK in answer.result().text and stored(order, "status") == ("cancelled",)


@pytest.mark.postgresql
def test_an_add_form_adds_once(shop, owner):
    form, typed = Page(owner, url(Article, "add")), {"title": "Returns", "body": "30 days"}
    assert "required" in form.send(title="Returns").text
    answers = at_once(3, lambda _: form.send(**typed))
    assert sum(REPEATED in answer.text for answer in answers) == 2
    edited = form.send(title="Returns", body="31 days")
    assert "was sent before" in edited.text and Article.objects.count() == 1
    edited.send()
    Page(owner, form.path).send(**typed)
    assert Article.objects.count() == 3


def test_a_key_whose_response_was_lost_is_shown_by_the_retry(shop, owner):
    form = Page(owner, url(ApiKey, "add"))
    first, second = (re.search(r'id="new-key">(\S+)<', form.send(kind="service").response.text)[1] for _ in range(2))
    assert first == second and ApiKey.objects.count() == 1
    assert Client(shop.base_url, first, **{"X-Customer-Id": "alice"}).ask().outcome == "stop"
    assert first not in Page(owner, form.path).send(kind="service").response.text
    ApiKey.objects.update(created_at="2020-01-01T00:00Z")
    assert first not in form.send(kind="service").response.text


@pytest.mark.postgresql
@pytest.mark.parametrize("action", ["rotate_secret", "replace_secret"])
def test_a_secret_changes_once_for_a_repeat_and_for_a_second_tab(shop, owner, action):
    issuer = shop.set(TokenIssuer)
    listing, other_tab = Page(owner, url(TokenIssuer)), Page(owner, url(TokenIssuer))
    listing.act(action, issuer)
    secrets = TokenIssuer.objects.get().accepted_secrets
    assert REPEATED in listing.act(action, issuer).text
    assert "The secret has changed." in other_tab.act(action, issuer).text
    assert TokenIssuer.objects.get().accepted_secrets == secrets != [issuer.secret]


@pytest.mark.postgresql
def test_a_request_is_closed_once_and_only_if_it_was_seen(shop, owner, alice, bob):
    Order.objects.update(is_copy=True)
    alice.decide(alice.ask("Cancel ORD-1002").approval, True)
    request = OrderRequest.objects.get()
    first, second = (Page(owner, url(OrderRequest)) for _ in range(2))
    unseen = OrderRequest.objects.create(tenant=shop.tenant, customer=shop.customers["bob"], kind="cancel")
    first.reject(request, select_across="1")
    assert "Status is now “Rejected”" in second.act("mark_done", request).text
    assert (stored(request, "status"), stored(unseen, "status")) == (("rejected",), ("open",))
    assert Message.objects.filter(role="notice").count() == 1


def test_eval_cases_are_made_once(owner, alice):
    alice.ask("Where is ORD-1001?")
    listing = Page(owner, url(Conversation))
    for _ in range(2):
        listing.act("make_cases", Conversation.objects.get())
    assert EvalCase.objects.count() == 1


def test_only_switching_on_switches_an_agent_on(shop, owner):
    agent = AgentConfig.objects.get()
    shop.configure(instructions="Second")
    listing, form = Page(owner, url(AgentConfig)), Page(owner, url(AgentConfig, agent.pk, "change"))
    shop.configure(name="Renamed")
    history, first_version = Page(owner, url(AgentConfig, agent.pk, "history")), agent.history.last().pk
    listing.act("switch_off", agent)  # However stale the list is.
    assert stored(agent, "is_active") == (False,)

    assert "changed successfully" in form.send(instructions="Third").send(is_active="on").text
    assert REFUSED in history.send(version=first_version).text
    assert stored(agent, "is_active", "instructions") == (False, "Third")
    history = Page(owner, history.path)
    assert (
        "Restored" in history.send(version=first_version).text and REPEATED in history.send(version=first_version).text
    )
    assert stored(agent, "is_active", "instructions") == (False, agent.instructions)

    assert REFUSED in listing.act("switch_on", agent).text
    Page(owner, listing.path).act("switch_on", agent)
    assert stored(agent, "is_active") == (True,)


def test_restoring_a_version_that_was_off_does_not_switch_an_agent_off(shop, owner):
    shop.configure(is_active=False, instructions="While off")
    version = AgentConfig.history.first()
    shop.configure(is_active=True, instructions="Later")
    Page(owner, url(AgentConfig, version.id, "history")).send(version=version.pk)
    assert AgentConfig.objects.values_list("is_active", "instructions").get() == (True, "While off")


def test_a_stamp_shows_nothing_to_someone_who_has_left_the_team(shop, owner, order, other_shop):
    form = Page(owner, url(Order, order.pk, "change"))
    Membership.objects.update(tenant=other_shop.tenant)
    Order.objects.update(carrier="Private")
    response = owner.post(form.path, data=form.fields, headers=BROWSER)
    assert response.is_redirect and "Private" not in form.send().text


def test_an_agent_that_is_off_is_on_the_dashboard_and_mailed_to_owners(shop):
    owner, agent = (
        admin_client(shop.base_url, staff_user("olive", shop, email="o@example.com")),
        AgentConfig.objects.get(),
    )
    Page(owner, url(AgentConfig)).act("switch_off", agent)
    assert "“Support” is switched off" in owner.get("/admin/").text
    eventually(lambda: any("is switched off" in each.body and each.to == ["o@example.com"] for each in mail.outbox))
    Page(owner, url(AgentConfig)).act("switch_on", agent)
    assert "is switched off" not in owner.get("/admin/").text
