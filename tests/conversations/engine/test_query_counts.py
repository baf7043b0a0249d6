"""A turn runs a small, fixed number of statements, however long its conversation is."""

import psycopg
import pytest
from django.db.backends.sqlite3.base import SQLiteCursorWrapper

from chatsite.lib.rates import Rate
from conversations.engine.runs import upkeep
from conversations.models import Message
from tests.support.clients.api import eventually
from tests.support.fakes.models import calls, says

pytestmark = pytest.mark.postgresql

TEXT = [says("Hello ", "there.")]
LONG_TEXT = [says(*["word "] * 200)]
LOOKUP = [calls("get_order_status", order_number="ORD-1001"), says("It has shipped.")]
ATTEMPTS = 100


@pytest.fixture
def statements(monkeypatch):
    """Taken from the drivers, since Django's own log misses prepared statements and other threads."""
    seen = []

    def recording(execute):
        def record(cursor, sql, *arguments, **options):
            if str(sql).lstrip("( \n").upper().startswith(("SELECT", "INSERT", "UPDATE", "DELETE", "WITH")):
                seen.append(str(sql))
            return execute(cursor, sql, *arguments, **options)

        return record

    for cursor in (SQLiteCursorWrapper, psycopg.Cursor):
        for method in ("execute", "executemany"):
            monkeypatch.setattr(cursor, method, recording(getattr(cursor, method)))
    return seen


@pytest.fixture
def assert_turn_runs(alice, model, statements, settings):
    settings.CHAT_RATE_LIMIT = settings.CHAT_TOKEN_LIMIT = Rate(10**9, 60)
    settings.CHAT_CACHE_SECONDS = 0

    def check(most, replies, conversation=None):
        # The server's timers, and caches that are still cold, add statements to some turns. None takes any away.
        turns = []
        for _ in range(ATTEMPTS):
            model.will(*replies)
            statements.clear()
            assert alice.ask("Where is ORD-1001?", conversation).outcome == "stop"
            eventually(lambda: not upkeep.live)
            turns.append(list(statements))
            if len(turns[-1]) <= most:
                break
        fewest = min(turns, key=len)
        assert len(fewest) <= most, "\n".join(fewest)
        assert any(sql.startswith("INSERT") and Message._meta.db_table in sql for sql in fewest)

    return check


@pytest.mark.parametrize(
    ("replies", "most"), [(TEXT, 12), (LONG_TEXT, 12), (LOOKUP, 17)], ids=["text", "long text", "lookup"]
)
def test_a_first_turn(assert_turn_runs, replies, most):
    assert_turn_runs(most, replies)


@pytest.mark.parametrize("earlier_turns", [1, 12])
def test_a_later_turn(assert_turn_runs, alice, model, earlier_turns):
    conversation = None
    for _ in range(earlier_turns):
        model.will(*LOOKUP)
        conversation = alice.ask("Where is ORD-1001?", conversation).conversation
    assert_turn_runs(17, TEXT, conversation)
