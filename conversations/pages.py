"""The pages that customers see."""

from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agents import registry
from agents.models import AgentConfig
from chatsite.tenants.callers import identify
from chatsite.tenants.error_pages import notice_page
from chatsite.tenants.problems import Problem
from chatsite.tenants.scope import tenant_scope


@require_safe
@never_cache
def chat_page(request: HttpRequest) -> HttpResponse:
    try:
        caller = identify(request)
        customer = caller.customer
    except Problem:
        return notice_page("Sign in to chat", "Open the sign-in link that the shop gave you to talk to its assistant.")
    with tenant_scope(caller.tenant.pk):
        agent = AgentConfig.objects.filter(is_default=True).first() or AgentConfig()
    config = {
        "csrfToken": get_token(request),
        "maxLength": agent.max_message_characters,
        "showFigures": caller.tenant.is_demo,
        "toolLabels": {name: tool.label for name, tool in registry.tools.items() if tool.label},
        "suggestions": ["Where is ORD-1001?"] * caller.tenant.is_demo + ["Show me my orders"],
    }
    return render(request, "chat/page.html", {"shop": caller.tenant.name, "customer": customer, "config": config})
