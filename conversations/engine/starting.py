import asyncio
from uuid import UUID

from django.conf import settings

from chatsite.tenants import database
from chatsite.tenants.callers import Caller
from chatsite.tenants.problems import Problem, not_found
from chatsite.tenants.scope import tenant_scope
from conversations.engine import supervisor
from conversations.engine.run import LiveRun, Watch
from conversations.engine.turn import Turn
from conversations.models import Conversation


async def conversation_of(caller: Caller, conversation_id: UUID) -> Conversation:
    with tenant_scope(caller.tenant.pk):
        own = Conversation.objects.filter(pk=conversation_id, customer=caller.customer).select_related("agent")
        if conversation := await database.read(own.first):
            return conversation
    raise not_found("conversation")


async def start_turn(turn: Turn) -> Watch:
    """Return once the message is stored, or raise a `Problem`. The caller must release the watch."""
    turn.validate()
    if turn.conversation and turn.conversation.agent_id != turn.served.config.pk:
        raise not_found("conversation with this agent")
    if len(supervisor.live) >= settings.CHAT_MAX_RUNS:
        raise Problem(503, "overloaded", "The assistant is very busy. Please try again shortly.", retry_after=2)
    supervisor.adopt(run := LiveRun(turn))
    watch = Watch(run)
    try:
        refusal = await asyncio.shield(run.opened)
    except asyncio.CancelledError:
        watch.release()
        raise
    if refusal:
        raise refusal
    return watch
