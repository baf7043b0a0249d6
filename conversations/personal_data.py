"""Declares this app's personal data for export, erasure and retention, and deletes unused guests and sandboxes."""

import time
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.dispatch import receiver
from django.utils import timezone

from chatsite.tenants import privacy
from chatsite.tenants.access import guests
from chatsite.tenants.jobs.tasks import task
from chatsite.tenants.models import Customer
from chatsite.tenants.privacy import people
from chatsite.tenants.storage import batches
from conversations import models
from conversations.engine.deleting import has_open_work
from conversations.engine.turns import storage
from conversations.evals import sandbox

STOP_SECONDS = 10


def _idle_since(cutoff: datetime) -> Q:
    """The filter for conversations idle since the cutoff. One that is still waiting for staff is kept."""
    return Q(updated_at__lt=cutoff) & ~has_open_work()


for _model in (models.RequestEnding, models.Message, models.Approval, models.Handoff, models.Mark, models.Run):
    privacy.register(_model, "conversation__customer", secret=["replay", "author", "claimed_by", "decided_by"])
privacy.register(models.Conversation, expired=_idle_since)
people.register_address(
    models.Handoff, "contact_email", customer="conversation__customer", kind="conversation", name="conversation"
)
privacy.register(models.EvalCase)
privacy.register(models.EvalAttempt)
privacy.impersonal(models.EvalRun, models.DailyFigures, models.HandoffSettings)


@receiver(privacy.erasing)
def _stop_their_runs(customers: Sequence[Customer], **kwargs: Any) -> None:
    """Stop the customers' running turns before an erasure. One that outlasts the wait can save nothing."""
    theirs = models.Run.objects.filter(conversation__customer__in=[customer.pk for customer in customers])
    running = models.Run.objects.filter(pk__in=list(theirs.filter(status="running").values_list("pk", flat=True)))
    deadline = time.monotonic() + STOP_SECONDS
    while batches.step(lambda: storage.request_stop(running)) and time.monotonic() < deadline:
        time.sleep(0.2)


@task("drop_leftovers", every=timedelta(hours=1))
def drop_leftovers() -> None:
    sandbox.remove_forgotten()
    silent = ~Exists(models.Conversation.objects.filter(customer=OuterRef("pk")))
    expired = timezone.now() - guests.ANONYMOUS_FOR - timedelta(days=1)
    batches.delete(Customer.objects.filter(silent, is_guest=True, email="", created_at__lt=expired))
