"""The admin's pages for conversations and their transcripts."""

from typing import Any
from uuid import uuid4

from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from chatsite.tenants.admin.base import RecordAdmin
from chatsite.tenants.admin.guard import ignores_changes, own_transactions, submissions
from chatsite.tenants.scope import tenant_scope
from conversations.console.filters import FigureFilter
from conversations.console.transcripts import transcript_of
from conversations.console.trying import try_agent
from conversations.evals.generation import suite_from
from conversations.evals.suite import dump_suite
from conversations.models import Conversation, EvalCase


@admin.register(Conversation)
class ConversationAdmin(RecordAdmin):
    list_display = ("title", "customer", "agent", "tenant", "updated_at")
    list_filter = ("tenant", FigureFilter, "created_at")
    list_select_related = ("tenant", "customer", "agent")
    search_fields = ("title", "=customer__external_id", "=customer__email")
    search_help_text = "Title, customer id or e-mail address"
    ordering = ("-id",)
    fields = (("customer", "tenant", "agent", "created_at", "in_inbox"),)
    change_form_outer_after_template = "admin/transcript.html"
    actions = ("make_cases",)

    @own_transactions
    @ignores_changes
    @admin.action(description="Turn into eval cases", permissions=["work"])
    def make_cases(self, request: HttpRequest, conversations: QuerySet[Conversation]) -> HttpResponse:
        nonce = self.form_nonce(request) or uuid4()
        for conversation in conversations[:50]:
            with tenant_scope(conversation.tenant_id):
                suite = suite_from(conversation)
                if not suite.cases[0].turns:
                    continue
                owner = {"tenant_id": conversation.tenant_id, "customer_id": conversation.customer_id}
                source = dump_suite(suite, conversation.tenant.today)
                with transaction.atomic():
                    _, is_first = submissions.begin(submissions.digest(nonce, conversation.pk))
                    if is_first:
                        EvalCase.objects.create(**owner, name=suite.cases[0].name, source=source)
        return redirect("admin:conversations_evalcase_changelist")

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        return super().render_change_form(request, context | transcript_of(context["original"]), *args, **kwargs)

    def get_urls(self) -> list[URLPattern]:
        trial = path("try/<int:agent_id>/", self.admin_site.admin_view(try_agent), name="try_agent")
        return [trial, *super().get_urls()]

    @admin.display(description="inbox")
    def in_inbox(self, conversation: Conversation) -> str:
        page = reverse("admin:conversations_handoff_changelist")
        return format_html('<a class="text-link" href="{}?open={}">Step in, or leave a note</a>', page, conversation.pk)
