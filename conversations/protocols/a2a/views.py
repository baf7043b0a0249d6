"""The JSON-RPC methods."""

import re
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

import msgspec
from django.core import signing
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from agents.assembly import ServedAgent
from chatsite.lib import offload
from chatsite.lib.text import storable
from chatsite.runtime import database
from chatsite.tenants.scope import tenant_scope
from chatsite.web.problems import Problem
from conversations.engine import Watch, earlier_run, stop_run, withdraw_approvals
from conversations.engine.turns import lookups
from conversations.engine.turns.turn import Attempt, digest
from conversations.models import new_id
from conversations.protocols.a2a import subscription, tasks
from conversations.protocols.a2a.card import PROTOCOL_VERSION
from conversations.protocols.a2a.stream import TaskStream
from conversations.protocols.shared import http, rpc
from conversations.protocols.shared.calls import Call, authenticate

PROTOCOL = "a2a"

_CODES = {
    "TASK_NOT_FOUND": -32001,
    "TASK_NOT_CANCELABLE": -32002,
    "PUSH_NOTIFICATION_NOT_SUPPORTED": -32003,
    "UNSUPPORTED_OPERATION": -32004,
    "CONTENT_TYPE_NOT_SUPPORTED": -32005,
    "VERSION_NOT_SUPPORTED": -32009,
}

Count = Annotated[int, msgspec.Meta(ge=0)]


class _Part(msgspec.Struct):
    text: str | None = None
    data: Any = None


class _Message(msgspec.Struct, rename="camel"):
    message_id: Annotated[str, msgspec.Meta(min_length=1)]
    role: Literal["ROLE_USER"]
    parts: Annotated[list[_Part], msgspec.Meta(min_length=1)]
    context_id: str | None = None
    task_id: str | None = None


class _Configuration(msgspec.Struct, rename="camel"):
    accepted_output_modes: list[str] | None = None
    return_immediately: bool = False
    history_length: Count | None = None
    task_push_notification_config: Any = None


class _Send(msgspec.Struct):
    message: _Message
    configuration: _Configuration | None = None


class _Named(msgspec.Struct, rename="camel"):
    id: str
    history_length: Count | None = None


class _Listing(msgspec.Struct, rename="camel"):
    context_id: str = ""
    status: Annotated[str, msgspec.Meta(pattern=r"^TASK_STATE_[A-Z_]+\Z")] = "TASK_STATE_UNSPECIFIED"
    page_size: Annotated[int, msgspec.Meta(ge=1, le=100)] = 50
    page_token: str = ""
    history_length: Count | None = None
    status_timestamp_after: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    include_artifacts: bool = False


def _error(reason: str, message: str) -> rpc.RpcError:
    return rpc.RpcError(_CODES[reason], message, [rpc.error_info(reason, "a2a-protocol.org")])


@http.endpoint("POST", refuse=rpc.refuse)
async def serve(request: HttpRequest, **route: str) -> HttpResponseBase:
    call = await authenticate(request, PROTOCOL, route)
    message = await rpc.read(call, ["SendMessage", "SendStreamingMessage"])
    if isinstance(message, HttpResponse):
        if message.status_code == 400 and request.content_type == "text/plain":
            return _error("CONTENT_TYPE_NOT_SUPPORTED", "Send application/json.").response(None)
        return message
    message.params = await offload.if_slow(call.caller.tenant.pk, _camel_case, message.params)
    try:
        # With no version stated the method's name tells, since 0.3 used other names.
        version = request.META.get("HTTP_A2A_VERSION") or request.GET.get("A2A-Version") or PROTOCOL_VERSION
        if version.split(".")[:2] != PROTOCOL_VERSION.split("."):
            raise _error("VERSION_NOT_SUPPORTED", f"Only version {PROTOCOL_VERSION} is served.")
        with tenant_scope(call.caller.tenant.pk):
            return await _Methods(call, await call.served(), message).dispatch()
    except rpc.RpcError as error:
        return error.response(message.id)
    except Problem as problem:
        if problem.status in (400, 409, 422) or problem.status == 404 and "approval" in problem.detail:
            data = [rpc.error_info(problem.code.upper(), "chatsite")]
            return rpc.RpcError(rpc.INVALID_PARAMS, problem.detail, data).response(message.id)
        return rpc.refuse(problem, message.id)


