"""Where apps add tools, middleware and providers, from a module of theirs named `agent_plugins`."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from django.core.exceptions import ImproperlyConfigured
from django.utils.module_loading import import_string

from agents.core import AgentMiddleware, ChatClient, ChatMiddleware, ModelMisconfigured, ModelSpec, Tool, ToolMiddleware
from chatsite.runtime import database

M = TypeVar("M")
ProviderFactory = Callable[[ModelSpec], ChatClient]

DEFAULT_ORDER = 100


class Layers(Generic[M]):
    """The registered middleware of one kind: agent, tool or chat."""

    def __init__(self) -> None:
        self.entries: list[tuple[int, M]] = []

    def register(self, middleware: M, *, order: int = DEFAULT_ORDER) -> M:
        """Add middleware to every agent and return it, so that this works as a decorator.

        A lower `order` is further out. Of two with the same order, the one registered first is further out.
        """
        self.entries.append((order, middleware))
        return middleware

    def ordered(self) -> tuple[M, ...]:
        """The middleware, outermost first."""
        return tuple(middleware for _, middleware in sorted(self.entries, key=lambda entry: entry[0]))


agent_middleware: Layers[AgentMiddleware] = Layers()
"""Wraps a whole turn."""
tool_middleware: Layers[ToolMiddleware] = Layers()
"""Wraps each tool call."""
chat_middleware: Layers[ChatMiddleware] = Layers()
"""Wraps each model call."""
tools: dict[str, Tool] = {}
"""The registered tools by name. Add to it with `register_tool`."""
briefings: list[Callable[[], str]] = []
"""The functions that add to the agents' instructions. Add to it with `register_briefing`."""
providers: dict[str, ProviderFactory | str] = {}
"""The registered providers by name. Add to it with `register_provider`."""


def register_tool(tool: Tool) -> Tool:
    """Make a tool available to agents and return it, so that this works as a decorator.

    A plain function is run on a thread, where it may use the ORM. Raises `ImproperlyConfigured` if the name is taken.
    """
    if tool.name in tools:
        raise ImproperlyConfigured(f"Two tools are named {tool.name}.")
    confirm = tool.confirm and _on_database_thread(tool.confirm)
    tools[tool.name] = dataclasses.replace(tool, function=_on_database_thread(tool.function), confirm=confirm)
    return tool


def register_briefing(briefing: Callable[[], str]) -> Callable[[], str]:
    """Add a function whose text is appended to every agent's instructions.

    It runs in the tenant's scope, about once a minute.
    """
    briefings.append(briefing)
    return briefing


def register_provider(name: str, factory: ProviderFactory | str) -> None:
    """Add a provider under the name that `AI_PROVIDER` and the admin use.

    `factory` takes a `ModelSpec` and returns a chat client. Given as a dotted path, it is imported on first use, so
    that a vendor's SDK is loaded only where it is needed.

    Besides `stream`, the client may have `default_context_window`, in tokens, for a profile that gives none, and
    `async embed(model, texts)`, which returns the vectors and the tokens used, for the help centre's search.
    """
    providers[name.lower()] = factory


def provider_factory(name: str) -> ProviderFactory:
    """The factory registered under this name. Raises `ModelMisconfigured` if there is none."""
    if (factory := providers.get(name)) is None:
        raise ModelMisconfigured(f"The provider {name!r} is unknown. Choose from: {', '.join(providers)}.")
    loaded: ProviderFactory = import_string(factory) if isinstance(factory, str) else factory
    return loaded


def _on_database_thread(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a plain function async, by running it on a thread that releases its database connection afterwards."""

    @functools.wraps(function)
    async def run(**arguments: Any) -> Any:
        return await database.blocking(function, **arguments)

    return function if inspect.iscoroutinefunction(function) else run
