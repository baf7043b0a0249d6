"""What a shop sets once: its rules, and its backend."""

from decimal import Decimal

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator, URLValidator
from django.db import models

from chatsite.tenants.addresses import validate_reachable
from chatsite.tenants.models import TenantOwned
from chatsite.tenants.models.secrets import SigningSecret


def _fee(label: str, help_text: str) -> "models.DecimalField[Decimal, Decimal]":
    return models.DecimalField(
        label, max_digits=9, decimal_places=2, default=0, validators=[MinValueValidator(0)], help_text=help_text
    )


class ShopRules(TenantOwned):
    topic = "settings"

    class Until(models.TextChoices):
        SHIPPED = "shipped", "Until it ships"
        PAID = "paid", "Until it is paid"
        NEVER = "never", "Never"

    class Start(models.TextChoices):
        ESTIMATED = "estimated_delivery", "The estimated delivery date"
        SHIPPED = "shipped_at", "The shipping date"
        PLACED = "placed_at", "The order date"

    cancel_until = models.CharField("an order can be cancelled", max_length=10, choices=Until, default=Until.SHIPPED)
    change_address_until = models.CharField(
        "its address can be changed", max_length=10, choices=Until, default=Until.SHIPPED
    )
    change_items_until = models.CharField(
        "its items can be changed", max_length=10, choices=Until, default=Until.SHIPPED
    )
    return_days = models.PositiveSmallIntegerField(
        "days to start a return",
        default=30,
        validators=[MaxValueValidator(3650)],
        help_text="From delivery. 0 for no returns.",
    )
    exchange_days = models.PositiveSmallIntegerField(
        "days to start an exchange",
        null=True,
        blank=True,
        validators=[MaxValueValidator(3650)],
        help_text="Empty for the same as a return. 0 for no exchanges.",
    )
    return_days_from = models.CharField(
        "if delivery is unknown, count from",
        max_length=20,
        choices=Start,
        default=Start.SHIPPED,
        help_text="If the order lacks that date too, the next one in this list.",
    )
    final_sale_skus = models.TextField(
        "final-sale SKUs",
        blank=True,
        help_text="Separated by commas or line breaks; * stands for anything, as in SALE-*. These cannot be returned "
        "or exchanged, nor can items marked as final sale on an order.",
    )
    return_fee = _fee("fee for a return", "Taken off each refund, as for a return label.")
    restocking_percent = models.PositiveSmallIntegerField(
        "restocking fee, in percent",
        default=0,
        validators=[MaxValueValidator(100)],
        help_text="Of the returned items' price. It is taken off the refund too.",
    )
    exchange_fee = _fee("fee for an exchange", "Added to the price difference.")
    fee_currency = models.CharField(
        "currency of the fees",
        max_length=3,
        blank=True,
        validators=[RegexValidator(r"\A[A-Z]{3}\Z", "Write three capital letters, such as EUR.")],
        help_text="Empty if all your orders are in one currency.",
    )
    refunds_shipping = models.BooleanField("shipping is refunded when a whole order is returned", default=False)
    takes_requests = models.BooleanField(
        "the agent can pass other requests to staff",
        default=True,
        help_text="Such as an invoice, a complaint or a missing parcel. They are listed under Requests.",
    )

    class Meta:
        verbose_name = verbose_name_plural = "shop rules"
        constraints = (models.UniqueConstraint(fields=["tenant"], name="one_set_of_rules"),)

    def __str__(self) -> str:
        return f"Rules of {self.tenant}"


class Connector(SigningSecret, TenantOwned):
    topic = "settings"

    url = models.CharField("URL", max_length=500, validators=[URLValidator(["http", "https"]), validate_reachable])
    is_active = models.BooleanField("in use", default=True, help_text="While it is, imported orders are not read.")
    timeout_seconds = models.PositiveSmallIntegerField(
        default=8, validators=[MinValueValidator(1), MaxValueValidator(30)]
    )

    class Meta:
        verbose_name = "shop connector"
        constraints = (models.UniqueConstraint(fields=["tenant"], name="one_connector"),)

    def __str__(self) -> str:
        return self.url
