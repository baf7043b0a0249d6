"""Which model to call, and how it differs from others."""

import hashlib
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal

import msgspec

from agents.core.updates import Usage


class Price(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars for a million tokens."""

    input: Annotated[float, msgspec.Meta(ge=0, le=10_000)]
    output: Annotated[float, msgspec.Meta(ge=0, le=10_000)]
    cached_input: Annotated[float, msgspec.Meta(ge=0, le=10_000)] | None = None

    def microdollars(self, usage: Usage) -> int:
        cached = min(usage.cached_input_tokens, usage.input_tokens) if self.cached_input is not None else 0
        prompt = (usage.input_tokens - cached) * self.input + cached * (self.cached_input or 0)
        return math.ceil(round(prompt + usage.output_tokens * self.output, 6))


class Profile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a server does not say about its model. `None` leaves the choice to the adapter."""

    context_window: Annotated[int, msgspec.Meta(ge=1024)] | None = None
    reasoning_tokens: Annotated[int, msgspec.Meta(ge=0)] | None = None
    starts_in_thinking: bool = False
    replay_reasoning: bool | None = None
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    azure: bool | None = None
    price: Price | None = None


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
