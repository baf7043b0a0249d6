"""The tables for help-centre articles, their searchable passages, and unanswered questions."""

from typing import Any, ClassVar, Self
from uuid import uuid4

from django.core.validators import URLValidator
from django.db import models, transaction
from django.urls import reverse
from django.utils import timezone
from django_scopes import ScopedManager

from chatsite.lib.article_text import cut_into_passages
from chatsite.tenants.models import Customer, TenantOwned
from chatsite.web.site import site_url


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
    is_published = models.BooleanField("published", default=True)
    is_held_as_draft = models.BooleanField(
        default=False, editable=False, help_text="An import unpublished it, so a later one may publish it."
    )
    public_id = models.UUIDField(default=uuid4, unique=True, editable=False)
    source = models.CharField(max_length=1000, blank=True, editable=False)
    origin = models.CharField(max_length=1000, blank=True, editable=False, help_text="What was imported to get it.")
    updated_at = models.DateTimeField("changed", auto_now=True)

    class Meta:
        indexes = (models.Index(fields=["tenant", "updated_at"], name="articles_by_change"),)

    def __str__(self) -> str:
        return self.title

    def save(self, *args: Any, passages: list[str] | None = None, **kwargs: Any) -> None:
        """Save the article and replace its passages.

        A caller inside a transaction should cut `passages` beforehand, since that can be slow.
        """
        texts = (cut_into_passages(self.body) if passages is None else passages) or [self.title]
        if self.is_published:
            self.is_held_as_draft = False
        with transaction.atomic():
            is_new = self._state.adding
            super().save(*args, **kwargs)
            if not is_new:
                self.passages.all().delete()
            Passage.objects.bulk_create(Passage(article_id=self.pk, text=text) for text in texts)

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
