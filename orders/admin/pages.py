"""The admin's pages for orders, shop rules and the connector."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from unfold.admin import TabularInline
from unfold.decorators import action

from chatsite.tenants.access.staff import has_role, tenants_for
from chatsite.tenants.admin.base import OpenToStaff, SecretAdmin, TenantAdmin
from chatsite.tenants.admin.guard import own_transactions
from chatsite.tenants.models import Role
from orders import store
from orders.admin.forms import OrderForm
from orders.admin.upload import UploadForm
from orders.models import Connector, Order, OrderItem, ShopRules
from orders.requests.action import rules_in_words


class ItemInline(OpenToStaff, TabularInline):
    changed_by = Role.SUPPORT
    model = OrderItem
    extra = 0
    verbose_name = "item"
    fields = ("name", "sku", "quantity", "price", "final_sale")


@admin.register(Order)
class OrderAdmin(TenantAdmin):
    changed_by = Role.SUPPORT
    form = OrderForm
    unwatched_fields = ("lookup_key", "digits")  # They are derived from the number.
    inlines = (ItemInline,)
    list_display = ("number", "customer", "status", "placed_at", "amount", "tenant")
    actions_list = ("import_file",)
    list_filter = ("tenant", "status")
    list_select_related = ("tenant", "customer")
    search_fields = ("number", "email", "=customer__external_id", "=tracking_number")
    autocomplete_fields = ("customer",)
    ordering = ("-pk",)
    fieldsets = (
        (
            None,
            {
                "fields": (
                    "tenant",
                    ("number", "status"),
                    ("customer", "email"),
                    "corrects_owner",
                    ("total", "currency"),
                    "is_copy",
                )
            },
        ),
        (
            "Delivery",
            {
                "fields": (
                    ("placed_at", "shipped_at"),
                    ("estimated_delivery", "delivered_at"),
                    ("carrier", "tracking_number"),
                    ("shipping_address", "delivery_note"),
                )
            },
        ),
    )

    def get_fieldsets(self, request: HttpRequest, obj: Order | None = None) -> Any:
        """Offer `corrects_owner` only for a stored order that this user may change."""
        if obj and self.has_change_permission(request, obj):
            return self.fieldsets
        return [
            (title, {"fields": [field for field in options["fields"] if field != "corrects_owner"]})
            for title, options in self.fieldsets
        ]

    def save_model(self, request: HttpRequest, obj: Order, form: OrderForm, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if form.leaves_its_owner:
            store.detach_requests([obj.pk])

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return has_role(request, Role.OWNER, obj)

    @admin.display(description="total")
    def amount(self, order: Order) -> str:
        return "" if order.total is None else f"{store.money(order.total)} {order.currency}"

    @own_transactions
    @action(description="Import a file", url_path="import", permissions=["add"])
    def import_file(self, request: HttpRequest) -> HttpResponse:
        given = (request.POST, request.FILES) if request.method == "POST" else ()
        form = UploadForm(tenants_for(request, self.changed_by), *given)
        outcome = form.run(write=request.POST.get("step") == "import") if form.is_valid() else {}
        context = {**self.admin_site.each_context(request), "title": "Import orders", "opts": self.opts, "form": form}
        return TemplateResponse(request, "admin/import_orders.html", context | outcome)


@admin.register(ShopRules)
class ShopRulesAdmin(TenantAdmin):
    list_display = ("tenant", "as_customers_hear_them")
    list_select_related = ("tenant",)
    fields = (
        "tenant",
        ("cancel_until", "change_address_until", "change_items_until"),
        ("return_days", "exchange_days", "return_days_from"),
        "final_sale_skus",
        ("return_fee", "restocking_percent", "exchange_fee", "fee_currency"),
        "refunds_shipping",
        "takes_requests",
    )

    def as_customers_hear_them(self, row: ShopRules) -> Any:
        return rules_in_words(row)


@admin.register(Connector)
class ConnectorAdmin(SecretAdmin):
    list_display = ("url", "tenant", "is_active")
    list_select_related = ("tenant",)
    fields = ("tenant", "url", ("is_active", "timeout_seconds"), "signing_secret")
