"""Fits a request to its model: room to reason in, and no more history than the window holds."""

import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing

from msgspec.structs import replace

from agents.core import ChatClient, ChatRequest, Finish, TextDelta, Update
from agents.core.errors import PromptTooLong, RanOutOfTokens
from agents.core.history import recent_turns
from agents.core.tokens import message_tokens, prompt_tokens
from agents.providers.routing import provider_for
from agents.usage.reasoning import REASONING_TOKENS, has_reasoned

logger = logging.getLogger(__name__)


async def fit_window(request: ChatRequest, inner: ChatClient) -> AsyncGenerator[Update, None]:
    """Fit the request to its model, and ask again if the reply needed more room or the prompt was too long.

    A reply that is empty at its limit fails only once it has had the reasoning allowance.
    """
    model = request.model
    allowance = reasoning_allowance(request)
    while True:
        fitted = _fitted(request, allowance)
        answering, finish = False, None
        try:
            async with aclosing(inner.stream(fitted)) as updates:
                async for update in updates:
                    if type(update) is TextDelta:
                        answering = True
                    elif type(update) is Finish:
                        finish = update  # Held back, since an empty reply fails after it and may be asked for again.
                        continue
                    yield update
        except RanOutOfTokens:
            if allowance or model.profile.reasoning_tokens is not None:
                raise  # With no more room to give, asking again would only cost the same again.
            logger.warning("Asking %s again with room to reason, since its reply was empty at the limit.", model)
            allowance = REASONING_TOKENS
        except PromptTooLong:
            # The window is smaller than we were told, or we were not told.
            shorter = tuple(recent_turns(fitted.messages, (len(fitted.messages) - 1) // 2))
            if answering or len(shorter) == len(fitted.messages):
                raise
            request = request.replace(messages=shorter)
        else:
            if finish:
                yield finish
            return


def reasoning_allowance(request: ChatRequest) -> int:
    """Return how many tokens to add to the reply's limit, since providers count reasoning against that limit."""
    model = request.model
    if model.profile.reasoning_tokens is not None:
        return model.profile.reasoning_tokens
    if getattr(provider_for(model), "reasons_unseen", False) or has_reasoned(model, request.context):
        return REASONING_TOKENS
    return 0


def _fitted(request: ChatRequest, allowance: int) -> ChatRequest:
    """Raise the reply's limit by `allowance`, and drop the oldest turns that the window then has no room for."""
    model = request.model
    if reply_tokens := request.options.max_output_tokens:
        reply_tokens += allowance
        request = request.replace(options=replace(request.options, max_output_tokens=reply_tokens))
    if window := model.profile.context_window or getattr(provider_for(model), "default_context_window", None):
        system = [message for message in request.messages if message.role == "system"]
        room = window - min(reply_tokens or 0, window // 2) - prompt_tokens(system, request.tools)
        request = request.replace(messages=tuple(recent_turns(request.messages, room, message_tokens)))
    return request
