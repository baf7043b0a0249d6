"""Every route, as an outsider and as another tenant. A route that is not listed here fails the test."""

import re
from uuid import uuid4

import pytest
from django.contrib import admin
from django.contrib.auth.models import User
from django.urls import get_resolver
from websockets.exceptions import InvalidStatus

from agents.models import AgentConfig, Article
from chatsite.lib.rates import Rate
from chatsite.server.health import PROBES
from chatsite.tenants.models import Alert, Storefront, Tenant
from conversations.api import sockets
from conversations.models import Conversation, EvalRun, Handoff
from tests.support.clients.admin import add_records
from tests.support.clients.api import Client
from tests.support.clients.handoffs import ask_for_person, socket
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.models import calls, says
from tests.support.records.dumps import dump_of

PUBLIC, OWN, THEIRS = "open to anyone", "acts on the caller's own tenant", "names something of the victim's"

AGENT_ROUTES = {
    **dict.fromkeys(
        ["v1/chat/completions", "v1/responses", "v1/models", "v1/models/<model>", "agui", "a2a", "mcp"], OWN
    ),
    **dict.fromkeys(["v1/responses/<response_id>", "v1/responses/<response_id>/cancel"], THEIRS),
}
CARD = ".well-known/agent-card.json"
ROUTES = {
    **AGENT_ROUTES,
    **{f"agents/<tenant>/<agent>/{route}": THEIRS for route in AGENT_ROUTES},
    **dict.fromkeys(
        ["", CARD, f"agents/<tenant>/<agent>/{CARD}", "api/openapi.json", "api/docs", "api/guests"], PUBLIC
    ),
    **dict.fromkeys(
        [
            "widget/<tenant>.js",
            "widget/<tenant>.panel.js",
            "widget/<tenant>.cards.js",
            "widget/<tenant>.texts.json",
            "widget/<tenant>/",
            "demo/",
            "help/<public_id>",
            "signin",
            "signout",
        ],
        PUBLIC,
    ),
    **dict.fromkeys(["healthz", "readyz", "demo/token"], PUBLIC),
    **dict.fromkeys(["api/chat", "api/conversations", "api/orders", "api/guests/code", "api/guests/merge"], OWN),
    **dict.fromkeys(["api/handoffs", "api/approvals/<approval_id>", "approvals/<approval_id>"], THEIRS),
    **{f"api/runs/<run_id>/{action}": THEIRS for action in ("events", "stop", "rating")},
    **{f"api/conversations/<conversation_id>{part}": THEIRS for part in ("", "/messages", "/handoff")},
    "api/customers/<customer_id>": THEIRS,
    "api/products": OWN,
    "api/articles": OWN,
    "api/articles/<article_id>": THEIRS,
}
ADMIN_PAGES = {"", "login/", "logout/", "password_change/", "password_change/done/", "autocomplete/", "jsi18n/"}
ADMIN_PAGES |= {"alerts/<alert_id>/dismiss/"}
ADMIN_PAGES |= {"search/", "toggle-sidebar/", "r/<content_type_id>/<object_id>/", "<app_label>/", "<url>"}
MODEL_PAGES = {"", "add/", "<object_id>/", *(f"<object_id>/{page}/" for page in ("change", "delete", "history"))}
OTHER_MODEL_PAGES = {
    "agents/knowledgesource/import/",
    "auth/user/<id>/password/",
    "conversations/conversation/try/<agent_id>/",
    "conversations/handoff/orders/",
    "orders/order/import/",
    "orders/orderrequest/<object_id>/order/",
    "orders/product/import/",
    "tenants/customer/<object_id>/erase/",
    "tenants/customer/<object_id>/export/",
}


def routes(patterns, prefix=""):
    for entry in patterns:
        route = re.sub(r"\(\?P(<\w+>)[^)]*\)", r"\1", str(entry.pattern)).removeprefix("^").removesuffix("$")
        route = prefix + re.sub(r"<\w+:", "<", route.removesuffix("/?"))
        yield from routes(entry.url_patterns, route) if hasattr(entry, "url_patterns") else [route]


EVERY_ROUTE = [*routes(get_resolver().url_patterns), *(path[1:] for path in PROBES)]


@pytest.fixture
def victim(shop, alice, model):
    """The values that the demo tenant's routes take. All that is private to it holds the word "secret"."""
    model.will(calls("cancel_order", order_number="ORD-1002"), says("A secret answer."))
    answer = alice.ask("A secret question")
    response = alice.post("/v1/responses", json={"model": "support", "input": "secret"}).json()
    ask_for_person(alice, alice.ask("secret").conversation)
    add_records(shop, "secret record")
    shop.add_model("scripted", "secret-model", in_use=False)
    shop.configure(instructions="secret instructions")
    shop.client("alice", label="secret key")
    Article.objects.update(is_published=False)
    EvalRun.objects.create(tenant=shop.tenant, model="secret-model", summary={}).attempts.create(data="secret")
    shop.customers["bob"].external_id = "secret-bob"
    shop.customers["bob"].save()
    model.will(says("Hello."))
    ids = {"approval_id": answer.approval, "run_id": answer.run, "conversation_id": answer.conversation}
    ids |= {"response_id": response["id"], "customer_id": "secret-bob", "public_id": Article.objects.get().public_id}
    return ids | {"tenant": "demo", "agent": "support", "model": "support", "article_id": ids["public_id"]}


