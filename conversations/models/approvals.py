"""The table of actions that wait for a customer's confirmation."""

from collections.abc import Mapping
from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.utils import timezone

from agents import core
from chatsite.lib.texts import ENGLISH
from chatsite.tenants.models import TenantOwned
from conversations import strings
from conversations.models.dialogue import Conversation, Message, Run
from conversations.models.endings import RequestEnding


class Approval(TenantOwned):
    """A tool call that waits for the customer. What runs is this copy, never one that a client sends."""

    class Status(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"  # Under way or, after a crash, of unknown outcome.
        COMPLETED = "completed"
        REFUSED = "refused"
        DECLINED = "declined"
        EXPIRED = "expired"

    class Reason(models.TextChoices):
        """Why one was declined, if the customer did not decline it themselves."""

        NEW_MESSAGE = "new_message", "The customer sent another message"
        STAFF = "staff", "Staff stepped in"
        HANDOFF = "handoff", "The customer asked for a person"
        WITHDRAWN = "withdrawn", "The client withdrew it"

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="approvals")
    run = models.ForeignKey(Run, models.CASCADE, related_name="approvals")
    call_id = models.CharField(max_length=9)
    tool = models.CharField(max_length=100)
    arguments = models.TextField()
    summary = models.TextField()
    language = models.CharField(max_length=35, default=ENGLISH, db_default=ENGLISH, help_text="Of the summary.")
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    reason = models.CharField(max_length=12, choices=Reason, blank=True, default="", db_default="")
    receipt = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    decided_at = models.DateTimeField(null=True)
    decided_by = models.CharField(max_length=300, blank=True)

    ending: RequestEnding | None = None
    """How the request that it led to has ended. It is not read with the row: see `attach_approvals`."""

    def __str__(self) -> str:
        return self.summary

    @property
    def call(self) -> core.ToolCall:
        return core.ToolCall(self.tool, self.arguments, self.call_id)

    @property
    def state(self) -> str:
        """The status, counting a pending approval as expired once its time is up."""
        lapsed = self.status == Approval.Status.PENDING and self.expires_at <= timezone.now()
        return Approval.Status.EXPIRED if lapsed else self.status

    @property
    def outcome_text(self) -> str:
        return self.outcome_in(strings.standard(self.language))

    def outcome_in(self, texts: Mapping[str, str]) -> str:
        if self.ending:
            return self.ending.outcome_in(texts)
        fallback = texts.get(f"receipt.{self.state}", "")
        return self.receipt or texts.get(f"outcome_{self.reason or self.state}", fallback)


def attach_approvals(messages: list[Message]) -> None:
    """Give each message an `approval`, and each message and approval its request's `ending`, in two queries."""
    runs = [message.run_id for message in messages if message.role == Message.Role.APPROVAL]
    notices = [message.pk for message in messages if message.role == Message.Role.NOTICE]
    found = {approval.call_id: approval for approval in Approval.objects.filter(run__in=runs)}
    endings = list(RequestEnding.objects.filter(Q(notice__in=notices) | Q(approval__in=found.values())))
    by_approval = {ending.approval_id: ending for ending in endings}
    by_notice = {ending.notice_id: ending for ending in endings}
    for approval in found.values():
        approval.ending = by_approval.get(approval.pk)
    for message in messages:
        vars(message)["approval"] = found.get(message.call_id) if message.role == Message.Role.APPROVAL else None
        vars(message)["ending"] = by_notice.get(message.pk)