class _Methods:
    def __init__(self, call: Call, served: ServedAgent, request: rpc.RpcRequest) -> None:
        self._call, self._served, self._request = call, served, request

    async def dispatch(self) -> HttpResponseBase:
        name = self._request.method
        methods: dict[str, Callable[[], Awaitable[Any]]] = {
            "SendMessage": self._send,
            "SendStreamingMessage": self._send_streaming,
            "GetTask": self._get,
            "ListTasks": self._list,
            "CancelTask": self._cancel,
            "SubscribeToTask": self._subscribe,
        }
        if "TaskPushNotificationConfig" in name:
            raise _error("PUSH_NOTIFICATION_NOT_SUPPORTED", "Push notifications are not offered.")
        if name == "GetExtendedAgentCard":
            raise _error("UNSUPPORTED_OPERATION", "There is no extended card.")
        if name not in methods:
            raise rpc.RpcError(rpc.UNKNOWN_METHOD, f"There is no such method in A2A {PROTOCOL_VERSION}.")
        result = await methods[name]()
        return (
            result if isinstance(result, HttpResponseBase) else http.json_response(rpc.reply(self._request.id, result))
        )

    async def _send(self) -> dict[str, Any]:
        params = self._request.parsed(_Send)
        configuration = params.configuration or _Configuration()
        watch = await self._start(params)
        if configuration.return_immediately:
            watch.release()
        else:
            await watch.collect()
        return {"task": await self._task(watch.run.task_id, configuration.history_length)}

    async def _send_streaming(self) -> HttpResponseBase:
        watch = await self._start(self._request.parsed(_Send))
        writer = tasks.TaskWriter(watch.run.task_id, tasks.Echo.of(watch.run).context_id, self._call.origin)
        return http.stream(watch, TaskStream(self._request.id, writer, watch.run))

    async def _start(self, params: _Send) -> Watch:
        call, message = self._call, params.message
        if params.configuration and params.configuration.task_push_notification_config:
            raise _error("PUSH_NOTIFICATION_NOT_SUPPORTED", "Push notifications are not offered.")
        texts = [part.text for part in message.parts if part.text is not None]
        decisions = await offload.if_slow(call.caller.tenant.pk, _decisions, message)
        if not texts and not decisions:
            raise _error("CONTENT_TYPE_NOT_SUPPORTED", "Send a text part, or a data part with a decision.")
        attempt = call.attempt
        if not attempt.key and (message.context_id or message.task_id):  # Where an id can be told from a reused one.
            attempt = Attempt(key := digest(self._served.config.pk, message), key)
        if earlier := await earlier_run(call.caller, attempt):
            return Watch(earlier)

        task_id, conversation, context_id = new_id(), None, message.context_id or str(new_id())
        if message.task_id:
            latest = await self._latest(message.task_id)
            task_id, conversation, context_id = latest.task_id, latest.conversation, latest.conversation.thread_id
            if message.context_id not in (None, "", context_id):
                raise rpc.RpcError(rpc.INVALID_PARAMS, "The task belongs to another context.")
            if latest.task_state != tasks.INPUT_REQUIRED:
                raise _error("UNSUPPORTED_OPERATION", "The task is not waiting for input. Send the message without it.")
        elif decisions:
            raise rpc.RpcError(rpc.INVALID_PARAMS, "A decision needs the taskId of the task that asked for it.")
        elif message.context_id:
            conversation = await lookups.thread_of(call.caller, self._served, PROTOCOL, context_id)
        modes = params.configuration and params.configuration.accepted_output_modes
        echo = tasks.Echo(context_id, accepts_data="application/json" in (modes or ()))
        return await call.start(
            self._served,
            conversation=conversation,
            thread_id=context_id,
            text=None if decisions else "\n".join(texts),
            decisions=decisions,
            unwatched_seconds=None,
            attempt=attempt,
            task_id=task_id,
            protocol_data=http.encode(echo).decode(),
        )

    async def _get(self) -> dict[str, Any]:
        params = self._request.parsed(_Named)
        return await self._task(params.id, params.history_length)

    async def _cancel(self) -> dict[str, Any]:
        latest = await self._latest(self._request.parsed(_Named).id)
        if latest.task_state == tasks.WORKING:
            await stop_run(latest)
        elif latest.task_state == tasks.INPUT_REQUIRED:
            await withdraw_approvals(self._call.caller, latest.conversation)
        else:
            raise _error("TASK_NOT_CANCELABLE", "The task has ended.")
        return await self._task(latest.task_id, None)

    async def _subscribe(self) -> HttpResponseBase:
        latest = await self._latest(self._request.parsed(_Named).id)
        if latest.task_state == tasks.INPUT_REQUIRED:
            task = await self._task(latest.task_id, None)
            runs = tasks.latest_runs(self._call.caller, self._served).filter(task_id=latest.task_id)
            return subscription.await_decision(self._call, self._request.id, task, runs, latest)
        if latest.task_state != tasks.WORKING:
            raise _error("UNSUPPORTED_OPERATION", "The task has ended.")
        return await subscription.follow_work(self._call, self._request.id, latest)

    async def _list(self) -> dict[str, Any]:
        params = self._request.parsed(_Listing)
        runs = tasks.latest_runs(self._call.caller, self._served).order_by("-changed_at", "-id")
        if params.context_id:
            runs = runs.filter(conversation__thread_id=storable(params.context_id))
        if params.status != "TASK_STATE_UNSPECIFIED":
            runs = runs.filter(task_state=params.status)
        if params.status_timestamp_after:
            runs = runs.filter(changed_at__gte=params.status_timestamp_after)
        rest = runs.filter(_after(params.page_token)) if params.page_token else runs

        def load() -> dict[str, Any]:
            page = list(rest[: params.page_size + 1])
            last = page[params.page_size - 1] if len(page) > params.page_size else None
            shown = page[: params.page_size]
            return {
                "tasks": tasks.describe(
                    shown, self._call.origin, params.history_length, with_artifacts=params.include_artifacts
                ),
                "nextPageToken": signing.dumps([last.changed_at.isoformat(), last.id.hex], salt=PROTOCOL)
                if last
                else "",
                "pageSize": params.page_size,
                "totalSize": runs.count(),
            }

        return await database.read(load)

    async def _latest(self, task_id: object) -> Any:
        runs = tasks.latest_runs(self._call.caller, self._served)
        if (wanted := lookups.as_uuid(task_id)) and (run := await lookups.first(runs.filter(task_id=wanted))):
            return run
        raise _error("TASK_NOT_FOUND", "There is no such task.")

    async def _task(self, task_id: object, history: int | None) -> dict[str, Any]:
        latest = await self._latest(task_id)
        return (await database.read(tasks.describe, [latest], self._call.origin, history, with_artifacts=True))[0]


