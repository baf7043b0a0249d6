"""Deleting and changing any number of rows, in short transactions that give way to other work."""

import threading
from collections.abc import Callable, Iterator
from functools import partial
from time import monotonic, sleep
from typing import Any, TypeVar

from django.db import DatabaseError, connection, transaction
from django.db.models import CASCADE, SET_NULL, ForeignObjectRel, Model, OuterRef, Q, QuerySet, Subquery

from chatsite.runtime import presence
from chatsite.tenants.models.changes import announce

T = TypeVar("T")

SIZE = 200
RETRY_FOR_SECONDS = 60

# PostgreSQL's codes for a lock that was not granted in time, a deadlock, and a row that another has begun to refer to.
_WORTH_REPEATING = ("55P03", "40P01", "23503")

_lock = threading.local()


def step(work: Callable[[], T]) -> T:
    """Run one short transaction of a long job. It may be run more than once."""
    if connection.in_atomic_block:
        return work()
    if connection.vendor == "sqlite":
        # SQLite's waiting writers only poll for the lock, so it is left free for as long as it was last held.
        if presence.may_be_serving():
            sleep(max(0, getattr(_lock, "free_until", 0) - monotonic()))
        with transaction.atomic():
            began = monotonic()
            result = work()
        ended = monotonic()
        _lock.free_until = ended + (ended - began)
        return result
    deadline = monotonic() + RETRY_FOR_SECONDS
    while True:
        try:
            with transaction.atomic(), connection.cursor() as cursor:
                # It lets go long before PostgreSQL would see a deadlock, and perhaps end the other transaction.
                cursor.execute("SET LOCAL lock_timeout = '100ms'")
                return work()
        except DatabaseError as error:
            if getattr(error.__cause__, "sqlstate", None) not in _WORTH_REPEATING or monotonic() > deadline:
                raise
            sleep(0.05)


def delete(rows: QuerySet[Any]) -> int:
    """Delete the rows in batches, and return how many there were. Dependent rows go first, so no cascade is long."""
    count = 0
    for keys in _pages(rows):
        for relation in dependents(rows.model):
            name = relation.field.name
            of_these = relation.field.model._base_manager.filter(**{f"{name}__in": keys})
            dependent = of_these.filter(_is_among(rows, name))
            if relation.on_delete is CASCADE:
                delete(dependent)
            elif relation.on_delete is SET_NULL:
                update(dependent, **{name: None})
        count += step(partial(_delete_page, rows, keys))
    return count


def update(rows: QuerySet[Any], **values: Any) -> int:
    """Give the rows these values in batches, and return how many there were."""
    return sum(step(partial(_update_page, rows, keys, values)) for keys in _pages(rows))


def dependents(model: type[Model]) -> list[ForeignObjectRel]:
    """The relations by which other rows refer to the model's."""
    fields = model._meta.get_fields(include_hidden=True)
    return [field for field in fields if isinstance(field, ForeignObjectRel) and not field.many_to_many]


def _pages(rows: QuerySet[Any]) -> Iterator[list[Any]]:
    """Yield the rows' keys in batches. They are read once, since searching again for each batch would be quadratic."""
    keys = sorted(rows.order_by().values_list("pk", flat=True))
    for start in range(0, len(keys), SIZE):
        yield keys[start : start + SIZE]


def _delete_page(rows: QuerySet[Any], keys: list[Any]) -> int:
    return _still_among(rows, keys).delete()[1].get(rows.model._meta.label, 0)


def _update_page(rows: QuerySet[Any], keys: list[Any], values: dict[str, Any]) -> int:
    return _still_among(rows, keys).update(**values)


def _still_among(rows: QuerySet[Any], keys: list[Any]) -> QuerySet[Any]:
    """Locks the page and filters it again: a conversation may have been resumed since its key was read."""
    page = rows.model._base_manager.filter(pk__in=keys).values_list("pk", flat=True)
    if connection.features.has_select_for_update:
        list(page.select_for_update())
    still = list(page.filter(_is_among(rows, "pk")))
    if still and (topic := getattr(rows.model, "topic", "")):
        announce(topic)
    chosen: QuerySet[Any] = rows.model._base_manager.filter(pk__in=still)
    return chosen


def _is_among(rows: QuerySet[Any], field: str) -> Q:
    """A filter for `field` being the key of one of `rows`, checked row by row.

    Given a join or `Exists`, a database may read all of `rows` for each page.
    """
    return Q(**{field: Subquery(rows.filter(pk=OuterRef(field)).order_by().values("pk")[:1])})
