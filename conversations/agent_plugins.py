"""Registers the tool that passes a conversation to staff, and the middleware that then ends the turn."""

from agents import registry
from conversations.handoff.tool import end_turn_on_transfer, transfer_to_human

registry.register_tool(transfer_to_human)
registry.tool_middleware.register(end_turn_on_transfer, order=30)
