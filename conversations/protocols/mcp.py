"""MCP: the agent as one tool that another assistant can ask. Stateless, for 2026 and 2025 clients alike."""

from collections.abc import Sequence
from typing import Annotated, Any
from uuid import UUID

import msgspec
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from agents.assembly import ServedAgent
from chatsite import VERSION
from chatsite.lib.texts import Text
from chatsite.web.problems import Problem, invalid
from conversations.engine import Watch
from conversations.engine.turns import lookups
from conversations.engine.turns.events import ApprovalAsked, Done, Event, Failed, Receipt, Started, TextDelta
from conversations.protocols.shared import answers, http, rpc
from conversations.protocols.shared.calls import Call, authenticate

CURRENT = "2026-07-28"
EARLIER = ("2025-11-25", "2025-06-18", "2025-03-26")
TOOL = "ask_support"
HEADER_MISMATCH, UNSUPPORTED_VERSION = -32020, -32022

_META = "io.modelcontextprotocol/"
_CAPABILITIES: dict[str, Any] = {"tools": {}}
_CACHING = {"ttlMs": 60_000, "cacheScope": "private"}


class Question(msgspec.Struct, rename="camel"):
    message: Annotated[str, msgspec.Meta(description="The customer's question or request, in their words.")]
    conversation_id: Annotated[str, msgspec.Meta(description="From an earlier answer, to follow it up.")] = ""


class _Elicited(msgspec.Struct):
    action: str
    content: dict[str, Any] | None = None


class _CallParams(msgspec.Struct, rename="camel"):
    name: str
    arguments: dict[str, Any] | None = None
    input_responses: dict[UUID, _Elicited] | None = None


@http.endpoint("POST", refuse=rpc.refuse)
async def serve(request: HttpRequest, **route: str) -> HttpResponseBase:
    call = await authenticate(request, "mcp", route)
    message = await rpc.read(call, ["tools/call"])
    if isinstance(message, HttpResponse):
        return message
    if message.id is None:
        return HttpResponse(status=202)
    try:
        return await _Exchange(call, message).answer()
    except rpc.RpcError as error:
        return error.response(message.id)
    except Problem as problem:
        return rpc.refuse(problem, message.id)


