"""The tables for saved eval cases and for eval results."""

from typing import ClassVar, Self

from django.db import models
from django.utils import timezone
from django_scopes import ScopedManager

from chatsite.tenants.models import Customer, Tenant, TenantOwned


class EvalCase(TenantOwned):
    name = models.CharField(max_length=200)
    source = models.TextField("suite", help_text="YAML. Check that no personal detail is left in it.")
    customer = models.ForeignKey(Customer, models.CASCADE, null=True, editable=False, related_name="+")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        verbose_name = "saved case"

    def __str__(self) -> str:
        return self.name


class EvalRun(models.Model):
    """One model's results. Those of no tenant are the operator's."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField("time", default=timezone.now)
    model = models.CharField(max_length=300)
    summary = models.JSONField()

    objects: ClassVar[models.Manager[Self]] = ScopedManager(tenant="tenant")

    class Meta:
        verbose_name = "eval result"

    def __str__(self) -> str:
        return f"{self.model}, {self.created_at:%Y-%m-%d %H:%M} (#{self.pk})"


class EvalAttempt(models.Model):
    run = models.ForeignKey(EvalRun, models.CASCADE, related_name="attempts")
    customer = models.ForeignKey(Customer, models.CASCADE, null=True, related_name="+")
    """Whose conversation the case was made from, so that erasing them reaches this transcript too."""
    data = models.TextField()

    objects: ClassVar[models.Manager[Self]] = ScopedManager(tenant="run__tenant")

    def __str__(self) -> str:
        return f"Attempt {self.pk}"
