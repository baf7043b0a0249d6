"""Changing who has a conversation, from outside a turn."""

from collections.abc import Callable
from typing import Any

from chatsite.runtime import database
from chatsite.tenants.scope import tenant_scope
from chatsite.web.problems import Problem
from conversations.engine.runs.watching import stop_run
from conversations.engine.turns import approvals, lookups, storage
from conversations.handoff.pings import ping
from conversations.models import Approval, Conversation, Run

ATTEMPTS = 5


async def change(conversation: Conversation, step: Callable[[], Any], *, staff_only: bool = False) -> None:
    """Run `step` in a transaction, then tell the pages that show the conversation."""
    with tenant_scope(conversation.tenant_id):
        await database.write(step)
    await ping(conversation.tenant_id, conversation.pk, staff_only=staff_only)


async def take_from_agent(
    conversation: Conversation, by: str, step: Callable[[], Any], reason: str = Approval.Reason.STAFF
) -> None:
    """Stop and store the agent's turn, then run `step`, so that the agent never speaks after a takeover."""

    def alone() -> None:
        storage.claim(conversation)
        approvals.withdraw(conversation, by, reason)
        step()

    with tenant_scope(conversation.tenant_id):
        running = Run.objects.filter(conversation=conversation, status=Run.Status.RUNNING)
    for _ in range(ATTEMPTS):
        if run := await lookups.first(running):
            await stop_run(run)
        try:
            return await change(conversation, alone)
        except Problem as problem:
            if problem.code != storage.busy().code:
                raise
    raise storage.busy()
