"""The OpenAPI document. The REST views describe themselves; the streaming routes are described here."""

import functools
import re
from typing import Any

import msgspec
from csp.constants import SELF, UNSAFE_INLINE
from csp.decorators import csp_update
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from conversations.protocols import native
from conversations.protocols.agui.views import RunInput
from conversations.protocols.openai.completions import CompletionBody
from conversations.protocols.openai.responses import ResponseBody
from conversations.protocols.shared import http, rpc
from orders.api import OrderBatch, ProductBatch

Schema = dict[str, Any]

_TEXT, _COUNT, _ANY_OBJECT = {"type": "string"}, {"type": "integer"}, {"type": "object"}


def _record(**fields: Schema) -> Schema:
    return {"type": "object", "properties": fields, "required": list(fields)}


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _ref(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


_SCHEMAS = {
    "Problem": _record(type=_TEXT, title=_TEXT, status=_COUNT, code=_TEXT, detail=_TEXT),
    "OpenAIError": _record(error=_record(message=_TEXT, type=_TEXT, code=_TEXT)),
    "RpcReply": _record(jsonrpc={"const": "2.0"}, id={}),
    "Answer": _record(
        conversationId=_TEXT,
        runId=_TEXT,
        language=_TEXT,
        text=_TEXT,
        tools=_list(_TEXT),
        cards=_list(_record(kind=_TEXT, asOf=_TEXT)),
        approvals=_list(_record(approvalId=_TEXT, tool=_TEXT, summary=_TEXT, expiresAt=_TEXT, url=_TEXT)),
        receipts=_list(_record(approvalId=_TEXT, tool=_TEXT, status=_TEXT, reason=_TEXT, text=_TEXT)),
        handoff={"type": ["object", "null"]},
        usage=_record(inputTokens=_COUNT, outputTokens=_COUNT),
        finishReason=_TEXT,
    ),
    "Completion": _record(id=_TEXT, model=_TEXT, created=_COUNT, choices=_list(_ANY_OBJECT), usage=_ANY_OBJECT),
    "Response": _record(id=_TEXT, model=_TEXT, status=_TEXT, output=_list(_ANY_OBJECT)),
    "Model": _record(id=_TEXT, object=_TEXT, created=_COUNT, owned_by=_TEXT),
}
_SECURITY = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "apiKey": {"type": "apiKey", "in": "header", "name": "X-Api-Key"},
}
_PROBLEM = {"application/problem+json": {"schema": _ref("Problem")}}
_OPENAI_ERROR = {"application/json": {"schema": _ref("OpenAIError")}}
_RPC_ERROR = {"application/json": {"schema": _ref("RpcReply")}}

_CHAT_EVENTS = (
    "`conversation`, then `tool`, `card`, `delta`, `approval`, `receipt` and `handoff`, then one `done` or `error`."
)
_RPC_EVENTS = "Each event is a JSON-RPC message."


def _operation(
    tag: str,
    summary: str,
    *,
    body: type | None = None,
    result: Schema | None = None,
    events: str = "",
    errors: Schema = _PROBLEM,
    headers: tuple[str, ...] = (),
    query: tuple[str, ...] = (),
) -> Schema:
    content: Schema = {"application/json": {"schema": result}} if result else {}
    if events:
        content["text/event-stream"] = {"schema": {"description": events}}
    parameters = [
        {"name": name, "in": "header", "schema": _TEXT} for name in headers + ("Idempotency-Key",) * bool(body)
    ]
    operation: Schema = {
        "tags": [tag],
        "summary": summary,
        "parameters": parameters + [{"name": name, "in": "query", "schema": _TEXT} for name in query],
        "responses": {"200": {"description": events or "The result.", "content": content}} | _errors(errors),
    }
    if body:
        operation["requestBody"] = {"required": True, "content": {"application/json": {"schema": _ref(body.__name__)}}}
    return operation


def _errors(content: Schema) -> Schema:
    return {
        "4XX": {"description": "The request was refused.", "content": content | _PROBLEM},
        "5XX": {"description": "The model or the service failed.", "content": content},
    }


def _chat_paths() -> dict[str, Schema]:
    turn = functools.partial(_operation, "Chat", result=_ref("Answer"), events=_CHAT_EVENTS)
    return {
        "/api/chat": {"post": turn("Send a message", body=native.ChatBody)},
        "/api/approvals/{approval_id}": {"post": turn("Approve or decline an action", body=native.DecisionBody)},
        "/api/runs/{run_id}/events": {
            "get": _operation("Chat", "Pick an answer up again", events=_CHAT_EVENTS, headers=("Last-Event-ID",))
        },
        "/api/runs/{run_id}/stop": {"post": _operation("Chat", "Stop an answer", result=_record(finishReason=_TEXT))},
    }


