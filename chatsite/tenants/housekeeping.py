"""Deletes what has outlived its use, or its tenant's retention period."""

from datetime import timedelta
from importlib import import_module

from django.conf import settings
from django.utils import timezone
from huey import crontab

from chatsite.tenants import privacy
from chatsite.tenants.models import (
    EmailCode,
    OutgoingMail,
    Tenant,
)
from chatsite.tenants.tasks import queue


@queue.periodic_task(crontab(minute="7,37"), name="clear_up")
def clear_up() -> None:
    for tenant in Tenant.objects.exclude(retention_days=None):
        privacy.enforce_retention(tenant)
    for model in (EmailCode, OutgoingMail):
        model.objects.filter(created_at__lt=timezone.now() - timedelta(days=1)).delete()
    import_module(settings.SESSION_ENGINE).SessionStore.clear_expired()
