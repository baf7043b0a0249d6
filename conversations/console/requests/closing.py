"""Closing requests from the admin, under the locks that a customer's action takes."""

from typing import Any

from django import forms
from django.db.models import QuerySet

from chatsite.lib import cards
from chatsite.tenants.admin.guard import submissions
from chatsite.tenants.scope import tenant_scope
from chatsite.tenants.storage import locks
from conversations.known_numbers import known_numbers
from orders.models import Order, OrderRequest
from orders.requests import records
from orders.requests.action import kinds
from orders.requests.developments import Review

Status = OrderRequest.Status

MAX_MESSAGE = 1000


class _Message(forms.CharField):
    def to_python(self, value: Any) -> str:
        """A browser sends a line break as two characters, but counts it as one."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(choices=[(Status.DONE.value, "Done"), (Status.REJECTED.value, "Reject")])
    answer = _Message(required=False, max_length=MAX_MESSAGE)

    def clean(self) -> None:
        if self.cleaned_data.get("decision") == Status.REJECTED and self.cleaned_data.get("answer") == "":
            self.add_error("answer", "Tell the customer why this is rejected.")


def what_is_shown(rows: list[OrderRequest], reviews: dict[int, Review]) -> str:
    """A digest of what a decision rests on. Some of that is in the order and the catalogue, which no stamp covers."""
    return submissions.digest([(row.pk, row.state, list(reviews[row.pk].warnings)) for row in rows])


def why_not_closable(row: OrderRequest) -> str:
    if row.closed_at:
        by = f" by {row.closed_by}" if row.closed_by else ""
        return f"It has been closed{by} already, as “{row.get_status_display()}”."
    if row.state == "sending":
        return "The shop's system is still being asked. Wait a moment."
    return "" if row.kind in kinds else f"The app that defines “{row.kind}” requests is not installed."


def lock_orders_of(rows: QuerySet[OrderRequest]) -> None:
    for tenant_id in sorted(set(rows.values_list("tenant", flat=True))):
        locks.take_turns("orders", tenant_id)
    list(Order.objects.filter(pk__in=rows.values("order")).order_by("pk").select_for_update().values_list("pk"))


def close(row: OrderRequest, status: str, by: str, answer: str) -> None:
    """Close a request that is locked and closable."""
    with tenant_scope(row.tenant_id):
        answer = cards.mask_cards(answer, lambda: known_numbers(row.customer, row.conversation_id))
        records.close_by_staff(row, status, by, answer)
