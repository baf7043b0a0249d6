"""The table that lets an interrupted erasure find the same rows when it is run again."""

from django.db import models

from chatsite.tenants.models.accounts import Customer, TenantOwned


class ErasureNote(TenantOwned):
    """An address that a customer gave, kept from the start of their erasure until its last step."""

    customer = models.ForeignKey(Customer, models.CASCADE, related_name="+")
    address = models.TextField()

    def __str__(self) -> str:
        return f"Erasure note {self.pk}"
