"""The admin's list of what imports have been told about a tenant's files."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html_join

from chatsite.tenants.admin.base import RecordAdmin
from orders.files.layouts import statuses
from orders.files.layouts.fields import FIELDS
from orders.files.tables import encodings
from orders.models import FileMapping, Order

MEANING_LABELS = {**dict(Order.Status.choices), statuses.SKIP: "Leave these orders out"}


@admin.register(FileMapping)
class FileMappingAdmin(RecordAdmin):
    """Deleting a mapping forgets it. The next file that needs it is asked about again, and no order changes."""

    list_display = ("applies_to", "kind", "read_as", "changed_at", "tenant")
    list_filter = ("tenant", "kind")
    list_select_related = ("tenant",)
    ordering = ("applies_to", "kind", "written")
    fields = ("tenant", "applies_to", "kind", "read_as", "changed_at")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_work_permission(request, obj)

    def read_as(self, row: FileMapping) -> str:
        if row.kind == FileMapping.Kind.ENCODING:
            return encodings.in_words(row.meaning)
        if row.kind == FileMapping.Kind.STATUS:
            return f"{row.written or 'No status'} → {MEANING_LABELS[row.meaning]}"
        pairs = [(name, FIELDS[field].label) for name, field in row.meaning if field]
        if unread := [name for name, field in row.meaning if not field]:
            pairs.append((", ".join(unread), "Not read"))
        return format_html_join("", "<div>{} → {}</div>", pairs)
