"""The staff's side of a handoff."""

from functools import partial
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path

from agents.core import Refusal, RunContext
from chatsite.tenants import database
from chatsite.tenants.admin_base import RecordAdmin, SecretAdmin
from chatsite.tenants.problems import Problem, invalid, not_found
from chatsite.tenants.scope import tenant_scope
from chatsite.tenants.text import storable
from conversations.engine.lookups import named
from conversations.handoff import actions, records
from conversations.models import Conversation, Handoff, HandoffSettings
from conversations.transcripts import transcript_of
from orders.data import OrderData
from orders.shops import shop_for

LISTED = 100
SHOWN_MESSAGES = 200
MAX_CHARACTERS = 10_000


@admin.register(Handoff)
class InboxAdmin(RecordAdmin):
    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("", guarded(self.inbox), name="conversations_handoff_changelist"),
            path("orders/", guarded(self.orders), name="conversations_handoff_orders"),
        ]

    def inbox(self, request: HttpRequest) -> HttpResponse:
        conversation = self._opened(request)
        if request.method == "POST":
            return self._act(request, conversation) if conversation else not_found("conversation any more").response()
        waiting = self.get_queryset(request).filter(closed_at=None)
        waiting = waiting.select_related("conversation__customer", "tenant", "claimed_by")
        context: dict[str, Any] = {"handoffs": waiting.order_by("-needs_reply", "id")[:LISTED]}
        if conversation:
            context |= transcript_of(conversation, SHOWN_MESSAGES)
            context |= {
                "handoff": records.current(conversation.pk),
                "may_work": self.has_work_permission(request, conversation),
            }
        if "live" in request.GET:
            return TemplateResponse(request, "admin/inbox/desk.html", context)
        context |= {**self.admin_site.each_context(request), "title": "Inbox", "is_fullwidth": "1"}
        return TemplateResponse(request, "admin/inbox/page.html", context)

    def orders(self, request: HttpRequest) -> HttpResponse:
        """Fetched apart, since a connector may be slow."""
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
        try:
            database.wait_for(_carry_out, conversation, request.user, request.POST.get("do", ""), text)
        except Problem as problem:
            return problem.response()
        return HttpResponse(status=204)


async def _carry_out(conversation: Conversation, user: Any, deed: str, text: str) -> None:
    if deed in ("reply", "note") and not 1 <= len(text) <= MAX_CHARACTERS:
        raise invalid(f"Write 1 to {MAX_CHARACTERS:,} characters.")
    if deed in ("claim", "take", "reply"):
        claim = partial(records.claim, conversation.pk, user, from_colleague=deed == "take")
        await actions.take_from_agent(conversation, f"{user}, of the staff", claim)
    if deed == "reply":
        await actions.change(conversation, partial(records.reply, conversation.pk, user, text))
    elif deed == "note":
        await actions.change(conversation, partial(records.add_note, conversation.pk, user, text), staff_only=True)
    elif deed in ("returned", "closed"):
        await actions.change(conversation, partial(records.end, conversation.pk, deed))
    elif deed not in ("claim", "take"):
        raise invalid("There is no such action.")


async def _orders_of(conversation: Conversation) -> tuple[list[OrderData], int]:
    customer, tenant = conversation.customer, conversation.tenant
    if customer.is_anonymous:
        raise Refusal("guest", "This guest has not verified an e-mail address.")
    who: dict[str, Any] = {"customer_id": customer.pk, "customer": customer.external_id, "email": customer.email}
    with tenant_scope(tenant.pk):
        return await (await shop_for(RunContext(tenant_id=tenant.pk, tenant=tenant.slug, **who))).latest()


@admin.register(HandoffSettings)
class HandoffSettingsAdmin(SecretAdmin):
    list_display = ("tenant", "opening_hours", "webhook_url")
    list_select_related = ("tenant",)
    fields = ("tenant", ("opening_hours", "time_zone"), "notify_emails", "webhook_url", "signing_secret")
