"""The transactions that open and close a run."""

from datetime import datetime, timedelta
from typing import Any

from django.db import IntegrityError
from django.utils import timezone

from agents import core, token_limit
from agents.core.loop import MAX_CALLS_PER_ROUND
from agents.core.tokens import prompt_tokens
from chatsite.tenants.problems import Problem, not_found
from chatsite.tenants.scope import all_tenants
from conversations.engine.turn import Turn
from conversations.models import Conversation, Message, Run

LEASE = timedelta(seconds=15)
TITLE_CHARACTERS = 80


class LeaseLost(Exception):
    """The run was given up for dead, or its conversation deleted, so it may write no more."""


def lease_end() -> datetime:
    return timezone.now() + LEASE


def open_run(turn: Turn, run: Run) -> list[core.Message]:
    """Claim the conversation, store the message and return what the model is to see. Raises a `Problem`."""
    question = core.Message("user", turn.text.strip())
    if turn.conversation is None:
        _begin_conversation(turn, run, question.text)
        history = [question]
    else:
        _claim(turn.conversation)
        history = [*_history(turn, turn.conversation), question]

    agent = turn.served.agent
    prompt = [core.Message("system", agent.instructions), *history[-agent.limits.history_messages :]]
    run.reserved_tokens = prompt_tokens(prompt, agent.tools) + (agent.options.max_output_tokens or 0)
    run.lease_ends_at = lease_end()
    try:
        run.save(force_insert=True)
    except IntegrityError:
        raise _busy() from None
    Message.of(run, question).save(force_insert=True)
    # Last, since a customer's turns queue on this row until the commit.
    token_limit.reserve(turn.caller.customer, run.reserved_tokens, turn.caller.tenant.token_rate)
    return history


def close_run(run: Run, customer_id: int, **outcome: Any) -> None:
    if not Run.objects.filter(pk=run.pk, status=Run.Status.RUNNING).update(finished_at=timezone.now(), **outcome):
        raise LeaseLost
    if outcome.get("error_code") == "content_filter":
        # Sent again, it would get every later turn refused too.
        Message.objects.filter(run=run).update(hidden_from_model=True)
    spent = outcome.get("input_tokens", 0) + outcome.get("output_tokens", 0)
    token_limit.settle(customer_id, run.reserved_tokens, spent)


def abandoned_runs() -> list[Run]:
    with all_tenants():
        runs = Run.objects.filter(status=Run.Status.RUNNING, lease_ends_at__lt=timezone.now())
        return list(runs.select_related("conversation")[:500])


def give_up(run: Run) -> None:
    """Close a run whose process has died."""
    with all_tenants():
        expired = Run.objects.filter(pk=run.pk, status=Run.Status.RUNNING, lease_ends_at__lt=timezone.now())
        if expired.select_for_update().exists():
            close_run(run, run.conversation.customer_id, status=Run.Status.INTERRUPTED, error_code="interrupted")


def _begin_conversation(turn: Turn, run: Run, text: str) -> None:
    title = " ".join(text.split())
    Conversation(
        id=run.conversation_id,
        tenant_id=run.tenant_id,
        customer_id=turn.caller.customer.pk,
        agent_id=turn.served.config.pk,
        title=title if len(title) <= TITLE_CHARACTERS else f"{title[: TITLE_CHARACTERS - 1]}…",
    ).save(force_insert=True)


def _claim(conversation: Conversation) -> None:
    # The update also locks the row, so claims of one conversation take turns.
    if not Conversation.objects.filter(pk=conversation.pk).update(updated_at=timezone.now()):
        raise not_found("conversation")
    for running in Run.objects.filter(conversation=conversation, status=Run.Status.RUNNING):
        if running.state == Run.Status.RUNNING:
            raise _busy()
        give_up(running)


def _history(turn: Turn, conversation: Conversation) -> list[core.Message]:
    limits = turn.served.agent.limits
    longest_turn = (limits.tool_rounds + 1) * (MAX_CALLS_PER_ROUND + 1)
    rows = Message.objects.filter(conversation=conversation, hidden_from_model=False).order_by("-id")
    return [row.for_model() for row in rows[: max(limits.history_messages, longest_turn)]][::-1]


def _busy() -> Problem:
    return Problem(409, "turn_running", "The assistant is still answering in this conversation.")
