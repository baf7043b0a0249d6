"""The vendor-neutral pipeline: messages, chat clients, tools, middleware and the tool loop.

It needs no Django. Extensions import the names listed here, and docs/extending.md shows how they are used.
"""

from agents.core.agent import Agent, AgentMiddleware, Runner, RunRequest
from agents.core.client import ChatClient, ChatMiddleware, ChatOptions, ChatRequest, complete, complete_as, wrap
from agents.core.context import RunContext
from agents.core.errors import ModelMisconfigured, ProviderError
from agents.core.invocation import CallNext, Consent, Invocation, ToolMiddleware
from agents.core.loop import Limits
from agents.core.messages import Message, ToolCall, ToolResult
from agents.core.spec import ModelSpec, Profile
from agents.core.tools import OutcomeUnknown, Refusal, Tool, tool
from agents.core.updates import AgentUpdate, Finish, Reply, TextDelta, ToolRound, Update, Usage

__all__ = [
    "Agent",
    "AgentMiddleware",
    "AgentUpdate",
    "CallNext",
    "ChatClient",
    "ChatMiddleware",
    "ChatOptions",
    "ChatRequest",
    "Consent",
    "Finish",
    "Invocation",
    "Limits",
    "Message",
    "ModelMisconfigured",
    "ModelSpec",
    "OutcomeUnknown",
    "Profile",
    "ProviderError",
    "Refusal",
    "Reply",
    "RunContext",
    "RunRequest",
    "Runner",
    "TextDelta",
    "Tool",
    "ToolCall",
    "ToolMiddleware",
    "ToolResult",
    "ToolRound",
    "Update",
    "Usage",
    "complete",
    "complete_as",
    "tool",
    "wrap",
]
