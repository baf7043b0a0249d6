"""The Responses format: reading its requests. A response is a run, and a chain of them a conversation."""

from typing import Annotated, Any

import msgspec
from django.http import HttpRequest, HttpResponseBase

from chatsite.lib import offload
from chatsite.web.bodies import parse
from chatsite.web.problems import Problem, invalid, not_found
from conversations.engine import Watch, peek, stop_run
from conversations.engine.turns import lookups
from conversations.models import Conversation, Run
from conversations.protocols.openai import common, history
from conversations.protocols.openai.response_events import Echo, ResponseEvents
from conversations.protocols.shared import answers, http
from conversations.protocols.shared.calls import Call, admit
from conversations.protocols.shared.client_tools import Declared, client_tools
from conversations.protocols.shared.content import Content, plain

PROTOCOL = "responses"

Short = Annotated[str, msgspec.Meta(max_length=512)]


class Item(msgspec.Struct):
    type: str | None = None
    role: str | None = None
    content: Content = None
    call_id: str = ""
    output: Content = None
    approval_request_id: str | None = None
    approve: bool | None = None


class ResponseTool(Declared):
    type: str = "function"


class TextOptions(msgspec.Struct):
    format: dict[str, Any] | None = None


class ResponseBody(msgspec.Struct):
    input: Annotated[str | list[Item], msgspec.Meta(examples=["Where is ORD-1001?"])]
    model: str | None = None
    previous_response_id: str | None = None
    stream: bool | None = None
    background: bool | None = None
    store: bool | None = None
    max_output_tokens: Annotated[int, msgspec.Meta(ge=1, le=2**31)] | None = None
    metadata: Annotated[dict[Short, Short], msgspec.Meta(max_length=16)] | None = None
    tools: list[ResponseTool] | None = None
    tool_choice: str | dict[str, Any] | None = None
    text: TextOptions | None = None
    conversation: Any = None


@http.endpoint("POST", refuse=common.refuse)
async def create(request: HttpRequest, **route: str) -> HttpResponseBase:
    call = await admit(request, PROTOCOL, route)
    body = parse(request, ResponseBody)
    watch = await call.repeated() or await _start(call, body)
    translator = ResponseEvents(watch.run, call.origin)
    if body.stream:
        return http.stream(watch, translator)
    if body.background:
        watch.release()
        return http.json_response(translator.after(watch.so_far()))
    events = await watch.collect()
    answers.ending_of(events)
    return http.json_response(translator.after(events))


@http.endpoint("GET", refuse=common.refuse)
async def retrieve(request: HttpRequest, response_id: str, **route: str) -> HttpResponseBase:
    call = await admit(request, PROTOCOL, route, reading=True)
    run = await _response(call, response_id)
    if request.GET.get("stream", "").lower() != "true":
        return http.json_response(ResponseEvents(run, call.origin).after(peek(run)))
    try:
        starting_after = int(request.GET.get("starting_after", -1))
    except ValueError:
        raise invalid("starting_after must be an event's sequence number.") from None
    return http.stream(Watch(run), ResponseEvents(run, call.origin, starting_after))


@http.endpoint("POST", refuse=common.refuse)
async def cancel(request: HttpRequest, response_id: str, **route: str) -> HttpResponseBase:
    call = await admit(request, PROTOCOL, route, reading=True)
    run = await _response(call, response_id)
    return http.json_response(ResponseEvents(run, call.origin).after(await stop_run(run)))


async def _response(call: Call, response_id: str) -> Run:
    runs = lookups.runs_of(call.caller).filter(protocol=PROTOCOL)
    run = await lookups.one(runs, response_id.removeprefix("resp_"), "response")
    if call.agent not in (None, run.conversation.agent.slug):
        raise not_found("response")
    return run


async def _start(call: Call, body: ResponseBody) -> Watch:
    common.require_text(body.text.format if body.text else None)
    if body.conversation is not None:
        raise invalid("`conversation` is not offered. Chain responses with previous_response_id.")
    items = [Item(role="user", content=body.input)] if isinstance(body.input, str) else body.input
    said, decisions = await offload.if_slow(call.caller.tenant.pk, _read, items)

    conversation = await _chained(call, body.previous_response_id) if body.previous_response_id else None
    served = await common.agent_for(call, body.model or (conversation.agent.slug if conversation else None))
    fields: dict[str, Any]
    if conversation:
        fields = history.new_input(said)[1] | {"conversation": conversation}
    else:
        fields = await history.continue_history(call, served, said)
    if decisions and not fields.get("conversation"):
        approval = await lookups.one(lookups.approvals_of(call.caller), next(iter(decisions)), "approval")
        fields["conversation"] = approval.conversation

    declared = [tool for tool in body.tools or () if tool.type == "function" and body.tool_choice != "none"]
    tools = client_tools(declared, allowed=served.config.allows_client_tools)
    echo = Echo(
        served.config.slug,
        body.previous_response_id,
        bool(body.background),
        body.max_output_tokens,
        body.metadata or {},
        [Declared(tool.name, tool.description, tool.parameters) for tool in tools],
    )
    return await call.start(
        served,
        **fields,
        decisions=decisions,
        client_tools=tools,
        max_output_tokens=body.max_output_tokens,
        unwatched_seconds=None if body.background else 0,
        protocol_data=http.encode(echo).decode(),
    )


async def _chained(call: Call, response_id: str) -> Conversation:
    previous = await _response(call, response_id)
    later = lookups.runs_of(call.caller).filter(
        conversation=previous.conversation_id, started_at__gt=previous.started_at
    )
    if await lookups.first(later.filter(protocol=PROTOCOL, status=Run.Status.COMPLETED)):
        raise Problem(409, "already_continued", "That response has a successor. A chain goes on from its newest one.")
    return previous.conversation


def _read(items: list[Item]) -> tuple[list[history.ClientMessage], dict[Any, bool]]:
    return [message for item in items if (message := _said(item))], _decisions(items)


def _said(item: Item) -> history.ClientMessage | None:
    offload.checkpoint()
    if item.type == "function_call":
        return history.ClientMessage("assistant", "", [item.call_id])
    if item.type == "function_call_output":
        return history.ClientMessage("tool", plain(item.output), [item.call_id])
    if item.type in (None, "message") and item.role in ("user", "assistant"):
        return history.ClientMessage(item.role, plain(item.content))
    if item.type == "mcp_approval_response":
        return history.ClientMessage("decision")
    return None


def _decisions(items: list[Item]) -> dict[Any, bool]:
    """The approval decisions after the assistant's last item. Earlier ones are only resent history."""
    decisions: dict[Any, bool] = {}
    for item in items:
        offload.checkpoint()
        if item.role == "assistant" or item.type in ("mcp_call", "function_call"):
            decisions.clear()
        elif item.type == "mcp_approval_response":
            if item.approve is None:
                raise invalid("An mcp_approval_response needs `approve`: true or false.")
            approval_id = lookups.as_uuid((item.approval_request_id or "").removeprefix("mcpr_"))
            decisions[approval_id] = item.approve and decisions.get(approval_id, True)
    return decisions
