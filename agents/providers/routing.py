"""The innermost chat client: it hands each request to the provider of the model that the request names."""

import functools
from collections.abc import AsyncGenerator

from agents import registry
from agents.core import ChatClient, ChatRequest, ModelSpec, Update


@functools.lru_cache(maxsize=4096)
def provider_for(spec: ModelSpec) -> ChatClient:
    """The adapter for a model. It is cached, since it learns what its server refuses. Raises `ModelMisconfigured`."""
    return registry.provider_factory(spec.provider)(spec)


class ProviderRouter:
    def stream(self, request: ChatRequest) -> AsyncGenerator[Update, None]:
        return provider_for(request.model).stream(request)
