from typing import Any

from django.contrib import admin, messages
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from unfold.admin import ModelAdmin, TabularInline
from unfold.decorators import display
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm

from chatsite.tenants.models import ApiKey, Customer, Membership, Tenant
from chatsite.tenants.staff import TenantAdmin, is_operator

admin.site.unregister([User, Group])


class MembershipInline(TabularInline):
    model = Membership
    extra = 1
    verbose_name = "tenant"
    verbose_name_plural = "Tenants that this user works for"


@admin.register(User)
class StaffAdmin(auth_admin.UserAdmin[User], ModelAdmin):
    """Users span tenants, so only the operator manages them."""

    form, add_form, change_password_form = UserChangeForm, UserCreationForm, AdminPasswordChangeForm
    inlines = (MembershipInline,)
    list_display = ("username", "email", "is_active", "is_superuser")
    list_filter = ("is_active", "is_superuser")
    fieldsets = ((None, {"fields": ("username", "password", "email", "is_active", "is_superuser")}),)

    def has_module_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return is_operator(request)

    has_view_permission = has_add_permission = has_change_permission = has_delete_permission = has_module_permission

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = True
        super().save_model(request, obj, form, change)


@admin.register(Tenant)
class TenantSettingsAdmin(TenantAdmin):
    list_display = ("name", "slug", "is_active", "created_at")
    search_fields = ("name", "slug")
    fields = ("name", "slug", "is_active", "is_demo", "host_name", "rate_limit", "token_limit")

    def get_readonly_fields(self, request: HttpRequest, obj: Tenant | None = None) -> tuple[str, ...]:
        # The limits bound what a tenant can spend of the operator's model.
        return (
            () if is_operator(request) else ("slug", "is_active", "is_demo", "host_name", "rate_limit", "token_limit")
        )

    def has_add_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return is_operator(request)

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False  # It would take the audit log with it. A tenant is made inactive instead.


@admin.register(Customer)
class CustomerAdmin(TenantAdmin):
    list_display = ("external_id", "email", "tenant", "is_active", "created_at")
    list_filter = ("tenant", "is_active")
    search_fields = ("external_id", "email")
    ordering = ("-pk",)

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Customer, form: Any, change: bool) -> None:
        obj.email = obj.email.lower()
        super().save_model(request, obj, form, change)


@admin.register(ApiKey)
class ApiKeyAdmin(TenantAdmin):
    list_display = ("__str__", "label", "kind_name", "customer", "tenant", "created_at", "state")
    list_filter = ("tenant", "kind")
    list_select_related = ("tenant", "customer")
    search_fields = ("hint", "label", "customer__external_id")
    autocomplete_fields = ("customer",)
    actions = ("revoke",)

    def get_readonly_fields(self, request: HttpRequest, obj: ApiKey | None = None) -> tuple[str, ...]:
        return ("tenant", "kind", "customer", "hint", "created_at", "revoked_at") if obj else ()

    def save_model(self, request: HttpRequest, obj: ApiKey, form: Any, change: bool) -> None:
        if not change:
            vars(request)["new_secret"] = obj.generate_secret()
        super().save_model(request, obj, form, change)

    def response_add(self, request: HttpRequest, obj: ApiKey, post_url_continue: str | None = None) -> HttpResponse:
        # A page of its own: a flash message would put the secret in a cookie.
        context = {**self.admin_site.each_context(request), "title": "New API key", "opts": self.opts}
        response = TemplateResponse(request, "admin/new_key.html", {**context, "secret": vars(request)["new_secret"]})
        add_never_cache_headers(response)
        return response

    @display(description="kind", ordering="kind")
    def kind_name(self, key: ApiKey) -> str:
        return key.kind.title()

    @display(description="state", label={"Active": "success", "Revoked": "danger"})
    def state(self, key: ApiKey) -> str:
        return "Revoked" if key.revoked_at else "Active"

    @admin.action(description="Revoke the selected keys", permissions=["change"])
    def revoke(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> None:
        for key in (active := list(keys.filter(revoked_at=None))):
            key.revoked_at = timezone.now()
            key.save()
        messages.success(request, f"Keys revoked: {len(active)}.")
