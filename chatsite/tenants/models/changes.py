"""How a process hears that something which it remembers has changed, here or in another process."""

import secrets
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

from django.db import DEFAULT_DB_ALIAS, connections, models, transaction

from chatsite.runtime import database

POLL_SECONDS = 0.4

_listeners: dict[str, list[Callable[[], None]]] = defaultdict(list)
_seen: dict[str, str] = {}
_heard_at = 0.0
_unpublished: WeakKeyDictionary[object, set[str]] = WeakKeyDictionary()
"""For each database connection, the topics that it has announced and not yet published."""


class Change(models.Model):
    """One row for each topic. Its token is replaced at each change, and every process polls it."""

    topic = models.CharField(max_length=30, primary_key=True)
    token = models.CharField(max_length=16)

    def __str__(self) -> str:
        return self.topic


def listen(topic: str, listener: Callable[[], None]) -> None:
    """Have `listener` called whenever any process announces this topic."""
    _listeners[topic].append(listener)


def announce(topic: str) -> None:
    """Tell every process, once the transaction commits, that what it has cached under this topic is out of date."""
    unpublished = _unpublished.setdefault(connections[DEFAULT_DB_ALIAS], set())
    unpublished.add(topic)

    def publish_once() -> None:
        if topic in unpublished:
            unpublished.remove(topic)
            _publish(topic)

    # Every call registers its own callback, since a rollback may have dropped an earlier one.
    transaction.on_commit(publish_once, robust=True)


def is_listening() -> bool:
    """Whether every change older than a second has been heard of."""
    return time.monotonic() - _heard_at < 1


async def poll() -> None:
    """Read every topic's token, and call the listeners of those that have changed."""
    global _heard_at
    asked_at = time.monotonic()
    for topic, token in await database.read(list, Change.objects.values_list("topic", "token")):
        if _seen.get(topic) != token:
            _seen[topic] = token
            _tell(topic)
    _heard_at = asked_at


def _tell(topic: str) -> None:
    for listener in _listeners[topic]:
        listener()


def _publish(topic: str) -> None:
    _tell(topic)
    change = Change(topic, secrets.token_hex(8))
    Change.objects.bulk_create([change], update_conflicts=True, update_fields=["token"], unique_fields=["topic"])


class Announcing(models.Model):
    """Announces its changes under `topic`, if it has one."""

    topic: ClassVar[str] = ""

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        # An unknown credential is never remembered, so a new one is no news.
        is_news = self.topic and not (self._state.adding and self.topic == "credentials")
        super().save(*args, **kwargs)
        if is_news:
            announce(self.topic)

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        deleted = super().delete(*args, **kwargs)
        if self.topic:
            announce(self.topic)
        return deleted


class AnnouncingRows(models.QuerySet[Any]):
    """A queryset whose bulk updates and deletions announce its model's topic."""

    def update(self, **fields: Any) -> int:
        if (count := super().update(**fields)) and self.model.topic:
            announce(self.model.topic)
        return count

    def delete(self) -> tuple[int, dict[str, int]]:
        if (deleted := super().delete())[0] and self.model.topic:
            announce(self.model.topic)
        return deleted


AnnouncingManager = models.Manager.from_queryset(AnnouncingRows)
