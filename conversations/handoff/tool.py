"""The `transfer_to_human` tool, and the middleware that ends a turn once it is called."""

from typing import Any

from msgspec.structs import replace

from agents.core import CallNext, Invocation, ToolResult, tool
from agents.facts import Facts


def _facts(result: dict[str, Any]) -> Facts:
    return (
        Facts() if "error" in result else Facts(actions={"handover", "request", "transferred"}, prospects={"handover"})
    )


@tool(in_sandbox=True, for_guests=True, label="Fetching a person", facts=_facts)
async def transfer_to_human() -> dict[str, str]:
    """Pass the conversation to the shop's staff. Use it when the customer asks for a person, or you cannot help."""
    return {"status": "transferred"}  # The run engine does it, as the turn ends.


async def end_turn_on_transfer(invocation: Invocation, call_next: CallNext) -> ToolResult:
    result = await call_next(invocation)
    return replace(result, ends_turn=True) if is_transfer(result) else result


def is_transfer(result: ToolResult) -> bool:
    return result.call.name == transfer_to_human.name and result.outcome == "ok"
