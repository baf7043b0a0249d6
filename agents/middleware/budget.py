"""Counts the tokens of each model call, for the run's total and for the ledger."""

import logging
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from agents.core import ChatClient, ChatRequest, Finish, ProviderError, TextDelta, ToolCall, Update, Usage
from agents.core.errors import ModelTimeout
from agents.core.tokens import BYTES_PER_TOKEN, prompt_tokens
from agents.core.updates import ReasoningDelta
from agents.middleware.audit import run_fields
from agents.models import ModelCall

logger = logging.getLogger(__name__)


async def record_usage(request: ChatRequest, inner: ChatClient) -> AsyncGenerator[Update, None]:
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
        estimate = prompt_tokens(request.messages, request.tools)
        if usage is None:
            usage = Usage(estimate, -(-characters // BYTES_PER_TOKEN), estimated=True)
        elif estimate > 2000 and 0 < usage.input_tokens < estimate / 3:
            logger.warning(
                "%s counted %d prompt tokens of about %d sent. It may be cutting the prompt: set its context_window.",
                *(request.model, usage.input_tokens, estimate),
            )
        _record(request, usage, outcome, time.perf_counter() - started)


def _record(request: ChatRequest, usage: Usage, outcome: str, seconds: float) -> None:
    context = request.context
    context.usage += usage
    if context.journal:
        call = ModelCall(
            **run_fields(context),
            provider=request.model.provider,
            model=request.model.model[:200],
            outcome=outcome,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cached_input_tokens=usage.cached_input_tokens,
            reasoning_tokens=usage.reasoning_tokens,
            microdollars=price.microdollars(usage) if (price := request.model.profile.price) else None,
            estimated=usage.estimated,
            duration_ms=round(seconds * 1000),
        )
        context.journal.add(call)
