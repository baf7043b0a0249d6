"""An agent: a model, its instructions and tools, and the middleware around them."""

import dataclasses
from collections.abc import AsyncGenerator, Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import msgspec

from agents.core.client import ChatClient, ChatMiddleware, ChatOptions, ChatRequest, wrap
from agents.core.context import RunContext
from agents.core.history import recent_turns, repair
from agents.core.invocation import Consent, Invocation, ToolMiddleware, chain
from agents.core.loop import Limits, run_loop
from agents.core.messages import Message, ToolCall, ToolResult
from agents.core.spec import ModelSpec
from agents.core.tools import Tool
from agents.core.updates import AgentUpdate


class RunRequest(msgspec.Struct, frozen=True):
    """One turn, as agent middleware receives it and passes it on."""

    messages: tuple[Message, ...]
    """The conversation so far, ending with what the agent is to answer."""
    instructions: str
    tools: tuple[Tool, ...]
    context: RunContext
    rounds_used: int = 0
    """Tool rounds already spent. Middleware that runs the agent again within one turn sets it, so the limit holds."""

    def replace(self, **changes: Any) -> "RunRequest":
        """Return a copy with these fields changed."""
        return msgspec.structs.replace(self, **changes)


class Runner(Protocol):
    """What agent middleware calls to go on with the turn: the next middleware, or in the end the tool loop."""

    def stream(self, request: RunRequest, /) -> AsyncGenerator[AgentUpdate, None]:
        """Run the turn and yield its updates. Close the stream with `aclosing`, so that Stop reaches the model."""


AgentMiddleware = Callable[[RunRequest, Runner], AsyncGenerator[AgentUpdate, None]]
"""Wraps a whole turn. It yields the updates of `inner.stream(request)`, changed or not, or answers by itself."""


@dataclass(frozen=True, kw_only=True)
class Agent:
    """A model with instructions, tools, limits and middleware. It is immutable, so turns can share one.

    In each list of middleware, the first is the outermost.
    """

    client: ChatClient
    model: ModelSpec
    fallbacks: tuple[ModelSpec, ...] = ()
    instructions: str = ""
    tools: tuple[Tool, ...] = ()
    options: ChatOptions = ChatOptions()  # noqa: RUF009  (frozen)
    limits: Limits = Limits()  # noqa: RUF009  (frozen)
    agent_middleware: tuple[AgentMiddleware, ...] = ()
    tool_middleware: tuple[ToolMiddleware, ...] = ()
    chat_middleware: tuple[ChatMiddleware, ...] = ()

    def with_middleware(
        self,
        *,
        agent: Iterable[AgentMiddleware] = (),
        tool: Iterable[ToolMiddleware] = (),
        chat: Iterable[ChatMiddleware] = (),
    ) -> "Agent":
        """Return a new agent that has these middleware inside those that this one has."""
        return dataclasses.replace(
            self,
            agent_middleware=(*self.agent_middleware, *agent),
            tool_middleware=(*self.tool_middleware, *tool),
            chat_middleware=(*self.chat_middleware, *chat),
        )

    def run(self, messages: Iterable[Message], context: RunContext | None = None) -> AsyncGenerator[AgentUpdate, None]:
        """Answer the last of `messages`. Yields text, each round of tool calls and their results, and `Finish` last."""
        return self._runner.stream(RunRequest(tuple(messages), self.instructions, self.tools, context or RunContext()))

    def tool_named(self, name: str) -> Tool | None:
        """Return the agent's tool of this name, or `None`."""
        return next((tool for tool in self.tools if tool.name == name), None)

    async def run_confirmed(self, call: ToolCall, consent: Consent, context: RunContext) -> ToolResult:
        """Run a pending call that the customer has confirmed. Put its result in the messages of the next `run`."""
        invocation = Invocation(call, self.tool_named(call.name), context, consent=consent)
        return msgspec.structs.replace(await chain(self.tool_middleware)(invocation), call=call)

    @cached_property
    def _runner(self) -> Runner:
        runner: Runner = _LoopRunner(self)
        return wrap(runner, *self.agent_middleware)


class _LoopRunner:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._client = wrap(agent.client, *agent.chat_middleware)
        self._invoke = chain(agent.tool_middleware)

    def stream(self, request: RunRequest) -> AsyncGenerator[AgentUpdate, None]:
        agent = self._agent
        system = [Message("system", request.instructions)] if request.instructions else []
        messages = repair(recent_turns([*system, *request.messages], agent.limits.history_messages))
        chat = ChatRequest(tuple(messages), agent.model, agent.fallbacks, request.tools, agent.options, request.context)
        return run_loop(chat, self._client, self._invoke, agent.limits, request.rounds_used)
