import html
import re

import pytest
from django.contrib import admin
from django.contrib.auth.models import User

from agents.core import ProviderError
from agents.models import AgentConfig, ModelCall, ModelSettings
from chatsite.tenants.models import ApiKey, Membership, Role, Storefront, TokenIssuer
from conversations.models import Conversation
from orders.models import Order, OrderRequest
from tests.support.clients.admin import agent_form, url
from tests.support.clients.api import Answer, Client, assert_problem, until
from tests.support.clients.staff import PASSWORD, admin_client, staff_user
from tests.support.fakes.models import Gate, calls, says


@pytest.fixture
def owner(shop):
    return admin_client(shop.base_url, staff_user("olive", shop))


@pytest.mark.postgresql
def test_each_figure_leads_to_its_conversations(owner, alice, outsider, model, settings):
    settings.AI_PROFILE = {"price": {"input": 10_000, "output": 0}}
    outsider.ask("Theirs")
    liked, disliked = alice.ask("Same"), alice.ask("Same")
    for answer, rating in ((liked, "down"), (liked, "up"), (disliked, "down")):
        alice.put(f"/api/runs/{answer.run}/rating", json={"rating": rating})
    model.will([ProviderError("down")], calls("get_order_status", order_number="ORD-2001"), says("No."))
    alice.ask("Fails"), alice.ask("Refused")
    lies = calls("get_order_status", order_number="ORD-1001"), says("It was delivered."), says("It has shipped.")
    model.will(*lies, calls("transfer_to_human"))
    alice.ask("Lies"), alice.ask("Person")
    cards = re.findall(r'<h2>([^<]+)</h2>\s*<a class="total" href="([^"]+)">([^<]+)', page := owner.get("/admin/").text)
    found = {
        title: (
            total,
            sorted(re.findall(r">(Same|Fails|Refused|Lies|Person|Theirs)<", owner.get(html.unescape(link)).text)),
        )
        for title, link, total in cards
    }
    everything = ["Fails", "Lies", "Person", "Refused", "Same", "Same"]
    assert found.pop("Mean first token")[0].endswith(" ms")
    assert found == {
        "Conversations": ("6", everything),
        "Handoffs": ("1", ["Person"]),
        "Rated helpful": ("1", ["Same"]),
        "Rated not helpful": ("1", ["Same"]),
        "Cost": ("$0.7000", everything),
        "Cache hits": ("1", ["Same"]),
        "Errors": ("1", ["Fails"]),
        "Refused tool calls": ("1", ["Refused"]),
        "Withheld statements": ("1", ["Lies"]),
    }
    assert "fake-1" in page and "Before you go live" in page
    for narrower in ("on=2001-01-01", "by_model=other", "by_agent=other"):
        assert ">Same<" not in owner.get(f"{url(Conversation)}?figure=turns&{narrower}").text
    assert owner.get(f"{url(Conversation)}?figure=turns&on=x").status_code == 302


@pytest.mark.postgresql
def test_a_change_has_a_diff_and_can_be_rolled_back(shop, other_shop, owner):
    agent = AgentConfig.objects.get(tenant=shop.tenant)
    owner.post(url(AgentConfig, agent.pk, "change"), data=agent_form(shop, instructions="Be <b>rude</b>."))
    page = owner.get(history := url(AgentConfig, agent.pk, "history")).text
    assert "<ins>+ Be &lt;b&gt;rude" in page and "<del>− You are" in page and "by olive" in page
    foreign = AgentConfig.objects.get(tenant=other_shop.tenant).history.get().pk
    assert owner.post(history, data={"version": foreign}).status_code == 403
    owner.post(history, data={"version": agent.history.last().pk})
    assert AgentConfig.objects.get(pk=agent.pk).instructions == agent.instructions and agent.history.count() == 3


def test_a_rollback_never_sends_a_key_to_another_endpoint(shop, owner):
    row = shop.add_model("openai", key="first-key", endpoint="https://a.example")
    row.endpoint = "https://b.example"
    row.set_api_key("second-key")
    row.save()
    owner.post(history := url(ModelSettings, row.pk, "history"), data={"version": row.history.last().pk})
    page = owner.get(history)
    assert "b.example" in page.text
    row.refresh_from_db()
    assert (row.endpoint, row.api_key) == ("https://a.example", "") and "second-key" not in page.text


def test_an_unsaved_agent_is_tried_on_a_sandbox(shop, owner, model):
    address = url(Conversation, "try", AgentConfig.objects.get().pk)
    page = owner.post(address, data=(form := agent_form(shop, instructions="Draft.", message="Hi"))).text
    assert "Hello there." in page and model.requests[0].messages[0].text.startswith("Draft.")
    form["chat"], number = re.search(r'name="chat" value="([^"]+)', page)[1], re.search(r"(\S+) \(processing", page)[1]
    model.will(calls("cancel_order", order_number=number), says("Ok."))
    assert ">Confirm<" in owner.post(address, data=form).text
    assert f"{number} (cancelled)" in owner.post(address, data=form | {"decision": "yes"}).text
    assert not Order.objects.filter(tenant=shop.tenant, status="cancelled")
    assert AgentConfig.objects.get(tenant=shop.tenant).instructions != "Draft."
    assert ModelCall.objects.filter(tenant=shop.tenant, customer=None).count() == 3
    assert "temperature" in assert_problem(owner.post(address, data=form | {"temperature": 9}), 400)


