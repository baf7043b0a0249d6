import json
from itertools import groupby
from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.safestring import SafeString

from agents.models import WithheldStatement
from chatsite.tenants.staff import RecordAdmin
from conversations.markdown import render_markdown
from conversations.models import Conversation, Message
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
