"""Keeps each model call within the caps, and counts its tokens for the run and the ledger."""

import logging
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import partial
from typing import Any

from agents import spending
from agents.core import ChatClient, ChatRequest, Finish, ProviderError, TextDelta, ToolCall, Update, Usage
from agents.core.errors import ModelTimeout
from agents.core.tokens import BYTES_PER_TOKEN, prompt_tokens
from agents.core.updates import ReasoningDelta
from agents.middleware.audit import run_fields
from agents.middleware.supervision import UNLIMITED_REPLY_TOKENS
from agents.models import ModelCall
from chatsite.tenants.scope import tenant_scope

logger = logging.getLogger(__name__)


async def record_usage(request: ChatRequest, inner: ChatClient) -> AsyncGenerator[Update, None]:
    context, estimate = request.context, prompt_tokens(request.messages, request.tools)
    reservation = await _reserve(request, estimate) if context.has_budget and context.journal else None
    started, characters = time.perf_counter(), 0
    usage: Usage | None = None
    outcome = "stopped"
    try:
        async with aclosing(inner.stream(request)) as updates:
            async for update in updates:
                if type(update) is TextDelta or type(update) is ReasoningDelta:
                    characters += len(update.text)
                elif type(update) is ToolCall:
                    characters += len(update.name) + len(update.arguments)
                elif type(update) is Finish:
                    usage, outcome = update.usage, update.reason
                yield update
    except ProviderError as error:
        outcome = error.code
        if usage is None and not characters and not isinstance(error, ModelTimeout):
            usage = Usage()  # A request that was turned away is not billed.
        raise
    finally:
        if usage is None:
            usage = Usage(estimate, -(-characters // BYTES_PER_TOKEN), estimated=True)
        elif estimate > 2000 and 0 < usage.input_tokens < estimate / 3:
            logger.warning(
                "%s counted %d prompt tokens of about %d sent. It may be cutting the prompt: set its context_window.",
                *(request.model, usage.input_tokens, estimate),
            )
        _record(request, reservation, usage, outcome, time.perf_counter() - started)


async def _reserve(request: ChatRequest, prompt: int) -> ModelCall:
    most = Usage(prompt, request.options.max_output_tokens or UNLIMITED_REPLY_TOKENS, estimated=True)
    reservation = _entry(request, most, spending.RESERVED)
    verdicts: list[bool] = []
    _queue(request, reservation, lambda: verdicts.append(spending.reserve(reservation)))
    try:
        await request.context.journal.flush()  # type: ignore[union-attr]
    except BaseException:  # The reservation is saved all the same, and no call will follow.
        _queue(request, reservation, partial(spending.settle, reservation, _entry(request, Usage(), "stopped")))
        raise
    if not verdicts[-1]:
        raise spending.CapReached
    return reservation


def _record(request: ChatRequest, reservation: ModelCall | None, usage: Usage, outcome: str, seconds: float) -> None:
    context = request.context
    context.usage += usage
    if context.journal:
        call = _entry(request, usage, outcome)
        call.duration_ms = round(seconds * 1000)
        cost = (
            {"unpriced_calls": int(usage.total > 0)}
            if call.microdollars is None
            else {"microdollars": call.microdollars}
        )
        context.count(call.model, model_calls=1, tokens=usage.total, **cost)
        if reservation:
            _queue(request, call, partial(spending.settle, reservation, call))
        elif context.sandbox_of:
            _queue(request, call, call.save)
        else:
            context.journal.add(call)


def _entry(request: ChatRequest, usage: Usage, outcome: str) -> ModelCall:
    context = request.context
    # A sandbox is thrown away, so the tenant that it stands in for pays.
    payer = (
        {"tenant_id": context.sandbox_of, "customer_id": None, "conversation_id": None} if context.sandbox_of else {}
    )
    return ModelCall(
        **run_fields(context) | payer,
        provider=request.model.provider,
        model=request.model.model[:200],
        outcome=outcome,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cached_input_tokens=usage.cached_input_tokens,
        reasoning_tokens=usage.reasoning_tokens,
        microdollars=price.microdollars(usage) if (price := request.model.profile.price) else None,
        estimated=usage.estimated,
    )


def _queue(request: ChatRequest, call: ModelCall, work: Callable[[], Any]) -> None:
    def as_payer() -> None:
        with tenant_scope(call.tenant_id):
            work()

    request.context.journal.add(as_payer)  # type: ignore[union-attr]
