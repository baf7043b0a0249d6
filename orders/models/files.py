"""The table of what tenants have said about their files."""

from django.db import models

from chatsite.tenants.models import TenantOwned


class FileMapping(TenantOwned):
    """The answer to one question that an import asked."""

    class Kind(models.TextChoices):
        COLUMNS = "columns"
        STATUS = "status"
        ENCODING = "encoding"

    kind = models.CharField(max_length=10, choices=Kind)
    scope = models.CharField(max_length=64, blank=True)
    """A known layout's title, or the signature of a header."""
    applies_to = models.TextField()
    key = models.TextField(blank=True)
    """A status, as it is compared."""
    written = models.TextField(blank=True)
    """That status, as the user gave it."""
    meaning = models.JSONField()
    """Pairs of a column and its field, one of our statuses, or an encoding."""
    changed_at = models.DateTimeField("changed", auto_now=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["tenant", "kind", "scope", "key"], name="one_file_mapping"),)

    def __str__(self) -> str:
        return f"{self.applies_to}: {self.kind} {self.written}".rstrip()
