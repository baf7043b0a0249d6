"""The tables for conversations, their runs and their messages."""

import secrets
import time
from typing import Any
from uuid import UUID

import msgspec
from django.db import models
from django.db.models import Q
from django.utils import timezone

from agents import core
from agents.core.messages import Replay
from agents.models import AgentConfig
from chatsite.tenants.models import Customer, TenantOwned
from chatsite.web.problems import not_found


def new_id() -> UUID:
    """A version 7 UUID. Ordered by time, new rows share index pages however large a table grows."""
    milliseconds = time.time_ns() // 1_000_000
    return UUID(int=milliseconds << 80 | 7 << 76 | secrets.randbits(12) << 64 | 2 << 62 | secrets.randbits(62))


class Conversation(TenantOwned):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    customer = models.ForeignKey(Customer, models.CASCADE, related_name="+", db_index=False)
    agent = models.ForeignKey(AgentConfig, models.RESTRICT, related_name="+", db_index=False)
    title = models.CharField(max_length=200)
    protocol = models.CharField(max_length=20)
    thread_id = models.CharField(max_length=200, blank=True, help_text="The protocol's own id for this session.")
    delegate = models.CharField(max_length=20, blank=True, help_text="The start of the delegate key that began it.")
    fingerprint = models.CharField(max_length=32, blank=True, help_text="Of the history that its client would resend.")
    language = models.CharField(max_length=35, blank=True, default="", db_default="", help_text="The customer's.")
    created_at = models.DateTimeField("started", default=timezone.now)
    updated_at = models.DateTimeField("last message", default=timezone.now)
    # The customer has deleted it, but staff still need it. When they have news, the customer sees only what is newer.
    deleted_at = models.DateTimeField(null=True)
    is_hidden = models.BooleanField(default=False, db_default=False)

    class Meta:
        indexes = (
            models.Index(fields=["customer", "updated_at"], name="conversations_by_customer"),
            models.Index(fields=["tenant", "id"], name="conversations_by_tenant"),
            models.Index(fields=["fingerprint"], condition=Q(fingerprint__gt=""), name="conversations_by_history"),
            models.Index(fields=["updated_at"], condition=Q(is_hidden=True), name="hidden_conversations"),
        )
        constraints = (
            models.UniqueConstraint(
                fields=["customer", "agent", "protocol", "thread_id"],
                condition=Q(thread_id__gt=""),
                name="one_conversation_per_thread",
            ),
        )

    def __str__(self) -> str:
        return self.title

    @classmethod
    def lock(cls, conversation_id: UUID) -> None:
        """Lock a conversation until the transaction ends, by updating its time of last activity."""
        if not cls.objects.filter(pk=conversation_id).update(updated_at=timezone.now()):
            raise not_found("conversation")


class Run(TenantOwned):
    """One turn of a conversation."""

    class Status(models.TextChoices):
        RUNNING = "running"
        COMPLETED = "completed"
        STOPPED = "stopped"
        FAILED = "failed"
        INTERRUPTED = "interrupted"

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="runs")
    protocol = models.CharField(max_length=20)
    language = models.CharField(max_length=35, blank=True, default="", db_default="")
    status = models.CharField(max_length=12, choices=Status, default=Status.RUNNING)
    finish_reason = models.CharField(max_length=20, blank=True)
    model = models.CharField(max_length=200, blank=True)
    error_code = models.CharField(max_length=30, blank=True)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    lease_ends_at = models.DateTimeField(help_text="Renewed while a process works on the run.")
    checkpoint = models.PositiveIntegerField(default=0, help_text="The last of its batches of writes to be saved.")
    reserved_tokens = models.PositiveIntegerField(default=0)
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    first_token_ms = models.PositiveIntegerField(null=True)
    trace_id = models.CharField(max_length=32, blank=True)
    events = models.TextField(blank=True, help_text="For clients that come back. Whole once the run has ended.")
    watched_at = models.DateTimeField(null=True, help_text="When another process last asked after the run.")
    stop_requested = models.BooleanField(default=False)
    idempotency_key = models.CharField(max_length=32, blank=True)
    request_digest = models.CharField(max_length=32, blank=True)
    task_id = models.UUIDField(null=True, help_text="Joins the runs of one A2A task.")
    protocol_data = models.TextField(blank=True, help_text="What the protocol must repeat when the run is read again.")
    rating = models.CharField(max_length=4, choices=[("up", "Helpful"), ("down", "Not helpful")], blank=True)
    rating_comment = models.TextField(blank=True)

    class Meta:
        indexes = (
            models.Index(fields=["watched_at"], condition=Q(watched_at__isnull=False), name="runs_watched"),
            models.Index(fields=["task_id"], condition=Q(task_id__isnull=False), name="runs_by_task"),
        )
        constraints = (
            models.UniqueConstraint(fields=["conversation"], condition=Q(status="running"), name="one_turn_at_a_time"),
            models.UniqueConstraint(
                fields=["idempotency_key"], condition=Q(idempotency_key__gt=""), name="one_run_per_key"
            ),
        )

    def __str__(self) -> str:
        return f"{self.id}: {self.state}"

    @property
    def state(self) -> str:
        """The status, allowing for a process that died and has not been cleared up after yet."""
        abandoned = self.status == Run.Status.RUNNING and self.lease_ends_at < timezone.now()
        return Run.Status.INTERRUPTED if abandoned else self.status


