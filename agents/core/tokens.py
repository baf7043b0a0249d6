"""Token estimates, for when a provider's own count is missing or not yet known."""

from collections.abc import Iterable

import msgspec

from agents.core.messages import Message
from agents.core.tools import Tool

BYTES_PER_TOKEN = 3
"""Prose takes about four, and JSON or other scripts nearer three. Too high an estimate is the safer error."""


def message_tokens(message: Message) -> int:
    size = len(message.text.encode()) + sum(len(call.name) + len(call.arguments) + 20 for call in message.calls)
    return 4 + size // BYTES_PER_TOKEN


def prompt_tokens(messages: Iterable[Message], tools: Iterable[Tool]) -> int:
    definitions = msgspec.json.encode([(tool.name, tool.description, tool.parameters) for tool in tools])
    return sum(map(message_tokens, messages)) + len(definitions) // BYTES_PER_TOKEN
