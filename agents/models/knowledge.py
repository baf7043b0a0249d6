"""The tables for help-centre articles, their searchable passages, and unanswered questions."""

from collections import Counter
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
from chatsite.tenants.scope import tenant_scope
from chatsite.web.site import site_url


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
        texts = (cut_into_passages(self.body) if passages is None else passages) or [self.title]
        if self.is_published:
            self.is_held_as_draft = False
        self.detected_language = language_of(f"{self.title}\n{' '.join(texts[:10])}")
        with transaction.atomic():
            if self._brings_a_language():
                changes.announce("settings")  # The agents' instructions name the languages.
            is_new = self._state.adding
            super().save(*args, **kwargs)
            if not is_new:
                self.passages.all().delete()
            Passage.objects.bulk_create(Passage(article_id=self.pk, text=text) for text in texts)

    def _brings_a_language(self) -> bool:
        language = self.language or self.detected_language
        if not (self.is_published and language):
            return False
        is_alike = models.Q(language=language) | models.Q(language="", detected_language=language)
        with tenant_scope(self.tenant_id):
            return not Article.objects.filter(is_alike, is_published=True).exists()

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
