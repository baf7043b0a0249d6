"""What a shop sets once: its rules, and its backend."""

from django.core.validators import MaxValueValidator, MinValueValidator, URLValidator
from django.db import models

from chatsite.tenants.addresses import validate_reachable
from chatsite.tenants.models import TenantOwned
from chatsite.tenants.models.secrets import SigningSecret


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
    return_days = models.PositiveSmallIntegerField(
        "days to start a return",
        default=30,
        validators=[MaxValueValidator(3650)],
        help_text="From delivery. 0 for no returns.",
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
        help_text="One to a line; * stands for anything, as in SALE-*. These cannot be returned, "
        "nor can items marked as final sale on an order.",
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
