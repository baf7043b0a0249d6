"""What the admin pages of every app are built on."""

import re
from functools import partial
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.contrib.admin.models import LogEntry
from django.core.paginator import Paginator
from django.db.models import ForeignKey, Model, QuerySet
from django.forms import ModelChoiceField
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.functional import cached_property
from django.utils.html import format_html
from django.utils.safestring import SafeString

from chatsite.lib.sealing import UnreadableSecret
from chatsite.tenants import privacy
from chatsite.tenants.access.staff import has_role, is_operator, own_tenants, tenants_for
from chatsite.tenants.admin.guard import GuardedAdmin
from chatsite.tenants.models import Role, Tenant
from chatsite.tenants.models.secrets import SigningSecret
from chatsite.tenants.storage import batches

COUNTED_ROWS = 10_000
FEW_MATCHES = 500


class OpenToStaff:
    """Admits the operator, and staff by their role. The scope decides which rows they reach."""

    seen_by, changed_by = Role.READ_ONLY, Role.OWNER

    def has_module_permission(self, request: HttpRequest) -> bool:
        return has_role(request, self.seen_by)

    def has_view_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return has_role(request, self.seen_by, obj)

    def has_work_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return has_role(request, self.changed_by, obj)

    def has_add_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return self.has_work_permission(request, obj)

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return self.has_work_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return self.has_work_permission(request, obj)


class _CappedCountPaginator(Paginator[Any]):
    """Counts only some way past the page that is shown, since counting a large table takes longer than all else."""

    counted_rows = COUNTED_ROWS

    @cached_property  # Django's, since Python 3.11's would make all tenants' lists wait for one count.
    def count(self) -> int:
        return int(self.object_list.order_by().values("pk")[: self.counted_rows].count())  # type: ignore[attr-defined]


class TenantAdmin(OpenToStaff, GuardedAdmin):
    """The base for a tenant-owned model's pages. Staff see and change only their own tenants' rows."""

    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    compressed_fields = False
    list_per_page = 25

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = super().get_queryset(request)
        within = "pk__in" if self.model is Tenant else "tenant__in"
        if is_operator(request):  # Staff belong to no sandbox.
            return rows.exclude(**{within: Tenant.objects.filter(is_sandbox=True)})
        # An action gets these rows unchecked, and a person's role may differ from one tenant to the next.
        return rows.filter(**{within: own_tenants(request, self.changed_by if request.POST else self.seen_by)})

    def get_paginator(
        self, request: HttpRequest, queryset: QuerySet[Any], per_page: int, **options: Any
    ) -> Paginator[Any]:
        pages, shown = _CappedCountPaginator(queryset, per_page), request.GET.get("p", "")
        pages.counted_rows += per_page * (int(shown[:9]) - 1) if shown.isdecimal() else 0
        return pages

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], term: str
    ) -> tuple[QuerySet[Any], bool]:
        """Search once, and reuse the keys if there are few. Counting them would otherwise read the table again."""
        found, has_duplicates = super().get_search_results(request, queryset, term)
        keys = list(found.order_by().values_list("pk", flat=True)[:FEW_MATCHES]) if term else None
        return (
            (found, has_duplicates)
            if keys is None or len(keys) == FEW_MATCHES
            else (queryset.filter(pk__in=keys), False)
        )

    def log_addition(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        return _anonymised(obj, super().log_addition(request, obj, message))

    def log_change(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        return _anonymised(obj, super().log_change(request, obj, message))

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        rows, entries = list(queryset), []
        for start in range(0, len(rows), batches.SIZE):
            entries += batches.step(partial(self._log_page_of_deletions, request, rows[start : start + batches.SIZE]))
        return entries

    def _log_page_of_deletions(self, request: HttpRequest, rows: Any) -> list[LogEntry]:
        entries = super().log_deletions(request, rows)
        return [_anonymised(row, entry) for row, entry in zip(rows, entries, strict=True)]

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        batches.delete(queryset)

    def get_form(self, request: HttpRequest, obj: Model | None = None, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, **kwargs)
        if obj and "tenant" in form.base_fields:
            # Not read-only, which would take the field out of the form's uniqueness checks.
            form.base_fields["tenant"].disabled = True
        return form

    def formfield_for_foreignkey(
        self, db_field: ForeignKey[Any, Any], request: HttpRequest, **kwargs: Any
    ) -> ModelChoiceField[Any] | None:
        if db_field.name == "tenant":
            kwargs["queryset"] = tenants_for(request, self.changed_by)
            if len(tenants := kwargs["queryset"][:2]) == 1:
                kwargs["initial"] = tenants[0].pk
        field: ModelChoiceField[Any] | None = super().formfield_for_foreignkey(db_field, request, **kwargs)
        return field


def _anonymised(row: Model, entry: LogEntry) -> LogEntry:
    """Remove a customer's data from an entry of the admin's log, which outlives an erasure."""
    if type(row) in privacy.stores:
        entry.object_repr, entry.change_message = f"{row._meta.verbose_name} {row.pk}", _without_names(entry)
        entry.save()
    return entry


def _without_names(entry: LogEntry) -> str:
    return re.sub(r'"object": "(?:[^"\\]|\\.)*"', '"object": ""', entry.change_message)


class RecordAdmin(TenantAdmin):
    """The base for pages of rows that the system wrote. Nobody adds, edits or deletes them here."""

    changed_by = Role.SUPPORT

    def has_add_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


class SecretAdmin(TenantAdmin):
    """The base for pages of rows with a `SigningSecret`. Owners can see the secret and replace it."""

    seen_by = Role.OWNER
    readonly_fields: tuple[str, ...] = ("signing_secret",)
    actions: tuple[str, ...] = ("replace_secret",)

    def signing_secret(self, row: SigningSecret) -> str:
        try:
            secret = row.secret if row.sealed_secret else None
        except UnreadableSecret as error:
            return str(error)
        return (
            format_html("<details><summary>Show</summary><code>{}</code></details>", secret)
            if secret
            else "Made when you save."
        )

    @admin.action(description="Replace the signing secret at once", permissions=["change"])
    def replace_secret(self, request: HttpRequest, rows: QuerySet[Any]) -> None:
        for row in rows:
            row.replace_secret()
            messages.success(request, f"{row}: the secret is replaced. Open it to copy the new one.")


def status_label(text: str, tone: str | None) -> SafeString:
    """A coloured label. The theme's `display(label=...)` draws one in lists, but prints a tuple on a row's page."""
    return render_to_string("unfold/helpers/label.html", {"text": text, "type": tone})


def transcript_link(conversation_id: UUID | None) -> str:
    if conversation_id is None:
        return "-"
    url = reverse("admin:conversations_conversation_change", args=[conversation_id])
    return format_html('<a class="text-link" href="{}">Transcript</a>', url)
