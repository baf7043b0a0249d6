"""Tells staff that a request has been left for them. Nothing that a customer wrote is sent: erasure cannot reach it."""

from datetime import timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from chatsite.tenants.jobs.tasks import task
from chatsite.tenants.storage import locks
from chatsite.web.site import site_url
from conversations.handoff import notifications
from conversations.models import HandoffSettings
from orders.models import OrderRequest
from orders.requests.action import kinds
from orders.requests.records import needs_staff
from orders.wording import counted

SINGLE_MAILS, WINDOW = 5, timedelta(minutes=10)
"""So many requests in a window get a mail each. The rest share one, at most a window later."""


def announce(request: OrderRequest, **signal: object) -> None:
    """Runs in the transaction that leaves the request, in its tenant's scope."""
    if request.tenant.is_sandbox:
        return
    settings, now = HandoffSettings.objects.first() or HandoffSettings(), timezone.now()
    if settings.webhook_url:
        _post_webhook(request.pk, request.status)
    if OrderRequest.objects.filter(announced_at__gt=now - WINDOW)[:SINGLE_MAILS].count() == SINGLE_MAILS:
        _mail_the_rest.later(WINDOW, request.pk)
        return
    OrderRequest.objects.filter(pk=request.pk).update(announced_at=now)
    name = kinds[request.kind].heading(request.order_number)
    if request.status == OrderRequest.Status.UNKNOWN:
        subject = "check whether a customer's request went through"
        state = "was sent to your shop's system, which gave no clear answer"
    else:
        subject, state = "a customer's request is waiting", "has been requested, and is waiting for you"
    notifications.mail_staff(settings, f"{request.tenant}: {subject}", f"{name} {state}.\n\n{_page_url(request)}\n")


@task("mail_waiting_requests", retries=5)
def _mail_the_rest(request_id: int) -> None:
    """Send one mail for all that had none, unless an earlier such mail has covered this request."""
    unannounced = OrderRequest.objects.filter(needs_staff(), announced_at=None)
    with transaction.atomic():
        if (request := unannounced.filter(pk=request_id).first()) is None:
            return
        locks.take_turns("orders", request.tenant_id)
        if not (count := unannounced.update(announced_at=timezone.now())):
            return
        in_all = OrderRequest.objects.filter(needs_staff()).count()
        body = f"Customers have left {counted(count, 'more request')}. Waiting in all: {in_all}.\n\n"
        body += site_url(f"{reverse('admin:orders_orderrequest_changelist')}?needs=staff\n")
        settings = HandoffSettings.objects.first() or HandoffSettings()
        notifications.mail_staff(settings, f"{request.tenant}: more requests are waiting", body)


@task("post_request_webhook", **notifications.WEBHOOK_RETRIES)
def _post_webhook(request_id: int, status: str) -> None:
    if request := OrderRequest.objects.select_related("tenant", "customer").filter(pk=request_id).first():
        data = {
            "tenant": request.tenant.slug,
            "requestId": request.pk,
            "action": request.kind,
            "status": status,
            "orderNumber": request.order_number or None,
            "conversationId": request.conversation_id,
            "customerId": request.customer.external_id,
            "url": _page_url(request),
        }
        # Keys repeat between installations and after a restore, so the id holds the time too.
        message_id = f"request-{request.pk}-{request.created_at.timestamp():.0f}"
        event = {"type": "request.opened", "timestamp": request.created_at, "data": data}
        notifications.post_event(request.tenant, message_id, event)


def _page_url(request: OrderRequest) -> str:
    return site_url(reverse("admin:orders_orderrequest_change", args=[request.pk]))
