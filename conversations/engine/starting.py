"""Admits a turn and starts its run, or finds the run that the same request started before."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from agents import registry
from agents.models import ToolAudit
from chatsite.runtime import database
from chatsite.tenants.access.callers import Caller
from chatsite.tenants.scope import tenant_scope
from chatsite.web.problems import Problem, key_reused
from conversations.engine.runs import upkeep
from conversations.engine.runs.admission import gauge
from conversations.engine.runs.run import LiveRun
from conversations.engine.runs.watching import Watch
from conversations.engine.turns import approvals, lookups, storage
from conversations.engine.turns.masking import without_cards
from conversations.engine.turns.turn import Attempt, Turn, scoped_key
from conversations.models import Conversation, Run

RETRY_WINDOW = timedelta(minutes=30)


async def start_turn(turn: Turn) -> Watch:
    """Start a run and return a watch on it once the message is stored, or raise a `Problem`.

    The caller must release the watch.
    """
    try:
        return await _start(turn)
    except Problem:
        # The same request may have won a race with this one.
        if turn.attempt.key and (earlier := await earlier_run(turn.caller, turn.attempt)):
            return Watch(earlier)
        raise


async def earlier_run(caller: Caller, attempt: Attempt) -> Run | None:
    """Return the run that a repeated request is to be given in place of a new one, if there is any."""
    if not attempt.key and not attempt.is_automatic_retry:
        return None
    runs = lookups.runs_of(caller)
    if attempt.key:
        run = await lookups.first(runs.filter(idempotency_key__gt="", idempotency_key=scoped_key(caller, attempt.key)))
        if run and run.request_digest != attempt.digest:
            raise key_reused()
        return run
    # An SDK resends a request that timed out, with no key. That is harmless unless a tool has changed something.
    recent = runs.filter(conversation__updated_at__gt=timezone.now() - RETRY_WINDOW, request_digest=attempt.digest)
    writing = [name for name, tool in registry.tools.items() if not tool.read_only]
    with tenant_scope(caller.tenant.pk):
        changes = ToolAudit.objects.filter(run_id__in=recent.values("pk"), tool__in=writing)
    changed = changes.filter(outcome__in=("ok", "failed", "interrupted")).values("run_id")
    return await lookups.first(recent.filter(pk__in=changed).order_by("-id"))


async def withdraw_approvals(caller: Caller, conversation: Conversation) -> None:
    """Decline the conversation's pending approvals without a turn. Raises a `Problem` if one is running."""

    def withdraw() -> None:
        storage.claim(conversation)
        approvals.withdraw(conversation, str(caller))

    with tenant_scope(caller.tenant.pk):
        await database.write(withdraw)


async def _start(turn: Turn) -> Watch:
    turn.validate()
    turn = await without_cards(turn)
    if len(upkeep.live) >= settings.CHAT_MAX_RUNS or gauge.is_overloaded():
        raise Problem(503, "overloaded", "The assistant is very busy. Please try again shortly.", retry_after=2)
    run = LiveRun(turn)
    run.start()
    upkeep.adopt(run)
    watch = Watch(run.row)
    try:
        await run.wait_until_open()
    except BaseException:  # The turn was refused, or the client has left.
        watch.release()
        raise
    return watch