def _agent_paths() -> dict[str, Schema]:
    openai = functools.partial(_operation, "OpenAI formats", errors=_OPENAI_ERROR)
    response = functools.partial(openai, result=_ref("Response"))
    json_rpc = functools.partial(
        _operation, body=rpc.RpcRequest, result=_ref("RpcReply"), events=_RPC_EVENTS, errors=_RPC_ERROR
    )
    mcp = json_rpc("MCP", "Call a method", headers=("MCP-Protocol-Version", "Mcp-Method", "Mcp-Name"))
    mcp["responses"]["202"] = {"description": "A notification was accepted."}
    card = _operation("A2A", "Read the public agent card", result=_record(name=_TEXT, skills=_list(_ANY_OBJECT)))
    chunks, items = "Chunks, then `[DONE]`.", "`response.*` events, then `[DONE]`."
    return {
        "/v1/chat/completions": {
            "post": openai("Create a completion", body=CompletionBody, result=_ref("Completion"), events=chunks)
        },
        "/v1/responses": {"post": response("Create a response", body=ResponseBody, events=items)},
        "/v1/responses/{response_id}": {
            "get": response("Retrieve a response", events=items, query=("stream", "starting_after"))
        },
        "/v1/responses/{response_id}/cancel": {"post": response("Cancel a response")},
        "/v1/models": {"get": openai("List the agents", result=_record(data=_list(_ref("Model"))))},
        "/v1/models/{model}": {"get": openai("Read an agent", result=_ref("Model"))},
        "/agui": {"post": _operation("AG-UI", "Run the agent", body=RunInput, events="AG-UI 1.0 events.")},
        "/a2a": {"post": json_rpc("A2A", "Call a method", headers=("A2A-Version",))},
        "/.well-known/agent-card.json": {"get": card | {"security": []}},
        "/mcp": {"post": mcp},
    }


@functools.cache
def build() -> Schema:
    from drf_spectacular.generators import SchemaGenerator

    schema: Schema = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    for operations in schema["paths"].values():
        for operation in operations.values():
            operation["responses"] |= _errors(_PROBLEM)
            operation.pop("security", None)
            operation |= {"security": []} if operation.pop("x-public", False) else {}
    schema["paths"] = _described(_chat_paths()) | schema["paths"] | _described(_agent_paths())
    customer = {"name": "X-Customer-Id", "in": "header", "schema": _TEXT, "description": "With a service key."}
    for operations in schema["paths"].values():
        for operation in operations.values():
            operation["parameters"] = [*operation.get("parameters", []), customer]

    bodies = [native.ChatBody, native.DecisionBody, CompletionBody, ResponseBody, RunInput, rpc.RpcRequest]
    bodies += [OrderBatch, ProductBatch]
    components = msgspec.json.schema_components(bodies, ref_template="#/components/schemas/{name}")[1]
    schema["components"]["schemas"] |= _with_numbers_as_amounts(components) | _SCHEMAS
    schema["components"]["securitySchemes"] = _SECURITY
    schema["security"] = [{name: []} for name in _SECURITY]
    schema["info"]["description"] = (
        "The OpenAI, AG-UI, A2A and MCP routes reach the caller's default agent. "
        "Put `/agents/{tenant}/{agent}` before one to reach another."
    )
    return schema


def _with_numbers_as_amounts(part: Any) -> Any:
    """msgspec describes a decimal as a string, though it reads a number too."""
    if isinstance(part, list):
        return list(map(_with_numbers_as_amounts, part))
    if not isinstance(part, dict):
        return part
    if part.get("format") == "decimal":
        return {"anyOf": [part, {"type": "number"}]}
    return {name: _with_numbers_as_amounts(value) for name, value in part.items()}


def _described(paths: dict[str, Schema]) -> dict[str, Schema]:
    for path, operations in paths.items():
        for method, operation in operations.items():
            operation["operationId"] = "_".join([method, *re.findall(r"\w+", path)])
            for name in re.findall(r"{(\w+)}", path):
                operation["parameters"].append({"name": name, "in": "path", "required": True, "schema": _TEXT})
    return paths


@require_safe
def document(request: HttpRequest) -> HttpResponse:
    return http.json_response(build())


@require_safe
@csp_update({"img-src": [SELF, "data:"], "style-src": [SELF, UNSAFE_INLINE]})
def browser(request: HttpRequest) -> HttpResponse:
    return render(request, "api_browser.html")
