"""Prepared statements stand on Django's SQL compiler. Each test compares one with what the ORM itself does."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest
from django.db import IntegrityError, transaction
from django.db.models import F, Field, signals
from django.db.models.fields import NOT_PROVIDED
from django_scopes import ScopeError

from agents.models import AgentConfig, Budget, KnowledgeGap, ModelCall, ToolAudit, WithheldStatement
from chatsite.tenants.access.credentials import ensure_customer
from chatsite.tenants.models import Tenant
from chatsite.tenants.scope import all_tenants, tenant_in_scope, tenant_scope
from chatsite.tenants.storage import prepared
from conversations.models import Approval, Conversation, Mark, Message, Run

pytestmark = pytest.mark.postgresql

MOMENT = datetime(2027, 1, 2, 3, 4, 5, 678, tzinfo=UTC)
INSERTED_MODELS = (Approval, Conversation, KnowledgeGap, Mark, Message, ModelCall, Run, ToolAudit, WithheldStatement)


@pytest.fixture
def tenants(db):
    with all_tenants():
        ours, theirs = (Tenant.objects.create(slug=slug, name=slug) for slug in ("ours", "theirs"))
    with tenant_scope(ours.pk):
        yield ours, theirs


def conversation_of(tenant, **fields):
    with all_tenants():
        customer, agent = ensure_customer(tenant, "alice", ""), AgentConfig.objects.get(tenant=tenant)
    return Conversation(tenant=tenant, customer=customer, agent=agent, created_at=MOMENT, updated_at=MOMENT, **fields)


def test_a_select_gives_the_querysets_rows_and_types_for_each_value(tenants):
    with all_tenants():
        Conversation.objects.bulk_create(conversation_of(each, title=title) for each in tenants for title in "ab")
    names = ("id", "created_at", "is_hidden", "deleted_at", "agent__tenant__slug")
    select = prepared.Select(
        lambda: Conversation.objects.filter(**prepared.slots(Conversation, "title", "created_at")).values(*names)
    )
    for title in "ab":
        expected = Conversation.objects.filter(title=title).values(*names).get()
        assert repr(select(title=title, created_at=MOMENT)) == repr([expected])


def test_an_update_changes_and_counts_only_the_tenants_rows(tenants):
    with all_tenants():
        Budget.objects.bulk_create(Budget(tenant=each, shop_day_tokens=1) for each in tenants)
    slots = prepared.slots(Budget, "shop_day_tokens", "shop_day_dollars")
    update = prepared.Update(
        lambda: Budget.objects.all(),
        shop_day_tokens=F("shop_day_tokens") + slots["shop_day_tokens"],
        shop_day_dollars=slots["shop_day_dollars"],
    )
    assert [update(shop_day_tokens=tokens, shop_day_dollars=Decimal("1.25")) for tokens in (2, 4)] == [1, 1]
    with all_tenants():
        stored = Budget.objects.order_by("tenant_id").values_list("shop_day_tokens", "shop_day_dollars")
        assert list(stored) == [(7, Decimal("1.25")), (1, None)]


def test_an_insert_stores_what_save_stores(tenants):
    conversation_of(tenants[0], title="é %s").save()
    prepared.insert(conversation_of(tenants[0], title="é %s") for _ in range(prepared.ROWS_AT_ONCE + 1))
    rows = [row | {"id": None} for row in Conversation.objects.values()]
    assert rows == [rows[0]] * (prepared.ROWS_AT_ONCE + 2)


def test_a_refused_insert_raises_djangos_error(tenants):
    row = conversation_of(tenants[0])
    with pytest.raises(IntegrityError), transaction.atomic():
        prepared.insert([row, row])


@pytest.mark.parametrize("model", INSERTED_MODELS)
def test_no_inserted_model_relies_on_what_insert_skips(model):
    assert not signals.pre_save.has_listeners(model) and not signals.post_save.has_listeners(model)
    assert not model.topic and "save" not in vars(model)
    for field in model._meta.fields:
        is_date = hasattr(field, "auto_now")
        assert not (field.auto_now or field.auto_now_add) if is_date else type(field).pre_save is Field.pre_save
        assert field.db_default is NOT_PROVIDED or field.has_default()


def test_the_scope_is_read_as_django_scopes_keeps_it(tenants):
    ours, theirs = tenants
    assert tenant_in_scope() == ours.pk
    with pytest.raises(ScopeError):
        prepared.insert([conversation_of(theirs)])
    with all_tenants():
        assert tenant_in_scope() is None
        prepared.insert([conversation_of(theirs)])
        assert Conversation.objects.get().tenant == theirs
