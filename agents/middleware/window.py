"""Fits a request to its model: room to reason in, and no more history than the window holds."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from msgspec.structs import replace

from agents.core import ChatClient, ChatRequest, Finish, ModelSpec, TextDelta, Update
from agents.core.errors import PromptTooLong, RanOutOfTokens
from agents.core.history import recent_turns
from agents.core.tokens import message_tokens, prompt_tokens
from agents.core.updates import ReasoningDelta
from agents.providers.routing import provider_for

REASONING_TOKENS = 2048
RETRIES_WITH_MORE_ROOM = 3
"""One more than an outage gets, since retries after an outage count too."""

_seen_reasoning: set[str] = set()


async def fit_window(request: ChatRequest, inner: ChatClient) -> AsyncGenerator[Update, None]:
    model, allowance = request.model, reasoning_allowance(request.model)
    if reply_tokens := request.options.max_output_tokens:
        reply_tokens += allowance
        request = request.replace(options=replace(request.options, max_output_tokens=reply_tokens))
    if window := model.profile.context_window or getattr(provider_for(model), "default_context_window", None):
        system = [message for message in request.messages if message.role == "system"]
        room = window - min(reply_tokens or 0, window // 2) - prompt_tokens(system, request.tools)
        request = request.replace(messages=tuple(recent_turns(request.messages, room, message_tokens)))

    while True:
        answering = False
        try:
            async with aclosing(inner.stream(request)) as updates:
                async for update in updates:
                    if type(update) is TextDelta:
                        answering = True
                    elif type(update) is ReasoningDelta or _reports_reasoning(update):
                        _seen_reasoning.add(model.source)
                    yield update
            return
        except RanOutOfTokens as error:
            _seen_reasoning.add(model.source)
            # With no more room than before, asking again would only cost the same again.
            error.retries = RETRIES_WITH_MORE_ROOM if reasoning_allowance(model) > allowance else 0
            raise
        except PromptTooLong:
            # The window is smaller than we were told, or we were not told.
            shorter = tuple(recent_turns(request.messages, (len(request.messages) - 1) // 2))
            if answering or len(shorter) == len(request.messages):
                raise
            request = request.replace(messages=shorter)


def reasoning_allowance(model: ModelSpec) -> int:
    """Providers count reasoning against the reply's limit. A model gets more once it is seen to reason."""
    if model.profile.reasoning_tokens is not None:
        return model.profile.reasoning_tokens
    expected = model.source in _seen_reasoning or getattr(provider_for(model), "reasons_unseen", False)
    return REASONING_TOKENS if expected else 0


def _reports_reasoning(update: Update) -> bool:
    return type(update) is Finish and update.usage is not None and update.usage.reasoning_tokens > 0
