"""Tools that a client declares and runs itself, in the one shape that its protocols share."""

from collections.abc import Sequence
from typing import Any

import msgspec

from agents.core import Tool
from agents.core.tools import TOOL_NAME
from chatsite.web.problems import invalid

MAX_TOOLS = 32
MAX_BYTES = 32_000


class Declared(msgspec.Struct):
    name: str = ""
    description: str | None = None
    parameters: dict[str, Any] | None = None


def client_tools(declared: Sequence[Declared], *, allowed: bool) -> list[Tool]:
    """Validate the tools that a client declares.

    If the agent allows none they are ignored and not refused, since many clients declare theirs in every request.
    """
    if not allowed:
        return []
    if len(declared) > MAX_TOOLS or len(msgspec.json.encode(declared)) > MAX_BYTES:
        raise invalid(f"A client may declare {MAX_TOOLS} tools, in {MAX_BYTES:,} bytes together.")
    if not all(TOOL_NAME.fullmatch(tool.name) for tool in declared):
        raise invalid("A tool's name must be 1 to 64 letters, digits, hyphens or underscores.")
    empty = {"type": "object", "properties": {}}
    return [Tool.of_client(tool.name, tool.description or "", empty | (tool.parameters or {})) for tool in declared]
