"""Following a task that is under way, or that waits for a decision made elsewhere."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from django.db.models import QuerySet

from chatsite.runtime import database
from chatsite.web.streams import EventStreamResponse
from conversations.engine import Watch
from conversations.engine.turns import lookups
from conversations.protocols.a2a import tasks
from conversations.protocols.a2a.stream import TaskStream
from conversations.protocols.shared import http, rpc
from conversations.protocols.shared.calls import Call

POLL_SECONDS = 1.0


async def follow_work(call: Call, request_id: rpc.Id, run: Any) -> EventStreamResponse:
    """Stream a task whose run is under way, beginning with what it has produced so far."""
    before = lookups.runs_of(call.caller).filter(task_id=run.task_id).exclude(pk=run.pk)
    artifacts, _ = tasks.output_of(await database.read(list, before.order_by("started_at")))
    watch, writer = Watch(run), _writer(call, run)
    return http.stream(watch, TaskStream(request_id, writer, run, earlier_artifacts=artifacts, past=watch.so_far()))


def await_decision(
    call: Call, request_id: rpc.Id, task: dict[str, Any], latest: QuerySet[Any], run: Any
) -> EventStreamResponse:
    """Stream a task that waits for a confirmation: heartbeats, and then the run that follows or its cancellation."""

    async def frames() -> AsyncGenerator[bytes, None]:
        yield http.frame(rpc.reply(request_id, {"task": task}))
        while (now := await lookups.first(latest.all())) and now.pk == run.pk and now.task_state == run.task_state:
            await asyncio.sleep(POLL_SECONDS)
            yield http.HEARTBEAT
        writer = _writer(call, run)
        if now and now.pk != run.pk:
            async with aclosing(http.frames(Watch(now), TaskStream(request_id, writer, now, opens=False))) as rest:
                async for frame in rest:
                    yield frame
        else:
            update = {**writer.ids, "status": writer.status(tasks.CANCELED, run)}
            yield http.frame(rpc.reply(request_id, {"statusUpdate": update}))

    return EventStreamResponse(frames(), lambda: None)


def _writer(call: Call, run: Any) -> tasks.TaskWriter:
    return tasks.TaskWriter(run.task_id, run.conversation.thread_id, call.origin)
