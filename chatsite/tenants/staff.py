"""Staff see only their own tenants: the whole admin request runs in their scope."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from csp.constants import SELF, UNSAFE_EVAL, UNSAFE_INLINE
from csp.decorators import csp_update
from django.contrib import admin
from django.db.models import ForeignKey, Model, QuerySet
from django.forms import ModelChoiceField
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django.utils.html import format_html
from unfold.admin import ModelAdmin

from chatsite.tenants.models import Membership, Tenant
from chatsite.tenants.problems import invalid
from chatsite.tenants.scope import all_tenants, tenant_scope
from chatsite.tenants.sealing import UnreadableSecret
from chatsite.tenants.signing import SigningSecret

GetResponse = Callable[[HttpRequest], HttpResponseBase]

# The admin theme's Alpine build evaluates strings, and its templates carry styles.
_ADMIN_POLICY = {
    "script-src": [SELF, UNSAFE_EVAL],
    "style-src": [SELF, UNSAFE_INLINE],
    "img-src": [SELF, "data:"],
}


def is_operator(request: HttpRequest) -> bool:
    return bool(getattr(request.user, "is_superuser", False))


def own_tenants(request: HttpRequest) -> list[int]:
    tenant_ids: list[int] = getattr(request, "staff_tenants", [])
    return tenant_ids


def admin_middleware(get_response: GetResponse) -> GetResponse:
    get_admin_response: GetResponse = csp_update(_ADMIN_POLICY)(get_response)

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if "%00" in request.get_full_path():
            return invalid("The URL holds a NUL character.").response()
        if not request.path_info.startswith("/admin/"):
            return get_response(request)
        with all_tenants():
            if is_operator(request):
                return get_admin_response(request)
            memberships = Membership.objects.filter(user=request.user.pk, tenant__is_active=True)
            vars(request)["staff_tenants"] = list(memberships.values_list("tenant", flat=True))
        with tenant_scope(own_tenants(request)):
            return get_admin_response(request)

    return middleware


class OpenToStaff:
    """Admits the operator and every tenant's staff. The scope decides which rows they reach."""

    def has_module_permission(self, request: HttpRequest) -> bool:
        return is_operator(request) or bool(own_tenants(request))

    def has_view_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return self.has_module_permission(request)

    def has_add_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return self.has_module_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return self.has_module_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return self.has_module_permission(request)

    def has_work_permission(self, request: HttpRequest) -> bool:
        return self.has_module_permission(request)


class TenantAdmin(OpenToStaff, ModelAdmin):
    show_full_result_count = False
    compressed_fields = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = super().get_queryset(request)
        if not is_operator(request):  # Staff belong to no sandbox.
            return rows
        sandboxes = Tenant.objects.filter(is_sandbox=True)
        return rows.exclude(**{"pk__in" if self.model is Tenant else "tenant__in": sandboxes})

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
            kwargs["queryset"] = Tenant.objects.filter(is_sandbox=False)
            if len(tenants := kwargs["queryset"][:2]) == 1:
                kwargs["initial"] = tenants[0].pk
        field: ModelChoiceField[Any] | None = super().formfield_for_foreignkey(db_field, request, **kwargs)
        return field


class RecordAdmin(TenantAdmin):
    """For what the system wrote: nobody adds, edits or deletes it here."""

    def has_add_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


class SecretAdmin(TenantAdmin):
    """For a row with a `SigningSecret`, which the shop's server needs a copy of."""

    readonly_fields = ("signing_secret",)
    actions = ("replace_secret",)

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

    @admin.action(description="Replace the signing secret", permissions=["change"])
    def replace_secret(self, request: HttpRequest, rows: QuerySet[Any]) -> None:
        for row in rows:
            row.sealed_secret = ""
            row.save()


def transcript_link(conversation_id: UUID | None) -> str:
    if conversation_id is None:
        return "-"
    url = reverse("admin:conversations_conversation_change", args=[conversation_id])
    return format_html('<a class="text-link" href="{}">Transcript</a>', url)
