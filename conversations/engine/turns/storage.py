"""The transactions that open and close a run."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any, NamedTuple

from django.conf import settings
from django.db import IntegrityError
from django.db.models import QuerySet
from django.utils import timezone

from agents import core
from agents.core.loop import MAX_CALLS_PER_ROUND
from agents.core.tokens import cautious_prompt_tokens
from agents.models import ModelCall
from agents.usage import caps, token_limit
from chatsite.lib.text import storable
from chatsite.tenants.scope import all_tenants, tenant_scope
from chatsite.tenants.storage import locks, prepared
from chatsite.web.problems import Problem, invalid
from conversations import figures
from conversations.engine.turns import approvals, lookups
from conversations.engine.turns.history import for_model
from conversations.engine.turns.turn import Turn
from conversations.models import Conversation, Handoff, Message, RequestEnding, Run

LEASE = timedelta(seconds=15)
TITLE_CHARACTERS = 80
HISTORY_CHARACTERS = 400_000
"""Turns before these are not read, whatever the agent's limits: every model call must encode all that it is given."""
HISTORY_PAGE = 64
"""How many messages are read by one query."""

_close = prepared.Update(
    lambda: Run.objects.filter(status=Run.Status.RUNNING, **prepared.slots(Run, "id")),
    **prepared.slots(Run, "status", "finished_at", "finish_reason", "error_code", "events", "trace_id"),
    **prepared.slots(Run, "model", "input_tokens", "output_tokens", "first_token_ms"),
)
_set_fingerprint = prepared.Update(
    lambda: Conversation.objects.filter(**prepared.slots(Conversation, "id")),
    **prepared.slots(Conversation, "fingerprint"),
)
_CHECKPOINT = prepared.slots(Run, "checkpoint")
_reach = prepared.Update(
    lambda: Run.objects.filter(
        status=Run.Status.RUNNING, checkpoint__lt=_CHECKPOINT["checkpoint"], **prepared.slots(Run, "id")
    ),
    **_CHECKPOINT,
)
_flag_for_staff = prepared.Update(
    lambda: Handoff.objects.filter(closed_at=None, **prepared.slots(Handoff, "conversation")), needs_reply=True
)


class LeaseLost(Exception):
    """The run was given up for dead, or its conversation deleted, so it may write no more."""


def lease_end() -> datetime:
    return timezone.now() + LEASE


class Opening(NamedTuple):
    """What the opening transaction found, for the run to go on from."""

    history: list[core.Message]
    """What the model is to see."""
    settled: approvals.Settled
    handoff: Handoff | None = None
    """Set if staff have the conversation, and the agent is to say nothing."""
    unseen: Sequence[Message] = ()
    """Staff's replies and the notices of closed requests since the last turn, for a client that cannot fetch them."""


def open_run(turn: Turn, run: Run) -> Opening:
    """Claim the conversation and store what the client sent. Raises a `Problem`."""
    try:
        return _open(turn, run)
    except IntegrityError:
        raise busy() from None


def _open(turn: Turn, run: Run) -> Opening:
    # Credentials are remembered for a moment, in which another process may have begun to erase the customer.
    if not locks.hold_active_customer(turn.caller.customer.pk):
        raise Problem(401, "unauthenticated", "The API key or session is unknown, expired or revoked.")
    earlier: list[Message] = []
    settled, handoff = approvals.Settled([], [], []), None
    if turn.conversation:
        approvals.refuse_second_decisions(turn)
        claim(turn.conversation)
        if run.language != turn.conversation.language:
            Conversation.objects.filter(pk=run.conversation_id).update(language=run.language)
        handoff = _with_staff(turn.conversation)
        earlier = _latest_messages(turn, turn.conversation)
        settled = approvals.settle(turn, run)
    question = _question(turn, run)
    for message in question:
        # A yes that leaves a call waiting is answered by code. The model must see that call's result next.
        message.hidden_from_model = bool(settled.waiting)
    new = [*approvals.results_of(settled.closed, run), *_client_results(turn, run, earlier), *question]
    unseen = [] if turn.shows_handoffs else _unseen(earlier)
    run.lease_ends_at = lease_end()
    if handoff:
        prepared.insert([run, *new])
        return Opening([], settled, handoff, unseen)
    turn.served.check()
    history = for_model([*earlier, *new])

    agent = turn.agent
    prompt = [core.Message("system", agent.instructions), *history[-agent.limits.history_messages :]]
    if not _is_a_free_tour(turn):
        run.reserved_tokens = cautious_prompt_tokens(prompt, agent.tools) + (agent.options.max_output_tokens or 0)
    prepared.insert([*([] if turn.conversation else [_new_conversation(turn, run)]), run, *new])
    if run.reserved_tokens:
        # Last, since a customer's turns queue on this row until the commit.
        token_limit.reserve(turn.caller.customer, run.reserved_tokens, turn.caller.tenant.token_rate)
    return Opening(history, settled, None, unseen)


