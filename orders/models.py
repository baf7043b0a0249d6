from typing import Any, ClassVar, Self

from django.core.exceptions import ValidationError
from django.db import models
from django_scopes import ScopedManager

from chatsite.tenants.models import Customer, TenantOwned
from chatsite.tenants.scope import check_write
from orders import numbers


def validate_number(number: str) -> None:
    if not numbers.is_plausible(number):
        raise ValidationError("An order number has a digit, and otherwise only letters, spaces and # . / - _")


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
    customer = models.ForeignKey(Customer, models.CASCADE, null=True, blank=True, related_name="+")
    email = models.EmailField("e-mail address", blank=True)
    status = models.CharField(max_length=20, choices=Status, default=Status.PROCESSING)
    placed_at = models.DateField("placed")
    shipped_at = models.DateField("shipped", null=True, blank=True)
    estimated_delivery = models.DateField(null=True, blank=True)
    delivered_at = models.DateField("delivered", null=True, blank=True)
    carrier = models.CharField(max_length=100, blank=True)
    tracking_number = models.CharField(max_length=100, blank=True)
    total = models.DecimalField(max_digits=14, decimal_places=2)
    currency = models.CharField(max_length=3)
    delivery_note = models.TextField(blank=True, help_text="Typed by the customer, so never shown to the model.")

    class Meta:
        constraints = (models.UniqueConstraint(fields=["tenant", "lookup_key"], name="one_order_per_number"),)

    def __str__(self) -> str:
        return self.number

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.lookup_key = numbers.lookup_key(self.number)
        super().save(*args, **kwargs)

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
    price = models.DecimalField("unit price", max_digits=14, decimal_places=2)

    objects: ClassVar[models.Manager[Self]] = ScopedManager(tenant="order__tenant")

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        check_write(self.order.tenant_id)
        super().save(*args, **kwargs)
