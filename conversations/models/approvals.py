from uuid import uuid4

from django.db import models
from django.utils import timezone

from agents import core
from chatsite.tenants.models import TenantOwned
from conversations.models.dialogue import Conversation, Message, Run


class Approval(TenantOwned):
    """A tool call that waits for the customer. What runs is this copy, never one that a client sends."""

    class Status(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"  # Under way or, after a crash, of unknown outcome.
        COMPLETED = "completed"
        REFUSED = "refused"
        DECLINED = "declined"
        EXPIRED = "expired"

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="approvals")
    run = models.ForeignKey(Run, models.CASCADE, related_name="approvals")
    call_id = models.CharField(max_length=9)
    tool = models.CharField(max_length=100)
    arguments = models.TextField()
    summary = models.TextField()
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    receipt = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    decided_at = models.DateTimeField(null=True)
    decided_by = models.CharField(max_length=300, blank=True)

    def __str__(self) -> str:
        return self.summary

    @property
    def call(self) -> core.ToolCall:
        return core.ToolCall(self.tool, self.arguments, self.call_id)

    @property
    def state(self) -> str:
        lapsed = self.status == Approval.Status.PENDING and self.expires_at <= timezone.now()
        return Approval.Status.EXPIRED if lapsed else self.status

    @property
    def outcome_text(self) -> str:
        return self.receipt or _OUTCOMES.get(self.state, "")


def attach_approvals(messages: list[Message]) -> None:
    """Give each message an `approval`, in one query."""
    runs = [message.run_id for message in messages if message.role == Message.Role.APPROVAL]
    found = {approval.call_id: approval for approval in Approval.objects.filter(run__in=runs)}
    for message in messages:
        vars(message)["approval"] = found.get(message.call_id) if message.role == Message.Role.APPROVAL else None


_OUTCOMES: dict[str, str] = {
    Approval.Status.APPROVED: "You confirmed this, but its outcome is not known. Please check before you ask again.",
    Approval.Status.COMPLETED: "Done.",
    Approval.Status.REFUSED: "This couldn't be done.",
    Approval.Status.DECLINED: "This was declined, so nothing was changed.",
    Approval.Status.EXPIRED: "This was not confirmed in time, so nothing was changed.",
}
