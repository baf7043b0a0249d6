"""A customer deleting a conversation. One that staff still need is only hidden from the customer."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from chatsite.tenants.jobs.tasks import task
from chatsite.tenants.storage import batches
from conversations.engine.turns import approvals, storage
from conversations.models import Conversation, Handoff, Message
from orders.models import OrderRequest

KEPT_AFTER_THE_WORK = timedelta(days=30)


def has_open_work() -> Q:
    """The filter for conversations in which the customer still waits for staff, or for the result of a request."""
    handoffs = Handoff.objects.filter(conversation=OuterRef("pk"), closed_at=None)
    requests = OrderRequest.objects.filter(
        customer=OuterRef("customer"), conversation_id=OuterRef("pk"), closed_at=None
    )
    return Q(Exists(handoffs)) | Q(Exists(requests))


def delete_for_customer(conversation: Conversation, by: str) -> None:
    """Hide the conversation from the customer and the model, then delete it unless staff still need it."""
    own = Conversation.objects.filter(pk=conversation.pk)
    with transaction.atomic():
        _hide(conversation, by)
    deleted_at = timezone.now()
    if not conversation.messages.filter(role=Message.Role.NOTE).exists():
        batches.delete(own.filter(~has_open_work()))
    said_before = conversation.messages.filter(created_at__lte=deleted_at, hidden_from_model=False)
    batches.update(said_before, hidden_from_model=True)


def _hide(conversation: Conversation, by: str) -> None:
    storage.claim(conversation)
    approvals.withdraw(conversation, by)
    # A protocol that names the same thread again, or resends the same history, begins a new conversation.
    Conversation.objects.filter(pk=conversation.pk).update(
        is_hidden=True, deleted_at=timezone.now(), thread_id="", fingerprint=""
    )


@task("remove_deleted_conversations", every=timedelta(hours=6))
def remove_deleted() -> None:
    long_ago = timezone.now() - KEPT_AFTER_THE_WORK
    batches.delete(Conversation.objects.filter(~has_open_work(), is_hidden=True, updated_at__lt=long_ago))
