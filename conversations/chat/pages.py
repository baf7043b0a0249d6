"""The chat page."""

from typing import Any

from csp.decorators import csp_replace
from django.http import HttpRequest, HttpResponseBase
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agents import registry
from agents.models import AgentConfig
from chatsite.lib.direction import direction_of
from chatsite.runtime import database
from chatsite.tenants.access.callers import identify
from chatsite.tenants.access.storefronts import storefronts
from chatsite.tenants.models import Storefront
from chatsite.tenants.scope import tenant_scope
from chatsite.web.error_pages import notice_page
from chatsite.web.language import language_of
from chatsite.web.problems import Problem
from conversations import strings
from conversations.chat.product_images import image_policy
from conversations.engine.turns.turn import digest

CARD_TEXTS = "data_"
_NOT_FOR_SCRIPTS = (
    *(CARD_TEXTS, "tool_", "code_mail_", "request_mail_"),
    *("launcher", "loading", "chat_down", "expires_in", "see_conversation", "use_button"),
    *("greeting", "introduction", "suggestion", "needs_script", "locked_out", "placeholder", "new_conversation"),
)
"""The beginnings of the names of texts that the page's scripts do not read, and so need not load."""


@require_safe
@never_cache
def chat_page(request: HttpRequest) -> HttpResponseBase:
    try:
        caller = database.wait_for(identify, request)
        customer = caller.customer
    except Problem:
        return notice_page(request, "sign_in")
    context = chat_context(request, database.wait_for(storefronts.get, caller.tenant.slug))
    context["config"] |= {
        "csrfToken": get_token(request),
        "showFigures": caller.tenant.is_demo,
        "email": customer.email,
        "owner": digest(customer.pk),
    }
    return render_chat(request, context | {"customer": customer}, image_policy(caller.tenant.pk))


def render_chat(request: HttpRequest, context: dict[str, Any], policy: dict[str, list[str]]) -> HttpResponseBase:
    """Render the chat, with these directives in its Content Security Policy."""
    return csp_replace(policy)(lambda request: render(request, "chat/page.html", context))(request)


def chat_context(request: HttpRequest, storefront: Storefront) -> dict[str, Any]:
    tenant, texts = storefront.tenant, strings.for_page(language_of(request), storefront)
    with tenant_scope(tenant.pk):
        agent = AgentConfig.objects.filter(is_default=True).first() or AgentConfig()
    config = {
        "maxLength": agent.max_message_characters,
        **script_texts(tenant.slug, texts),
        "colour": storefront.colour,
        "textColour": storefront.text_colour,
    }
    # A suggestion is sent as the customer's message, so it must be without the page's marks of direction.
    suggestions = [line for line in storefront.suggestions.splitlines() if line.strip()]
    suggestions = suggestions or [strings.for_request(request, storefront)["suggestion"]]
    chips = [(suggestion, direction_of(suggestion)) for suggestion in suggestions[:6]]
    return {"shop": tenant.name, "t": texts, "suggestions": chips, "config": config}


def script_texts(slug: str, texts: dict[str, str]) -> dict[str, Any]:
    """The part of the page's settings that depends on its language."""
    return {
        "toolLabels": {
            name: texts.get(f"tool_{name}", tool.label) for name, tool in registry.tools.items() if tool.label
        },
        "strings": {name: text for name, text in texts.items() if not name.startswith(_NOT_FOR_SCRIPTS)},
        "cardScript": reverse("card_script", args=[slug], query={"lang": texts["lang"]}),
    }
