"""Opening, finding and closing requests. Call these in the tenant's scope, and those that write in a transaction."""

from typing import Any

import msgspec
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.core import RunContext
from orders import rules, store
from orders.calculations.situation import Situation
from orders.data import OrderData
from orders.models import Order, OrderRequest
from orders.ownership import owned_by
from orders.requests.action import Action, action_of
from orders.requests.signals import request_closed, request_opened

Status = OrderRequest.Status

BY_THE_SHOP = "the shop's own system"


def record(context: RunContext, action: Action, order_number: str, **fields: Any) -> OrderRequest:
    """Store a confirmed action. Unless `fields` give another status, it is left for staff."""
    request = OrderRequest.objects.create(
        tenant_id=context.tenant_id,
        customer_id=context.customer_id,
        conversation_id=context.conversation_id,
        call_id=context.call_id,
        order_number=order_number,
        kind=action.kind,
        data=msgspec.to_builtins(action),
        details=action.details,
        **fields,
    )
    if request.status == Status.OPEN:
        request_opened.send(None, request=request)
    return request


def made_by(context: RunContext) -> QuerySet[OrderRequest]:
    """This person's requests, whether made from their account or as a guest with the same address."""
    theirs = Q(customer=context.customer_id)
    if context.email:
        theirs |= Q(customer__email=context.email)
    return OrderRequest.objects.filter(theirs).order_by("pk")


def on_stored_order(order_id: Any, number: Any, customer_id: Any) -> QuerySet[OrderRequest]:
    """The requests on an order. One without an order row, as after a connector or a re-import, matches by number."""
    return OrderRequest.objects.filter(Q(order=order_id) | Q(order=None, order_number=number, customer=customer_id))


def stored_order_of(request: OrderRequest) -> QuerySet[Order]:
    """A request's order, if it is stored. If that was deleted, the customer's order with the same number."""
    theirs = owned_by(request.customer_id, request.customer.email) & Q(number=request.order_number)
    return Order.objects.filter(Q(pk=request.order_id) if request.order_id else theirs, tenant=request.tenant_id)


def situation_of(order: Order, customer_id: int) -> Situation:
    """The situation of a stored order, read afresh. It does not say which items can be swapped."""
    requests = on_stored_order(order.pk, order.number, customer_id).filter(tenant=order.tenant_id).order_by("pk")
    return Situation(store.as_data(order), rules.rules_of(order.tenant_id), order.tenant.today, list(requests))


def close(requests: QuerySet[OrderRequest], status: str, by: str) -> None:
    """Close requests without changing their orders or telling anyone."""
    closing: dict[str, Any] = {"status": status, "closed_at": timezone.now(), "closed_by": by, "answer_due_at": None}
    requests.filter(closed_at=None).update(**closing)


def close_by_staff(request: OrderRequest, status: str, by: str, answer: str = "") -> None:
    """Close an open request whose row and order are locked, update the stored order, and tell the customer."""
    action = action_of(request)
    request.status, request.closed_at, request.closed_by, request.answer = status, timezone.now(), by, answer
    request.save()
    if status == Status.DONE and (order := stored_order_of(request).select_for_update().first()):
        action.apply(order, situation_of(order, request.customer_id))
    request_closed.send(None, request=request)


def replace_earlier(action: Action, earlier: QuerySet[OrderRequest]) -> None:
    if action.replaces_earlier:
        close(earlier.filter(kind=action.kind), Status.REPLACED, "")


def is_shown_done(request: OrderRequest, order: OrderData) -> bool:
    """Whether the order, as the shop's backend now gives it, proves that an open request was carried out."""
    return not request.closed_at and request.state != "sending" and action_of(request).is_shown_in(order)


def close_as_shown(keys: list[int]) -> None:
    """Close the requests that `is_shown_done` found during a customer's turn."""
    for request in OrderRequest.objects.filter(pk__in=keys, closed_at=None).order_by("pk").select_for_update():
        close(OrderRequest.objects.filter(pk=request.pk), Status.DONE, BY_THE_SHOP)
        request.refresh_from_db()
        request_closed.send(None, request=request, during_turn=True)
