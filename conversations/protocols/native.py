"""`POST /api/chat` and the routes beside it: Chatsite's own server-sent events."""

import re
from collections.abc import Sequence
from typing import Annotated, Any
from uuid import UUID

import msgspec
from django.http import HttpRequest, HttpResponseBase

from agents.core import Usage
from chatsite.web.bodies import parse
from conversations.engine import Watch, stop_run
from conversations.engine.turns import lookups
from conversations.engine.turns.events import (
    ApprovalAsked,
    Card,
    Done,
    Event,
    Failed,
    HandedOff,
    Receipt,
    Started,
    TextDelta,
    ToolCalled,
)
from conversations.engine.turns.turn import RESUMABLE_SECONDS
from conversations.protocols.shared import answers, http
from conversations.protocols.shared.calls import Call, admit

_ABILITIES = {"shows_handoffs": True, "allows_guests": True}
"""The fields of `Turn` that only this protocol's clients support."""


class Delivery(msgspec.Struct, kw_only=True, rename="camel"):
    stream: bool | None = None
    resumable: bool = False
    background: bool = False
    """Resumable, and the run goes on to its end with nobody watching."""


class ChatBody(Delivery):
    message: Annotated[str, msgspec.Meta(examples=["Where is ORD-1001?"])]
    conversation_id: UUID | None = None
    agent: Annotated[str, msgspec.Meta(max_length=50)] | None = None
    client_id: Annotated[str, msgspec.Meta(max_length=32, pattern="^[A-Za-z0-9_-]*$")] = ""
    """Listed with the stored message, so that a client whose response was lost can see that it arrived."""


class DecisionBody(Delivery):
    approve: bool


@http.endpoint("POST")
async def chat(request: HttpRequest) -> HttpResponseBase:
    call = await admit(request, "chat", {})
    body = parse(request, ChatBody)
    if watch := await call.repeated():
        return await _deliver(call, watch, body)
    conversation = None
    if body.conversation_id:
        conversation = await lookups.one(lookups.conversations_of(call.caller), body.conversation_id, "conversation")
    served = await call.served(body.agent or (conversation.agent.slug if conversation else None))
    watch = await call.start(
        served,
        text=body.message,
        client_id=body.client_id,
        conversation=conversation,
        unwatched_seconds=_unwatched_seconds(body),
        **_ABILITIES,
    )
    return await _deliver(call, watch, body)


@http.endpoint("POST")
async def decide(request: HttpRequest, approval_id: str) -> HttpResponseBase:
    call = await admit(request, "chat", {})
    body = parse(request, DecisionBody)
    watch = await call.repeated() or await start_decision(call, approval_id, body.approve, _unwatched_seconds(body))
    return await _deliver(call, watch, body)


@http.endpoint("GET")
async def follow(request: HttpRequest, run_id: str) -> HttpResponseBase:
    """Stream a run's events, from the first or from after `Last-Event-ID`."""
    call = await admit(request, "chat", {}, reading=True)
    run = await lookups.one(lookups.runs_of(call.caller), run_id, "run")
    return http.stream(Watch(run), _numbered(call))


@http.endpoint("POST")
async def stop(request: HttpRequest, run_id: str) -> HttpResponseBase:
    call = await admit(request, "chat", {}, reading=True)
    last = (await stop_run(await lookups.one(lookups.runs_of(call.caller), run_id, "run")))[-1]
    return http.json_response({"finishReason": last.finish_reason if isinstance(last, Done) else "error"})


async def start_decision(call: Call, approval_id: str, approve: bool, unwatched_seconds: float | None) -> Watch:
    """Start the turn that approves or declines a pending call. The confirmation page uses it too."""
    approval = await lookups.one(lookups.approvals_of(call.caller), approval_id, "approval")
    conversation = approval.conversation
    served = await call.served(conversation.agent.slug)
    decisions = {approval.pk: approve}
    return await call.start(
        served, conversation=conversation, decisions=decisions, unwatched_seconds=unwatched_seconds, **_ABILITIES
    )


def _unwatched_seconds(body: Delivery) -> float | None:
    """How long the run goes on with no client connected. `None` lets it run to its end."""
    if body.background:
        return None
    return RESUMABLE_SECONDS if body.resumable else 0


async def _deliver(call: Call, watch: Watch, body: Delivery) -> HttpResponseBase:
    if body.stream is False or body.stream is None and call.request.META.get("HTTP_ACCEPT") == "application/json":
        return http.json_response(_whole(await watch.collect(), call.origin))
    origin = call.origin
    if body.resumable or body.background:
        return http.stream(watch, _numbered(call))
    return http.stream(watch, lambda event: translate(event, origin))


def _numbered(call: Call) -> http.Translate:
    """Gives events ids, and leaves out those that the client has. The last is always sent."""
    seen, origin, position = call.request.META.get("HTTP_LAST_EVENT_ID", ""), call.origin, 0
    last_seen = int(seen) if re.fullmatch("[0-9]{1,9}", seen) else 0

    def numbered(event: Event) -> bytes:
        nonlocal position
        position += 1
        if position <= last_seen and not isinstance(event, (Done, Failed)):
            return b""
        return (frame := translate(event, origin)) and b"%bid: %d\n\n" % (frame[:-1], position)

    return numbered


def translate(event: Event, origin: str) -> bytes:
    if type(event) is TextDelta:
        return b'event: delta\ndata: {"text":%b}\n\n' % http.encode(event.text)
    match event:
        case Started():
            return http.frame(_ids(event), "conversation")
        case ToolCalled():
            return http.frame({"tool": event.tool}, "tool")
        case Card():
            return http.frame(event.data, "card")
        case ApprovalAsked():
            return http.frame(answers.approval_data(event, origin), "approval")
        case Receipt():
            return http.frame(_receipt(event), "receipt")
        case HandedOff():
            return http.frame(_handoff(event), "handoff")
        case Done():
            return http.frame(_ending(event.usage, event.finish_reason), "done")
        case Failed():
            return http.frame({"code": event.code, "message": event.message}, "error")
    return b""


def _whole(events: Sequence[Event], origin: str) -> dict[str, Any]:
    done = answers.ending_of(events)
    return {
        **_ids(answers.of_kind(events, Started)[0]),
        "text": answers.text_of(events),
        "tools": [event.tool for event in answers.of_kind(events, ToolCalled)],
        "cards": answers.cards_of(events),
        "approvals": [answers.approval_data(event, origin) for event in answers.of_kind(events, ApprovalAsked)],
        "receipts": [_receipt(event) for event in answers.of_kind(events, Receipt)],
        "handoff": next(map(_handoff, answers.of_kind(events, HandedOff)), None),
        **_ending(done.usage, done.finish_reason),
    }


def _ids(started: Started) -> dict[str, Any]:
    return {"conversationId": started.conversation_id, "runId": started.run_id, "language": started.language}


def _receipt(receipt: Receipt) -> dict[str, Any]:
    return {
        "approvalId": receipt.approval_id,
        "tool": receipt.tool,
        "status": receipt.status,
        "reason": receipt.reason,
        "text": receipt.text,
    }


def _handoff(event: HandedOff) -> dict[str, Any]:
    return {"status": event.status, "text": event.text}


def _ending(usage: Usage, reason: str) -> dict[str, Any]:
    return {"usage": {"inputTokens": usage.input_tokens, "outputTokens": usage.output_tokens}, "finishReason": reason}