def _camel_case(fields: Any, depth: int = 2) -> Any:
    """Convert field names to camel case, since ProtoJSON also allows a field's original name."""
    offload.checkpoint()
    if not depth or not isinstance(fields, dict):
        return fields
    return {
        re.sub("_([a-z])", lambda letter: letter[1].upper(), name, count=5): _camel_case(value, depth - 1)
        for name, value in fields.items()
        if value is not None
    }


def _decisions(message: _Message) -> dict[UUID, bool]:
    """The approval decisions in a message's data parts. Text never decides."""
    decisions: dict[UUID, bool] = {}
    for data in (part.data for part in message.parts if isinstance(part.data, dict) and "approvalId" in part.data):
        offload.checkpoint()
        approval_id, approve = lookups.as_uuid(data["approvalId"]), data.get("approve")
        if approval_id is None or not isinstance(approve, bool):
            raise rpc.RpcError(rpc.INVALID_PARAMS, 'A decision is {"approvalId": its id, "approve": true or false}.')
        decisions[approval_id] = approve and decisions.get(approval_id, True)
    return decisions


def _after(token: str) -> Q:
    try:
        changed_at, run_id = signing.loads(token, salt=PROTOCOL)
    except signing.BadSignature:
        raise rpc.RpcError(rpc.INVALID_PARAMS, "The pageToken is not one that this server gave.") from None
    return Q(changed_at__lt=changed_at) | Q(changed_at=changed_at, id__lt=run_id)
