"""The records that a run leaves: tool calls, model calls and withheld statements.

Runs belong to a higher app, so they are referred to by id alone.
"""

from typing import Any

from django.db import models
from django.utils import timezone

from agents.core import RunContext
from chatsite.tenants.models import Customer, TenantOwned


class RunRecord(TenantOwned):
    customer = models.ForeignKey(Customer, models.SET_NULL, null=True, related_name="+")
    agent = models.CharField(max_length=50)
    conversation_id = models.UUIDField("conversation", null=True, db_index=True)
    run_id = models.UUIDField("run", db_index=True)
    created_at = models.DateTimeField("time", default=timezone.now)

    class Meta:
        abstract = True
        indexes = (models.Index(fields=["tenant", "id"], name="%(class)s_by_tenant"),)


class ToolAudit(RunRecord):
    class Outcome(models.TextChoices):
        OK = "ok", "Done"
        REFUSED = "refused"
        INVALID = "invalid"
        UNKNOWN_TOOL = "unknown_tool", "Unknown tool"
        FAILED = "failed"
        INTERRUPTED = "interrupted", "Outcome unknown"
        PENDING = "pending", "Put to the customer"
        DECLINED = "declined"
        EXPIRED = "expired"
        DEFERRED = "deferred", "Left to the client"

    tool = models.CharField(max_length=100)
    call_id = models.CharField(max_length=9)
    arguments = models.TextField()
    outcome = models.CharField(max_length=20, choices=Outcome)
    reason = models.CharField(max_length=100, blank=True)
    decided_by = models.CharField(max_length=300, blank=True)
    duration_ms = models.PositiveIntegerField("duration (ms)", default=0)
    trace_id = models.CharField(max_length=32)

    class Meta(RunRecord.Meta):
        verbose_name = "tool call"

    def __str__(self) -> str:
        return f"{self.tool}: {self.outcome}"


class WithheldStatement(RunRecord):
    class Remedy(models.TextChoices):
        RENDERED = "rendered", "Answered from the data"
        RETRIED = "retried", "Asked the model again"
        DROPPED = "dropped", "Left out"

    text = models.TextField("statement")
    kind = models.CharField(max_length=30)
    reason = models.TextField()
    remedy = models.CharField(max_length=10, choices=Remedy)

    def __str__(self) -> str:
        return self.text


class ModelCall(RunRecord):
    """The usage ledger."""

    MEASURED = (
        *("outcome", "input_tokens", "output_tokens", "cached_input_tokens", "cache_write_tokens"),
        *("reasoning_tokens", "microdollars", "estimated", "duration_ms"),
    )

    provider = models.CharField(max_length=50)
    model = models.CharField(max_length=200)
    outcome = models.CharField(max_length=20)
    input_tokens = models.PositiveIntegerField()
    output_tokens = models.PositiveIntegerField()
    cached_input_tokens = models.PositiveIntegerField(default=0)
    cache_write_tokens = models.PositiveIntegerField(default=0)
    reasoning_tokens = models.PositiveIntegerField(default=0)
    microdollars = models.BigIntegerField("cost", null=True, help_text="Empty if the model's price is not known.")
    duration_ms = models.PositiveIntegerField("duration (ms)", default=0)
    estimated = models.BooleanField(help_text="The provider reported no usage, as when a call is stopped.")

    class Meta(RunRecord.Meta):
        indexes = (  # type: ignore[assignment]
            *RunRecord.Meta.indexes,
            models.Index(fields=["tenant", "created_at"], name="ledger_by_time"),
            models.Index(fields=["tenant", "created_at"], condition=models.Q(outcome="reserved"), name="under_way"),
        )

    def __str__(self) -> str:
        return f"{self.model}: {self.tokens} tokens"

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class TokenWindow(TenantOwned):
    """A customer's tokens in the current period of their limit."""

    customer = models.OneToOneField(Customer, models.CASCADE, primary_key=True, related_name="+")
    ends_at = models.BigIntegerField(help_text="Unix time.")
    spent = models.BigIntegerField(default=0)
    reserved = models.BigIntegerField(default=0, help_text="Set aside for turns that are running.")

    def __str__(self) -> str:
        return f"{self.spent} tokens"


def run_fields(context: RunContext) -> dict[str, Any]:
    """The fields of a `RunRecord` that say whose run it belongs to."""
    return {
        "tenant_id": context.tenant_id,
        "customer_id": context.customer_id or None,
        "agent": context.agent,
        "conversation_id": context.conversation_id,
        "run_id": context.run_id,
    }
