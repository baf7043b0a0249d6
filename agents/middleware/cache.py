"""Serves a model call that was made before. It sits inside the tool loop, so tools always run."""

import hashlib
from collections.abc import AsyncGenerator, Collection, Mapping
from contextlib import aclosing, suppress

import msgspec
from django.conf import settings
from django.core.cache import caches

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
    """Name a call by all that shapes its reply. One that follows a tool's result is private to the customer."""
    context, model = request.context, request.model
    identity = (
        (model.source, model.options, model.profile, request.options),
        [(m.role, m.text, m.tool, [(call.name, call.arguments) for call in m.calls]) for m in request.messages],
        [(tool.name, tool.description, tool.parameters) for tool in request.tools],
    )
    owner = context.customer_id if any(message.role == "tool" for message in request.messages) else "shared"
    return f"reply:1:{context.tenant_id}:{owner}:{hashlib.sha256(msgspec.json.encode(identity)).hexdigest()}"


def forget_replies(tenant_id: int) -> None:
    """Erase all of a tenant's cached replies, since even a shared one may repeat what a customer wrote."""
    if not settings.REDIS_URL:
        return changes.announce("erasures")
    from redis import RedisError  # It takes 6 MB, which a site without Redis is spared.

    try:
        caches["replies"].delete_pattern(f"reply:1:{tenant_id}:*", itersize=1000)  # type: ignore[attr-defined]
    except RedisError as error:
        raise Problem(503, "unavailable", "Redis is unavailable, so cached replies cannot be erased.") from error


def _clear_local_replies() -> None:
    if not settings.REDIS_URL:
        caches["replies"].clear()


changes.listen("erasures", _clear_local_replies)


def serve_from_cache(request: ChatRequest, inner: ChatClient) -> AsyncGenerator[Update, None]:
    """Answer from the cache, or ask the model and keep its reply in the run's state for `store_delivered`."""
    if request.context.use_cache and settings.CHAT_CACHE_SECONDS:
        return _cached(request, inner)
    return inner.stream(request)


async def _cached(request: ChatRequest, inner: ChatClient) -> AsyncGenerator[Update, None]:
    key, state = cache_key(request), request.context.state
    # Once a turn has had a new reply, its later calls continue that reply, so looking them up would be in vain.
    if not state.replies_to_cache and (entry := await _look_up(key)):
        state.count(cache_hits=1)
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
    if reply.finish.reason in ("stop", "tool_calls") and not reply.finish.from_fallback:
        state.replies_to_cache[key] = reply


async def _look_up(key: str) -> _Entry | None:
    try:
        stored = await with_cache(lambda: caches["replies"].get(key))
    except CacheUnavailable:
        return None
    return msgspec.json.decode(stored, type=_Entry) if stored else None


async def store_delivered(replies: Mapping[str, Reply], delivered: Collection[str]) -> None:
    """Cache a completed turn's new replies. `delivered` has the text of each message as the customer received it.

    A reply that middleware further out changed or withheld is not among those texts, and is left out.
    """
    if not replies:
        return
    texts = {text.strip() for text in delivered}
    values = {}
    for key, reply in replies.items():
        entry = _Entry(reply.text, reply.calls, reply.finish.reason, reply.finish.replay)
        if entry.text.strip() in texts:
            values[key] = msgspec.json.encode(entry)
    with suppress(CacheUnavailable):
        await with_cache(lambda: caches["replies"].set_many(values, settings.CHAT_CACHE_SECONDS))
