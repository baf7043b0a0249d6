"""The admin's pages for orders, customers' requests, shop rules and the connector."""

from functools import partial
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from unfold.admin import TabularInline
from unfold.decorators import action, display

from chatsite.tenants.access.staff import has_role, tenants_for
from chatsite.tenants.admin.base import OpenToStaff, RecordAdmin, SecretAdmin, TenantAdmin, transcript_link
from chatsite.tenants.admin.guard import in_steps, own_transactions
from chatsite.tenants.models import Role
from chatsite.tenants.storage import batches, locks
from orders import store
from orders.admin.forms import OrderForm
from orders.admin.upload import UploadForm
from orders.models import Connector, Order, OrderItem, OrderRequest, ShopRules
from orders.requests import records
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


@admin.register(OrderRequest)
class OrderRequestAdmin(RecordAdmin):
    list_display = ("created_at", "kind", "order_number", "details", "customer", "state", "closed_by", "conversation")
    list_filter = ("tenant", "status", "kind")
    list_select_related = ("customer",)
    search_fields = ("order_number", "=customer__external_id")
    ordering = ("-id",)
    fields = (("kind", "order_number", "customer"), "details", ("state", "closed_by", "conversation"))
    actions = ("mark_done", "reject")

    @display(
        description="status",
        label={"open": "warning", "sending": "info", "accepted": "info", "unknown": "danger", "done": "success"},
    )
    def state(self, row: OrderRequest) -> tuple[str, str]:
        return row.state, "Being sent" if row.state == "sending" else row.get_status_display()

    def conversation(self, row: OrderRequest) -> str:
        return transcript_link(row.conversation_id)

    @in_steps
    @admin.action(description="Mark as done in the shop's own system", permissions=["work"])
    def mark_done(self, request: HttpRequest, rows: QuerySet[OrderRequest]) -> None:
        self._close(request, rows, OrderRequest.Status.DONE)

    @in_steps
    @admin.action(description="Reject", permissions=["work"])
    def reject(self, request: HttpRequest, rows: QuerySet[OrderRequest]) -> None:
        self._close(request, rows, OrderRequest.Status.REJECTED)

    def lock_rows(self, rows: QuerySet[OrderRequest]) -> None:
        """Lock the orders before their requests, in the same order as a customer's action does."""
        for tenant_id in sorted(set(rows.values_list("tenant", flat=True))):
            locks.take_turns("orders", tenant_id)
        list(Order.objects.filter(pk__in=rows.values("order")).order_by("pk").select_for_update().values_list("pk"))
        super().lock_rows(rows)

    def _close(self, request: HttpRequest, rows: QuerySet[OrderRequest], status: str) -> None:
        waiting = list(rows.filter(closed_at=None).order_by("pk"))
        if any(row.state == "sending" for row in waiting):
            messages.error(request, "Nothing was closed: the shop's system is still being asked. Wait a moment.")
            return
        closed = sum(
            batches.step(partial(self._close_one, row.pk, status, request.user.get_username())) for row in waiting
        )
        messages.success(request, f"Requests closed: {closed}.")

    def _close_one(self, pk: int, status: str, by: str) -> bool:
        still_open = OrderRequest.objects.filter(pk=pk, closed_at=None)
        self.lock_rows(still_open)
        if (row := still_open.first()) is None:
            return False
        records.close_by_staff(row, status, by)
        return True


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
