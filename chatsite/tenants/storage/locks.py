"""Row locks on PostgreSQL. SQLite has one writer at a time, and so needs none.

A transaction takes what it needs in this order, so that no two can wait for each other:

1. the tenant's orders as a whole (`take_turns`), to lock several of them
2. customers (`hold_active_customer`, `hold_customers`), to add rows in their name
3. a conversation and its run, or an order and its requests
4. counters: the budget, the token window, the dashboard's figures

Erasure and the other sweeps must cut across that order, so they never wait: see `batches`.
"""

import zlib
from collections.abc import Collection

from django.db import connection

from chatsite.tenants.models import Customer
from chatsite.tenants.scope import current_tenant


def take_turns(subject: str, tenant_id: int) -> None:
    """Wait for the tenant's other transactions on this subject. Unlike a row lock, it covers rows that are new."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [zlib.crc32(f"{subject} {tenant_id}".encode())])


def hold_active_customer(pk: int) -> bool:
    """Lock a customer against erasure until the transaction ends. Returns False if they are inactive or gone."""
    lock = " FOR SHARE" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT 1 FROM {Customer._meta.db_table} WHERE id = %s AND is_active{lock}", [pk])  # noqa: S608
        return cursor.fetchone() is not None


def hold_customers(external_ids: Collection[str]) -> dict[str, int]:
    """Lock these customers against erasure until the transaction ends, and return their keys by external id."""
    if not external_ids:
        return {}
    marks = ", ".join(["%s"] * len(external_ids))
    lock = " ORDER BY id FOR KEY SHARE" if connection.vendor == "postgresql" else ""
    query = f"SELECT external_id, id FROM {Customer._meta.db_table} WHERE tenant_id = %s AND external_id IN ({marks})"  # noqa: S608
    with connection.cursor() as cursor:
        cursor.execute(query + lock, [current_tenant(), *external_ids])
        return dict(cursor.fetchall())
