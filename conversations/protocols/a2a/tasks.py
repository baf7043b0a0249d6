"""Presents stored runs as A2A tasks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

import msgspec
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce, Now
from django.utils import timezone

from agents.assembly import ServedAgent
from chatsite.tenants.access.callers import Caller
from chatsite.tenants.scope import tenant_scope
from conversations.engine import peek
from conversations.engine.turns import approvals, lookups
from conversations.engine.turns.events import ApprovalAsked, Event, Failed
from conversations.models import Approval, Message, Run
from conversations.protocols.shared import answers

WORKING, INPUT_REQUIRED, COMPLETED, FAILED, CANCELED = (
    f"TASK_STATE_{name}" for name in ("WORKING", "INPUT_REQUIRED", "COMPLETED", "FAILED", "CANCELED")
)


class Echo(msgspec.Struct):
    """What a run remembers of its request."""

    context_id: str
    accepts_data: bool = False
    """The client named JSON among its output modes. Any other may take every part for text."""

    @classmethod
    def of(cls, run: Run) -> "Echo":
        try:
            return msgspec.json.decode(run.protocol_data, type=cls)
        except msgspec.DecodeError:  # A run that 0.1.0 stored has only the id.
            return cls(run.protocol_data)


def latest_runs(caller: Caller, served: ServedAgent) -> QuerySet[Any]:
    """The latest run of each of the caller's tasks, annotated with the task's state."""
    now = Now()
    with tenant_scope(caller.tenant.pk):
        later = Run.objects.filter(task_id=OuterRef("task_id"), started_at__gt=OuterRef("started_at"))
        waiting = Approval.objects.filter(
            conversation=OuterRef("conversation"),
            run__task_id=OuterRef("task_id"),
            status=Approval.Status.PENDING,
            expires_at__gt=now,
        )
    state = Case(
        When(status=Run.Status.RUNNING, lease_ends_at__gte=now, then=Value(WORKING)),
        When(Exists(waiting), then=Value(INPUT_REQUIRED)),
        When(Q(status=Run.Status.STOPPED) | Q(finish_reason="approval_required"), then=Value(CANCELED)),
        When(status=Run.Status.COMPLETED, then=Value(COMPLETED)),
        default=Value(FAILED),
    )
    runs = lookups.runs_of(caller).filter(conversation__agent=served.config, task_id__isnull=False)
    return runs.exclude(Exists(later)).annotate(task_state=state, changed_at=Coalesce("finished_at", "started_at"))


@dataclass(frozen=True)
class TaskWriter:
    """Builds the A2A objects of one task."""

    task_id: UUID | None
    context_id: str
    origin: str

    @property
    def ids(self) -> dict[str, Any]:
        return {"taskId": self.task_id, "contextId": self.context_id}

    def task(self, status: dict[str, Any], **lists: list[dict[str, Any]]) -> dict[str, Any]:
        filled = {name: entries for name, entries in lists.items() if entries}
        return {"id": self.task_id, "contextId": self.context_id, "status": status, **filled}

    def message(self, message_id: object, role: str, parts: list[dict[str, Any]]) -> dict[str, Any]:
        return {"messageId": str(message_id), "role": role, "parts": parts, **self.ids}

    def status(self, state: str, run: Run, events: Sequence[Event] = (), at: datetime | None = None) -> dict[str, Any]:
        status: dict[str, Any] = {"state": state, "timestamp": at or timezone.now()}
        parts: list[dict[str, Any]] = []
        if state == INPUT_REQUIRED:
            for approval in answers.of_kind(events, ApprovalAsked):
                parts += [{"text": answers.approval_text(approval, self.origin).strip()}]
                parts += [{"data": answers.approval_data(approval, self.origin)}]
        elif state == FAILED:
            parts = [{"text": failure.message} for failure in answers.of_kind(events, Failed)]
        return status | ({"message": self.message(f"{run.id}-status", "ROLE_AGENT", parts)} if parts else {})


def artifact(run: Run, text: str) -> dict[str, Any]:
    return {"artifactId": str(run.id), "name": "answer", "parts": [{"text": text}]}


def card_artifact(run: Run, position: int, card: msgspec.Raw) -> dict[str, Any]:
    parts = [{"data": card, "mediaType": "application/json"}]
    return {"artifactId": f"{run.id}-card-{position}", "name": "card", "parts": parts}


def artifacts_in(run: Run, text: str, cards: Sequence[msgspec.Raw]) -> list[dict[str, Any]]:
    """One run's artifacts, with its answer first."""
    artifacts = [artifact(run, text)] if text.strip() else []
    if cards and Echo.of(run).accepts_data:
        artifacts += [card_artifact(run, position, card) for position, card in enumerate(cards, 1)]
    return artifacts


def card_metadata(cards: Sequence[msgspec.Raw]) -> dict[str, Any]:
    return {"metadata": {"cards": cards}} if cards else {}


def output_of(runs: Iterable[Run]) -> tuple[list[dict[str, Any]], list[msgspec.Raw]]:
    """The artifacts of these runs, and the cards that are not among them."""
    artifacts, other_cards = [], []
    for run in runs:
        events = peek(run)
        cards = answers.cards_of(events)
        artifacts += artifacts_in(run, answers.text_of(events), cards)
        if cards and not Echo.of(run).accepts_data:
            other_cards += cards
    return artifacts, other_cards


def describe(latest: Sequence[Any], origin: str, history: int | None, *, with_artifacts: bool) -> list[dict[str, Any]]:
    """Build the A2A task of each of these runs. Needs the tenant's scope, and a database thread."""
    task_ids = [run.task_id for run in latest]
    runs = list(Run.objects.filter(task_id__in=task_ids).order_by("started_at")) if with_artifacts else []
    said = Message.objects.filter(run__task_id__in=task_ids, role__in=("user", "assistant")).exclude(text="")
    messages = list(said.order_by("id").values_list("run__task_id", "id", "role", "text")) if history != 0 else []
    tasks = []
    for run in latest:
        writer = TaskWriter(run.task_id, run.conversation.thread_id, origin)
        events: Sequence[Event] = peek(run) if run.task_state == FAILED else ()
        if run.task_state == INPUT_REQUIRED:
            events = [approvals.asked(approval) for approval in approvals.pending_in(run.conversation_id)]
        own_messages = [
            writer.message(pk, "ROLE_USER" if role == "user" else "ROLE_AGENT", [{"text": text}])
            for task_id, pk, role, text in messages
            if task_id == run.task_id
        ]
        artifacts, other_cards = output_of(other for other in runs if other.task_id == run.task_id)
        task = writer.task(
            writer.status(run.task_state, run, events, run.changed_at),
            artifacts=artifacts,
            history=own_messages[-(history or len(own_messages)) :],
        )
        tasks.append(task | card_metadata(other_cards))
    return tasks
