"""The table that lets the admin recognise a form that is sent twice."""

from django.db import models
from django.utils import timezone


class Submission(models.Model):
    """Shows that a write from a staff member's browser was carried out. It is saved in the write's own transaction."""

    key = models.CharField(max_length=64, primary_key=True)
    content = models.CharField(max_length=64, blank=True, help_text="A keyed digest of what was sent.")
    added_id = models.CharField(max_length=64, blank=True, help_text="The row that it added, if any.")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Submission {self.key[:8]}"
