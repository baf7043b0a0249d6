"""The most that a chat call can use, whatever its text and the model's tokenizer.

No token is shorter than a byte, so a prompt's bytes are a ceiling. For ordinary text that is four times too high, which
would leave the end of every cap unused. So what the provider has already counted is taken at its count, and only the
rest by its bytes.
"""

import asyncio
import json
from collections import Counter, OrderedDict
from collections.abc import Iterator
from typing import NamedTuple

from agents.core import ChatRequest, Message, Usage
from agents.core.tokens import UNLIMITED_REPLY_TOKENS, most_tokens

# For what a chat template puts around each of these.
PROMPT_FRAME, MESSAGE_FRAME, CALL_FRAME, TOOL_FRAME, PARAGRAPH_FRAME = 500, 64, 96, 80, 8
LEAST_REPLY_LIMIT = 16
"""Some APIs take no lower one."""
REMEMBERED_PROMPTS = 4000
MEASURED_IN_PLACE = 5000

_LIMIT_OPTIONS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "num_predict")


class _Counted(NamedTuple):
    """A provider's count of a prompt that held at least these parts."""

    tokens: int
    parts: tuple[int, ...] = ()


_counted: OrderedDict[int, _Counted] = OrderedDict()


class _Part(NamedTuple):
    identity: int
    size: int


class Ceiling:
    """The most tokens that one request can use. Provider counts that this process remembers make it tighter."""

    def __init__(self, request: ChatRequest) -> None:
        self._reply = reply_limit(request)
        opening = list(_opening_parts(request))
        dialogue = [_Part(_identity(each), _size(each)) for each in request.messages if each.role != "system"]
        self._parts = opening + dialogue
        self._opening = tuple(part.identity for part in opening)

        counter = (request.context.tenant_id, request.model.source, repr(request.model.options))
        self._opening_key = hash((counter, self._opening))
        self._conversation_key = hash((counter, request.context.conversation_id))

    @classmethod
    async def of(cls, request: ChatRequest) -> "Ceiling":
        """Measure a request. Long text that is not ASCII is slow to measure, so that is done in a thread."""
        slow_characters = sum(len(message.text) for message in request.messages if not message.text.isascii())
        return await asyncio.to_thread(cls, request) if slow_characters > MEASURED_IN_PLACE else cls(request)

    def usage(self) -> Usage:
        """Return the ceiling. It can fall, as other calls with the same instructions and tools are counted."""
        known = [_Counted(0), _counted.get(self._opening_key), _counted.get(self._conversation_key)]
        return Usage(min(self._on_top_of(each) for each in known if each), self._reply, estimated=True)

    def learn(self, prompt_tokens: int) -> None:
        """Take note of the provider's count of this prompt."""
        fewest = _counted.get(self._opening_key)
        has_changed = prompt_tokens > self.usage().input_tokens  # Another model may now go by the same name.
        if fewest is None or has_changed or prompt_tokens < fewest.tokens:
            fewest = _Counted(prompt_tokens, self._opening)
        _remember(self._opening_key, fewest)
        _remember(self._conversation_key, _Counted(prompt_tokens, tuple(part.identity for part in self._parts)))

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
    yield _Part(hash(schemas), PROMPT_FRAME + len(schemas) + TOOL_FRAME * len(definitions))
    for message in request.messages:
        if message.role == "system":
            yield _Part(hash(message.role), MESSAGE_FRAME)
            for paragraph in message.text.split("\n\n"):
                yield _Part(hash((message.role, paragraph)), most_tokens(paragraph) + PARAGRAPH_FRAME)


def _size(message: Message) -> int:
    size = MESSAGE_FRAME + most_tokens(message.text)
    if message.role == "tool":  # Some templates quote a result as a JSON string.
        size += message.text.count('"') + message.text.count("\\")
    for call in message.calls:
        size += CALL_FRAME + len(json.dumps([call.name, call.arguments]))
    for replay in (message.replay, *(call.replay for call in message.calls)):
        size += len(json.dumps(replay.fields)) if replay else 0
    return size


def _identity(message: Message) -> int:
    return hash((message.role, message.text, message.call_id, *(call.id for call in message.calls)))


def _remember(key: int, counted: _Counted) -> None:
    _counted[key] = counted
    _counted.move_to_end(key)
    if len(_counted) > REMEMBERED_PROMPTS:
        _counted.popitem(last=False)
