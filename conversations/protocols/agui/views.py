"""The AG-UI endpoint. The server owns the history, so only what is new in a run's input is read."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Annotated, Any, Literal
from uuid import UUID

import msgspec
from django.http import HttpRequest, HttpResponseBase
from django.utils.functional import cached_property

from agents.assembly import ServedAgent
from agents.core import Usage
from chatsite.lib import offload
from chatsite.runtime import database
from chatsite.tenants.scope import tenant_scope
from chatsite.web.bodies import parse
from chatsite.web.problems import not_found
from conversations.engine import Watch
from conversations.engine.turns import approvals, lookups
from conversations.engine.turns.events import Done, Event, Started
from conversations.engine.turns.turn import digest
from conversations.models import Approval, Conversation, Message, Run
from conversations.protocols.agui.events import AguiEvents
from conversations.protocols.shared import http
from conversations.protocols.shared.calls import Call, admit
from conversations.protocols.shared.client_tools import Declared, client_tools
from conversations.protocols.shared.content import Part, hearsay, plain

PROTOCOL = "agui"
MAX_NEW_MESSAGES = 50

Id = Annotated[str, msgspec.Meta(min_length=1, max_length=lookups.MAX_THREAD_ID)]


class ThreadMessage(msgspec.Struct, rename="camel", dict=True):
    id: str
    role: str
    content: str | list[Part] | dict[str, Any] | None = None
    tool_call_id: str = ""

    @cached_property
    def text(self) -> str:
        return "" if isinstance(self.content, dict) else plain(self.content)

    @cached_property
    def client_id(self) -> str:
        return digest(self.id, self.text)


class Resume(msgspec.Struct, rename="camel"):
    interrupt_id: str
    status: Literal["resolved", "cancelled"]
    payload: Any = None

    @property
    def approves(self) -> bool:
        """Whether the entry says yes. A status of `resolved` alone does not."""
        answer = self.payload.get("approved") if isinstance(self.payload, dict) else None
        return self.status == "resolved" and answer is True


class ContextEntry(msgspec.Struct):
    description: str = ""
    value: Any = ""


class RunInput(msgspec.Struct, rename="camel"):
    thread_id: Id
    run_id: Id
    messages: list[ThreadMessage]
    tools: list[Declared] | None = None
    context: list[ContextEntry] | None = None
    resume: list[Resume] | None = None


@http.endpoint("POST")
async def run(request: HttpRequest, **route: str) -> HttpResponseBase:
    call = await admit(request, PROTOCOL, route)
    body = parse(request, RunInput)
    translate = AguiEvents(body.thread_id, body.run_id, call.origin)
    if watch := await call.repeated():
        return http.stream(watch, translate)
    served = await call.served()
    conversation = await lookups.thread_of(call.caller, served, PROTOCOL, body.thread_id)
    trailing = takewhile(lambda message: message.role != "assistant", reversed(body.messages[-MAX_NEW_MESSAGES:]))
    new = list(trailing)[::-1]
    questions = [message for message in new if message.role == "user"]
    known: dict[str, Run] = {}
    pending: list[Approval] = []
    if conversation:
        with tenant_scope(conversation.tenant_id):
            known, pending = await database.read(_thread_state, conversation, questions)

    unseen = list(takewhile(lambda message: message.client_id not in known, reversed(questions)))[::-1]
    decisions = await _decisions(call, conversation, body.resume or [], pending, only_input=not unseen)
    results = {message.tool_call_id: message.text for message in new if message.role == "tool"}
    if not (unseen or decisions):
        if pending:  # A reloaded page has forgotten its interrupts.
            events: list[Event] = [Started(pending[0].conversation_id, pending[0].run_id)]
            events += [*map(approvals.asked, pending), Done(Usage(), "approval_required")]
            frames = map(translate, events)
            return http.whole_stream(b"".join(frames))
        if questions and not results:  # The same message again: a retry.
            earlier = known[questions[-1].client_id]
            if earlier.state in (Run.Status.RUNNING, Run.Status.COMPLETED):
                return http.stream(Watch(earlier), translate)
            unseen = questions[-1:]
    return http.stream(await _start(call, served, conversation, body, unseen, decisions, results), translate)


def _thread_state(conversation: Conversation, questions: Sequence[ThreadMessage]) -> tuple[dict[str, Run], Any]:
    stored = Message.objects.filter(conversation=conversation, client_id__in=[q.client_id for q in questions])
    known = {message.client_id: message.run for message in stored.select_related("run").order_by("id") if message.run}
    return known, approvals.pending_in(conversation.pk)


async def _decisions(
    call: Call, conversation: Conversation | None, entries: list[Resume], pending: list[Approval], *, only_input: bool
) -> dict[UUID, bool]:
    """The decisions in the resume entries. One for no open interrupt is ignored, unless nothing else is left to do."""
    waiting = {str(approval.pk): approval.pk for approval in pending}
    decisions: dict[UUID, bool] = {}
    for entry in entries:
        if entry.status == "cancelled" and not only_input:
            continue  # A client must cancel its interrupts to send any message, so the message decides their fate.
        if approval_id := waiting.get(entry.interrupt_id):
            decisions[approval_id] = entry.approves and decisions.get(approval_id, True)
    if entries and only_input and not decisions:
        if conversation is None:
            raise not_found("interrupt")
        own = lookups.approvals_of(call.caller).filter(conversation=conversation)
        raise approvals.too_late(await lookups.one(own, entries[0].interrupt_id, "interrupt"))
    return decisions


def _page_context(entries: list[ContextEntry]) -> str:
    lines = []
    for entry in entries:
        offload.checkpoint()
        lines.append(f"{entry.description}: {entry.value}")
    return hearsay("The page's context", lines)


async def _start(
    call: Call,
    served: ServedAgent,
    conversation: Conversation | None,
    body: RunInput,
    questions: list[ThreadMessage],
    decisions: dict[UUID, bool],
    results: dict[str, str],
) -> Watch:
    return await call.start(
        served,
        conversation=conversation,
        thread_id=body.thread_id,
        text="\n\n".join(question.text for question in questions) if questions else None,
        client_id=questions[-1].client_id if questions else "",
        hearsay=await offload.if_slow(call.caller.tenant.pk, _page_context, body.context or []),
        decisions=decisions,
        client_results=results,
        client_tools=client_tools(body.tools or (), allowed=served.config.allows_client_tools),
    )
