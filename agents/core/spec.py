"""Which model to call, and how it differs from others."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal

import msgspec


class Profile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a server does not say about its model. `None` leaves the choice to the adapter."""

    context_window: Annotated[int, msgspec.Meta(ge=1024)] | None = None
    reasoning_tokens: Annotated[int, msgspec.Meta(ge=0)] | None = None
    starts_in_thinking: bool = False
    replay_reasoning: bool | None = None
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    azure: bool | None = None


@dataclass(frozen=True)
class ModelSpec:
    provider: str
    model: str = ""
    endpoint: str = ""
    api_key: str = field(default="", repr=False)
    options: dict[str, Any] = field(default_factory=dict, hash=False)
    """Passed to the provider as they are."""
    profile: Profile = Profile()  # noqa: RUF009  (frozen)
    timeout_seconds: float = 60
    trusted: bool = False
    """The operator set it: it may be a private address, and may use the machine's own identity."""

    @cached_property
    def source(self) -> str:
        """Tells models apart without naming them."""
        return hashlib.sha256(f"{self.provider} {self.endpoint} {self.model}".encode()).hexdigest()[:16]

    def __str__(self) -> str:
        return f"{self.provider}/{self.model}"
