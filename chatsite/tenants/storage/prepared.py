"""Statements that every turn runs, compiled once. Django takes longer to build their SQL than the database to run it.

They are written as ordinary querysets with `Slot`s for their values, and stay within the current tenant's scope.

This uses Django's private SQL compiler and its driver's own cursor. Without it a turn takes about 80% more CPU time.
benchmarks/private_apis.py measures this, and tests/tenants/test_prepared.py fails if Django changes beneath it.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import AutoField, Expression, Field, Model, QuerySet
from django.db.models.sql import UpdateQuery

from chatsite.tenants.scope import all_tenants, check_write, current_tenant


class Slot(Expression):
    """A placeholder in a queryset, filled by the keyword argument of its name each time the statement runs."""

    def __init__(self, name: str, like: Field[Any, Any]) -> None:
        super().__init__(like)
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


def slots(model: type[Model], *names: str) -> dict[str, Slot]:
    """Return a `Slot` for each of these fields of the model, by the field's name."""
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    return {name: Slot(name, getattr(field, "target_field", field)) for name, field in zip(names, fields, strict=True)}


@contextmanager
def _cursor(connection: Any) -> Iterator[Any]:
    """Django's own writes the values into the SQL, which PostgreSQL then has to plan each time."""
    connection.ensure_connection()
    if connection.vendor == "postgresql":
        with connection.wrap_database_errors, connection.Database.Cursor(connection.connection) as cursor:
            yield cursor
    else:
        with connection.cursor() as cursor:
            yield cursor


class _Statement:
    def __init__(self, rows: Callable[[], QuerySet[Any, Any]]) -> None:
        self._rows = rows

    def _scoped(self) -> QuerySet[Any, Any]:
        with all_tenants():
            rows = self._rows()
        return rows.filter(**slots(rows.model, "tenant"))

    def _run(self, sql: str, parameters: Sequence[Any], values: dict[str, Any]) -> tuple[int, list[Any]]:
        connection, values["tenant"] = connections[DEFAULT_DB_ALIAS], current_tenant()
        filled = [
            each.output_field.get_db_prep_save(values[each.name], connection) if type(each) is Slot else each
            for each in parameters
        ]
        with _cursor(connection) as cursor:
            cursor.execute(sql, filled)
            return cursor.rowcount, cursor.fetchall() if cursor.description else []


class Select(_Statement):
    """A compiled query. `rows` builds a queryset that ends in `values`, and a call returns its rows as dicts."""

    @functools.cached_property
    def _compiled(self) -> tuple[str, Sequence[Any], Any, Any, Sequence[str]]:
        compiler = (query := self._scoped().query).get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        return sql, parameters, compiler, converters, list(query.selected or ())

    def __call__(self, **values: Any) -> list[dict[str, Any]]:
        sql, parameters, compiler, converters, names = self._compiled
        rows = compiler.apply_converters(self._run(sql, parameters, values)[1], converters)
        return [dict(zip(names, row, strict=True)) for row in rows]


class Update(_Statement):
    """A compiled update of the rows that `rows` selects. A call returns how many it changed."""

    def __init__(self, rows: Callable[[], QuerySet[Any]], **changes: Any) -> None:
        super().__init__(rows)
        self._changes = changes

    @functools.cached_property
    def _compiled(self) -> Any:
        query: Any = self._scoped().query.chain(UpdateQuery)
        query.add_update_values(self._changes)
        return query.get_compiler(DEFAULT_DB_ALIAS).as_sql()

    def __call__(self, **values: Any) -> int:
        return self._run(*self._compiled, values)[0]  # type: ignore[call-arg]


def insert(rows: Iterable[Any]) -> None:
    """Add new rows of tenant-owned models, without `save`, signals or `pre_save`, which sets `auto_now` fields.

    Automatic keys are not read back. Add a new model to INSERTED_MODELS in the tests, which check it for these.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    by_model: dict[Any, list[dict[str, Any]]] = defaultdict(list)
    for row in rows:
        check_write(row.tenant_id)
        by_model[type(row)].append(vars(row))
    with _cursor(connection) as cursor:
        for model, group in by_model.items():
            sql, marks, fields = _insertion(model)
            values = [
                [row[name] if plain else prepare(row[name], connection) for name, plain, prepare in fields]
                for row in group
            ]
            for start in range(0, len(values), ROWS_AT_ONCE):
                batch = values[start : start + ROWS_AT_ONCE]
                cursor.execute(sql + ", ".join([marks] * len(batch)), [value for row in batch for value in row])


ROWS_AT_ONCE = 20
_PLAIN = {"CharField", "TextField", "PositiveIntegerField", "BooleanField", "BigAutoField"}


@functools.cache
def _insertion(model: type[Model]) -> tuple[str, str, list[tuple[str, bool, Any]]]:
    quote = connections[DEFAULT_DB_ALIAS].ops.quote_name
    fields: list[Any] = [field for field in model._meta.concrete_fields if not isinstance(field, AutoField)]
    columns, marks = ", ".join(quote(field.column) for field in fields), ", ".join(["%s"] * len(fields))
    kinds = [getattr(field, "target_field", field) for field in fields]
    writers = [
        (f.attname, kind.get_internal_type() in _PLAIN, kind.get_db_prep_save)
        for f, kind in zip(fields, kinds, strict=True)
    ]
    return f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ", f"({marks})", writers  # noqa: S608


def accumulate(model: type[Model], key: dict[str, Any], amounts: dict[str, int]) -> None:
    """Add to the counters of the row with this unique key, creating it if need be. Name every other column."""
    check_write(key["tenant_id"])
    with _cursor(connections[DEFAULT_DB_ALIAS]) as cursor:
        cursor.execute(_accumulation(model, tuple(key), tuple(amounts)), [*key.values(), *amounts.values()])


@functools.cache
def _accumulation(model: type[Model], key: tuple[str, ...], counters: tuple[str, ...]) -> str:
    columns, sums = (*key, *counters), ", ".join(f"{name} = old.{name} + excluded.{name}" for name in counters)
    return (
        f"INSERT INTO {model._meta.db_table} AS old ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(columns))}) "  # noqa: S608
        f"ON CONFLICT ({', '.join(key)}) DO UPDATE SET {sums}"
    )
