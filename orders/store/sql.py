"""Helpers for the plain SQL that keeps each transaction, and so SQLite's one write lock, short."""

from collections.abc import Collection, Iterable, Mapping, Sequence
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


def insert(cursor: Any, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]], ending: str = "") -> None:
    if rows:
        insert_columns(cursor, table, dict(zip(columns, zip(*rows, strict=True), strict=True)), ending)


def insert_columns(cursor: Any, table: str, columns: Mapping[str, Sequence[Any]], ending: str = "") -> None:
    """Insert rows that are given column by column. One that is all null is left out, since nulls are slow to bind."""
    given = {name: values for name, values in columns.items() if any(values) or values.count(None) < len(values)}
    if given:
        query = f"INSERT INTO {table} ({', '.join(given)}) VALUES ({marks(given)}) {ending}"  # noqa: S608
        cursor.executemany(query, list(zip(*given.values(), strict=True)))


def marks(values: Iterable[Any]) -> str:
    return ", ".join("%s" for _ in values)


def amount(value: Decimal | None) -> str | None:
    return None if value is None else str(value.quantize(_THOUSANDTH))


def amounts(values: Iterable[Decimal | None]) -> list[str | None]:
    """A column of amounts that have been checked, and so need no rounding."""
    return [None if value is None else str(value) for value in values]


def json(value: Any) -> str:
    return msgspec.json.encode(value).decode()
