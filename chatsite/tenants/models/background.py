"""The tables for queued jobs, alerts and outgoing mail."""

from typing import ClassVar, Self

from django.db import models
from django.utils import timezone
from django_scopes import ScopedManager

from chatsite.tenants.models.accounts import Customer, Tenant, TenantOwned


class Job(models.Model):
    """A task that is waiting or under way. Its arguments are ids, never anyone's words."""

    name = models.CharField(max_length=100)
    arguments = models.JSONField(default=list)
    tenant = models.ForeignKey(Tenant, models.CASCADE, null=True, related_name="+")
    is_periodic = models.BooleanField(default=False)
    attempts = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(db_index=True, help_text="For one under way, when it is given to another worker.")
    lease = models.CharField(max_length=16, blank=True, help_text="Names the attempt that is under way.")

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["name"], condition=models.Q(is_periodic=True), name="one_periodic_job"),
        )

    def __str__(self) -> str:
        return f"Job {self.pk}"


class Alert(models.Model):
    """Something that is failing. The row stays after it ends, to remember when the owners were last mailed."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, null=True, related_name="+", db_index=False)
    """Empty for an alert about the whole server."""
    key = models.CharField(max_length=300)
    text = models.TextField()
    page = models.CharField(max_length=100, blank=True)
    is_standing = models.BooleanField(default=False, help_text="Read from the settings, and so ends with its cause.")
    began_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    mailed_at = models.DateTimeField(null=True)

    objects: ClassVar[models.Manager[Self]] = ScopedManager(tenant="tenant")

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["tenant", "key"], name="one_alert_per_key"),
            models.UniqueConstraint(fields=["key"], condition=models.Q(tenant=None), name="one_server_alert_per_key"),
        )

    def __str__(self) -> str:
        return self.text


class OutgoingMail(TenantOwned):
    """A mail that is waiting to be sent. The row is deleted once it has been."""

    customer = models.ForeignKey(Customer, models.CASCADE, null=True, related_name="+")
    address = models.EmailField()
    subject = models.TextField()
    body = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Mail {self.pk}"
