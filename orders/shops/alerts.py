"""What the owner must hear of: a connector that fails, and actions whose outcome nobody knows."""

from collections.abc import Iterator
from typing import Any

from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils import timezone

from chatsite.tenants.jobs import alerts
from orders.models import Connector, OrderRequest
from orders.requests.action import kinds
from orders.wording import counted

# A backend may serve one kind of call and fail another, so each has an alert of its own.
_CONSEQUENCES = {
    "get_order": "Customers cannot look up or change an order.",
    "list_orders": "Customers cannot list their orders.",
}


def call_failed(tenant_id: int, name: str, cause: str) -> None:
    consequence = _CONSEQUENCES.get(name, "Customers cannot do that.")
    text = f"The shop connector's call {name} {cause}. {consequence} Check its URL, its secret and your backend."
    alerts.failing(tenant_id, f"connector:{name}", text, "admin:orders_connector_changelist")


def call_worked(tenant_id: int, name: str) -> None:
    alerts.working(tenant_id, f"connector:{name}")


@receiver([post_save, post_delete], sender=Connector)
def _forget_an_unused_connector(instance: Connector, signal: object, **kwargs: Any) -> None:
    if signal is post_delete or not instance.is_active:
        for name in (*_CONSEQUENCES, *(kind.tool_name for kind in kinds.values())):
            call_worked(instance.tenant_id, name)


@alerts.standing_check
def _unknown_outcomes() -> Iterator[alerts.Finding]:
    """Report the requests of unknown outcome. It reads the table, so it also finds one whose process died mid-call."""
    unknown = OrderRequest.objects.filter(status=OrderRequest.Status.UNKNOWN)
    if count := unknown.exclude(answer_due_at__gt=timezone.now()).count():
        text = (
            f"The shop connector gave no clear answer to {counted(count, 'action')} that customers confirmed. "
            "Look each up in your own system, then mark it as done or reject it under Requests."
        )
        yield alerts.Finding("requests:unknown", text, "admin:orders_orderrequest_changelist")
