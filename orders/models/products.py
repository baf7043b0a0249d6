"""The tables for the catalogue."""

import random
from typing import Any

from django.core.validators import RegexValidator
from django.db import models
from django.db.models.functions import Lower

from chatsite.tenants.models import TenantOwned, changes
from orders.data.products import KEPT_DESCRIPTION, KEPT_KEYWORDS, MAX_ID, MAX_NAME, MAX_SKU
from orders.models.fields import OptionsField, amount_field, link_field


def new_revision() -> int:
    return random.getrandbits(31)


def _is_stored_with(row: models.Model, *fields: str) -> bool:
    values = {name: getattr(row, name) for name in fields}
    return bool(row.pk) and type(row)._base_manager.filter(pk=row.pk, **values).exists()


class Product(TenantOwned):
    topic = "catalogue"

    source_id = models.CharField("id", max_length=MAX_ID, help_text="The product's id in the shop's own system.")
    name = models.CharField(max_length=MAX_NAME)
    description = models.TextField(blank=True, max_length=KEPT_DESCRIPTION, help_text="Plain text.")
    keywords = models.CharField(
        max_length=KEPT_KEYWORDS, blank=True, help_text="Other words to find it by, such as its kind and brand."
    )
    url = link_field("link")
    image_url = link_field("image")
    is_listed = models.BooleanField("listed", default=True, help_text="Customers find only listed products.")
    was_dropped = models.BooleanField(default=False, editable=False)
    """It is unlisted only because a full export lacked it, and so is listed again when it comes back."""
    revision = models.IntegerField(default=new_revision, editable=False)
    """Replaced when the words that find it change, so that the search's index can ignore prices and stock."""

    class Meta:
        constraints = (models.UniqueConstraint(fields=["tenant", "source_id"], name="one_product_per_id"),)
        indexes = (
            models.Index(fields=["tenant", "is_listed", "revision"], name="product_revisions"),
            models.Index("tenant", Lower("source_id"), name="product_id_in_any_case"),
            models.Index("tenant", Lower("name"), name="product_name_in_any_case"),
        )

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.was_dropped &= not self.is_listed
        if not _is_stored_with(self, "source_id", "name", "description", "keywords", "revision"):
            self.revision = new_revision()
        super().save(*args, **kwargs)


class Variant(TenantOwned):
    """One that is no longer sold stays, unlisted, since its SKU links earlier orders to the product."""

    product = models.ForeignKey(Product, models.CASCADE, related_name="variants")
    sku = models.CharField("SKU", max_length=MAX_SKU)
    options = OptionsField(blank=True, default=dict)
    price = amount_field()
    currency = models.CharField(
        max_length=3, blank=True, validators=[RegexValidator(r"\A[A-Za-z]{3}\Z", "Write three letters, such as EUR.")]
    )
    available = models.BooleanField(default=True)
    is_listed = models.BooleanField("listed", default=True)
    position = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["tenant", "sku"], name="one_variant_per_sku"),)
        indexes = (models.Index("tenant", Lower("sku"), name="variant_sku_in_any_case"),)

    def __str__(self) -> str:
        return self.sku

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.currency = self.currency.upper()
        if self._state.adding:
            siblings = Variant._base_manager.filter(product=self.product_id)
            self.position = siblings.aggregate(last=models.Max("position", default=0))["last"]
        if _is_stored_with(self, "product_id", "sku", "options", "is_listed"):
            return super().save(*args, **kwargs)
        earlier_product = list(Variant._base_manager.filter(pk=self.pk).values_list("product", flat=True))
        super().save(*args, **kwargs)
        revise([self.product_id, *earlier_product])

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        deleted = super().delete(*args, **kwargs)
        revise([self.product_id])
        return deleted


def revise(product_pks: list[int]) -> None:
    """Have these products indexed again, after a change to their variants' SKUs or options."""
    if Product._base_manager.filter(pk__in=product_pks).update(revision=new_revision()):
        changes.announce(Product.topic)
