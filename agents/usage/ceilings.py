"""The most that a chat call can use, whatever its text and the model's tokenizer.

No token is shorter than a byte, so a prompt's bytes are a ceiling. For ordinary text that is four times too high, which
would leave the end of every cap unused. So what the provider has already counted is taken at its count, and only the
rest by its bytes. The counts are in the cache that all processes share. Without them a ceiling is only higher.
"""

import asyncio
import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from django.conf import settings
from django.core.cache import caches

from agents.core import ChatRequest, Message, Usage
from agents.core.tokens import UNLIMITED_REPLY_TOKENS, most_tokens
from chatsite.runtime.caches import CacheUnavailable, with_cache

# For what a chat template puts around each of these.
PROMPT_FRAME, MESSAGE_FRAME, CALL_FRAME, TOOL_FRAME, PARAGRAPH_FRAME = 500, 64, 96, 80, 8
LEAST_REPLY_LIMIT = 16
"""Some APIs take no lower one."""
COUNTS_KEPT_SECONDS = 24 * 3600
MEASURED_IN_PLACE = 5000

_LIMIT_OPTIONS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "num_predict")


class _Counted(NamedTuple):
    """A provider's count of a prompt that held at least these parts."""

    tokens: int
    parts: Sequence[str] = ()


class _Part(NamedTuple):
    identity: str
    size: int


class Ceiling:
    """The most tokens that one request can use."""

    def __init__(self, request: ChatRequest) -> None:
        """Measure a request by its bytes alone."""
        self._reply = reply_limit(request)
        opening = list(_opening_parts(request))
        dialogue = [_Part(_identity(each), _size(each)) for each in request.messages if each.role != "system"]
        self._parts = opening + dialogue
        self._opening = [part.identity for part in opening]

        counter = (request.context.tenant_id, request.model.source, request.model.options)
        self._opening_key = f"counted:1:{_digest(counter, self._opening)}"
        self._conversation_key = f"counted:1:{_digest(counter, request.context.conversation_id)}"
        self._counts: dict[str, _Counted] = {}

    @classmethod
    async def of(cls, request: ChatRequest) -> "Ceiling":
        """Measure a request, and fetch the counts that apply to it."""
        # Long text that is not ASCII is slow to measure.
        slow_characters = sum(len(message.text) for message in request.messages if not message.text.isascii())
        ceiling = await asyncio.to_thread(cls, request) if slow_characters > MEASURED_IN_PLACE else cls(request)
        await ceiling._fetch_counts()
        return ceiling

    def usage(self) -> Usage:
        """Return the ceiling, by the counts that were last fetched."""
        prompt = min(self._on_top_of(each) for each in (_Counted(0), *self._counts.values()))
        return Usage(prompt, self._reply, estimated=True)

    async def latest_usage(self) -> Usage:
        """Return the ceiling as it is now. It can fall, as other calls with the same opening are counted."""
        await self._fetch_counts()
        return self.usage()

    async def learn(self, prompt_tokens: int) -> None:
        """Store the provider's count of this prompt."""
        most = await self.latest_usage()
        fewest = self._counts.get(self._opening_key)
        has_changed = prompt_tokens > most.input_tokens  # Another model may now go by the same name.
        if fewest is None or has_changed or prompt_tokens < fewest.tokens:
            fewest = _Counted(prompt_tokens, self._opening)
        whole = _Counted(prompt_tokens, [part.identity for part in self._parts])
        counts = {self._opening_key: fewest, self._conversation_key: whole}
        with suppress(CacheUnavailable):
            await with_cache(lambda: caches["replies"].set_many(counts, COUNTS_KEPT_SECONDS))

    async def _fetch_counts(self) -> None:
        with suppress(CacheUnavailable):
            stored = await with_cache(lambda: caches["replies"].get_many([self._opening_key, self._conversation_key]))
            self._counts = {key: _Counted(*value) for key, value in stored.items()}

    def _on_top_of(self, counted: _Counted) -> int:
        tokens, included = counted.tokens, Counter(counted.parts)
        for identity, size in self._parts:
            included[identity] -= 1
            if included[identity] < 0:
                tokens += size
        return tokens


def reply_limit(request: ChatRequest) -> int:
    """Return the longest reply that the request allows. A model's own options can raise the limit or remove it."""
    options = request.model.options
    if isinstance(nested := options.get("options"), dict):
        options = options | nested
    limits = [request.options.max_output_tokens, *(options[name] for name in _LIMIT_OPTIONS if name in options)]
    longest = max(
        int(each) if isinstance(each, int | float) and each > 0 else UNLIMITED_REPLY_TOKENS for each in limits
    )
    return max(longest, LEAST_REPLY_LIMIT)


def _opening_parts(request: ChatRequest) -> Iterator[_Part]:
    """The tools, then each paragraph of the instructions. A turn may drop the one, or add a note to the other."""
    definitions = [(tool.name, tool.description, tool.parameters) for tool in request.tools]
    schemas = json.dumps([definitions, request.options.response_schema])
    yield _Part(_digest(schemas), PROMPT_FRAME + len(schemas) + TOOL_FRAME * len(definitions))
    for message in request.messages:
        if message.role == "system":
            yield _Part(_digest(message.role), MESSAGE_FRAME)
            for paragraph in message.text.split("\n\n"):
                yield _Part(_digest(message.role, paragraph), most_tokens(paragraph) + PARAGRAPH_FRAME)


def _size(message: Message) -> int:
    size = MESSAGE_FRAME + most_tokens(message.text)
    if message.role == "tool":  # Some templates quote a result as a JSON string.
        size += message.text.count('"') + message.text.count("\\")
    for call in message.calls:
        size += CALL_FRAME + len(json.dumps([call.name, call.arguments]))
    for replay in (message.replay, *(call.replay for call in message.calls)):
        size += len(json.dumps(replay.fields)) if replay else 0
    return size


def _identity(message: Message) -> str:
    return _digest(message.role, message.text, message.call_id, [call.id for call in message.calls])


def _digest(*values: object) -> str:
    """It is keyed, so that nobody can guess a message from it, or write a long one that passes for a short one."""
    key = hashlib.sha256(settings.SECRET_KEY.encode()).digest()
    return hashlib.blake2b(repr(values).encode(), digest_size=8, key=key).hexdigest()
