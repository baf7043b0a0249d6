"""Token estimates, for when a provider's own count is missing or not yet known."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

import msgspec

from agents.core.messages import Message
from agents.core.tools import Tool

BYTES_PER_TOKEN = 3
"""Prose takes about four, and JSON or other scripts nearer three. Too high an estimate is the safer error."""
COUNTED_AT_ONCE = 10_000
"""Counting characters keeps the GIL, so even from a thread it would hold up the event loop."""
UNLIMITED_REPLY_TOKENS = 32_000
"""Where a reply is cut off if its request sets no limit."""


def message_tokens(message: Message) -> int:
    """Estimate a message's tokens from its bytes."""
    size = len(message.text.encode()) + sum(len(call.name) + len(call.arguments) + 20 for call in message.calls)
    return 4 + size // BYTES_PER_TOKEN


def prompt_tokens(messages: Iterable[Message], tools: Iterable[Tool]) -> int:
    """Estimate the tokens of the messages and the tools' definitions from their bytes."""
    definitions = msgspec.json.encode([(tool.name, tool.description, tool.parameters) for tool in tools])
    return sum(map(message_tokens, messages)) + len(definitions) // BYTES_PER_TOKEN


def most_tokens(text: str) -> int:
    """Return an upper bound for any tokenizer: a token holds at least one byte of the text, raw or normalised."""
    if text.isascii():
        return len(text)
    counts: Counter[str] = Counter()
    for start in range(0, len(text), COUNTED_AT_ONCE):
        counts.update(text[start : start + COUNTED_AT_ONCE])
    # One character at a time, since normalising a long run of combining marks takes quadratic time.
    return sum(count * _most_bytes(character) for character, count in counts.items())


def _most_bytes(character: str) -> int:
    normalised = unicodedata.normalize("NFKC", character)
    return max(len(character.encode(errors="replace")), len(normalised.encode(errors="replace")))


def cautious_prompt_tokens(messages: Iterable[Message], tools: Iterable[Tool]) -> int:
    """An estimate that dense text cannot cheat: whatever a customer can steer is taken at a token for each byte."""
    tokens = 0
    for message in messages:
        if message.role == "system":
            tokens += message_tokens(message)
        else:
            tokens += 4 + len(message.text.encode()) + sum(len(call.arguments.encode()) + 20 for call in message.calls)
    for tool in tools:
        definition = msgspec.json.encode((tool.name, tool.description, tool.parameters))
        tokens += len(definition) if tool.on_client else len(definition) // BYTES_PER_TOKEN
    return tokens
