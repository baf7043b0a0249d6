"""The page at which a customer decides on an action, for clients that cannot show a button."""

import math
from contextlib import aclosing
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import linebreaksbr
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from chatsite.lib.direction import direction_of, keep_in_order
from chatsite.lib.markdown import render_markdown
from chatsite.lib.texts import ENGLISH
from chatsite.tenants.access.callers import Caller, identify
from chatsite.tenants.access.storefronts import storefronts
from chatsite.tenants.access.throttle import spend_permit
from chatsite.tenants.scope import tenant_scope
from chatsite.web.error_pages import notice_page, problem_page
from chatsite.web.language import language_of
from chatsite.web.problems import Problem
from conversations import strings
from conversations.engine.turns import lookups
from conversations.engine.turns.events import Receipt
from conversations.models import Approval, RequestEnding, Run
from conversations.protocols.native import start_decision
from conversations.protocols.shared.calls import Call

REFRESH_SECONDS = 2


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
async def approval_page(request: HttpRequest, approval_id: UUID) -> HttpResponse:
    """Show an approval to its signed-in customer, and take their decision by POST. The link alone grants nothing."""
    try:
        caller = await identify(request)
    except Problem:
        caller = None
    if caller is None or caller.credential != "session":
        return notice_page(request, "sign_in_to_confirm", 401)
    try:
        if request.method == "POST" and request.POST.get("decision") in ("approve", "decline"):
            await _decide(Call(request, caller, "page", None), approval_id, request.POST["decision"] == "approve")
            return redirect(request.get_full_path())
        return await _show(request, caller, await _find(caller, approval_id))
    except Problem as problem:
        return problem_page(request, "failed", problem)


async def _find(caller: Caller, approval_id: UUID) -> Approval:
    return await lookups.one(lookups.approvals_of(caller), approval_id, "request on this account")


async def _decide(call: Call, approval_id: UUID, approve: bool) -> None:
    """Submit the decision and wait for its receipt. The assistant's reply goes on in the background."""
    try:
        await spend_permit(call.request, call.caller)
        watch = await start_decision(call, str(approval_id), approve, unwatched_seconds=None)
    except Problem:
        # A form that is sent again is shown what became of the first, whatever refused the second.
        if (await _find(call.caller, approval_id)).state == Approval.Status.PENDING:
            raise
        return
    watch.release()
    async with aclosing(watch.batches()) as batches:
        async for batch in batches:
            if any(isinstance(event, Receipt) and event.approval_id == approval_id for event in batch):
                return


async def _show(request: HttpRequest, caller: Caller, approval: Approval) -> HttpResponse:
    # As in the chat, a customer who writes English keeps the labels that their browser asks for.
    language = language_of(request) if approval.language == ENGLISH else approval.language
    texts = strings.for_page(language, await storefronts.get(caller.tenant.slug))
    running = lookups.runs_of(caller).filter(conversation=approval.conversation_id, status=Run.Status.RUNNING)
    state = approval.state
    if state == Approval.Status.APPROVED:
        if await lookups.first(running):
            state = "deciding"
        else:  # Its run may have ended since it was read.
            approval = await _find(caller, approval.pk)
            state = approval.state
    with tenant_scope(caller.tenant.pk):
        ending = await lookups.first(RequestEnding.objects.filter(approval=approval))
    if ending:
        state, outcome = ending.state, ending.outcome_in(texts)
    else:
        outcome = texts.get(f"outcome_{approval.reason or state}", approval.outcome_text)
    minutes = math.ceil((approval.expires_at - timezone.now()).total_seconds() / 60)
    # A summary begins with the tool's own words, which the items' names may outnumber.
    direction = direction_of(next(filter(str.isalpha, approval.summary), ""))
    receipt = linebreaksbr(outcome) if ending else render_markdown(outcome)
    context = {
        "t": texts,
        "title": caller.tenant.name,
        "approval": approval,
        "state": state,
        "heading": texts["card_closed" if approval.reason else f"card_{state}"],
        "direction": direction,
        "summary": [keep_in_order(line, direction) for line in approval.summary.splitlines()],
        "deadline": texts["expires_in"].replace("{minutes}", str(minutes)),
        "receipt": keep_in_order(receipt, direction_of(outcome)),
        "receipt_direction": direction_of(outcome),
    }
    response = render(request, "chat/approval.html", context)
    if state == "deciding":
        response["Refresh"] = REFRESH_SECONDS
    return response
