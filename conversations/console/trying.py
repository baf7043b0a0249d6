"""Chatting with an agent as its form now stands, on a sandbox with anonymised orders."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from agents.assembly import ServedAgent, models_of
from agents.core import ModelMisconfigured
from agents.models import AgentConfig
from chatsite.tenants import database
from chatsite.tenants.callers import Caller
from chatsite.tenants.models import Tenant
from chatsite.tenants.problems import Problem, invalid
from chatsite.tenants.scope import all_tenants, tenant_scope
from conversations import sandbox
from conversations.engine import Turn, approvals, lookups, start_turn
from conversations.evals.generation import CUSTOMER, sample_orders
from conversations.models import Conversation
from conversations.transcripts import transcript_of
from orders.models import Order


@require_POST
def try_agent(request: HttpRequest, agent_id: int) -> HttpResponse:
    pages = admin.site.get_model_admin(AgentConfig)
    saved = pages.get_object(request, str(agent_id))
    if saved is None or not pages.has_change_permission(request, saved):
        raise PermissionDenied
    try:
        stand_in, caller, served = _enter(
            request, pages.get_form(request, saved, change=True)(request.POST, instance=saved)
        )
        with tenant_scope(stand_in.pk):
            conversation = lookups.named(lookups.conversations_of(caller), request.POST.get("chat"))
            conversation = database.wait_for(_play, _turn(request, caller, served, conversation))
            extras = {"pending": approvals.pending_in(conversation.pk), "orders": list(Order.objects.order_by("pk"))}
            response = TemplateResponse(request, "admin/tried.html", transcript_of(conversation) | extras)
            return response.render()
    except Problem as problem:
        return problem.response()


def _enter(request: HttpRequest, form: ModelForm[Any]) -> tuple[Tenant, Caller, ServedAgent]:
    if not form.is_valid():
        raise invalid(
            " ".join(f"{name.strip('_')}: {' '.join(map(str, faults))}" for name, faults in form.errors.items())
        )
    draft: AgentConfig = form.instance
    with tenant_scope(draft.tenant_id):
        try:
            models = models_of(draft)
        except ModelMisconfigured as error:
            raise invalid(f"The model is misconfigured. {error}") from None
    with all_tenants():
        chat = lookups.named(Conversation.objects.filter(tenant__sandbox_of=draft.tenant_id), request.POST.get("chat"))
        stand_in = chat.tenant if chat else None
    if stand_in is None:
        with tenant_scope(draft.tenant_id):
            orders, are_copies = sample_orders()
        stand_in = sandbox.create_sandbox(draft.tenant)
        sandbox.stock(stand_in, orders, sandbox.rules_of(draft.tenant), are_copies=are_copies)
    return stand_in, *sandbox.enter(stand_in, CUSTOMER, "", draft, models)


def _turn(request: HttpRequest, caller: Caller, served: ServedAgent, conversation: Conversation | None) -> Turn:
    shared: dict[str, Any] = {"caller": caller, "served": served, "protocol": "eval", "conversation": conversation}
    if conversation and (decision := request.POST.get("decision")):
        return Turn(**shared, decisions={each.pk: decision == "yes" for each in approvals.pending_in(conversation.pk)})
    return Turn(**shared, text=request.POST.get("message", ""))


async def _play(turn: Turn) -> Conversation:
    watch = await start_turn(turn)
    await watch.collect()
    return await lookups.one(lookups.conversations_of(turn.caller), watch.run.conversation_id, "conversation")
