"""The admin's pages for tenants, customers, API keys and customer sign-in."""

import functools
from datetime import timedelta
from typing import Any
from zoneinfo import available_timezones

from django.contrib import admin, messages
from django.db import DatabaseError
from django.db.models import Model, QuerySet
from django.forms import ChoiceField, ModelForm
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from unfold.decorators import action, display
from unfold.widgets import UnfoldAdminSelectWidget

from chatsite.tenants import privacy
from chatsite.tenants.access.staff import is_operator
from chatsite.tenants.admin.base import SecretAdmin, TenantAdmin
from chatsite.tenants.admin.guard import ignores_changes, own_transactions, submissions
from chatsite.tenants.models import ApiKey, Customer, Role, Submission, Tenant, TokenIssuer
from chatsite.web.problems import Problem

SHOWN_AGAIN_FOR = timedelta(minutes=10)

_REGIONS = ("Africa", "America", "Antarctica", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific")


@functools.cache
def _time_zones() -> dict[str, str]:
    places = sorted(name for name in available_timezones() if name.partition("/")[0] in _REGIONS)
    return {"UTC": "Not chosen yet (UTC)", "Etc/UTC": "UTC"} | {name: name.replace("_", " ") for name in places}


class TenantForm(ModelForm[Tenant]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if typed := self.fields.get("time_zone"):
            # The stored zone may have an older name, such as US/Eastern.
            zones = {self.instance.time_zone: self.instance.time_zone} | _time_zones()
            self.fields["time_zone"] = ChoiceField(
                choices=zones, help_text=typed.help_text, widget=UnfoldAdminSelectWidget
            )


@admin.register(Tenant)
class TenantSettingsAdmin(TenantAdmin):
    form = TenantForm
    list_display = ("name", "slug", "time_zone", "is_active", "created_at")
    search_fields = ("name", "slug")
    fields = (
        *("name", "time_zone", "slug", "is_active", "is_demo", "host_name"),
        *("rate_limit", "token_limit", "retention_days"),
    )

    def get_readonly_fields(self, request: HttpRequest, obj: Tenant | None = None) -> tuple[str, ...]:
        # The limits bound what a tenant can spend of the operator's model.
        return (
            () if is_operator(request) else ("slug", "is_active", "is_demo", "host_name", "rate_limit", "token_limit")
        )

    def has_add_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return is_operator(request)

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False  # It would take the audit log with it. A tenant is made inactive instead.


class CustomerForm(ModelForm[Customer]):
    def clean_email(self) -> str:
        """Lower-case the address. The model checks its length afterwards, since lower case can make text longer."""
        return str(self.cleaned_data["email"]).lower()


@admin.register(Customer)
class CustomerAdmin(TenantAdmin):
    form = CustomerForm
    list_display = ("external_id", "email", "tenant", "is_active", "created_at")
    list_filter = ("tenant", "is_active", "is_guest")
    list_select_related = ("tenant",)
    search_fields = ("external_id", "email")
    ordering = ("-pk",)
    actions_detail = ("export_data", "erase_data")

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    @action(description="Export their data", url_path="export", permissions=["privacy"])
    def export_data(self, request: HttpRequest, object_id: str) -> HttpResponse:
        customers = self._identities(request, object_id)
        if "download" not in request.GET and (left := privacy.left_out(customers, of_export=True)):
            return self._page(request, "Export", "admin/export.html", left=left)
        document = privacy.export(customers)
        headers = {"Content-Disposition": f'attachment; filename="customer-{int(object_id)}.json"'}
        return JsonResponse(document, headers=headers, json_dumps_params={"indent": 2, "ensure_ascii": False})

    @own_transactions
    @action(description="Erase", url_path="erase", permissions=["privacy"])
    def erase_data(self, request: HttpRequest, object_id: str) -> HttpResponse:
        customers = self._identities(request, object_id)
        if request.method != "POST":
            left = privacy.left_out(customers)
            return self._page(request, "Erase", "admin/erase.html", customers=customers, left=left)
        try:
            left = privacy.erase(customers).left
        except Problem as problem:
            messages.error(request, f"The erasure is not complete. {problem.detail}")
        except DatabaseError:
            messages.error(request, "The erasure is not complete, since the database failed. Erase them again.")
        else:
            self.log_deletions(request, customers[:1])
            if left:  # A page of its own: a flash message would put the addresses in a cookie.
                return self._page(request, "Erase", "admin/erased.html", customers=customers, left=left)
            messages.success(request, "The customer has been erased.")
        return redirect("admin:tenants_customer_changelist")

    def _page(self, request: HttpRequest, title: str, template: str, **context: Any) -> HttpResponse:
        shared = {**self.admin_site.each_context(request), "title": title, "opts": self.opts}
        return TemplateResponse(request, template, shared | context)

    def has_privacy_permission(self, request: HttpRequest, object_id: str | None = None) -> bool:
        return self.has_work_permission(request, self.get_object(request, object_id) if object_id else None)

    def _identities(self, request: HttpRequest, object_id: str) -> list[Customer]:
        if (customer := self.get_object(request, object_id)) is None:
            raise Http404
        return privacy.identities(customer.tenant, customer.external_id)


@admin.register(ApiKey)
class ApiKeyAdmin(TenantAdmin):
    seen_by = Role.OWNER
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
            vars(request)["new_secret"] = self._give_secret(request, obj)
        super().save_model(request, obj, form, change)

    def response_add(self, request: HttpRequest, obj: ApiKey, post_url_continue: str | None = None) -> HttpResponse:
        # A page of its own: a flash message would put the secret in a cookie.
        context = {**self.admin_site.each_context(request), "title": "New API key", "opts": self.opts}
        response = TemplateResponse(request, "admin/new_key.html", {**context, "secret": vars(request)["new_secret"]})
        add_never_cache_headers(response)
        return response

    def response_repeat(self, request: HttpRequest, row: Any, first: Submission) -> HttpResponse:
        """Show the new secret again, since after a double click or a lost response nobody has seen it."""
        if row and first.added_id and not row.revoked_at:
            secret = vars(request)["new_secret"] = self._give_secret(request, ApiKey())
            if row.digest == ApiKey.digest_of(secret) and row.created_at > timezone.now() - SHOWN_AGAIN_FOR:
                return self.response_add(request, row)
            messages.warning(request, "If you did not get this key's secret, revoke the key and add another.")
        return super().response_repeat(request, row, first)

    def _give_secret(self, request: HttpRequest, key: ApiKey) -> str:
        """Derive the key's secret from the form's random nonce, which only the browser keeps."""
        nonce = self.form_nonce(request)
        return key.generate_secret(submissions.digest("API key", nonce) if nonce else "")

    @display(description="kind", ordering="kind")
    def kind_name(self, key: ApiKey) -> str:
        return key.kind.title()

    @display(description="state", label={"Active": "success", "Revoked": "danger"})
    def state(self, key: ApiKey) -> str:
        return "Revoked" if key.revoked_at else "Active"

    @ignores_changes
    @admin.action(description="Revoke the selected keys", permissions=["change"])
    def revoke(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> None:
        for key in (active := list(keys.filter(revoked_at=None))):
            key.revoked_at = timezone.now()
            key.save()
        messages.success(request, f"Keys revoked: {len(active)}.")


@admin.register(TokenIssuer)
class TokenIssuerAdmin(SecretAdmin):
    list_display = ("tenant", "jwks_url", "earlier_secret_ends_at")
    list_select_related = ("tenant",)
    fields = ("tenant", "signing_secret", "jwks_url")
    actions = ("rotate_secret", "replace_secret")

    @admin.action(description="Rotate the secret, accepting the earlier one for 24 hours", permissions=["change"])
    def rotate_secret(self, request: HttpRequest, issuers: QuerySet[TokenIssuer]) -> None:
        for issuer in issuers:
            issuer.rotate()
            messages.success(request, f"{issuer}: the secret is rotated. Open it to copy the new one.")
