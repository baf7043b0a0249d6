"""The tables for where help-centre articles come from, and for what the latest refresh made of each page."""

from hashlib import sha256
from typing import Any, ClassVar, Self

from django.db import models
from django.utils import timezone
from django_scopes import ScopedManager

from chatsite.tenants.models import TenantOwned


class KnowledgeSource(TenantOwned):
    """A web page or sitemap, a path that `import_knowledge` was given, or the tenant's uploaded files."""

    UPLOADS = "upload:"
    """The origin of uploaded files. It also begins each one's `Article.source`."""

    class State(models.TextChoices):
        WAITING = "waiting"
        READING = "reading"
        DONE = "done"
        INCOMPLETE = "incomplete"
        FAILED = "failed"

    UNDER_WAY = (State.WAITING, State.READING)

    origin = models.CharField("address", max_length=1000)
    include = models.TextField(
        "only these paths",
        blank=True,
        max_length=2000,
        help_text="One on each line, such as /pages/ or /*/help/. A page is read if its path begins so. Empty for all.",
    )
    exclude = models.TextField(
        "not these paths",
        blank=True,
        max_length=2000,
        help_text="Such as /products/. An article whose page is left out is removed.",
    )
    refresh_days = models.PositiveSmallIntegerField(
        "refresh", choices=[(1, "Every day"), (7, "Every week"), (0, "Only when asked")], default=1
    )
    state = models.CharField(max_length=10, choices=State, default=State.DONE, editable=False)
    note = models.TextField(blank=True, editable=False, help_text="Why it failed, or what it is waiting for.")
    turn = models.PositiveIntegerField(default=0, editable=False, help_text="Only work with this number may write.")
    done = models.PositiveIntegerField(default=0, editable=False)
    total = models.PositiveIntegerField(default=0, editable=False)
    unanswered = models.PositiveIntegerField(default=0, editable=False, help_text="Pages in a row with the site down.")
    started_at = models.DateTimeField("last started", default=timezone.now, editable=False)
    advanced_at = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name = "help-centre source"
        constraints = (models.UniqueConstraint(fields=["tenant", "origin"], name="one_source_per_origin"),)

    def __str__(self) -> str:
        return "Uploaded files" if self.is_uploaded else self.origin

    @property
    def is_on_the_web(self) -> bool:
        return self.origin.startswith(("http://", "https://"))

    @property
    def is_uploaded(self) -> bool:
        return self.origin == self.UPLOADS

    @property
    def is_under_way(self) -> bool:
        return self.state in self.UNDER_WAY


class SourcePage(models.Model):
    """A page, file or sitemap of a source. These rows are a refresh's list of work, and afterwards its report."""

    class Outcome(models.TextChoices):
        PENDING = "pending"
        LISTED = "listed", "Read as a list of pages"
        ADDED = "added"
        UPDATED = "updated"
        UNCHANGED = "unchanged"
        SKIPPED = "skipped"
        LEFT_OUT = "left out", "Left out"
        GONE = "gone"
        REMOVED = "removed"
        FAILED = "failed"

    IMPORTED = (Outcome.ADDED, Outcome.UPDATED, Outcome.UNCHANGED)

    source = models.ForeignKey(KnowledgeSource, models.CASCADE, related_name="pages", db_index=False)
    address = models.TextField()
    digest = models.CharField(max_length=32, help_text="Of the address, which may be too long for an index.")
    depth = models.PositiveSmallIntegerField(default=1, help_text="0 for the source's own address.")
    is_sitemap = models.BooleanField(default=False)
    is_draft = models.BooleanField(default=False)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.PENDING)
    reason = models.TextField(blank=True)
    tries = models.PositiveSmallIntegerField(default=0, help_text="How often the site has asked to wait.")
    upload = models.BinaryField(default=b"", help_text="An uploaded file, until it has been read.")

    objects: ClassVar[models.Manager[Self]] = ScopedManager(tenant="source__tenant")

    class Meta:
        constraints = (models.UniqueConstraint(fields=["source", "digest"], name="one_page_per_address"),)
        indexes = (models.Index(fields=["source", "outcome", "id"], name="pages_by_outcome"),)

    def __str__(self) -> str:
        return self.address.removeprefix(KnowledgeSource.UPLOADS)

    @classmethod
    def at(cls, source: KnowledgeSource, address: str, **fields: Any) -> Self:
        return cls(source=source, address=address, digest=sha256(address.encode()).hexdigest()[:32], **fields)
