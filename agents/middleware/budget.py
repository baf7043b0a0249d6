"""Keeps each chat call within the caps, and counts its tokens for the run and the ledger."""

import logging
import math
from collections.abc import AsyncGenerator
from contextlib import aclosing

from agents.core import ChatClient, ChatRequest, Finish, ProviderError, TextDelta, ToolCall, Update, Usage
from agents.core.errors import RanOutOfTokens
from agents.core.tokens import BYTES_PER_TOKEN, cautious_prompt_tokens, prompt_tokens
from agents.core.updates import ReasoningDelta
from agents.middleware.window import reasoning_allowance
from agents.usage.ceilings import Ceiling, reply_limit
from agents.usage.metering import Meter
from agents.usage.reasoning import note_reasoning

logger = logging.getLogger(__name__)


async def record_usage(request: ChatRequest, inner: ChatClient) -> AsyncGenerator[Update, None]:
    """Reserve the most that the call can cost if there is a cap, make the call, and record what it used."""
    meter = Meter(request.context, request.model)
    ceiling = await Ceiling.of(request) if request.context.has_budget else None
    if ceiling:
        await meter.reserve(ceiling.usage(), ceiling.latest_usage)
    written: list[str] = []
    usage: Usage | None = None
    outcome, ran_out = "stopped", False
    thought_characters, only_thought = 0, False
    try:
        async with aclosing(inner.stream(request)) as updates:
            async for update in updates:
                if type(update) is TextDelta:
                    written.append(update.text)
                elif type(update) is ReasoningDelta:
                    written.append(update.text)
                    thought_characters += len(update.text)
                elif type(update) is ToolCall:
                    written += (update.name, update.arguments)
                elif type(update) is Finish:
                    usage, outcome = update.usage, update.reason
                    if usage and _covers_the_prompt(request, usage) and ceiling:
                        await ceiling.learn(usage.input_tokens)
                yield update
    except ProviderError as error:
        if usage is None and not written and outcome == "stopped" and not error.may_be_billed:
            usage = Usage()  # A request that was turned away is not billed.
        ran_out, outcome = outcome == "length", error.code
        only_thought = isinstance(error, RanOutOfTokens)
        raise
    finally:
        if thought_characters or only_thought or (usage and usage.reasoning_tokens):
            note_reasoning(request.model, request.context)
        if usage is None:
            usage = _estimated_usage(request, "".join(written), ceiling, ran_out=ran_out)
        thought = reply_limit(request) if only_thought else math.ceil(thought_characters / BYTES_PER_TOKEN)
        meter.record(usage, outcome, estimated_reasoning=thought)


def _estimated_usage(request: ChatRequest, written: str, ceiling: Ceiling | None, *, ran_out: bool) -> Usage:
    """Estimate a call whose provider gave no count. It errs high, or stopping answers would be a way past the caps."""
    size = len(written.encode(errors="replace"))
    limit = max(reply_limit(request), size // BYTES_PER_TOKEN)  # Some servers ignore the limit.
    output = limit if ran_out else min(size + reasoning_allowance(request), limit)
    prompt = cautious_prompt_tokens(request.messages, request.tools)
    if ceiling:  # An estimate above what was set aside would take the ledger past a cap.
        prompt = min(prompt, ceiling.usage().input_tokens)
    return Usage(prompt, output, estimated=True)


def _covers_the_prompt(request: ChatRequest, usage: Usage) -> bool:
    """Return whether the provider's count is large enough to be of the whole prompt, and warn if it may have cut it."""
    estimate = prompt_tokens(request.messages, request.tools)
    if usage.input_tokens >= estimate / 3:
        return True
    if estimate > 2000 and usage.input_tokens:
        logger.warning(
            "%s counted %d prompt tokens of about %d sent. It may be cutting the prompt: set its context_window.",
            *(request.model, usage.input_tokens, estimate),
        )
    return False
