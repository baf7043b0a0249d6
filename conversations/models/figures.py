"""The tables that the dashboard reads. They are counted as turns end, since summing later would take too long."""

from django.db import models

from chatsite.tenants.models import TenantOwned
from conversations.models.dialogue import Conversation


class Counted(TenantOwned):
    """The base of rows that belong to one day, agent and model."""

    day = models.DateField()
    agent = models.CharField(max_length=50)
    model = models.CharField(max_length=200)

    class Meta:
        abstract = True


class DailyFigures(Counted):
    """One day's counts for an agent and a model. They name no one, so they outlive erasure and retention."""

    conversations = models.BigIntegerField(default=0)
    turns = models.BigIntegerField(default=0)
    handoffs = models.BigIntegerField(default=0)
    rated_up = models.BigIntegerField(default=0)
    rated_down = models.BigIntegerField(default=0)
    model_calls = models.BigIntegerField(default=0)
    unpriced_calls = models.BigIntegerField(default=0)
    tokens = models.BigIntegerField(default=0)
    microdollars = models.BigIntegerField(default=0)
    cache_hits = models.BigIntegerField(default=0)
    first_tokens = models.BigIntegerField(default=0)
    first_token_ms = models.BigIntegerField(default=0)
    errors = models.BigIntegerField(default=0)
    refused_calls = models.BigIntegerField(default=0)
    withheld = models.BigIntegerField(default=0)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["tenant", "day", "agent", "model"], name="one_row_a_day"),)

    def __str__(self) -> str:
        return f"Figures of {self.day}"


class Mark(Counted):
    """Links a daily figure to a conversation that it counts."""

    figure = models.CharField(max_length=20)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")

    class Meta:
        indexes = (models.Index(fields=["figure", "day", "tenant", "agent", "model"], name="marks_by_figure"),)

    def __str__(self) -> str:
        return self.figure
