"""The tables for orders, and their items, parcels and refunds."""

from collections.abc import Collection
from typing import Any, ClassVar, Self

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models
from django_scopes import ScopedManager

from chatsite.tenants.models import Customer, TenantOwned
from chatsite.tenants.scope import check_write
from orders import numbers
from orders.models.fields import OptionsField, amount_field, date_field, link_field, validate_amount


def validate_number(number: str) -> None:
    if not numbers.is_plausible(number):
        raise ValidationError(f"This is not an order number: {numbers.RULE}")


class Order(TenantOwned):
    class Status(models.TextChoices):
        AWAITING_PAYMENT = "awaiting_payment"
        PROCESSING = "processing"
        PARTIALLY_SHIPPED = "partially_shipped"
        SHIPPED = "shipped"
        DELIVERED = "delivered"
        COMPLETED = "completed", "Completed, with nothing to ship"
        CANCELLED = "cancelled"
        RETURNED = "returned"
        REFUNDED = "refunded"

    number = models.CharField(max_length=64, validators=[validate_number])
    lookup_key = models.CharField(max_length=128, editable=False)
    digits = models.CharField(max_length=64, editable=False)
    is_copy = models.BooleanField(
        "a copy", default=False, help_text="The shop's own system has the original, so a change becomes a request."
    )
    customer = models.ForeignKey(Customer, models.CASCADE, null=True, blank=True, related_name="+")
    email = models.EmailField(
        "e-mail address", blank=True, help_text="With no customer, the order belongs to whoever has verified this."
    )
    status = models.CharField(max_length=20, choices=Status, default=Status.PROCESSING)
    placed_at = date_field("placed")
    shipped_at = date_field("shipped")
    estimated_delivery = date_field()
    delivered_at = date_field("delivered")
    carrier = models.CharField(max_length=100, blank=True)
    tracking_number = models.CharField(max_length=100, blank=True)
    subtotal = amount_field()
    shipping_cost = amount_field("shipping")
    tax = amount_field()
    shipping_tax = amount_field("of which on shipping")
    discount = amount_field()
    total = amount_field()
    currency = models.CharField(max_length=3, blank=True)
    payment_method = models.CharField(max_length=100, blank=True, help_text="A label, such as Visa ending 4242.")
    address = models.JSONField(null=True, blank=True)
    shipping_address = models.TextField(blank=True, help_text="The address on one line. Never shown to the model.")
    delivery_note = models.TextField(blank=True, help_text="Typed by the customer, so never shown to the model.")
    source_id = models.CharField("id in the shop's system", max_length=200, blank=True)
    source_updated_at = models.DateTimeField("changed in the shop's system", null=True, blank=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["tenant", "lookup_key"], name="one_order_per_number"),)
        indexes = (
            models.Index(fields=["tenant", "digits"], name="orders_by_digits"),
            models.Index(fields=["tenant", "email"], name="orders_by_email"),
            models.Index(fields=["tenant", "id"], name="orders_by_tenant"),
        )

    def __str__(self) -> str:
        return self.number

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.lookup_key, self.digits = numbers.lookup_key(self.number), numbers.digits(self.number)
        self.email = self.email.lower()
        super().save(*args, **kwargs)

    def clean_fields(self, exclude: Collection[str] | None = None) -> None:
        self.email = self.email.lower()  # First, since that can make it longer.
        # An import takes an address as the shop has it, and that must not keep the order from being edited.
        if self.pk and Order.objects.filter(pk=self.pk, email=self.email).exists():
            exclude = {*(exclude or ()), "email"}
        super().clean_fields(exclude)

    def clean(self) -> None:
        super().clean()
        twins = Order.objects.filter(tenant=self.tenant_id, lookup_key=numbers.lookup_key(self.number))
        if twin := twins.exclude(pk=self.pk).first():
            raise ValidationError({"number": f"This tenant already has the order {twin}."})


class OrderPart(models.Model):
    """A row that belongs to an order, and through it to a tenant."""

    order: Any

    objects: ClassVar[models.Manager[Self]] = ScopedManager(tenant="order__tenant")

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        check_write(self.order.tenant_id)
        super().save(*args, **kwargs)


class OrderItem(OrderPart):
    order = models.ForeignKey(Order, models.CASCADE, related_name="items")
    name = models.CharField(max_length=300)
    sku = models.CharField("SKU", max_length=100, blank=True)
    options = OptionsField(blank=True, default=dict)
    quantity = models.PositiveIntegerField(default=1)
    price = amount_field("unit price")
    discount = amount_field("discount on the line")
    final_sale = models.BooleanField(default=False)
    requires_shipping = models.BooleanField(default=True)
    shipped_quantity = models.PositiveIntegerField("shipped", null=True, blank=True)
    refunded_quantity = models.PositiveIntegerField("refunded", null=True, blank=True)
    returned_quantity = models.PositiveIntegerField("returned", null=True, blank=True)

    def __str__(self) -> str:
        return self.name


class Shipment(OrderPart):
    """A parcel. An order that has none of these may describe its one parcel in its own fields."""

    order = models.ForeignKey(Order, models.CASCADE, related_name="shipments")
    carrier = models.CharField(max_length=100, blank=True)
    tracking_number = models.CharField(max_length=100, blank=True)
    tracking_url = link_field("tracking link")
    shipped_at = date_field("shipped")
    estimated_delivery = date_field()
    delivered_at = date_field("delivered")
    items = models.JSONField(blank=True, default=list)
    """Each is an `orders.data.Units`."""

    class Meta:
        verbose_name = "parcel"

    def __str__(self) -> str:
        return f"{self.carrier} {self.tracking_number}".strip() or "Parcel"


class Refund(OrderPart):
    order = models.ForeignKey(Order, models.CASCADE, related_name="refunds")
    amount = models.DecimalField(max_digits=15, decimal_places=3, validators=[validate_amount, MinValueValidator(0)])
    refunded_at = date_field("refunded")
    items = models.JSONField(blank=True, default=list)
    """Each is an `orders.data.Units`."""

    def __str__(self) -> str:
        return f"Refund of {self.amount:.2f}"