def _is_a_free_tour(turn: Turn) -> bool:
    """The default token limit would end a tour of the demo after some 30 messages, though they cost nothing."""
    tenant, agent = turn.caller.tenant, turn.agent
    if not tenant.is_demo or tenant.token_limit or settings.CHAT_TOKEN_LIMIT_IS_SET:
        return False
    return all(model.provider == "scripted" for model in (agent.model, *agent.fallbacks))


def _unseen(earlier: list[Message]) -> list[Message]:
    since_last_turn = takewhile(lambda row: not row.run_id, reversed(earlier))
    unseen = [row for row in since_last_turn if row.role == Message.Role.STAFF]
    # Unlike a reply, a notice can be left while a turn runs. It is read only if the model's copy shows that one was.
    last_run = next((row.run_id for row in reversed(earlier) if row.run_id), None)
    start = next((index for index, row in enumerate(earlier) if last_run and row.run_id == last_run), 0)
    if any(row.is_news for row in earlier[start:]):
        unseen += Message.objects.filter(
            lookups.not_deleted("created_at"),
            conversation=earlier[start].conversation_id,
            notice__in=(RequestEnding.State.DONE, RequestEnding.State.REJECTED),
            pk__gt=earlier[start].pk if last_run else 0,
        )
    return sorted(unseen, key=lambda row: row.pk)


def _with_staff(conversation: Conversation) -> Handoff | None:
    """Flag any open handoff as needing a reply, and return it if the agent is to keep quiet."""
    if not _flag_for_staff(conversation=conversation.pk):
        return None
    return Handoff.objects.filter(conversation=conversation, closed_at=None, agent_is_quiet=True).first()


def reach_checkpoint(run: Run, number: int, even_if_ended: bool) -> bool:
    """Record that the run's journal has reached checkpoint `number`. Return false if it was recorded before.

    A commit can report failure and still have worked, and this keeps its entries from being saved twice. Raises
    `LeaseLost` if the run has ended, unless `even_if_ended` is set.
    """
    if _reach(id=run.id, checkpoint=number):
        return True
    stored = Run.objects.filter(pk=run.id)
    if stored.filter(checkpoint__gte=number).exists():
        return False
    if even_if_ended and stored.update(checkpoint=number):
        return True
    raise LeaseLost


def close_run(run: Run, customer_id: int, **outcome: Any) -> None:
    """Store the run's outcome and settle the customer's token limit. Other fields are stored as `run` has them."""
    if not _close(**vars(run) | outcome | {"finished_at": timezone.now()}):
        raise LeaseLost
    if outcome.get("error_code") == "content_filter":
        # Sent again, it would get every later turn refused too.
        Message.objects.filter(run=run).update(hidden_from_model=True)
    if run.reserved_tokens:
        spent = outcome.get("input_tokens", 0) + outcome.get("output_tokens", 0)
        token_limit.settle(customer_id, run.reserved_tokens, spent)


def set_fingerprint(run: Run, fingerprint: str) -> None:
    """Store the key by which a client that resends its history finds this conversation again."""
    _set_fingerprint(id=run.conversation_id, fingerprint=fingerprint)


def abandoned_runs() -> list[Run]:
    """Return the runs, of any tenant, whose lease has run out while they were running."""
    with all_tenants():
        runs = Run.objects.filter(status=Run.Status.RUNNING, lease_ends_at__lt=timezone.now())
        return list(runs.select_related("conversation__agent")[:500])


