"""Serves a model call that was made before. It sits inside the tool loop, so tools always run."""

import hashlib
from collections.abc import AsyncGenerator, Collection
from contextlib import aclosing, suppress

import msgspec
from django.conf import settings
from django.core.cache import caches
from redis import RedisError

from agents.core import ChatClient, ChatRequest, Finish, Reply, TextDelta, ToolCall, Update, Usage
from agents.core.messages import Replay
from agents.core.updates import FinishReason
from chatsite.runtime.caches import CacheUnavailable, with_cache
from chatsite.tenants.models import changes
from chatsite.web.problems import Problem


class _Entry(msgspec.Struct):
    text: str
    calls: list[ToolCall]
    reason: FinishReason
    replay: Replay | None


def cache_key(request: ChatRequest) -> str:
    context, model = request.context, request.model
    identity = (
        (model.source, model.options, model.profile, request.options),
        [(m.role, m.text, m.tool, [(call.name, call.arguments) for call in m.calls]) for m in request.messages],
        [(tool.name, tool.description, tool.parameters) for tool in request.tools],
    )
    owner = context.customer_id if any(message.role == "tool" for message in request.messages) else "shared"
    return f"reply:1:{context.tenant_id}:{owner}:{hashlib.sha256(msgspec.json.encode(identity)).hexdigest()}"


def forget_replies(tenant_id: int) -> None:
    """All of the tenant's, since a shared one may repeat what a customer wrote."""
    if not settings.REDIS_URL:
        return changes.announce("erasures")
    try:
        caches["replies"].delete_pattern(f"reply:1:{tenant_id}:*", itersize=1000)  # type: ignore[attr-defined]
    except RedisError as error:
        raise Problem(503, "unavailable", "Redis is unavailable, so cached replies cannot be erased.") from error


def _clear_local_replies() -> None:
    if not settings.REDIS_URL:
        caches["replies"].clear()


changes.listen("erasures", _clear_local_replies)


def serve_from_cache(request: ChatRequest, inner: ChatClient) -> AsyncGenerator[Update, None]:
    if request.context.use_cache and settings.CHAT_CACHE_SECONDS:
        return _cached(request, inner)
    return inner.stream(request)


async def _cached(request: ChatRequest, inner: ChatClient) -> AsyncGenerator[Update, None]:
    key, stored, callbacks = cache_key(request), None, request.context.on_delivered
    new = next((each for each in callbacks if isinstance(each, _NewReplies)), None)
    if new is None:  # After a miss, the turn's later calls continue a reply that is new too.
        with suppress(CacheUnavailable):
            stored = await with_cache(lambda: caches["replies"].get(key))
    if stored:
        entry = msgspec.json.decode(stored, type=_Entry)
        request.context.count(cache_hits=1)
        if entry.text:
            yield TextDelta(entry.text)
        for call in entry.calls:
            yield call
        yield Finish(entry.reason, Usage(), replay=entry.replay)
        return

    reply = Reply()
    async with aclosing(inner.stream(request)) as updates:
        async for update in updates:
            reply.add(update)
            yield update
    if reply.finish.reason not in ("stop", "tool_calls") or reply.finish.from_fallback:
        return
    if new is None:
        callbacks.append(new := _NewReplies())
    new.entries[key] = _Entry(reply.text, reply.calls, reply.finish.reason, reply.finish.replay)


class _NewReplies:
    """A turn's, which are stored together once it has been delivered."""

    def __init__(self) -> None:
        self.entries: dict[str, _Entry] = {}

    async def __call__(self, delivered: Collection[str]) -> None:
        # Middleware further out may have changed or withheld a text.
        texts = {text.strip() for text in delivered}
        values = {key: msgspec.json.encode(entry) for key, entry in self.entries.items() if entry.text.strip() in texts}
        with suppress(CacheUnavailable):
            await with_cache(lambda: caches["replies"].set_many(values, settings.CHAT_CACHE_SECONDS))
