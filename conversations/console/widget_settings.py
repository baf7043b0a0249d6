"""The admin's page for the widget's settings."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from unfold.widgets import UnfoldAdminColorInputWidget

from chatsite.tenants.admin.base import TenantAdmin
from chatsite.tenants.models import Storefront
from chatsite.web.site import site_url


@admin.register(Storefront)
class StorefrontAdmin(TenantAdmin):
    list_display = ("tenant", "allowed_origins", "allows_guests")
    list_select_related = ("tenant",)
    change_form_outer_after_template = "admin/widget.html"
    fieldsets = (
        (None, {"fields": ("tenant", ("allowed_origins", "suggestions"), ("greeting", "colour"))}),
        ("Guests", {"fields": ("allows_guests", ("guest_limit", "all_guests_limit"))}),
        ("Wording", {"fields": ("wording",), "classes": ("collapse",)}),
    )

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "colour":
            kwargs["widget"] = UnfoldAdminColorInputWidget
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        field.widget.attrs.update({"rows": 3} if "rows" in field.widget.attrs else {})
        return field

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        return super().render_change_form(request, context | {"origin": site_url(request=request)}, *args, **kwargs)