def give_up(run: Run) -> None:
    """Close a run whose process has died."""
    with tenant_scope(run.tenant_id):
        expired = Run.objects.filter(pk=run.pk, status=Run.Status.RUNNING, lease_ends_at__lt=timezone.now())
        if expired.select_for_update().exists():
            conversation = run.conversation
            with all_tenants():  # A sandbox's calls are in the ledger of the tenant that it stands in for.
                caps.release(ModelCall.objects.filter(run_id=run.pk))
            close_run(run, conversation.customer_id, status=Run.Status.INTERRUPTED, error_code="interrupted")
            figures.count(run.tenant_id, conversation.agent.slug, "", {"turns": 1, "errors": 1}, conversation.pk)


def request_stop(runs: QuerySet[Run]) -> int:
    """Ask whichever processes have these runs to stop them, and return how many are still running."""
    now = timezone.now()
    return runs.filter(status=Run.Status.RUNNING, lease_ends_at__gt=now).update(stop_requested=True, watched_at=now)


def failed_before(run: Run) -> bool:
    """Return whether the conversation's previous run failed."""
    earlier = Run.objects.filter(conversation=run.conversation_id).exclude(pk=run.pk).order_by("-started_at")
    return earlier.values_list("status", flat=True).first() == Run.Status.FAILED


def _new_conversation(turn: Turn, run: Run) -> Conversation:
    title = " ".join((turn.text or "").split(maxsplit=TITLE_CHARACTERS))
    return Conversation(
        id=run.conversation_id,
        tenant_id=run.tenant_id,
        customer_id=turn.caller.customer.pk,
        agent_id=turn.served.config.pk,
        protocol=turn.protocol,
        thread_id=turn.thread_id,
        language=run.language,
        delegate=turn.caller.delegate,
        title=title if len(title) <= TITLE_CHARACTERS else f"{title[: TITLE_CHARACTERS - 1]}…",
    )


def claim(conversation: Conversation) -> None:
    """Keep other turns out until the transaction ends, or raise a `Problem` if one is running."""
    Conversation.lock(conversation.pk)
    for running in Run.objects.filter(conversation=conversation, status=Run.Status.RUNNING):
        if running.state == Run.Status.RUNNING:
            raise busy()
        give_up(running)


def busy() -> Problem:
    return Problem(409, "turn_running", "The assistant is still answering in this conversation.")


def _latest_messages(turn: Turn, conversation: Conversation) -> list[Message]:
    limits = turn.agent.limits
    longest_turn = (limits.tool_rounds + 1) * (MAX_CALLS_PER_ROUND + 1)
    rows = Message.objects.filter(conversation=conversation, hidden_from_model=False).order_by("-id")
    most = max(limits.history_messages, longest_turn)
    latest: list[Message] = []
    # Decisions and results belong to the last turn, which is then read whatever its size.
    room, may_stop = HISTORY_CHARACTERS, not (turn.decisions or turn.client_results)
    for start in range(0, most, HISTORY_PAGE):
        for row in (page := rows[start : min(start + HISTORY_PAGE, most)]):
            room -= len(row.text) + len(row.calls) + len(row.replay)
            if room < 0 and may_stop:
                return latest[::-1]
            latest.append(row)
            may_stop = may_stop or row.role == Message.Role.USER
        if len(page) < HISTORY_PAGE:
            break
    return latest[::-1]


def _question(turn: Turn, run: Run) -> list[Message]:
    if turn.text is None:
        return []
    question = Message.within(run, role=Message.Role.USER, text=turn.text.strip(), client_id=turn.client_id)
    if not turn.hearsay:
        return [question]
    return [
        Message.within(run, role=Message.Role.CONTEXT, text=storable(turn.hearsay), hearsay=True),
        question,
    ]


def _client_results(turn: Turn, run: Run, earlier: list[Message]) -> list[Message]:
    """Return messages for the client's tool results. Only calls just left to it count, and each only once."""
    if not turn.client_results:
        return []
    answered = {message.call_id for message in earlier}
    last = next((message for message in reversed(earlier) if message.role != Message.Role.TOOL), Message())
    results = [
        Message.within(run, role=Message.Role.TOOL, text=content, call_id=call.id, tool=call.name, hearsay=True)
        for call in last.tool_calls
        if call.on_client and call.id in turn.client_results and call.id not in answered
        for content in [json.dumps({"result": storable(turn.client_results[call.id])}, ensure_ascii=False)]
    ]
    if not results and turn.text is None and not turn.decisions:
        raise invalid("The tool results answer no call that is waiting for the client.")
    return results
