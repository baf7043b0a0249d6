"""Declares this app's personal data, for export, erasure and retention."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q
from django.dispatch import receiver
from django.utils import timezone

from agents import models
from agents.middleware import cache
from agents.usage import caps
from chatsite.tenants import privacy
from chatsite.tenants.jobs.tasks import task
from chatsite.tenants.models import Customer
from chatsite.tenants.storage import batches


def _named_before(cutoff: datetime) -> Q:
    return Q(created_at__lt=cutoff, customer__isnull=False)


_ANONYMOUS = {"customer": None, "conversation_id": None}

privacy.register(
    models.ToolAudit,
    blanks={**_ANONYMOUS, "arguments": "", "decided_by": ""},
    expired=_named_before,
    secret=["decided_by"],
)
privacy.register(models.ModelCall, blanks=_ANONYMOUS, expired=_named_before)
privacy.register(models.WithheldStatement, expired=_named_before)
privacy.register(models.KnowledgeGap, expired=_named_before)
privacy.register(models.TokenWindow)
privacy.register(models.Spend, lambda customer: Q(payer=customer.pk) & ~Q(payer=models.Spend.SHOP))
privacy.impersonal(models.Article, models.ArticleRequest, models.Passage)
privacy.impersonal(models.KnowledgeSource, models.SourcePage, models.Budget)
privacy.impersonal(models.AgentConfig, models.AgentConfig.history.model)
privacy.impersonal(models.ModelSettings, models.ModelSettings.history.model)


@receiver(privacy.erasing)
def _prepare(customers: Sequence[Customer], **kwargs: Any) -> None:
    cache.forget_replies(customers[0].tenant_id)  # First too, so that nothing is erased if the cache is out of reach.
    theirs = models.ModelCall.objects.filter(customer__in=[customer.pk for customer in customers])
    if under_way := list(theirs.filter(outcome=caps.RESERVED).values_list("pk", flat=True)):
        batches.step(lambda: caps.release(models.ModelCall.objects.filter(pk__in=under_way)))


@receiver(privacy.erased)
def _finish(tenant_id: int, **kwargs: Any) -> None:
    cache.forget_replies(tenant_id)


@task("drop_old_sums", every=timedelta(hours=1))
def drop_old_sums() -> None:
    batches.delete(models.Spend.objects.filter(starts_on__lt=timezone.localdate() - timedelta(35)))
