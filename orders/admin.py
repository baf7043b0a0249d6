from django.contrib import admin
from unfold.admin import TabularInline

from chatsite.tenants.staff import OpenToStaff, TenantAdmin
from orders.models import Order, OrderItem


class ItemInline(OpenToStaff, TabularInline):
    model = OrderItem
    extra = 0
    verbose_name = "item"


@admin.register(Order)
class OrderAdmin(TenantAdmin):
    inlines = (ItemInline,)
    list_display = ("number", "customer", "status", "placed_at", "total", "currency", "tenant")
    list_filter = ("tenant", "status")
    list_select_related = ("tenant", "customer")
    search_fields = ("number", "email", "=customer__external_id", "=tracking_number")
    autocomplete_fields = ("customer",)
    ordering = ("-pk",)
    fieldsets = (
        (None, {"fields": ("tenant", ("number", "status"), ("customer", "email"), ("total", "currency"))}),
        (
            "Delivery",
            {
                "fields": (
                    ("placed_at", "shipped_at"),
                    ("estimated_delivery", "delivered_at"),
                    ("carrier", "tracking_number"),
                    "delivery_note",
                )
            },
        ),
    )
