"""JSON-RPC 2.0, which A2A and MCP share."""

from collections.abc import Collection
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from django.http import HttpResponse

from chatsite.tenants.access.throttle import spend_permit
from chatsite.web.problems import Problem
from conversations.protocols.shared import http
from conversations.protocols.shared.calls import Call

T = TypeVar("T")

PARSE_ERROR, INVALID_REQUEST, UNKNOWN_METHOD, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603
REFUSED = -32000
MAX_ID = 500
"""The longest id that is accepted, since it is repeated in each event of a stream."""

Id = int | float | Annotated[str, msgspec.Meta(max_length=MAX_ID)] | None


class RpcRequest(msgspec.Struct):
    jsonrpc: Literal["2.0"]
    method: str
    id: Id = None
    params: dict[str, Any] | list[Any] | None = None

    def parsed(self, shape: type[T]) -> T:
        try:
            return msgspec.convert(self.params or {}, shape)
        except msgspec.ValidationError as error:
            raise RpcError(INVALID_PARAMS, f"{error}.") from None


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: Any = None, status: int = 200) -> None:
        super().__init__(message)
        self.code, self.message, self.data, self.status = code, message, data, status

    def response(self, request_id: Id, headers: dict[str, str] | None = None) -> HttpResponse:
        error = {"code": self.code, "message": self.message} | ({"data": self.data} if self.data else {})
        return http.json_response({"jsonrpc": "2.0", "id": request_id, "error": error}, self.status, headers)


def refuse(problem: Problem, request_id: Id = None) -> HttpResponse:
    """Turn a `Problem`, such as a bad credential or a limit, into a JSON-RPC error that keeps its HTTP status."""
    code = INTERNAL_ERROR if problem.status >= 500 else REFUSED
    data = [error_info(problem.code.upper(), "chatsite")]
    return RpcError(code, problem.detail, data, problem.status).response(request_id, problem.headers)


def error_info(reason: str, domain: str) -> dict[str, str]:
    return {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason, "domain": domain}


def reply(request_id: Id, result: Any) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": request_id, "result": result}


async def read(call: Call, chat_methods: Collection[str]) -> RpcRequest | HttpResponse:
    """Parse and count the request, or return the answer to one that is broken or over the limit."""
    request: RpcRequest | RpcError
    try:
        request = msgspec.json.decode(call.request.body, type=RpcRequest)
    except msgspec.ValidationError as error:
        request = RpcError(INVALID_REQUEST, f"{error}.", status=400)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        request = RpcError(PARSE_ERROR, "The body is not valid JSON in UTF-8.", status=400)
    try:
        reading = isinstance(request, RpcRequest) and request.method not in chat_methods
        await spend_permit(call.request, call.caller, reading=reading)
    except Problem as problem:
        return refuse(problem, getattr(request, "id", None))
    return request if isinstance(request, RpcRequest) else request.response(None)
