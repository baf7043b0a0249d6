"""The pages that customers see."""

from contextlib import aclosing
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from agents import registry
from agents.models import AgentConfig
from chatsite.tenants import database
from chatsite.tenants.callers import identify
from chatsite.tenants.error_pages import notice_page
from chatsite.tenants.markdown import render_markdown
from chatsite.tenants.models import Storefront
from chatsite.tenants.problems import Problem
from chatsite.tenants.scope import tenant_scope
from chatsite.tenants.storefronts import storefronts
from chatsite.tenants.throttle import spend_permit
from conversations import strings
from conversations.engine import lookups
from conversations.engine.events import Receipt
from conversations.engine.turn import digest
from conversations.protocols.calls import Call
from conversations.protocols.native import start_decision


@require_safe
@never_cache
def chat_page(request: HttpRequest) -> HttpResponse:
    try:
        caller = database.wait_for(identify, request)
        customer = caller.customer
    except Problem:
        return notice_page("Sign in to chat", "Open the sign-in link that the shop gave you to talk to its assistant.")
    context = chat_context(request, database.wait_for(storefronts.get, caller.tenant.slug))
    context["config"] |= {
        "csrfToken": get_token(request),
        "showFigures": caller.tenant.is_demo,
        "email": customer.email,
        "owner": digest(customer.pk),
    }
    return render(request, "chat/page.html", context | {"customer": customer})


def chat_context(request: HttpRequest, storefront: Storefront) -> dict[str, Any]:
    tenant, texts = storefront.tenant, strings.for_request(request, storefront)
    with tenant_scope(tenant.pk):
        agent = AgentConfig.objects.filter(is_default=True).first() or AgentConfig()
    config = {
        "maxLength": agent.max_message_characters,
        "toolLabels": {
            name: texts.get(f"tool_{name}", tool.label) for name, tool in registry.tools.items() if tool.label
        },
        "strings": texts,
        "colour": storefront.colour,
        "textColour": storefront.text_colour,
    }
    suggestions = [line for line in storefront.suggestions.splitlines() if line.strip()] or [texts["suggestion"]]
    return {"shop": tenant.name, "t": texts, "suggestions": suggestions[:6], "config": config}


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
async def approval_page(request: HttpRequest, approval_id: UUID) -> HttpResponse:
    """The link proves nothing: only the customer's own sign-in shows the page, and only a POST decides."""
    try:
        caller = await identify(request)
    except Problem:
        caller = None
    if caller is None or caller.credential != "session":
        return notice_page("Sign in to confirm", "Sign in to the shop's chat, then open this link again.", 401)
    try:
        if request.method == "POST" and request.POST.get("decision") in ("approve", "decline"):
            await spend_permit(request, caller)
            await _decide(Call(request, caller, "page", None), approval_id, request.POST["decision"] == "approve")
            return redirect(request.path)
        approval = await lookups.one(lookups.approvals_of(caller), approval_id, "request on this account")
    except Problem as problem:
        if problem.code in ("already_decided", "approval_expired"):
            return redirect(request.path)
        return notice_page("That didn't work", problem.detail, problem.status)
    context = {"title": caller.tenant.name, "approval": approval, "receipt": render_markdown(approval.outcome_text)}
    return render(request, "chat/approval.html", context)


async def _decide(call: Call, approval_id: UUID, approve: bool) -> None:
    """Wait for the receipt. The assistant's reply goes on by itself."""
    watch = await start_decision(call, str(approval_id), approve, unwatched_seconds=None)
    watch.release()
    async with aclosing(watch.batches()) as batches:
        async for batch in batches:
            if any(isinstance(event, Receipt) and event.approval_id == approval_id for event in batch):
                return