class _Exchange:
    def __init__(self, call: Call, message: rpc.RpcRequest) -> None:
        self._call, self._message = call, message
        self._params = message.params if isinstance(message.params, dict) else {}
        self._meta = meta if isinstance(meta := self._params.get("_meta"), dict) else {}
        self._is_current = self._check_version()

    async def answer(self) -> HttpResponseBase:
        served = await self._call.served()
        server = {"name": "chatsite", "title": _title(self._call, served), "version": VERSION}
        match self._message.method:
            case "tools/call":
                return await self._ask(served)
            case "tools/list":
                result = {"tools": [_tool(self._call, served)]} | (_CACHING if self._is_current else {})
            case "server/discover":
                versions, about = [CURRENT, *EARLIER], {f"{_META}serverInfo": server}
                result = {"supportedVersions": versions, "capabilities": _CAPABILITIES, "_meta": about, **_CACHING}
            case "initialize" if not self._is_current:
                version = wanted if (wanted := self._params.get("protocolVersion")) in EARLIER else EARLIER[0]
                result = {"protocolVersion": version, "capabilities": _CAPABILITIES, "serverInfo": server}
            case "ping":
                result = {}
            case _:  # To a 2025 client, 404 would mean that its session has ended.
                raise rpc.RpcError(
                    rpc.UNKNOWN_METHOD, "There is no such method.", status=404 if self._is_current else 200
                )
        return http.json_response(self._reply(result))

    def _check_version(self) -> bool:
        headers, method = self._call.request.headers, self._message.method
        stated, in_header = self._meta.get(f"{_META}protocolVersion"), headers.get("MCP-Protocol-Version")
        if stated is None and (in_header in (None, *EARLIER) or method == "initialize"):
            return False
        if (wanted := stated or in_header) != CURRENT:
            data = {"supported": [CURRENT, *EARLIER], "requested": str(wanted)}
            raise rpc.RpcError(UNSUPPORTED_VERSION, "That protocol version is not supported.", data, 400)
        expected = {"MCP-Protocol-Version": stated, "Mcp-Method": method}
        for name, value in (
            expected | ({"Mcp-Name": self._params.get("name")} if method == "tools/call" else {})
        ).items():
            if headers.get(name) != value:
                raise rpc.RpcError(HEADER_MISMATCH, f"The {name} header does not match the body.", status=400)
        return True

    def _reply(self, result: dict[str, Any]) -> dict[str, Any]:
        return rpc.reply(self._message.id, {"resultType": "complete"} | result if self._is_current else result)

    async def _ask(self, served: ServedAgent) -> HttpResponseBase:
        params = self._message.parsed(_CallParams)
        if params.name != TOOL:
            raise rpc.RpcError(rpc.INVALID_PARAMS, f"The only tool is {TOOL}.")
        token = self._meta.get("progressToken")
        if isinstance(token, str) and len(token) > rpc.MAX_ID:
            raise rpc.RpcError(rpc.INVALID_PARAMS, f"A progressToken may have {rpc.MAX_ID} characters.")
        try:
            watch = await self._call.repeated() or await self._start(served, params)
        except Problem as problem:
            if problem.status in (429, 503):
                raise
            return http.json_response(self._reply(_failure(problem.detail)))  # The asking model can act on this.
        if isinstance(token, str | int) and "text/event-stream" in self._call.request.headers.get("Accept", ""):
            return http.stream(watch, self._with_progress(token))
        return http.json_response(self._reply(self._result(await watch.collect())))

    async def _start(self, served: ServedAgent, params: _CallParams) -> Watch:
        caller = self._call.caller
        if responses := params.input_responses:
            approval = await lookups.one(lookups.approvals_of(caller), next(iter(responses)), "approval")
            decisions = {
                approval_id: response.action == "accept" and (response.content or {}).get("approve") is True
                for approval_id, response in responses.items()
            }
            return await self._call.start(served, conversation=approval.conversation, decisions=decisions)
        try:
            given = params.arguments or {}
            arguments = {name: given[name] for name in ("message", "conversationId") if given.get(name) is not None}
            question = msgspec.convert(arguments, Question)
        except msgspec.ValidationError as error:
            raise invalid(f"{error}.") from None
        conversation = None
        if question.conversation_id:
            conversation = await lookups.one(lookups.conversations_of(caller), question.conversation_id, "conversation")
        return await self._call.start(served, text=question.message, conversation=conversation)

    def _with_progress(self, token: str | int) -> http.Translate:
        events: list[Event] = []
        notice = http.frame({"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progressToken": token}})
        opening = notice.removesuffix(b"}}\n\n")

        def translate(event: Event) -> bytes:
            events.append(event)
            if type(event) is TextDelta:
                return b'%b,"progress":%d,"message":%b}}\n\n' % (opening, len(events), http.encode(event.text))
            return http.frame(self._reply(self._result(events))) if isinstance(event, (Done, Failed)) else b""

        return translate

    def _result(self, events: Sequence[Event]) -> dict[str, Any]:
        if isinstance(last := events[-1], Failed):
            return _failure(last.message)
        asked, origin = answers.of_kind(events, ApprovalAsked), self._call.origin
        conversation_id = answers.of_kind(events, Started)[0].conversation_id
        cards = answers.cards_of(events)
        if asked and self._can_elicit():
            requests = {str(approval.approval_id): _elicitation(approval) for approval in asked}
            result = {"resultType": "input_required", "inputRequests": requests, "requestState": str(conversation_id)}
            return result | ({"_meta": {"cards": cards}} if cards else {})  # Such a result has no structured content.
        text = "".join(answers.as_text(event, origin) for event in events).strip()
        data = {
            "answer": text,
            "conversationId": conversation_id,
            "cards": cards,
            "approvals": [answers.approval_data(approval, origin) for approval in asked],
            "receipts": [{"status": event.status, "text": event.text} for event in answers.of_kind(events, Receipt)],
        }
        # Some clients show their model only the text.
        content = [{"type": "text", "text": part} for part in (text, f"conversationId: {conversation_id}") if part]
        return {"content": content, "structuredContent": data, "isError": False}

    def _can_elicit(self) -> bool:
        capabilities = self._meta.get(f"{_META}clientCapabilities")
        modes = capabilities.get("elicitation") if isinstance(capabilities, dict) else None
        has_forms = isinstance(modes, dict) and (not modes or "form" in modes)
        return self._is_current and has_forms and self._call.caller.credential != "delegate"


def _title(call: Call, served: ServedAgent) -> str:
    return f"{call.caller.tenant.name}: {served.config.name}"


def _tool(call: Call, served: ServedAgent) -> dict[str, Any]:
    schema = msgspec.json.schema_components([Question])[1]["Question"]
    description = f"Ask the support assistant of {call.caller.tenant.name}. {served.config.description}"
    return {"name": TOOL, "title": _title(call, served), "description": description, "inputSchema": schema}


def _elicitation(approval: ApprovalAsked) -> dict[str, Any]:
    approve = {"type": "boolean", "title": Text("confirmation.yes").in_language(approval.language)}
    schema = {"type": "object", "properties": {"approve": approve}, "required": ["approve"]}
    params = {"mode": "form", "message": approval.summary, "requestedSchema": schema}
    return {"method": "elicitation/create", "params": params}


def _failure(message: str) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": message}], "isError": True}
