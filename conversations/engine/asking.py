"""A customer asks for a person. A request that is repeated under its Idempotency-Key asks only once."""

from uuid import UUID

from django.db import IntegrityError
from django.http import HttpRequest

from agents.assembly import find_agent
from chatsite.lib.texts import Text
from chatsite.tenants.access.callers import Caller
from chatsite.tenants.access.throttle import spend_permit
from chatsite.web.language import asked_language
from chatsite.web.problems import Problem, key_reused
from conversations.engine import takeover
from conversations.engine.turns import lookups
from conversations.engine.turns.turn import scoped_key
from conversations.handoff import records
from conversations.handoff.limits import spend_shared_permit
from conversations.models import Approval, Conversation, Handoff


async def ask_for_person(request: HttpRequest, caller: Caller, conversation_id: UUID | None) -> UUID:
    """Pass a conversation to staff and return its id. With none given, a new one is begun."""
    key = request.headers.get("Idempotency-Key", "")
    key = key and scoped_key(caller, key)
    if earlier := await _asked_before(key, conversation_id):
        return earlier
    try:
        return await _ask(request, caller, conversation_id, key)
    except (IntegrityError, Problem):
        # The same request may have won a race with this one.
        if earlier := await _asked_before(key, conversation_id):
            return earlier
        raise


async def _asked_before(key: str, conversation_id: UUID | None) -> UUID | None:
    # The comparison with the empty string lets the database use the partial index.
    handoff = key and await lookups.first(Handoff.objects.filter(idempotency_key__gt="", idempotency_key=key))
    if not handoff:
        return None
    if conversation_id not in (None, handoff.conversation_id):
        raise key_reused()
    return handoff.conversation_id


async def _ask(request: HttpRequest, caller: Caller, conversation_id: UUID | None, key: str) -> UUID:
    await spend_permit(request, caller)
    named = None
    if conversation_id:
        named = await lookups.one(lookups.conversations_of(caller), conversation_id, "conversation")
    await spend_shared_permit(request, caller, named)
    conversation = named or await _unsaved_conversation(caller, asked_language(request))

    def call_staff() -> None:
        if not named:
            conversation.save()
        handoff = records.request(conversation.pk, Handoff.Reason.CUSTOMER)
        if key:
            Handoff.objects.filter(pk=handoff.pk).update(idempotency_key=key)

    if named:
        await takeover.take_from_agent(conversation, str(caller), call_staff, Approval.Reason.HANDOFF)
    else:
        await takeover.change(conversation, call_staff)
    return conversation.pk


async def _unsaved_conversation(caller: Caller, language: str) -> Conversation:
    agent, title = (await find_agent(caller.tenant, None)).config, Text("person").in_language(language)
    return Conversation(
        tenant=caller.tenant, customer=caller.customer, agent=agent, title=title, protocol="chat", language=language
    )
