"""Finding and closing the requests on an order. Call these in the tenant's scope."""

from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.core import RunContext
from orders.data import OrderData
from orders.models import Order, OrderRequest
from orders.ownership import owned_by
from orders.shops.signals import request_closed

Kind, Status = OrderRequest.Kind, OrderRequest.Status

BY_THE_SHOP = "the shop's own system"

# The requests that still affect an order: open ones, and finished returns.
# A returned item cannot be returned again, so a return still counts once it is done.
STANDING = Q(closed_at=None) | Q(kind=Kind.RETURN, status=Status.DONE)


def made_by(context: RunContext, order_number: str) -> QuerySet[OrderRequest]:
    """This person's requests on an order, whether made from their account or as a guest with the same address."""
    theirs = Q(customer=context.customer_id)
    if context.email:
        theirs |= Q(customer__email=context.email)
    return OrderRequest.objects.filter(theirs, order_number=order_number)


def locked_order_of(request: OrderRequest) -> Order | None:
    """Lock and return a request's order. If that was deleted, use the customer's order with the same number."""
    theirs = owned_by(request.customer_id, request.customer.email) & Q(number=request.order_number)
    orders = Order.objects.filter(Q(pk=request.order_id) if request.order_id else theirs, tenant=request.tenant_id)
    return orders.select_for_update().first()


def close(requests: QuerySet[OrderRequest], status: str, by: str) -> None:
    closing: dict[str, Any] = {"status": status, "closed_at": timezone.now(), "closed_by": by, "answer_due_at": None}
    requests.filter(closed_at=None).update(**closing)


def withdraw_addresses(requests: QuerySet[OrderRequest]) -> None:
    close(requests.filter(kind=Kind.ADDRESS), Status.REJECTED, "a newer address")


def is_shown_done(request: OrderRequest, order: OrderData) -> bool:
    """Whether the order, as the shop's backend now gives it, proves that an open request was carried out."""
    if request.closed_at or request.state == "sending":
        return False
    if request.kind == Kind.ADDRESS:
        return " ".join((order.shipping_address or "").split()) == request.details
    return order.status == ("cancelled" if request.kind == Kind.CANCEL else "returned")


def close_as_shown(keys: list[int]) -> None:
    """Close the requests that `is_shown_done` found during a customer's turn."""
    for request in OrderRequest.objects.filter(pk__in=keys, closed_at=None).order_by("pk").select_for_update():
        close(OrderRequest.objects.filter(pk=request.pk), Status.DONE, BY_THE_SHOP)
        request.refresh_from_db()
        request_closed.send(None, request=request, during_turn=True)
