"""A customer deleting a conversation. One that staff still need is only hidden from the customer."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from chatsite.tenants.tasks import task
from conversations.engine import approvals, storage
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


@transaction.atomic
def delete_for_customer(conversation: Conversation, by: str) -> None:
    storage.claim(conversation)
    own = Conversation.objects.filter(pk=conversation.pk)
    if not own.filter(has_open_work()).exists() and not conversation.messages.filter(role=Message.Role.NOTE).exists():
        conversation.delete()
        return
    approvals.withdraw(conversation, by)
    conversation.messages.update(hidden_from_model=True)
    # A protocol that names the same thread again, or resends the same history, begins a new conversation.
    own.update(is_hidden=True, deleted_at=timezone.now(), thread_id="", fingerprint="")


@task("remove_deleted_conversations", every=timedelta(hours=6))
def remove_deleted() -> None:
    long_ago = timezone.now() - KEPT_AFTER_THE_WORK
    unneeded = Conversation.objects.filter(~has_open_work(), is_hidden=True, updated_at__lt=long_ago)
    for key in list(unneeded.values_list("pk", flat=True)):
        with transaction.atomic():
            # Read again under the lock, since staff may have replied in the meantime.
            for conversation in unneeded.filter(pk=key).select_for_update():
                conversation.delete()
