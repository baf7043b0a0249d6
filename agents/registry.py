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
    """Middleware of one kind. A lower `order` is further out; of two equals, the one registered first is."""

    def __init__(self) -> None:
        self.entries: list[tuple[int, M]] = []

    def register(self, middleware: M, *, order: int = DEFAULT_ORDER) -> M:
        self.entries.append((order, middleware))
        return middleware

    def ordered(self) -> tuple[M, ...]:
        return tuple(middleware for _, middleware in sorted(self.entries, key=lambda entry: entry[0]))


agent_middleware: Layers[AgentMiddleware] = Layers()
tool_middleware: Layers[ToolMiddleware] = Layers()
chat_middleware: Layers[ChatMiddleware] = Layers()
tools: dict[str, Tool] = {}
briefings: list[Callable[[], str]] = []
providers: dict[str, ProviderFactory | str] = {}


def register_tool(tool: Tool) -> Tool:
    if tool.name in tools:
        raise ImproperlyConfigured(f"Two tools are named {tool.name}.")
    confirm = tool.confirm and _on_database_thread(tool.confirm)
    tools[tool.name] = dataclasses.replace(tool, function=_on_database_thread(tool.function), confirm=confirm)
    return tool


def register_briefing(briefing: Callable[[], str]) -> Callable[[], str]:
    """Its text is added to every agent's instructions. It runs in the tenant's scope, about once a minute."""
    briefings.append(briefing)
    return briefing


def register_provider(name: str, factory: ProviderFactory | str) -> None:
    """A factory given as a dotted path is imported on first use, which spares the others a vendor SDK."""
    providers[name.lower()] = factory


def provider_factory(name: str) -> ProviderFactory:
    if (factory := providers.get(name)) is None:
        raise ModelMisconfigured(f"The provider {name!r} is unknown. Choose from: {', '.join(providers)}.")
    loaded: ProviderFactory = import_string(factory) if isinstance(factory, str) else factory
    return loaded


def _on_database_thread(function: Callable[..., Any]) -> Callable[..., Any]:
    """A plain function may use the ORM, so it needs a thread that gives its connection back."""

    @functools.wraps(function)
    async def run(**arguments: Any) -> Any:
        return await database.blocking(function, **arguments)

    return function if inspect.iscoroutinefunction(function) else run
