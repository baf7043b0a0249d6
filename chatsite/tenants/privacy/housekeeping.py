"""Deletes what has outlived its use, or its tenant's retention period."""

from datetime import timedelta

from django.contrib.sessions.models import Session
from django.utils import timezone

from chatsite.tenants import privacy
from chatsite.tenants.jobs import mail
from chatsite.tenants.jobs.tasks import task
from chatsite.tenants.models import EmailCode, OutgoingMail, Tenant
from chatsite.tenants.scope import tenant_scope
from chatsite.tenants.storage import batches


@task("clear_up", every=timedelta(minutes=30))
def clear_up() -> None:
    for tenant_id in Tenant.objects.exclude(retention_days=None).values_list("pk", flat=True):
        with tenant_scope(tenant_id):
            enforce_retention.unless_queued()
    now = timezone.now()
    batches.delete(EmailCode.objects.filter(created_at__lt=now - timedelta(days=1)))
    # Its own job gives a mail up first, and reports that.
    batches.delete(OutgoingMail.objects.filter(created_at__lt=now - mail.GIVEN_UP_AFTER - timedelta(hours=1)))
    batches.delete(Session.objects.filter(expire_date__lt=now))


@task("enforce_retention")
def enforce_retention() -> None:
    """Expire one tenant's old data. Each tenant has its own job, so that one with much to delete delays no other."""
    privacy.enforce_retention(Tenant.objects.get())
