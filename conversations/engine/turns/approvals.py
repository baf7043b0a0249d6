"""Asking for the customer's confirmation, and recording what became of it.

Decisions are made inside the transaction that claims the conversation, so only one can ever succeed.
"""

import json
import logging
from datetime import timedelta
from functools import partial
from typing import NamedTuple
from uuid import UUID

from django.utils import timezone

from agents import core
from agents.middleware.audit import MAX_ARGUMENT_CHARACTERS
from agents.models import ToolAudit
from chatsite.lib.text import storable
from chatsite.lib.texts import ENGLISH, worded
from chatsite.tenants.storage.journal import Journal
from chatsite.web.problems import Problem, not_found
from conversations import strings
from conversations.engine.turns.assent import is_plain_yes
from conversations.engine.turns.events import ApprovalAsked
from conversations.engine.turns.turn import Turn
from conversations.models import Approval, Conversation, Message, Run

logger = logging.getLogger(__name__)

Status, Reason = Approval.Status, Approval.Reason


class Settled(NamedTuple):
    """A conversation's pending approvals, sorted by what a turn made of them: approved, closed or still waiting."""

    approved: list[Approval]
    closed: list[Approval]
    waiting: list[Approval]


def ask(run: Run, proposal: core.ToolResult, minutes: int, journal: Journal, cards: str) -> ApprovalAsked:
    """Queue an approval for a pending call, and return the event that asks the customer. `cards` came just before."""
    call = proposal.call
    approval = Approval(
        tenant_id=run.tenant_id,
        conversation_id=run.conversation_id,
        run_id=run.id,
        call_id=call.id,
        tool=call.name,
        arguments=call.arguments,
        summary=proposal.value["summary"],
        language=run.language or ENGLISH,
        expires_at=timezone.now() + timedelta(minutes=minutes),
    )
    journal.add(approval)
    shown = {"text": approval.summary, "cards": cards}
    journal.add(Message.within(run, role=Message.Role.APPROVAL, call_id=call.id, hidden_from_model=True, **shown))
    return asked(approval)


def asked(approval: Approval) -> ApprovalAsked:
    """Return the event that asks the customer about this approval."""
    call = (approval.call_id, approval.tool, approval.arguments)
    return ApprovalAsked(approval.pk, *call, approval.summary, approval.expires_at, approval.language)


def pending_in(conversation_id: UUID) -> list[Approval]:
    pending = Approval.objects.filter(conversation=conversation_id, status=Status.PENDING)
    return list(pending.select_related("run").order_by("created_at"))


def refuse_second_decisions(turn: Turn) -> None:
    """Refuse to decide an approval twice. Call it before the claim, which the first decision's run may hold."""
    if turn.decisions:
        named = Approval.objects.filter(pk__in=turn.decisions, conversation=turn.conversation)
        if decided := named.exclude(status=Status.PENDING).first():
            raise too_late(decided)


def settle(turn: Turn, run: Run) -> Settled:
    """Apply the turn's decisions. A new message closes whatever it leaves undecided, unless it is a plain yes."""
    settled, pending = Settled([], [], []), pending_in(run.conversation_id)
    for approval_id in turn.decisions.keys() - {approval.pk for approval in pending}:
        if other := Approval.objects.filter(pk=approval_id, conversation=run.conversation_id).first():
            raise too_late(other)
        raise not_found("approval")
    summaries = " ".join(approval.summary for approval in pending)
    leaves_open = bool(pending) and (turn.text is None or is_plain_yes(turn.text, summaries))
    for approval in pending:
        decision = turn.decisions.get(approval.pk)
        if decision is not None:
            run.task_id = run.task_id or approval.run.task_id
        if decision and approval.state == Status.EXPIRED:
            raise too_late(approval)
        if decision:
            _decide(approval, Status.APPROVED, str(turn.caller))
            settled.approved.append(approval)
        elif decision is None and leaves_open and approval.state == Status.PENDING:
            run.task_id = approval.run.task_id or run.task_id
            settled.waiting.append(approval)
        elif turn.conversation:
            close(approval, turn.conversation, str(turn.caller), Reason.NEW_MESSAGE if decision is None else "")
            settled.closed.append(approval)
    return settled


def close(approval: Approval, conversation: Conversation, by: str, reason: str) -> None:
    """Decline or expire an approval without running its call. The caller must store the call's result."""
    if approval.state == Status.EXPIRED:
        _decide(approval, Status.EXPIRED, "")
    else:
        _decide(approval, Status.DECLINED, by, reason)
    ToolAudit(
        tenant_id=approval.tenant_id,
        customer_id=conversation.customer_id,
        agent=conversation.agent.slug,
        conversation_id=conversation.pk,
        run_id=approval.run_id,
        tool=approval.tool,
        call_id=approval.call_id,
        arguments=approval.arguments[:MAX_ARGUMENT_CHARACTERS],
        outcome=approval.status,
        reason=reason,
        decided_by=approval.decided_by,
        trace_id=approval.run.trace_id,
    ).save()


def withdraw(conversation: Conversation, by: str, reason: str = Reason.WITHDRAWN) -> None:
    """Decline what is pending, without a turn."""
    for approval in pending_in(conversation.pk):
        close(approval, conversation, by, reason)
        results_of([approval], approval.run)[0].save()


def closing_result(approval: Approval) -> core.ToolResult:
    """Return the tool result that tells the model that a call was declined or has expired."""
    message = approval.outcome_in(strings.english())
    return core.ToolResult(approval.call, json.dumps({"error": approval.status, "message": message}))


def results_of(closed: list[Approval], run: Run) -> list[Message]:
    """Return an unsaved message with the `closing_result` of each of these approvals."""
    return [Message.of(run, closing_result(approval).message()) for approval in closed]


def record_outcome(approval: Approval, result: core.ToolResult, tool: core.Tool | None, journal: Journal) -> None:
    """Set an approved call's status and receipt from its result, and queue the change."""
    if result.outcome == "ok":
        approval.status, approval.receipt = Status.COMPLETED, _described(result, tool, approval.language)
    elif result.outcome != "failed":  # A tool that crashed may have done its work first.
        approval.status = Status.REFUSED
        if result.outcome == "refused" and isinstance(value := result.value, dict):
            approval.receipt = storable(result.for_customer) or _refusal_in(approval.language, value)
    journal.add(
        partial(Approval.objects.filter(pk=approval.pk).update, status=approval.status, receipt=approval.receipt)
    )


def _refusal_in(language: str, refusal: dict[str, object]) -> str:
    """A message that its tool could not translate is replaced by its code, if there is a text for that."""
    return strings.standard(language).get(f"receipt.refusal.{refusal.get('error')}", str(refusal.get("message", "")))


def _described(result: core.ToolResult, tool: core.Tool | None, language: str) -> str:
    try:
        return storable(worded(tool.describe(result.value) or "", language)) if tool and tool.describe else ""
    except Exception:
        logger.exception("The result of %s could not be described.", result.call.name)
        return ""


def _decide(approval: Approval, status: str, by: str, reason: str = "") -> None:
    approval.reason = reason
    approval.status, approval.decided_by, approval.decided_at = status, by, timezone.now()
    approval.save(update_fields=["status", "reason", "decided_by", "decided_at"])


def too_late(approval: Approval) -> Problem:
    """Return the `Problem` for a decision on an approval that has expired or is decided already."""
    if approval.state == Status.EXPIRED:
        return Problem(409, "approval_expired", "This was not confirmed in time. Ask for it again.")
    return Problem(409, "already_decided", "This has been decided already.")
