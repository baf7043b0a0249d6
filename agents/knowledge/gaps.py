"""Closes a help-centre gap once an article answers its question."""

from datetime import timedelta
from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone

from agents.models import Article, KnowledgeGap
from chatsite.runtime.isolation.parent import Child
from chatsite.tenants.jobs.tasks import task
from chatsite.tenants.models import Job
from chatsite.tenants.scope import tenant_scope

SETTLING = timedelta(seconds=3)
"""How long the articles must be left alone first, so that an import is followed by one review."""
MOST_GAPS = 5000
DELETED_AT_ONCE = 200


def close_gap(gap_id: int, article: Article) -> None:
    """Close the gap that an article was written for, and the others with the same question."""
    gaps = KnowledgeGap.objects.filter(tenant=article.tenant_id)
    if article.is_published and (gap := gaps.filter(pk=gap_id).first()):
        gaps.filter(question__iexact=gap.question).delete()


@task("close_answered_gaps", retries=2)
def close_answered_gaps() -> None:
    """Search by words for the newest gaps' questions, and close those that a later article answers."""
    changed_at = dict(Article.objects.filter(is_published=True).values_list("pk", "updated_at"))
    if not changed_at:
        return
    latest = max(changed_at.values())
    if latest > timezone.now() - SETTLING:
        close_answered_gaps.later(SETTLING)
        return
    earlier = KnowledgeGap.objects.filter(created_at__lt=latest).order_by("-pk")
    if not (gaps := list(earlier.values_list("pk", "question", "created_at")[:MOST_GAPS])):
        return
    answers = _answering_articles([question for _, question, _ in gaps])
    closed = [
        pk
        for (pk, _, asked_at), articles in zip(gaps, answers, strict=True)
        if any(changed_at.get(article_id, latest) > asked_at for article_id in articles)
    ]
    for start in range(0, len(closed), DELETED_AT_ONCE):
        KnowledgeGap.objects.filter(pk__in=closed[start : start + DELETED_AT_ONCE]).delete()


def _answering_articles(questions: list[str]) -> list[set[int]]:
    # Loaded on first use: numpy takes much memory.
    from agents.knowledge.search import index, keeping, words

    _, entries = index.read_entries()
    with Child() as child:
        limits = keeping.limits_for(len(entries) + len(questions))
        return child.call(limits, words.answering_articles, entries, questions)


def review_soon(tenant_id: int) -> None:
    """Have the gaps reviewed, now that articles have been published."""
    with tenant_scope(tenant_id):
        # A job that is under way may have read the articles already.
        waiting = Job.objects.filter(name=close_answered_gaps.name, tenant=tenant_id, lease="")
        if KnowledgeGap.objects.exists() and not waiting.exists():
            close_answered_gaps.later(SETTLING)


@receiver(post_save, sender=Article)
def _review_after_saving(instance: Article, raw: bool, **kwargs: Any) -> None:
    if instance.is_published and not raw:
        review_soon(instance.tenant_id)
