"""Chatting with an agent as its form now stands, on a sandbox with anonymised orders."""

from typing import Any
from uuid import uuid4

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from agents.assembly import ServedAgent, models_of
from agents.core import ModelMisconfigured
from agents.models import AgentConfig
from chatsite.runtime import database
from chatsite.tenants.access.callers import Caller
from chatsite.tenants.admin.guard import own_transactions, submissions
from chatsite.tenants.models import Tenant
from chatsite.tenants.scope import all_tenants, tenant_scope
from chatsite.web.problems import Problem, invalid
from conversations.console.transcripts import transcript_of
from conversations.engine import Turn, start_turn
from conversations.engine.runs.watching import Watch
from conversations.engine.starting import earlier_run
from conversations.engine.turns import approvals, lookups
from conversations.engine.turns.turn import Attempt
from conversations.evals import sandbox
from conversations.evals.generation import CUSTOMER, sample_orders
from conversations.evals.refusals import BudgetRefusals
from conversations.models import Conversation
from orders.models import Order


@own_transactions
@require_POST
def try_agent(request: HttpRequest, agent_id: int) -> HttpResponse:
    pages = admin.site.get_model_admin(AgentConfig)
    saved = pages.get_object(request, str(agent_id))
    if saved is None or not pages.has_change_permission(request, saved):
        raise PermissionDenied
    # The page repeats a request whose response was lost, with the same `once`.
    key = submissions.digest(request.user.pk, agent_id, request.POST.get("once") or uuid4())
    try:
        form = pages.get_form(request, saved, change=True)(request.POST, instance=saved)
        stand_in, caller, served = _enter(request, form, key)
        refusals = BudgetRefusals()
        served = refusals.watch(served)
        with tenant_scope(stand_in.pk):
            conversation = lookups.named(lookups.conversations_of(caller), request.POST.get("chat"))
            conversation = database.wait_for(_play, _turn(request, caller, served, conversation, key))
            if refusals.first:
                raise Problem(409, "budget", f"The assistant was not asked. {refusals.first}")
            extras = {"pending": approvals.pending_in(conversation.pk), "orders": list(Order.objects.order_by("pk"))}
            response = TemplateResponse(request, "admin/tried.html", transcript_of(conversation) | extras)
            return response.render()
    except Problem as problem:
        return problem.response()


def _enter(request: HttpRequest, form: ModelForm[Any], key: str) -> tuple[Tenant, Caller, ServedAgent]:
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
    stand_in = chat.tenant if chat else _new_sandbox(draft.tenant, key)
    return stand_in, *sandbox.enter(stand_in, CUSTOMER, "", draft, models)


def _new_sandbox(source: Tenant, key: str) -> Tenant:
    """Create and stock a sandbox for a trial. It is named after the request, so that a repeat finds the same one."""
    slug = f"sandbox-{key[:32]}"
    with tenant_scope(source.pk):
        orders, are_copies = sample_orders(source)
    with all_tenants(), transaction.atomic():
        submissions.begin(key)
        if stand_in := Tenant.objects.filter(slug=slug, sandbox_of=source).first():
            return stand_in
        stand_in = sandbox.create_sandbox(source, slug)
        sandbox.stock(stand_in, orders, sandbox.rules_of(source), are_copies=are_copies)
    return stand_in


def _turn(
    request: HttpRequest, caller: Caller, served: ServedAgent, conversation: Conversation | None, key: str
) -> Turn:
    shared: dict[str, Any] = {"caller": caller, "served": served, "protocol": "eval", "conversation": conversation}
    shared |= {"attempt": Attempt(key), "unwatched_seconds": None, "shows_handoffs": True}
    if conversation and (decision := request.POST.get("decision")):
        return Turn(**shared, decisions={each.pk: decision == "yes" for each in approvals.pending_in(conversation.pk)})
    return Turn(**shared, text=request.POST.get("message", ""))


async def _play(turn: Turn) -> Conversation:
    earlier = await earlier_run(turn.caller, turn.attempt)
    watch = Watch(earlier) if earlier else await start_turn(turn)
    await watch.collect()
    return await lookups.one(lookups.conversations_of(turn.caller), watch.run.conversation_id, "conversation")
