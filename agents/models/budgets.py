"""The tables for a tenant's spending caps, and for the running sums that are checked against them."""

from decimal import Decimal
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models, transaction

from chatsite.tenants.models import Tenant, TenantOwned


def _dollars(label: str) -> "models.DecimalField[Decimal | None, Decimal | None]":
    return models.DecimalField(
        f"US dollars {label}", max_digits=14, decimal_places=6, null=True, blank=True, validators=[MinValueValidator(0)]
    )


def _tokens(label: str) -> "models.PositiveBigIntegerField[int | None, int | None]":
    return models.PositiveBigIntegerField(
        f"tokens {label}", null=True, blank=True, validators=[MaxValueValidator(10**15)]
    )


class Budget(TenantOwned):
    """Hard caps. An empty one does not apply."""

    topic = "settings"

    shop_day_dollars = _dollars("a day")
    shop_month_dollars = _dollars("a month")
    shop_day_tokens = _tokens("a day")
    shop_month_tokens = _tokens("a month")
    customer_day_dollars = _dollars("a day")
    customer_month_dollars = _dollars("a month")
    customer_day_tokens = _tokens("a day")
    customer_month_tokens = _tokens("a month")

    class Meta:
        constraints = (models.UniqueConstraint(fields=["tenant"], name="one_budget"),)

    def __str__(self) -> str:
        return f"Budget of {self.tenant}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        with transaction.atomic():
            super().save(*args, **kwargs)
            # What had no cap was not counted, so the counts start again from the ledger.
            Spend.objects.filter(tenant=self.tenant_id).delete()

    def caps(self, payer: str, period: str) -> tuple[int | None, int | None]:
        """The caps for a payer ("shop" or "customer") and period, in millionths of a dollar and in tokens."""
        dollars = getattr(self, f"{payer}_{period}_dollars")
        return None if dollars is None else int(dollars * 10**6), getattr(self, f"{payer}_{period}_tokens")


class Spend(TenantOwned):
    """The ledger's sum for one cap, with what is set aside for calls under way."""

    SHOP = 0

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="sums", db_index=False)
    payer = models.BigIntegerField(help_text="A customer's row, or 0 for the whole shop.")
    period = models.CharField(max_length=5)
    starts_on = models.DateField()
    microdollars = models.BigIntegerField()
    tokens = models.BigIntegerField()
    warned_at_percent = models.PositiveSmallIntegerField(default=0)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["tenant", "payer", "period", "starts_on"], name="one_sum"),)

    def __str__(self) -> str:
        return f"{self.period} from {self.starts_on}"
