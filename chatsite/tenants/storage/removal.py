"""Deleting a whole tenant, such as a sandbox, in short transactions."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.db import connection
from django.db.models import CASCADE, QuerySet

from chatsite.tenants.models import Customer, Tenant, TenantOwned
from chatsite.tenants.models.changes import announce
from chatsite.tenants.scope import all_tenants
from chatsite.tenants.storage import batches


def remove_tenant(tenant_id: int) -> None:
    with all_tenants():
        for sandbox_id in Tenant.objects.filter(sandbox_of=tenant_id).values_list("pk", flat=True):
            remove_tenant(sandbox_id)
        _empty(tenant_id)
        with _without_reference_checks():
            batches.step(partial(_delete_row, tenant_id))
    announce(Tenant.topic)


def _empty(tenant_id: int) -> None:
    batches.delete(Customer.objects.filter(tenant=tenant_id))  # First, since their conversations protect the agents.
    for rows in _top_rows(tenant_id):
        batches.delete(rows)


def _top_rows(tenant_id: int) -> Iterator[QuerySet[Any]]:
    """Yield the tenant's rows by model. Models that a cascade reaches are skipped, as they may lack a tenant index."""
    for relation in batches.dependents(Tenant):
        model = relation.field.model
        required = [field for field in model._meta.concrete_fields if field.is_relation and not field.null]
        parents: list[Any] = [field.remote_field for field in required]
        if not any(issubclass(parent.model, TenantOwned) and parent.on_delete is CASCADE for parent in parents):
            yield model._base_manager.filter(**{relation.field.name: tenant_id})


def _delete_row(tenant_id: int) -> None:
    if Tenant.objects.filter(pk=tenant_id).select_for_update().exists():
        _empty(tenant_id)  # Again, for rows that were added meanwhile.
        with connection.cursor() as cursor:
            cursor.execute(f"DELETE FROM {Tenant._meta.db_table} WHERE id = %s", [tenant_id])  # noqa: S608


@contextmanager
def _without_reference_checks() -> Iterator[None]:
    """Switch off SQLite's foreign-key checks, which would read every tenant's messages under the write lock."""
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA foreign_keys = OFF")
        try:
            yield
        finally:
            cursor.execute("PRAGMA foreign_keys = ON")
