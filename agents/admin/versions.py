"""The admin's history page for agents and models: who changed what, and a way back."""

import difflib
import json
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from chatsite.tenants.admin.base import TenantAdmin

SHOWN_VERSIONS = 100


class VersionedAdmin(TenantAdmin):
    never_restored: tuple[str, ...] = ()

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj._history_user = request.user
        super().save_model(request, obj, form, change)

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        if (row := self.get_object(request, object_id)) is None:
            raise PermissionDenied
        if request.method == "POST":
            self._restore(request, row, request.POST.get("version", ""))
            return redirect(request.path)
        versions = list(row.history.select_related("history_user")[: SHOWN_VERSIONS + 1])
        context = {
            **self.admin_site.each_context(request),
            "title": f"History of {row}",
            "opts": self.opts,
            "original": row,
            "may_restore": self.has_change_permission(request, row),
            "versions": [
                {"row": version, "changes": list(self._changes(version, earlier)) if earlier else None}
                for version, earlier in zip_longest(versions, versions[1:])
            ][:SHOWN_VERSIONS],
        }
        return TemplateResponse(request, "admin/versions.html", context)

    def _restore(self, request: HttpRequest, row: Any, version_id: str) -> None:
        version = version_id.isdecimal() and row.history.filter(history_id=int(version_id[:18])).first()
        if not version or not self.has_change_permission(request, row):
            raise PermissionDenied
        had_key = getattr(row, "sealed_api_key", "")
        for field in version.tracked_fields:
            if field.name not in self.never_restored:
                setattr(row, field.attname, getattr(version, field.attname))
        try:
            row.full_clean()
        except ValidationError as error:
            messages.error(request, f"That version cannot be restored. {' '.join(error.messages)}")
            return
        row._change_reason = f"Restored the version of {version.history_date:%Y-%m-%d %H:%M:%S}"
        self.save_model(request, row, None, True)
        messages.success(request, f"{row._change_reason}.")
        if had_key and not row.sealed_api_key:
            messages.warning(request, "That version has another endpoint, so enter its API key again.")

    def _changes(self, version: Any, earlier: Any) -> Iterator[dict[str, Any]]:
        for change in version.diff_against(earlier).changes:
            diff = list(difflib.unified_diff(_lines(change.old), _lines(change.new), n=1, lineterm=""))[2:]
            if lines := [(line[0], line[1:]) for line in diff if line[0] != "@"]:
                yield {"field": self.opts.get_field(change.field).verbose_name, "lines": lines}


def _lines(value: Any) -> list[str]:
    return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).splitlines()
