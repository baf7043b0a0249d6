from django.db import models
from django.utils import timezone

from chatsite.tenants.models.accounts import Customer, TenantOwned


class Job(models.Model):
    """A task that is waiting or under way. Its arguments are ids, never anyone's words."""

    data = models.TextField()
    due_at = models.DateTimeField(db_index=True, help_text="For one under way, when it is given to another worker.")

    def __str__(self) -> str:
        return f"Job {self.pk}"


class OutgoingMail(TenantOwned):
    """Deleted once it is sent."""

    customer = models.ForeignKey(Customer, models.CASCADE, null=True, related_name="+")
    address = models.EmailField()
    subject = models.TextField()
    body = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Mail {self.pk}"