class Message(TenantOwned):
    class Role(models.TextChoices):
        USER = "user"
        ASSISTANT = "assistant"
        TOOL = "tool"
        CONTEXT = "context"  # What a client said of earlier history or of its page.
        APPROVAL = "approval"  # Marks where a confirmation was asked for.
        STAFF = "staff"
        NOTE = "note"  # From staff, for staff.
        NOTICE = "notice"  # Tells the customer who has the conversation.

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages", db_index=False)
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="messages")
    role = models.CharField(max_length=10, choices=Role)
    text = models.TextField(blank=True)
    # JSON in text columns, which unlike jsonb keep key order and take any escape that a provider sends.
    calls = models.TextField(blank=True)
    replay = models.TextField(blank=True)
    cards = models.TextField(blank=True, default="", db_default="", help_text="Those shown just before its text.")
    call_id = models.CharField(max_length=9, blank=True)
    tool = models.CharField(max_length=100, blank=True)
    author = models.CharField(max_length=254, blank=True)
    notice = models.CharField(max_length=10, blank=True, help_text="Which one it is, for translating it.")
    client_id = models.CharField(max_length=32, blank=True, help_text="Recognises a message that a client resends.")
    hearsay = models.BooleanField(default=False)
    hidden_from_model = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = (models.Index(fields=["conversation", "id"], name="messages_in_order"),)

    def __str__(self) -> str:
        return f"{self.role} message {self.pk}"

    @classmethod
    def within(cls, run: Run, **fields: Any) -> "Message":
        return cls(tenant_id=run.tenant_id, conversation_id=run.conversation_id, run_id=run.id, **fields)

    @classmethod
    def of(cls, run: Run, message: core.Message, cards: str = "") -> "Message":
        return cls.within(
            run,
            role=message.role,
            text=message.text,
            calls=msgspec.json.encode(message.calls).decode() if message.calls else "",
            replay=msgspec.json.encode(message.replay).decode() if message.replay else "",
            cards=cards,
            call_id=message.call_id,
            tool=message.tool[:100],
            hearsay=message.hearsay,
        )

    @property
    def tool_calls(self) -> tuple[core.ToolCall, ...]:
        return msgspec.json.decode(self.calls, type=tuple[core.ToolCall, ...]) if self.calls else ()

    @property
    def is_news(self) -> bool:
        """Whether it tells the model how a request has ended. Such a result holds its own call."""
        return self.role == Message.Role.TOOL and bool(self.calls)

    @property
    def shown_cards(self) -> list[dict[str, Any]]:
        return msgspec.json.decode(self.cards, type=list[dict[str, Any]]) if self.cards else []

    def for_model(self) -> core.Message:
        if self.role in (Message.Role.STAFF, Message.Role.NOTICE):
            speaker = "The shop's staff wrote" if self.role == Message.Role.STAFF else "The customer was told"
            return core.Message("assistant", f"({speaker}: {self.text})", hearsay=True)
        replay = msgspec.json.decode(self.replay, type=Replay) if self.replay else None
        role: Any = "user" if self.role == Message.Role.CONTEXT else self.role
        return core.Message(role, self.text, self.tool_calls, self.call_id, self.tool, replay, self.hearsay)
