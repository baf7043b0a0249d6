"""The tables for help-centre articles, their searchable passages, their API, and unanswered questions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Self
from uuid import uuid4

from django.core.validators import URLValidator
from django.db import models, transaction
from django.urls import reverse
from django.utils import timezone
from django_scopes import ScopedManager

from chatsite.lib.article_text import cut_into_passages
from chatsite.lib.languages import NAMES, language_of
from chatsite.tenants.models import Customer, TenantOwned, changes
from chatsite.tenants.scope import check_write, tenant_scope
from chatsite.web.site import site_url

Batch = Sequence[tuple["Article", list[str]]]
"""Articles, each with the texts of its passages."""


def language_choices() -> dict[str, str]:
    return NAMES


class Article(TenantOwned):
    topic = "articles"

    title = models.CharField(max_length=300)
    body = models.TextField(help_text="Markdown. Customers can read all of it, and the agent takes it for true.")
    url = models.CharField(
        "link",
        max_length=1000,
        blank=True,
        validators=[URLValidator(["http", "https"])],
        help_text="Where citations lead. Empty for a page on this site.",
    )
    language = models.CharField(
        max_length=8, blank=True, choices=language_choices, help_text="Empty to have it worked out from the text."
    )
    detected_language = models.CharField(max_length=8, blank=True, editable=False)
    key = models.CharField(max_length=200, blank=True, editable=False, help_text="The shop's name for it in the API.")
    is_published = models.BooleanField("published", default=True)
    is_held_as_draft = models.BooleanField(
        default=False, editable=False, help_text="An import unpublished it, so a later one may publish it."
    )
    public_id = models.UUIDField(default=uuid4, unique=True, editable=False)
    source = models.CharField(max_length=1000, blank=True, editable=False)
    origin = models.CharField(max_length=1000, blank=True, editable=False, help_text="What was imported to get it.")
    imported_digest = models.CharField(
        max_length=32, blank=True, editable=False, help_text="Of the title and text that the last import read."
    )
    is_edited = models.BooleanField(
        default=False, db_default=False, editable=False, help_text="Its title or text was changed after the import."
    )
    updated_at = models.DateTimeField("changed", auto_now=True)

    class Meta:
        indexes = (
            models.Index(fields=["tenant", "updated_at"], name="articles_by_change"),
            models.Index(fields=["tenant", "is_published", "language", "detected_language"], name="article_languages"),
        )
        constraints = (
            models.UniqueConstraint(
                fields=["tenant", "key"], condition=~models.Q(key=""), name="one_article_for_a_key"
            ),
        )

    def __str__(self) -> str:
        return self.title

    def save(self, *args: Any, passages: list[str] | None = None, **kwargs: Any) -> None:
        """Save the article and replace its passages.

        A caller inside a transaction should cut `passages` beforehand, since that can be slow.
        """
        passages = cut_into_passages(self.body) if passages is None else passages
        with tenant_scope(self.tenant_id):
            self.is_edited = self.is_edited or self._differs_from_its_import()
        with transaction.atomic(), self._replacing_passages([(self, passages)]):
            super().save(*args, **kwargs)

    @classmethod
    def save_imported(cls, batch: Batch) -> None:
        """Save one tenant's articles and their passages in a few queries, with no signals. Call it in a transaction."""
        articles = [article for article, _ in batch]
        check_write(articles[0].tenant_id)
        fields = [field.name for field in cls._meta.fields if not field.unique]
        with cls._replacing_passages(batch):
            Article.objects.bulk_create(articles, update_conflicts=True, unique_fields=["pk"], update_fields=fields)
        changes.announce(cls.topic)

    @classmethod
    @contextmanager
    def _replacing_passages(cls, batch: Batch) -> Iterator[None]:
        """Do what goes with saving these articles, which the block does."""
        for article, passages in batch:
            article.is_held_as_draft = article.is_held_as_draft and not article.is_published
            article.detected_language = language_of(f"{article.title}\n{' '.join(passages[:10])}")
        languages = {article.language or article.detected_language for article, _ in batch if article.is_published}
        with tenant_scope(batch[0][0].tenant_id):
            if not all(cls._has_published_in(language) for language in languages if language):
                changes.announce("settings")  # The agents' instructions name the languages.
            Passage.objects.filter(article__in=[article.pk for article, _ in batch if article.pk]).delete()
        yield
        Passage.objects.bulk_create(
            Passage(article_id=article.pk, text=text) for article, texts in batch for text in texts or [article.title]
        )

    @classmethod
    def _has_published_in(cls, language: str) -> bool:
        is_alike = models.Q(language=language) | models.Q(language="", detected_language=language)
        return cls.objects.filter(is_alike, is_published=True).exists()

    def _differs_from_its_import(self) -> bool:
        stored = Article.objects.filter(pk=self.pk).first() if self.source and self.pk else None
        return stored is not None and not self.reads_as(stored.title, stored.body)

    def reads_as(self, title: str, body: str) -> bool:
        """Whether this is its title and text. A browser changes the line ends of every text that it sends back."""
        return (self.title, self.body.splitlines()) == (title, body.splitlines())

    @classmethod
    def languages_in_use(cls) -> list[str]:
        """The codes of the published articles' languages, the commonest first. Needs the tenant's scope."""
        groups = cls.objects.filter(is_published=True).values_list("language", "detected_language")
        counts: Counter[str] = Counter()
        for chosen, detected, count in groups.annotate(count=models.Count("*")).order_by():
            counts[chosen or detected] += count
        return sorted(filter(None, counts), key=lambda code: (-counts[code], code))

    @property
    def link(self) -> str:
        return self.url or site_url(reverse("article", args=[self.public_id]))


class Passage(models.Model):
    article = models.ForeignKey(Article, models.CASCADE, related_name="passages")
    text = models.TextField()
    embedded_by = models.CharField(max_length=32, blank=True)
    vector = models.BinaryField(default=b"")

    objects: ClassVar[models.Manager[Self]] = ScopedManager(tenant="article__tenant")

    def __str__(self) -> str:
        return self.text[:50]


class ArticleRequest(TenantOwned):
    """A recent `POST /api/articles` that had an Idempotency-Key."""

    key_digest = models.CharField(max_length=64)
    fields_digest = models.CharField(max_length=64)
    article_id = models.UUIDField(help_text="Not a relation, so that a repeat cannot bring a deleted article back.")
    status = models.PositiveSmallIntegerField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = (models.Index(fields=["tenant", "created_at"], name="article_requests_by_age"),)
        constraints = (models.UniqueConstraint(fields=["tenant", "key_digest"], name="one_article_request_per_key"),)

    def __str__(self) -> str:
        return self.key_digest


class KnowledgeGap(TenantOwned):
    """A question that no article answered."""

    question = models.TextField()
    customer = models.ForeignKey(Customer, models.CASCADE, related_name="+")
    conversation_id = models.UUIDField(null=True)
    created_at = models.DateTimeField("asked", default=timezone.now)

    class Meta:
        verbose_name = "help-centre gap"
        indexes = (models.Index(fields=["tenant", "id"], name="gaps_by_tenant"),)

    def __str__(self) -> str:
        return self.question
