"""Applies the limit on all guests together. It protects the model's budget, so it spares a guest who is with staff."""

from django.http import HttpRequest

from chatsite.runtime import database
from chatsite.tenants.access.callers import Caller
from chatsite.tenants.access.storefronts import storefronts
from chatsite.tenants.access.throttle import throttle_all_guests
from chatsite.tenants.scope import tenant_scope
from chatsite.web.problems import Problem
from conversations.models import Conversation, Handoff


async def spend_shared_permit(request: HttpRequest, caller: Caller, conversation: Conversation | None) -> None:
    """Count a guest's request against the limit on all guests together, or raise a 429 `Problem`."""
    if caller.credential != "guest":
        return
    try:
        await throttle_all_guests(request, "chat", await storefronts.get(caller.tenant.slug))
    except Problem as problem:
        if problem.status != 429 or conversation is None or not await _leave_to_staff(conversation):
            raise


async def _leave_to_staff(conversation: Conversation) -> bool:
    """Silence the agent if the conversation is with staff, and say whether it is. No model then runs past the limit."""
    with tenant_scope(conversation.tenant_id):
        open_handoffs = Handoff.objects.filter(conversation=conversation, closed_at=None)
        return bool(await database.write(lambda: open_handoffs.update(agent_is_quiet=True)))
