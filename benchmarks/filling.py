"""Fills a demo site's database. `Site.call` runs these in a process of that site's."""

import json
import random
from collections.abc import Iterable
from datetime import timedelta
from itertools import islice
from uuid import UUID

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import AutoField, Model
from django.test import Client
from django.utils import timezone
from upstream import ORDER_ANSWER

from agents.models import (
    AgentConfig,
    Article,
    Budget,
    KnowledgeGap,
    ModelCall,
    ModelSettings,
    ToolAudit,
    WithheldStatement,
)
from chatsite.tenants.access.credentials import ensure_customer, issue_key
from chatsite.tenants.management.base import find_tenant
from chatsite.tenants.models import Customer, Membership, Role, Storefront, Tenant, TokenIssuer
from chatsite.tenants.scope import tenant_scope
from conversations import figures
from conversations.models import Conversation, Handoff, HandoffSettings, Mark, Message, Run
from orders import store
from orders.data import ItemData, OrderData
from orders.models import Connector

TURNS, DAYS = 250_000, 30


def model_in_admin(endpoint: str) -> None:
    row = ModelSettings(tenant=find_tenant("demo"), provider="openai", model="yardstick", endpoint=endpoint)
    row.set_api_key("unused")
    row.save()


def budget() -> None:
    Budget.objects.create(tenant=find_tenant("demo"), shop_month_tokens=10**12, customer_day_tokens=10**12)


def connector(url: str) -> None:
    Connector.objects.create(tenant=find_tenant("demo"), url=url)


def token_secret() -> str:
    return TokenIssuer.objects.get().secret


def tenants(count: int) -> list[str]:
    keys = []
    with transaction.atomic():
        for number in range(count):
            tenant = Tenant.objects.create(slug=f"shop-{number}", name=f"Shop {number}")
            with tenant_scope(tenant.pk):
                keys.append(issue_key(tenant, ensure_customer(tenant, "alice")))
                store.upsert([OrderData("ORD-1001", "alice", status="shipped", items=[ItemData("Kettle")])])
    return keys


def sessions() -> dict[str, str]:
    operator = User.objects.get(is_superuser=True)
    return {"an owner": _session_of(_owner_of(find_tenant("demo"))), "the operator": _session_of(operator)}


def _owner_of(tenant: Tenant) -> User:
    owner = User.objects.create_user(f"{tenant.slug}-owner", is_staff=True)
    Membership.objects.create(tenant=tenant, user=owner, role=Role.OWNER)
    return owner


def _session_of(user: User) -> str:
    (client := Client()).force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client.cookies["sessionid"].value


def noisy_tenant(services_url: str) -> dict:
    tenant = Tenant.objects.create(slug="noisy", name="Noisy")
    with tenant_scope(tenant.pk):
        model = ModelSettings(tenant=tenant, provider="openai", model="echo", endpoint=f"{services_url}/v1")
        model.set_api_key("unused")
        model.save()
        Storefront.objects.create(tenant=tenant, allows_guests=True)
        HandoffSettings.objects.create(tenant=tenant, webhook_url=f"{services_url}/webhook")
        body = "".join(f"- Part **{number}** fits the [kettle](https://example.com/)\n" for number in range(3600))
        article = Article.objects.create(tenant=tenant, title="Parts", body=body)
        for first in range(0, 5000, 250):
            numbers, items = range(first, first + 250), [ItemData("Mug"), ItemData("Tea")]
            store.upsert([OrderData(f"H-{number}", "hoarder", status="shipped", items=items) for number in numbers])
        return {
            "tenant": tenant.pk,
            "key": issue_key(tenant, ensure_customer(tenant, "alice")),
            "service_key": issue_key(tenant, None),
            "session": _session_of(_owner_of(tenant)),
            "help_page": f"/help/{article.public_id}",
        }


def copies(original: Model, changes: Iterable[dict]) -> None:
    """Several times quicker than `bulk_create`."""
    fields = [field for field in original._meta.concrete_fields if not isinstance(field, AutoField)]
    values = {field.attname: field.get_db_prep_save(getattr(original, field.attname), connection) for field in fields}
    columns, marks = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    rows = (list((values | change).values()) for change in changes)
    with connection.cursor() as cursor:
        while batch := list(islice(rows, 10_000)):
            cursor.executemany(f"INSERT INTO {original._meta.db_table} ({columns}) VALUES ({marks})", batch)


@transaction.atomic
def history() -> None:
    """1,000,000 messages and 100,000 orders, with all that their turns would have written."""
    tenant, now, chance = find_tenant("demo"), timezone.now(), random.Random(1)
    with tenant_scope(tenant.pk):
        for start in range(0, 100_000, 400):
            numbers = range(start, start + 400)
            store.upsert(
                [
                    OrderData(f"A-{100000 + n}", f"c{n % 40000}", status="shipped", items=[ItemData("Mug")])
                    for n in numbers
                ]
            )
    customers, own = list(Customer.objects.filter(tenant=tenant).values_list("pk", flat=True)), {"tenant": tenant}
    times = [now - timedelta(DAYS) * (1 - number / TURNS) for number in range(TURNS)]
    ids = [UUID(int=int(time.timestamp() * 1000) << 80 | chance.getrandbits(80)).hex for time in times]
    stamps = [connection.ops.adapt_datetimefield_value(time) for time in times]
    people = [chance.choice(customers) for _ in ids]

    def records(every: int = 1) -> Iterable[dict]:
        for n in range(0, TURNS, every):
            yield {"run_id": ids[n], "conversation_id": ids[n], "customer_id": people[n], "created_at": stamps[n]}

    agent = AgentConfig.objects.get(**own)
    copies(
        Conversation(**own, agent=agent, title="Where is my order?"),
        (
            {"id": i, "customer_id": p, "created_at": s, "updated_at": s}
            for i, p, s in zip(ids, people, stamps, strict=True)
        ),
    )
    run = Run(**own, status="completed", lease_ends_at=now, events=json.dumps(ORDER_ANSWER.split()))
    copies(run, ({"id": each, "conversation_id": each} for each in ids))
    said = [
        ("user", "Where is my order?"),
        ("assistant", ""),
        ("tool", json.dumps("x" * 400)),
        ("assistant", ORDER_ANSWER),
    ]
    copies(
        Message(**own),
        ({"run_id": i, "conversation_id": i, "role": role, "text": text} for i in ids for role, text in said),
    )
    for _ in range(2):
        copies(
            ModelCall(**own, model="m", input_tokens=900, output_tokens=60, microdollars=400, estimated=False),
            records(),
        )
    copies(ToolAudit(**own, tool="get_order_status", arguments='{"order_number": "A-100001"}', outcome="ok"), records())
    copies(WithheldStatement(**own, text="It was delivered.", remedy="rendered"), records(50))
    copies(KnowledgeGap(**own, question="Do you sell tea?"), ({"customer_id": each} for each in people[::20]))
    copies(Handoff(**own, reason="customer", agent_is_quiet=True), ({"conversation_id": each} for each in ids[::1000]))
    for figure, every in (("turns", 1), ("conversations", 1), ("withheld", 50)):
        marks = ({"conversation_id": ids[n], "day": times[n].date()} for n in range(0, TURNS, every))
        copies(Mark(**own, figure=figure, agent="support", model="m"), marks)
    with tenant_scope(tenant.pk):
        for back in range(DAYS):
            amounts = {name: chance.randint(1, TURNS // DAYS) for name in figures.COUNTERS}
            figures.count(tenant.pk, "support", "m", amounts, None, now.date() - timedelta(back))
