"""Refreshing sources in the background: when asked, and on their schedule."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.core.files import File
from django.db import connections, transaction
from django.utils import timezone

from agents.knowledge.importing.syncing import Refresh, Superseded, begin
from agents.models import KnowledgeSource, SourcePage
from chatsite.lib.text import storable
from chatsite.tenants.jobs import alerts
from chatsite.tenants.jobs.tasks import task
from chatsite.tenants.scope import current_tenant, tenant_scope
from chatsite.tenants.storage import batches
from chatsite.web import outbound

State = KnowledgeSource.State

TURN_SECONDS = 15
"""A job then gives its worker back, and queues the rest."""
STALLED_AFTER = timedelta(hours=2)


def queue_refresh(source: KnowledgeSource) -> None:
    with tenant_scope(source.tenant_id), transaction.atomic():
        _take_turn(source.pk, begin(source.pk).turn)


def queue_files(files: Iterable["File[Any]"]) -> KnowledgeSource:
    """Store uploaded files until a job has read them. A file replaces the article made from one of the same name."""
    with transaction.atomic():
        source, _ = KnowledgeSource.objects.get_or_create(
            tenant_id=current_tenant(), origin=KnowledgeSource.UPLOADS, defaults={"refresh_days": 0}
        )
        if not source.is_under_way:
            source.pages.exclude(outcome=SourcePage.Outcome.PENDING).only("pk").delete()
    for file in files:
        page = SourcePage.at(source, KnowledgeSource.UPLOADS + storable(file.name or ""), upload=file.read())
        with transaction.atomic():  # Each is queued as it is stored, so a crash leaves none unread.
            queue_refresh(source)
            source.pages.filter(digest=page.digest).only("pk").delete()
            page.save()
    return source


@task("refresh_source", retries=5)
def _take_turn(source_id: int, turn: int) -> None:
    row = KnowledgeSource.objects.filter(pk=source_id, turn=turn, state__in=KnowledgeSource.UNDER_WAY)
    source = row.first()
    if source is None or not (source.is_on_the_web or source.is_uploaded):  # Only the command reads the disk.
        return
    connections.close_all()
    with suppress(Superseded):
        if (wait := asyncio.run(_work_on(source))) is not None:
            with transaction.atomic():
                if row.update(turn=turn + 1):
                    _take_turn.later(timedelta(seconds=wait), source_id, turn + 1)


async def _work_on(source: KnowledgeSource) -> float | None:
    try:
        return await Refresh(source).run(TURN_SECONDS)
    finally:
        await outbound.close_connections()


@task("refresh_due_sources", every=timedelta(minutes=10))
def refresh_due_sources() -> None:
    now = timezone.now()
    stalled = KnowledgeSource.objects.filter(state__in=KnowledgeSource.UNDER_WAY, advanced_at__lt=now - STALLED_AFTER)
    batches.update(stalled, state=State.FAILED, note="It was interrupted.")
    scheduled = KnowledgeSource.objects.filter(refresh_days__gt=0, tenant__is_active=True)
    for source in list(scheduled.exclude(state__in=KnowledgeSource.UNDER_WAY)):
        days = 1 if source.state == State.FAILED else source.refresh_days
        if source.is_on_the_web and source.started_at + timedelta(days) <= now:
            with suppress(KnowledgeSource.DoesNotExist):
                queue_refresh(source)


@alerts.standing_check
def failed_refreshes() -> Iterator[alerts.Finding]:
    for source in KnowledgeSource.objects.filter(state__in=(State.FAILED, State.INCOMPLETE)).exclude(note=""):
        if source.is_on_the_web:
            outcome = "failed, and no article was removed" if source.state == State.FAILED else "is incomplete"
            text = f"The help centre's refresh from {source.origin[:200]} {outcome}. {source.note}"
            yield alerts.Finding(f"source:{source.pk}", text, "admin:agents_knowledgesource_changelist")