def test_switching_an_agent_off_stops_its_answers(owner, alice, model):
    model.will(says("Hi ", Gate()))
    with alice.asking() as events:
        started = next(events)
        until(events, "delta")
        owner.post(url(AgentConfig), data={"action": "switch_off", "_selected_action": AgentConfig.objects.get().pk})
        assert Answer([started, *events]).outcome == "stopped"
    assert_problem(alice.send_message(), 503, "agent_off")


def test_what_each_role_may_add_and_see(shop):
    def allowed(role, *page):
        staff = admin_client(shop.base_url, staff_user(f"{role.name}{page}", shop, role=role))
        return {m.__name__ for m in admin.site._registry if staff.get(url(m, *page)).status_code == 200}

    assert allowed(Role.READ_ONLY, "add") == set()
    assert allowed(Role.SUPPORT, "add") == {"Order", "Product", "Variant", "Article", "EvalCase"}
    assert allowed(Role.OWNER) - allowed(Role.READ_ONLY) == {
        "ApiKey",
        "Connector",
        "TokenIssuer",
        "HandoffSettings",
        "Membership",
    }


def test_a_role_in_one_tenant_gives_nothing_in_another(shop, other_shop, alice):
    user = staff_user("pat", other_shop)
    Membership.objects.create(tenant=shop.tenant, user=user, role=Role.READ_ONLY)
    pat, agent = admin_client(shop.base_url, user), AgentConfig.objects.get(tenant=shop.tenant)
    request = OrderRequest.objects.create(tenant=shop.tenant, customer=shop.customers["bob"], kind="cancel")
    pat.post(url(AgentConfig), data={"action": "switch_off", "_selected_action": agent.pk})
    pat.post(url(AgentConfig), data={"action": "switch_off", "_selected_action": agent.pk, "select_across": 1})
    pat.post(
        url(OrderRequest),
        data={"action": "reject", "_selected_action": request.pk, "confirmed": "yes", "answer": "Too late."},
    )
    pat.post(url(AgentConfig, agent.pk, "change"), data=agent_form(shop, is_active=False))
    pat.post(url(ApiKey, "add"), data={"tenant": shop.tenant.pk, "kind": "service"})
    assert pat.post(url(Conversation, "try", agent.pk), data=agent_form(shop, message="Hi")).status_code == 403
    assert pat.get(url(TokenIssuer, shop.set(TokenIssuer).pk, "change")).status_code == 302
    for action in ("export", "erase"):
        assert pat.get(f"/admin/tenants/customer/{shop.customers['bob'].pk}/{action}/").status_code == 403
    assert alice.ask().outcome == "stop" and OrderRequest.objects.get().status == "open" and ApiKey.objects.count() == 1


def test_an_owner_adds_a_colleague_and_cannot_remove_themselves(shop, owner):
    form = {"tenant": shop.tenant.pk, "role": 2, "username": "kit", "first_name": "Kit", "email": "k@example.com"}
    assert "too common" in owner.post(url(Membership, "add"), data=form | {"password": "password"}).text
    assert owner.post(url(Membership, "add"), data=form | {"password": PASSWORD}).status_code == 302
    assert "is taken" in owner.post(url(Membership, "add"), data=form | {"password": PASSWORD}).text
    assert User.objects.get(username="kit", is_staff=True, is_superuser=False).memberships.get().role == Role.SUPPORT
    assert owner.get(url(Membership, Membership.objects.get(user__username="olive").pk, "delete")).status_code == 403


@pytest.mark.postgresql
def test_logins_are_throttled(shop):
    staff_user("sam", shop)
    with Client(shop.base_url) as browser:
        browser.get("/admin/login/")
        form = {"username": "sam", "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        tried = [
            browser.post("/admin/login/", data=form | {"password": word}).status_code for word in [*"abcde", PASSWORD]
        ]
    assert tried == [200] * 4 + [429] * 2


def test_an_origin_is_checked_when_it_is_entered(shop, owner):
    form = {
        "tenant": shop.tenant.pk,
        "colour": "#123456",
        "guest_limit": "1/h",
        "all_guests_limit": "1/h",
        "wording": "",
    }
    for origin in ("*", "shop.example", "https://a.example/path", "https://a.example;script-src"):
        assert "is not an origin" in owner.post(url(Storefront, "add"), data=form | {"allowed_origins": origin}).text
    owner.post(url(Storefront, "add"), data=form | {"allowed_origins": "https://bücher.example"})
    page = owner.get(url(Storefront, Storefront.objects.get().pk, "change"))
    assert "/widget/demo.js" in page.text and Storefront.objects.get().origins == ["https://xn--bcher-kva.example"]


def test_a_version_whose_model_is_gone_is_not_restored(shop, owner):
    shop.configure(model_id=(model := shop.add_model("scripted")).pk)
    version = (agent := AgentConfig.objects.get()).history.first().history_id
    shop.configure(model_id=None)
    model.delete()
    answer = owner.post(url(AgentConfig, agent.pk, "history"), data={"version": version}, follow_redirects=True)
    assert answer.status_code == 200 and AgentConfig.objects.get().model_id is None
