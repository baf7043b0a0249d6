"""The admin's pages for orders, shop rules and the connector."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet, TextField
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.html import format_html
from unfold.decorators import action
from unfold.widgets import UnfoldAdminTextareaWidget

from chatsite.tenants.access.staff import has_role, tenants_for
from chatsite.tenants.admin.base import SecretAdmin, TenantAdmin
from chatsite.tenants.admin.guard import own_transactions
from chatsite.tenants.models import Role
from orders import store
from orders.admin.forms import OrderForm
from orders.admin.parts import ItemInline, ParcelInline, RefundInline
from orders.admin.upload import UploadForm
from orders.models import Connector, Order, ShopRules
from orders.requests.action import rules_in_words

NOBODY = "No customer can reach it"


class ReachFilter(admin.SimpleListFilter):
    """An order with neither a customer nor an address, as from a sale by phone, is nobody's in the chat."""

    title, parameter_name = "owner", "owner"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("customer", "A customer"), ("email", "Only an e-mail address"), ("nobody", NOBODY)]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Order]) -> QuerySet[Order]:
        conditions = {
            "customer": Q(customer__isnull=False),
            "email": Q(customer=None, email__gt=""),
            "nobody": Q(customer=None, email=""),
        }
        return queryset.filter(conditions.get(self.value() or "", Q()))


@admin.register(Order)
class OrderAdmin(TenantAdmin):
    changed_by = Role.SUPPORT
    form = OrderForm
    unwatched_fields = ("lookup_key", "digits")  # They are derived from the number.
    inlines = (ItemInline, ParcelInline, RefundInline)
    list_display = ("number", "owner", "status", "placed_at", "amount", "tenant")
    actions_list = ("import_file",)
    list_filter = ("tenant", "status", ReachFilter)
    list_select_related = ("tenant", "customer")
    search_fields = ("number", "email", "=customer__external_id", "=tracking_number", "=shipments__tracking_number")
    autocomplete_fields = ("customer",)
    ordering = ("-pk",)
    fieldsets = (
        (None, {"fields": ("tenant", ("number", "status", "placed_at"), ("customer", "email"), "corrects_owner")}),
        (
            "Amounts",
            {
                "fields": (
                    ("subtotal", "discount", "shipping_cost"),
                    ("tax", "shipping_tax"),
                    ("total", "currency", "payment_method"),
                )
            },
        ),
        ("Address", {"fields": ("address", ("shipping_address", "delivery_note"))}),
        (
            "Delivery",
            {
                "description": "For an order in one parcel. List several under Parcels.",
                "fields": (("shipped_at", "estimated_delivery", "delivered_at"), ("carrier", "tracking_number")),
            },
        ),
        ("Source", {"fields": ("is_copy", ("source_id", "source_updated_at"))}),
    )
    readonly_fields = ("source_id", "source_updated_at")

    def get_fieldsets(self, request: HttpRequest, obj: Order | None = None) -> Any:
        """Leave out what is no use on this page. Someone who may only read sees the address on its one line."""
        if obj and self.has_change_permission(request, obj):
            return self.fieldsets
        hidden = ("corrects_owner", "address" if obj else self.readonly_fields)
        return [
            (title, {**options, "fields": [field for field in options["fields"] if field not in hidden]})
            for title, options in self.fieldsets
        ]

    def save_model(self, request: HttpRequest, obj: Order, form: OrderForm, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if form.leaves_its_owner:
            store.detach_requests([obj.pk])

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return has_role(request, Role.OWNER, obj)

    def owner(self, order: Order) -> str:
        names = dict.fromkeys(filter(None, (str(order.customer or ""), order.email)))
        return ", ".join(names) or format_html('<span class="badge urgent">{}</span>', NOBODY)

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
    formfield_overrides = {TextField: {"widget": UnfoldAdminTextareaWidget({"rows": 3})}}  # noqa: RUF012
    list_display = ("tenant", "as_customers_hear_them")
    list_select_related = ("tenant",)
    fieldsets = (
        (None, {"fields": ("tenant",)}),
        ("Before an order ships", {"fields": (("cancel_until", "change_address_until", "change_items_until"),)}),
        (
            "Returns and exchanges",
            {
                "description": "A day ends at midnight in the shop's time zone, which is set under Tenants.",
                "fields": (("return_days", "exchange_days", "return_days_from"), "final_sale_skus"),
            },
        ),
        (
            "Fees and refunds",
            {
                "description": "The customer sees the refund or the price difference, with these, before confirming.",
                "fields": (("return_fee", "restocking_percent"), ("exchange_fee", "fee_currency"), "refunds_shipping"),
            },
        ),
        ("Anything else", {"fields": ("takes_requests",)}),
    )

    def as_customers_hear_them(self, row: ShopRules) -> Any:
        return rules_in_words(row)


@admin.register(Connector)
class ConnectorAdmin(SecretAdmin):
    list_display = ("url", "tenant", "is_active")
    list_select_related = ("tenant",)
    fields = ("tenant", "url", ("is_active", "timeout_seconds"), "signing_secret")
