"""The tables for the catalogue."""

from django.db import models

from chatsite.tenants.models import TenantOwned
from orders.models.fields import OptionsField, amount_field, link_field


class Product(TenantOwned):
    source_id = models.CharField("id", max_length=200, help_text="The product's id in the shop's own system.")
    name = models.CharField(max_length=300)
    description = models.TextField(blank=True)
    url = link_field("link")
    image_url = link_field("image")
    is_listed = models.BooleanField("listed", default=True, help_text="Customers find only listed products.")

    class Meta:
        constraints = (models.UniqueConstraint(fields=["tenant", "source_id"], name="one_product_per_id"),)

    def __str__(self) -> str:
        return self.name


class Variant(TenantOwned):
    """One that is no longer sold stays, unlisted, since its SKU links earlier orders to the product."""

    product = models.ForeignKey(Product, models.CASCADE, related_name="variants")
    sku = models.CharField("SKU", max_length=100)
    options = OptionsField(blank=True, default=dict)
    price = amount_field()
    currency = models.CharField(max_length=3, blank=True)
    available = models.BooleanField(default=True)
    is_listed = models.BooleanField("listed", default=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["tenant", "sku"], name="one_variant_per_sku"),)

    def __str__(self) -> str:
        return self.sku