def filled(route, values):
    return "/" + re.sub(r"<(\w+)>", lambda name: str(values[name[1]]), route)


def stored_for(shop):
    owned = [model for model in admin.site._registry if hasattr(model, "tenant")]
    return [dump_of(model.objects.filter(tenant=shop.tenant)) for model in owned] + [
        dump_of(Tenant.objects.filter(slug="demo"))
    ]


def test_every_route_is_known(site):
    models = "|".join(f"{model._meta.app_label}/{model._meta.model_name}/" for model in admin.site._registry)
    for route in EVERY_ROUTE:
        page = route.removeprefix("admin/")
        is_model_page = re.match(models, page) and re.sub(f"^(?:{models})", "", page) in MODEL_PAGES
        assert route in ROUTES or page != route and (is_model_page or page in ADMIN_PAGES | OTHER_MODEL_PAGES), route
    assert set(ROUTES) <= set(EVERY_ROUTE)
    assert list(routes(sockets.routes)) == ["ws/conversations/<conversation_id>", "ws/inbox"]


def test_no_route_serves_an_outsider_or_another_tenant(shop, other_shop, victim, site, settings):
    settings.CHAT_RATE_LIMIT = Rate(10_000, 60)
    other_shop.set(Storefront, allows_guests=True, guest_limit="10000/m")
    service = other_shop.client(None)
    service.headers["X-Customer-Id"] = "alice"
    rivals = [
        other_shop.client("alice"),
        service,
        other_shop.browser("alice"),
        Client(site, other_shop.token()),
        other_shop.guest(),
    ]
    body = {"message": "Hi", "conversationId": victim["conversation_id"], "approve": True, "rating": "up", "title": "x"}
    body |= {"email": "a@example.com", "previous_response_id": victim["response_id"], "input": "Hi", "model": "support"}
    before, outsider = stored_for(shop), Client(site)
    for route, access in ROUTES.items():
        for client in [outsider, *rivals] if route != "signout" else [outsider]:
            for method in ("GET", "POST", "PUT", "PATCH", "DELETE"):
                response = client.request(method, filled(route, victim), json=None if method == "GET" else body)
                where = (method, route, response.status_code, response.text[:200])
                assert response.status_code < 500 and not re.search("secret[ -](?!key)", response.text), where
                if access == THEIRS or access == OWN and client is outsider:
                    assert response.status_code in (401, 403, 404, 405), where
    assert stored_for(shop) == before
    for client in [outsider, *rivals]:
        for route in routes(sockets.routes):
            with pytest.raises(InvalidStatus, match="403"):
                socket(client, filled(route, victim), site)


def test_no_admin_page_serves_an_outsider_or_another_tenant(shop, other_shop, victim, site):
    rival, before = admin_client(site, staff_user("rival", other_shop)), stored_for(shop)
    outsider = admin_client(site, User.objects.create_user("not staff"))
    alert = Alert.objects.create(tenant=shop.tenant, key="model:1", text="A secret model fails.")
    rows = {User: User.objects.get(username="demo clerk"), Tenant: shop.tenant}
    for route in (route for route in EVERY_ROUTE if route.startswith("admin/") and route != "admin/logout/"):
        named = [
            m for m in admin.site._registry if route.startswith(f"admin/{m._meta.app_label}/{m._meta.model_name}/")
        ]
        row = (
            rows.get(named[0]) or named[0].objects.filter(tenant=shop.tenant).first()
            if named
            else Article.objects.get()
        )
        values = {
            "object_id": row.pk,
            "id": row.pk,
            "alert_id": alert.pk,
            "agent_id": AgentConfig.objects.get(tenant=shop.tenant).pk,
        }
        values |= {
            "app_label": "orders",
            "url": uuid4(),
            "content_type_id": admin.options.get_content_type_for_model(row).pk,
        }
        query = (
            f"?open={Handoff.objects.get().conversation_id}"
            if "handoff" in route
            else "?s=secret&extended=1" * ("search" in route)
        )
        for method, form in (("GET", None), ("POST", {"post": "yes", "do": "closed", "version": 1})):
            address = filled(route, values) + query
            assert outsider.request(method, address, data=form).status_code == 302 or "login" in route, route
            response = rival.request(method, address, data=form)
            assert response.status_code < 500 and not re.search(
                "secret[ -](?:rec|bob|model|inst|key|que|ans)", response.text
            ), route
            assert "_id>" not in route and "<id>" not in route or response.status_code in (302, 403, 404, 405), route
    assert stored_for(shop) == before and Conversation.objects.count() == 3
