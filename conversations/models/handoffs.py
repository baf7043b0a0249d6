"""The tables for conversations that are passed to staff, and for how and when staff are reached."""

from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import URLValidator, validate_email
from django.db import models
from django.db.models import Q
from django.utils import timezone

from chatsite.lib.text import entries
from chatsite.tenants.models import TenantOwned
from chatsite.tenants.models.accounts import validate_time_zone as validate_time_zone  # A migration names it here.
from chatsite.tenants.models.secrets import SigningSecret
from conversations.models import hours
from conversations.models.dialogue import Conversation


class Handoff(TenantOwned):
    class Reason(models.TextChoices):
        CUSTOMER = "customer", "The customer asked"
        AGENT = "agent", "The assistant passed it on"
        STUCK = "stuck", "The assistant could not go on"
        BUDGET = "budget", "The budget is used up"
        STAFF = "staff", "Staff stepped in"

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="handoffs")
    reason = models.CharField(max_length=10, choices=Reason)
    agent_is_quiet = models.BooleanField(help_text="An agent that was only stuck may go on until someone claims it.")
    is_out_of_hours = models.BooleanField(default=False)
    contact_email = models.EmailField(blank=True, help_text="As the customer typed it, so not verified.")
    claimed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    needs_reply = models.BooleanField(default=True)
    idempotency_key = models.CharField(max_length=32, blank=True, default="", db_default="")
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "handoff"
        verbose_name_plural = "inbox"
        indexes = (models.Index(fields=["tenant", "id"], condition=Q(closed_at=None), name="open_handoffs"),)
        constraints = (
            models.UniqueConstraint(fields=["conversation"], condition=Q(closed_at=None), name="one_open_handoff"),
            models.UniqueConstraint(
                fields=["idempotency_key"], condition=Q(idempotency_key__gt=""), name="one_handoff_per_key"
            ),
        )

    def __str__(self) -> str:
        return f"Handoff {self.pk}"

    @property
    def status(self) -> str:
        return "joined" if self.claimed_by_id else "away" if self.is_out_of_hours else "waiting"


def validate_addresses(text: str) -> None:
    for address in entries(text):
        validate_email(address)


def validate_hours(text: str) -> None:
    try:
        hours.parse(text)
    except ValueError as error:
        raise ValidationError(str(error)) from None


class HandoffSettings(SigningSecret, TenantOwned):
    notify_emails = models.TextField(
        "addresses to notify",
        blank=True,
        max_length=2000,
        validators=[validate_addresses],
        help_text="Empty for the team's owners and support staff.",
    )
    webhook_url = models.CharField(
        "webhook URL", max_length=500, blank=True, validators=[URLValidator(["http", "https"])]
    )
    opening_hours = models.TextField(
        blank=True,
        max_length=1000,
        validators=[validate_hours],
        help_text="Lines like Mon-Fri 9:00-17:30 or Sat 10-14. Empty if someone is always there.",
    )
    time_zone = models.CharField(
        max_length=60, blank=True, validators=[validate_time_zone], help_text="Of these hours. Empty for the shop's."
    )

    class Meta:
        verbose_name = verbose_name_plural = "handoff settings"
        constraints = (models.UniqueConstraint(fields=["tenant"], name="one_set_of_handoff_settings"),)

    def __str__(self) -> str:
        return f"Handoff at {self.tenant}"

    @property
    def is_staffed_now(self) -> bool:
        if not self.opening_hours:
            return True
        zone = ZoneInfo(self.time_zone or self.tenant.time_zone)
        return hours.includes(self.opening_hours, timezone.now().astimezone(zone))
