from contextlib import suppress

import pytest
from django.db import transaction

from chatsite.tenants.models import changes


@pytest.fixture
def published(transactional_db, monkeypatch):
    """The topics published. Listeners would also hear them from a running server's polls."""
    topics = []
    monkeypatch.setattr(changes, "_publish", topics.append)
    return topics


def test_a_transaction_publishes_each_topic_once_after_its_commit(published):
    for _ in range(2):
        with transaction.atomic():
            for topic in "abab":
                changes.announce(topic)
            assert published == []
        assert published == ["a", "b"]
        published.clear()


def test_a_rollback_publishes_nothing_and_hides_no_later_change(published):
    with transaction.atomic():
        with suppress(ZeroDivisionError), transaction.atomic():
            changes.announce("undone")
            changes.announce("repeated")
            raise ZeroDivisionError
        changes.announce("repeated")
    assert published == ["repeated"]
    changes.announce("undone")
    assert published == ["repeated", "undone"]
