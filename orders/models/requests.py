"""The table of what customers have asked for and confirmed."""

import msgspec
from django.db import models
from django.utils import timezone

from chatsite.tenants.models import Customer, TenantOwned
from orders.data import AskedItem
from orders.models.orders import Order


class OrderRequest(TenantOwned):
    """A confirmed action that is left for staff to carry out, or was sent to the shop's backend.

    It outlives its order, since the customer is still owed the result.
    """

    BY_THE_SHOP = "the shop's own system"
    """`closed_by`, if the shop's backend answered that it was done or its order showed so."""

    class Status(models.TextChoices):
        OPEN = "open"
        ACCEPTED = "accepted", "With the shop's system"
        UNKNOWN = "unknown", "Outcome unknown"
        DONE = "done"
        REJECTED = "rejected"
        REPLACED = "replaced", "Replaced by a newer one"

    order = models.ForeignKey(Order, models.SET_NULL, null=True, related_name="+")
    order_number = models.CharField(max_length=64, blank=True)
    order_status = models.CharField(max_length=20, blank=True)
    """The order's status when this was asked, if that is known."""
    customer = models.ForeignKey(Customer, models.CASCADE, related_name="+")
    conversation_id = models.UUIDField(null=True)
    call_id = models.CharField(max_length=9, blank=True)
    """The tool call that the customer confirmed."""
    language = models.CharField(max_length=35, default="en", db_default="en")
    """The customer's. They are told of its ending in it, if their conversation is gone by then."""
    kind = models.CharField(max_length=30)
    data = models.JSONField(default=dict)
    """The fields of the action that `kind` names. `orders.requests.action.action_of` reads them."""
    details = models.TextField(blank=True)
    """The same in words, for staff to read and search."""
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    created_at = models.DateTimeField("asked", default=timezone.now)
    answer_due_at = models.DateTimeField(null=True, help_text="Set while the shop's backend is being called.")
    announced_at = models.DateTimeField(null=True, help_text="When staff were mailed about it.")
    closed_at = models.DateTimeField("closed", null=True)
    closed_by = models.CharField(max_length=150, blank=True)
    answer = models.TextField("message to the customer", max_length=1000, blank=True)

    class Meta:
        verbose_name = "request"
        indexes = (
            models.Index(fields=["tenant", "status"], name="requests_by_status"),
            models.Index(fields=["tenant", "announced_at"], name="requests_by_announcement"),
        )

    def __str__(self) -> str:
        return f"{self.kind.replace('_', ' ').capitalize()} {self.order_number}".strip()

    @property
    def items(self) -> list[AskedItem]:
        return msgspec.convert(self.data.get("items", []), list[AskedItem])

    @property
    def state(self) -> str:
        """The status, or `sending` while the backend may still answer."""
        return "sending" if self.answer_due_at and self.answer_due_at > timezone.now() else self.status
