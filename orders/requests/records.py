"""Opening, finding and closing requests. Call these in the tenant's scope, and those that write in a transaction."""

from typing import Any

import msgspec
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.core import RunContext
from chatsite.tenants.jobs.tasks import task
from orders import rules, store
from orders.calculations.situation import Situation
from orders.data import OrderData
from orders.models import Order, OrderRequest
from orders.ownership import owned_by
from orders.requests.action import Action, action_of
from orders.requests.signals import request_closed, request_opened

Status = OrderRequest.Status


def record(context: RunContext, action: Action, about: OrderData | None, **fields: Any) -> OrderRequest:
    """Store a confirmed action. It is left for staff, unless `fields` say that a backend's answer is due."""
    request = OrderRequest.objects.create(
        tenant_id=context.tenant_id,
        customer_id=context.customer_id,
        conversation_id=context.conversation_id,
        call_id=context.call_id,
        language=context.language,
        order_number=about.number if about else "",
        order_status=(about and about.status) or "",
        kind=action.kind,
        data=msgspec.to_builtins(action),
        details=action.details,
        **fields,
    )
    if request.answer_due_at:
        _look_for_answer.later(request.answer_due_at - timezone.now(), request.pk)
    else:
        request_opened.send(None, request=request)
    return request


def leave_unknown(key: int) -> None:
    """Stop waiting for the backend's answer to a request, and leave it to staff to find out what happened."""
    awaited = OrderRequest.objects.filter(pk=key, closed_at=None, answer_due_at__isnull=False)
    if awaited.update(answer_due_at=None):
        request_opened.send(None, request=OrderRequest.objects.get(pk=key))


@task("look_for_connector_answer", retries=5)
def _look_for_answer(key: int) -> None:
    """If the process that called the backend died, nothing else would tell staff."""
    with transaction.atomic():
        leave_unknown(key)


def needs_staff() -> Q:
    """The filter for the requests that staff must act on."""
    is_not_being_sent = Q(answer_due_at=None) | Q(answer_due_at__lte=timezone.now())
    return Q(status__in=(Status.OPEN, Status.UNKNOWN)) & is_not_being_sent


def made_by(context: RunContext) -> QuerySet[OrderRequest]:
    """This person's requests, whether made from their account or as a guest with the same address."""
    theirs = Q(customer=context.customer_id)
    if context.email:
        theirs |= Q(customer__email=context.email)
    return OrderRequest.objects.filter(theirs).order_by("pk")


def on_stored_order(order_id: Any, number: Any, customer_id: Any) -> QuerySet[OrderRequest]:
    """The requests on an order. One without an order row, as after a connector or a re-import, matches by number."""
    return OrderRequest.objects.filter(Q(order=order_id) | Q(order=None, order_number=number, customer=customer_id))


def on_same_order(request: OrderRequest) -> QuerySet[OrderRequest]:
    """This request and the others on its order, oldest first. With no order, the customer's others that have none."""
    alike = Q(order_number=request.order_number, customer=request.customer_id)
    if request.order_id:
        alike |= Q(order=request.order_id)
    return OrderRequest.objects.filter(alike, tenant=request.tenant_id).order_by("pk")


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
    request.answer_due_at = None
    request.save()
    if status == Status.DONE and (order := stored_order_of(request).select_for_update().first()):
        action.apply(order, situation_of(order, request.customer_id))
    request_closed.send(None, request=request)


def replace_earlier(action: Action, earlier: QuerySet[OrderRequest]) -> None:
    if action.replaces_earlier:
        _close_during_turn(earlier.filter(kind=action.kind), Status.REPLACED, "")


def is_shown_done(request: OrderRequest, situation: Situation) -> bool:
    """Whether the order, as the shop's own system now gives it, proves that an open request was carried out."""
    return not request.closed_at and request.state != "sending" and action_of(request).is_shown_in(situation)


def close_as_shown(keys: list[int]) -> None:
    """Close the requests that `is_shown_done` found during a customer's turn."""
    _close_during_turn(OrderRequest.objects.filter(pk__in=keys), Status.DONE, OrderRequest.BY_THE_SHOP)


def _close_during_turn(requests: QuerySet[OrderRequest], status: str, by: str) -> None:
    for request in requests.filter(closed_at=None).order_by("pk").select_for_update(of=["self"]):
        close(OrderRequest.objects.filter(pk=request.pk), status, by)
        request.refresh_from_db()
        request_closed.send(None, request=request, during_turn=True)
