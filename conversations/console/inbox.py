"""The inbox, where staff answer the conversations that were handed to them, and its settings page."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path

from agents.core import Refusal
from chatsite.lib.text import storable
from chatsite.runtime import database
from chatsite.tenants.admin.base import RecordAdmin, SecretAdmin
from chatsite.tenants.admin.guard import own_transactions
from chatsite.tenants.jobs import mail
from chatsite.tenants.scope import tenant_scope
from chatsite.web.problems import Problem, not_found
from conversations.console.inbox_actions import InboxAction, PageState
from conversations.console.shops import shop_of
from conversations.console.transcripts import transcript_of
from conversations.engine.turns.lookups import named
from conversations.handoff import records
from conversations.models import Conversation, Handoff, HandoffSettings
from orders.data import OrderData

LISTED = 100
SHOWN_MESSAGES = 200


@admin.register(Handoff)
class InboxAdmin(RecordAdmin):
    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("", guarded(self.inbox), name="conversations_handoff_changelist"),
            path("orders/", guarded(self.orders), name="conversations_handoff_orders"),
        ]

    @own_transactions
    def inbox(self, request: HttpRequest) -> HttpResponse:
        conversation = self._opened(request)
        if request.method == "POST":
            return self._act(request, conversation) if conversation else not_found("conversation any more").response()
        waiting = self.get_queryset(request).filter(closed_at=None)
        waiting = waiting.select_related("conversation__customer", "tenant", "claimed_by")
        context: dict[str, Any] = {"handoffs": waiting.order_by("-needs_reply", "id")[:LISTED]}
        if conversation:
            handoff = records.current(conversation.pk)
            seen = PageState.of(conversation.pk, handoff)  # Read first, so that it never claims more than is shown.
            context |= transcript_of(conversation, SHOWN_MESSAGES)
            context |= {
                "handoff": handoff,
                "has_mail": mail.works(),
                "seen": str(seen),
                "may_work": self.has_work_permission(request, conversation),
            }
        if "live" in request.GET:
            return TemplateResponse(request, "admin/inbox/desk.html", context)
        context |= {**self.admin_site.each_context(request), "title": "Inbox", "is_fullwidth": "1"}
        return TemplateResponse(request, "admin/inbox/page.html", context)

    def orders(self, request: HttpRequest) -> HttpResponse:
        """Show the customer's orders. The page fetches them separately, since a connector may be slow."""
        if (conversation := self._opened(request)) is None:
            raise Http404
        try:
            orders, count = database.wait_for(_orders_of, conversation)
            context: dict[str, Any] = {"orders": orders, "more": count - len(orders)}
        except Refusal as refusal:
            context = {"fault": refusal.message}
        return TemplateResponse(request, "admin/inbox/orders.html", context)

    def _opened(self, request: HttpRequest) -> Conversation | None:
        if not self.has_view_permission(request):
            raise PermissionDenied
        conversations = Conversation.objects.select_related("customer", "agent", "tenant")
        return named(conversations.filter(tenant__is_sandbox=False), request.GET.get("open"))

    def _act(self, request: HttpRequest, conversation: Conversation) -> HttpResponse:
        if not self.has_work_permission(request, conversation):
            raise PermissionDenied
        text = storable(request.POST.get("text", "")).replace("\r\n", "\n").strip()
        user: Any = request.user
        name, seen, once = (request.POST.get(field, "") for field in ("do", "seen", "once"))
        try:
            database.wait_for(InboxAction(conversation, user, name, text, seen, once).carry_out)
        except Problem as problem:
            return problem.response()
        return HttpResponse(status=204)


async def _orders_of(conversation: Conversation) -> tuple[list[OrderData], int]:
    customer, tenant = conversation.customer, conversation.tenant
    if customer.is_anonymous:
        raise Refusal("guest", "This guest has not verified an e-mail address.")
    with tenant_scope(tenant.pk):
        return await (await shop_of(tenant, customer)).latest()


@admin.register(HandoffSettings)
class HandoffSettingsAdmin(SecretAdmin):
    list_display = ("tenant", "opening_hours", "webhook_url")
    list_select_related = ("tenant",)
    fields = ("tenant", ("opening_hours", "time_zone"), "notify_emails", "webhook_url", "signing_secret")
