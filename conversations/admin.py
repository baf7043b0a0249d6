import json
from itertools import groupby
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.safestring import SafeString

from agents.models import WithheldStatement
from chatsite.tenants.markdown import render_markdown
from chatsite.tenants.scope import tenant_scope
from chatsite.tenants.staff import RecordAdmin
from conversations.evals import admin as evals_admin  # noqa: F401  (registers its pages)
from conversations.evals.generation import suite_from
from conversations.evals.suite import dump_suite
from conversations.models import Conversation, EvalCase, Message
from conversations.models.approvals import attach_approvals

SHOWN_MESSAGES = 1000


@admin.register(Conversation)
class ConversationAdmin(RecordAdmin):
    list_display = ("title", "customer", "agent", "tenant", "updated_at")
    list_filter = ("tenant", "created_at")
    list_select_related = ("tenant", "customer", "agent")
    search_fields = ("title", "=customer__external_id", "=customer__email")
    search_help_text = "Title, customer id or e-mail address"
    ordering = ("-id",)
    fields = (("customer", "tenant", "agent", "created_at"),)
    change_form_outer_after_template = "admin/transcript.html"
    actions = ("make_cases",)

    def has_keep_permission(self, request: HttpRequest) -> bool:
        return bool(self.admin_site.get_model_admin(EvalCase).has_add_permission(request))

    @admin.action(description="Turn into eval cases", permissions=["keep"])
    def make_cases(self, request: HttpRequest, conversations: QuerySet[Conversation]) -> HttpResponse:
        for conversation in conversations[:50]:
            with tenant_scope(conversation.tenant_id):
                suite = suite_from(conversation)
                owner = {"tenant_id": conversation.tenant_id, "customer_id": conversation.customer_id}
                EvalCase.objects.create(**owner, name=suite.cases[0].name, source=dump_suite(suite))
        return redirect("admin:conversations_evalcase_changelist")

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        latest = list(context["original"].messages.select_related("run").order_by("-id")[:SHOWN_MESSAGES])
        attach_approvals(latest)
        withheld = list(WithheldStatement.objects.filter(conversation_id=context["original"].pk).order_by("id"))
        context["turns"] = [
            {
                "run": run,
                "messages": list(map(_shown, messages)),
                "withheld": [w for w in withheld if w.run_id == run.pk],
            }
            for run, messages in groupby(reversed(latest), key=lambda message: message.run)
        ]
        context["cut_short"] = len(latest) == SHOWN_MESSAGES
        return super().render_change_form(request, context, *args, **kwargs)


def _shown(message: Message) -> dict[str, Any]:
    body: str | SafeString = message.text
    if message.role == Message.Role.ASSISTANT:
        body = render_markdown(message.text)
    elif message.role == Message.Role.TOOL:
        body = json.dumps(json.loads(message.text), indent=2, ensure_ascii=False)
    return {"row": message, "body": body}
