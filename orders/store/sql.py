"""Helpers for the plain SQL that keeps each transaction, and so SQLite's one write lock, short."""

from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from typing import Any

import msgspec
from django.db import DEFAULT_DB_ALIAS, connections

from chatsite.tenants.scope import current_tenant

_THOUSANDTH = Decimal("0.001")


def select(query: str, values: Collection[str], ending: str = "") -> list[Any]:
    """Run a query that takes the tenant's id and ends in `IN`, for these values."""
    if not values:
        return []
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(f"{query} ({marks(values)}) {ending}", [current_tenant(), *values])
        return list(cursor.fetchall())


def insert(cursor: Any, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    cursor.executemany(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks(columns)})", rows)  # noqa: S608


def marks(values: Iterable[Any]) -> str:
    return ", ".join("%s" for _ in values)


def amount(value: Decimal | None) -> str | None:
    return None if value is None else str(value.quantize(_THOUSANDTH))


def json(value: Any) -> str:
    return msgspec.json.encode(value).decode()
