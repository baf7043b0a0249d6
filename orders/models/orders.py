"""The tables for orders, their items, and customers' requests to change them."""

from collections.abc import Collection
from datetime import date
from decimal import Decimal
from typing import Any, ClassVar, Self

from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone
from django_scopes import ScopedManager

from chatsite.tenants.models import Customer, TenantOwned
from chatsite.tenants.scope import check_write
from orders import data, numbers


def validate_number(number: str) -> None:
    if not numbers.is_plausible(number):
        raise ValidationError(f"This is not an order number: {numbers.RULE}")


def validate_amount(amount: Decimal) -> None:
    if abs(amount) > data.LARGEST_AMOUNT:
        raise ValidationError(f"An amount may be at most {data.LARGEST_AMOUNT}.")


def validate_date(day: date) -> None:
    if not data.is_plausible_date(day):
        raise ValidationError(f"Give a date from {data.FIRST_YEAR} to {data.LAST_YEAR}, or leave it empty.")


def _amount(label: str | None = None) -> "models.DecimalField[Decimal | None, Decimal | None]":
    # One digit more than is accepted, since SQLite may hold an amount that was rounded up to it.
    return models.DecimalField(
        label, max_digits=15, decimal_places=3, null=True, blank=True, validators=[validate_amount]
    )


def _date(label: str | None = None) -> "models.DateField[date | None, date | None]":
    return models.DateField(label, null=True, blank=True, validators=[validate_date])


class Order(TenantOwned):
    class Status(models.TextChoices):
        AWAITING_PAYMENT = "awaiting_payment"
        PROCESSING = "processing"
        PARTIALLY_SHIPPED = "partially_shipped"
        SHIPPED = "shipped"
        DELIVERED = "delivered"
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
    placed_at = _date("placed")
    shipped_at = _date("shipped")
    estimated_delivery = _date()
    delivered_at = _date("delivered")
    carrier = models.CharField(max_length=100, blank=True)
    tracking_number = models.CharField(max_length=100, blank=True)
    total = _amount()
    currency = models.CharField(max_length=3, blank=True)
    shipping_address = models.TextField(blank=True, help_text="Never shown to the model.")
    delivery_note = models.TextField(blank=True, help_text="Typed by the customer, so never shown to the model.")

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

    def apply(self, kind: str, address: str) -> None:
        """Carry out a cancellation or a change of address on this order."""
        if kind == OrderRequest.Kind.CANCEL:
            self.status = Order.Status.CANCELLED
        elif kind == OrderRequest.Kind.ADDRESS:
            self.shipping_address = address
        self.save(update_fields=["status", "shipping_address"])

    def clean_fields(self, exclude: Collection[str] | None = None) -> None:
        self.email = self.email.lower()  # First, since that can make it longer.
        super().clean_fields(exclude)

    def clean(self) -> None:
        super().clean()
        twins = Order.objects.filter(tenant=self.tenant_id, lookup_key=numbers.lookup_key(self.number))
        if twin := twins.exclude(pk=self.pk).first():
            raise ValidationError({"number": f"This tenant already has the order {twin}."})


class OrderItem(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, related_name="items")
    name = models.CharField(max_length=300)
    sku = models.CharField("SKU", max_length=100, blank=True)
    quantity = models.PositiveIntegerField(default=1)
    price = _amount("unit price")
    final_sale = models.BooleanField(default=False)

    objects: ClassVar[models.Manager[Self]] = ScopedManager(tenant="order__tenant")

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        check_write(self.order.tenant_id)
        super().save(*args, **kwargs)


class OrderRequest(TenantOwned):
    """A confirmed action that is left for staff to carry out, or was sent to the shop's backend.

    It outlives its order, since the customer is still owed the result.
    """

    class Kind(models.TextChoices):
        CANCEL = "cancel", "Cancel"
        ADDRESS = "address", "Change the address"
        RETURN = "return", "Return"

    class Status(models.TextChoices):
        OPEN = "open"
        ACCEPTED = "accepted", "With the shop's system"
        UNKNOWN = "unknown", "Outcome unknown"
        DONE = "done"
        REJECTED = "rejected"

    order = models.ForeignKey(Order, models.SET_NULL, null=True, related_name="+")
    order_number = models.CharField(max_length=64)
    customer = models.ForeignKey(Customer, models.CASCADE, related_name="+")
    conversation_id = models.UUIDField(null=True)
    kind = models.CharField(max_length=10, choices=Kind)
    details = models.TextField(blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    created_at = models.DateTimeField("asked", default=timezone.now)
    answer_due_at = models.DateTimeField(null=True, help_text="Set while the shop's backend is being called.")
    closed_at = models.DateTimeField("closed", null=True)
    closed_by = models.CharField(max_length=150, blank=True)

    class Meta:
        verbose_name = "request"
        indexes = (models.Index(fields=["tenant", "status"], name="requests_by_status"),)

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.order_number}"

    @property
    def state(self) -> str:
        """The status, or `sending` while the backend may still answer."""
        return "sending" if self.answer_due_at and self.answer_due_at > timezone.now() else self.status
