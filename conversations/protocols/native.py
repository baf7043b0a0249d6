"""`POST /api/chat`: Chatsite's own server-sent events."""

from typing import Annotated, Any
from uuid import UUID

import msgspec
from django.http import HttpRequest, HttpResponseBase

from agents.assembly import find_agent
from conversations.engine import Turn, conversation_of, start_turn
from conversations.engine.events import Done, Event, Failed, Started, TextDelta, ToolCalled
from conversations.protocols import http

_encode = msgspec.json.encode


class ChatBody(msgspec.Struct, rename="camel"):
    message: str
    conversation_id: UUID | None = None
    agent: Annotated[str, msgspec.Meta(max_length=50)] | None = None


@http.endpoint("POST")
async def chat(request: HttpRequest) -> HttpResponseBase:
    caller = await http.admit(request)
    body = http.parse(request, ChatBody)
    conversation = await conversation_of(caller, body.conversation_id) if body.conversation_id else None
    served = await find_agent(caller.tenant, body.agent or (conversation.agent.slug if conversation else None))
    turn = Turn(caller=caller, served=served, protocol="chat", text=body.message, conversation=conversation)
    return http.stream(await start_turn(turn), translate)


def translate(event: Event) -> bytes:
    if type(event) is TextDelta:
        return b'event: delta\ndata: {"text":%b}\n\n' % _encode(event.text)
    match event:
        case Started():
            return _frame("conversation", {"conversationId": event.conversation_id, "runId": event.run_id})
        case ToolCalled():
            return _frame("tool", {"tool": event.tool})
        case Done():
            usage = {"inputTokens": event.usage.input_tokens, "outputTokens": event.usage.output_tokens}
            return _frame("done", {"usage": usage, "finishReason": event.finish_reason})
        case Failed():
            return _frame("error", {"code": event.code, "message": event.message})
    return b""


def _frame(name: str, data: dict[str, Any]) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (name.encode(), _encode(data))
