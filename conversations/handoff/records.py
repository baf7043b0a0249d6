"""The steps of a handoff. Call them inside a transaction, in the tenant's scope."""

from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone
from django.utils.text import Truncator

from chatsite.lib.texts import ENGLISH, Text
from chatsite.tenants.models import Membership, Role
from chatsite.tenants.scope import all_tenants
from chatsite.web.problems import Problem
from conversations import figures
from conversations.handoff import notifications
from conversations.handoff.tool import transfer_to_human
from conversations.known_numbers import mask_cards_in
from conversations.models import Conversation, Handoff, HandoffSettings, Message, Run

Reason = Handoff.Reason

TITLE_CHARACTERS = 80


def current(conversation_id: UUID) -> Handoff | None:
    """Return the conversation's open handoff, if it has one."""
    return next(iter(Handoff.objects.filter(conversation=conversation_id, closed_at=None)), None)


def notice_text(code: str, language: str, name: str = "") -> str:
    return Text(f"notice_{code}", name=name).in_language(language)


def request(conversation_id: UUID, reason: str, model: str = "") -> Handoff:
    """Call for staff, unless that has been done. No turn but the caller's own may be running."""
    conversation, handoff = _locked(conversation_id)
    silences = reason not in (Reason.STUCK, Reason.BUDGET)
    if handoff:
        handoff.agent_is_quiet |= silences
        handoff.save()
        return handoff
    settings = HandoffSettings.objects.first() or HandoffSettings()
    handoff = Handoff.objects.create(
        tenant_id=conversation.tenant_id,
        conversation=conversation,
        reason=reason,
        agent_is_quiet=silences,
        contact_email=conversation.handoffs.order_by("-pk").values_list("contact_email", flat=True).first() or "",
        is_out_of_hours=not settings.is_staffed_now,
    )
    if reason != Reason.STAFF:
        _notice(conversation, handoff.status)
    if not conversation.tenant.is_sandbox:
        if reason != Reason.STAFF:
            notifications.call_staff(handoff, settings)
        answered = Run.objects.filter(conversation=conversation).exclude(model="").order_by("-id")
        model = model or answered.values_list("model", flat=True).first() or ""
        figures.count(conversation.tenant_id, conversation.agent.slug, model, {"handoffs": 1}, conversation.pk)
    return handoff


def claim(conversation_id: UUID, user: User, *, from_colleague: bool = False) -> None:
    """Give the conversation to this member of staff. No turn may be running."""
    handoff = request(conversation_id, Reason.STAFF)
    if handoff.claimed_by_id == user.pk:
        return
    if handoff.claimed_by and not from_colleague:
        raise _taken(handoff.claimed_by)
    handoff.claimed_by = user
    handoff.save()
    _notice(handoff.conversation, "joined", public_name(user, handoff.conversation.language))


def reply(conversation_id: UUID, user: User, text: str) -> None:
    conversation, handoff = _locked(conversation_id)
    if handoff is None or handoff.claimed_by_id != user.pk:
        raise Problem(409, "not_claimed", "This conversation is no longer yours. Claim it to reply.")
    author = public_name(user, conversation.language)
    message = _add(conversation, Message.Role.STAFF, mask_cards_in(conversation, text), author=author)
    unhide(conversation, message)
    handoff.needs_reply = False
    handoff.save()
    notifications.forward_reply(handoff, message)


def add_note(conversation_id: UUID, user: User, text: str) -> None:
    conversation = Conversation.objects.get(pk=conversation_id)
    text = mask_cards_in(conversation, text)
    _add(conversation, Message.Role.NOTE, text, author=user.get_username(), hidden_from_model=True)


def leave_address(conversation_id: UUID, address: str) -> None:
    """Note the unverified address to which the customer wants staff's replies mailed."""
    conversation, handoff = _locked(conversation_id)
    if handoff is None:
        raise Problem(409, "no_handoff", "This conversation is not with the shop's staff.")
    if handoff.contact_email != address:
        handoff.contact_email = address
        handoff.save()
        _notice(conversation, "address", address)


def end(conversation_id: UUID, how: str, *, by_customer: bool = False) -> None:
    """End the open handoff, if there is one. `how` is `returned` or `closed`."""
    conversation, handoff = _locked(conversation_id)
    if handoff is None:
        return
    if by_customer and handoff.claimed_by:
        raise _taken(handoff.claimed_by)
    handoff.closed_at = timezone.now()
    handoff.save()
    # A model that still saw its old call would take it for the thing to do again.
    name = transfer_to_human.name
    conversation.messages.filter(Q(tool=name) | Q(calls__contains=f'"{name}"')).update(hidden_from_model=True)
    _notice(conversation, how, is_for_model=True)


def release_claims(instance: Membership | User, raw: bool = False, **signal: object) -> None:
    """Puts back in the queue what a member of staff can no longer answer."""
    user_id = instance.user_id if isinstance(instance, Membership) else instance.pk
    with all_tenants():
        still_theirs = Membership.objects.filter(user=user_id, role__gte=Role.SUPPORT, user__is_active=True)
        claimed = Handoff.objects.filter(claimed_by=user_id, closed_at=None)
        if not raw and not User.objects.filter(pk=user_id, is_superuser=True, is_active=True).exists():
            claimed.exclude(tenant__in=still_theirs.values("tenant")).update(claimed_by=None, needs_reply=True)


def release_every_claim(instance: User, **signal: object) -> None:
    """Put a user's conversations back in the queue before the account is deleted, while they can still be found."""
    with all_tenants():
        Handoff.objects.filter(claimed_by=instance, closed_at=None).update(claimed_by=None, needs_reply=True)


def public_name(user: User, language: str = ENGLISH) -> str:
    """The name that customers see for a member of staff. It is never the login, which is half of a credential."""
    return user.first_name or Text("handoff.unnamed_staff").in_language(language)


def unhide(conversation: Conversation, news: Message) -> None:
    """Show a deleted conversation to its customer again, with a new title. The old one would quote what was deleted."""
    if conversation.is_hidden:
        title = Truncator(" ".join(news.text.split())).chars(TITLE_CHARACTERS)
        Conversation.objects.filter(pk=conversation.pk).update(is_hidden=False, title=title)


def _taken(user: User) -> Problem:
    return Problem(409, "already_claimed", f"{public_name(user)} has this conversation already.")


def _locked(conversation_id: UUID) -> tuple[Conversation, Handoff | None]:
    Conversation.lock(conversation_id)
    return Conversation.objects.select_related("tenant", "agent").get(pk=conversation_id), current(conversation_id)


def _notice(conversation: Conversation, code: str, name: str = "", *, is_for_model: bool = False) -> Message:
    fields = {"notice": code, "author": name, "hidden_from_model": not is_for_model}
    return _add(conversation, Message.Role.NOTICE, notice_text(code, conversation.language, name), **fields)


def _add(conversation: Conversation, role: str, text: str, **fields: object) -> Message:
    return Message.objects.create(
        tenant_id=conversation.tenant_id, conversation=conversation, role=role, text=text, **fields
    )
