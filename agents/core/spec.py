"""Which model to call, and how it differs from others."""

import hashlib
import math
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, Literal, Protocol

import msgspec
from msgspec.structs import replace

from agents.core.updates import Usage

Dollars = Annotated[float, msgspec.Meta(ge=0, le=10_000)]


class Prices(Protocol):
    """What a model's calls cost: a fixed `Price`, or its entry in the table of prices."""

    def microdollars(self, usage: Usage, moment: datetime) -> float:
        """Return what a call at this moment costs, in millionths of a dollar."""


class Price(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars for a million tokens. Those read from or written to a cache cost the same as others unless given."""

    input: Dollars
    output: Dollars
    cached_input: Dollars | None = None
    cache_write: Dollars | None = None
    per_call: Dollars = 0
    """US dollars for each call, whatever its size."""

    def microdollars(self, usage: Usage, moment: datetime) -> float:
        """Return what a call costs, which is the same at any moment."""
        read, written = usage.cached_input_tokens, usage.cache_write_tokens
        return (
            (usage.input_tokens - read - written) * self.input
            + read * (self.input if self.cached_input is None else self.cached_input)
            + written * (self.input if self.cache_write is None else self.cache_write)
            + usage.output_tokens * self.output
            + self.per_call * 10**6
        )


class Profile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Facts about a model that its server does not report. docs/providers.md explains each field.

    `None` leaves the choice to the provider's adapter.
    """

    context_window: Annotated[int, msgspec.Meta(ge=1024)] | None = None
    reasoning_tokens: Annotated[int, msgspec.Meta(ge=0)] | None = None
    starts_in_thinking: bool = False
    replay_reasoning: bool | None = None
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    azure: bool | None = None
    price: Price | None = None
    embedding_price: Dollars | None = None


@dataclass(frozen=True)
class ModelSpec:
    """Which model to call and how to reach it. A provider is built from one, and each `ChatRequest` names one."""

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
    row_id: int | None = field(default=None, compare=False)
    """The id of the tenant's model settings that it was made from, if any."""
    prices: Prices | None = field(default=None, compare=False, repr=False)
    """`None` if they are not known."""
    has_reasoned: bool = field(default=False, compare=False)
    """The tenant's ledger shows that it reasons."""

    def cost(self, usage: Usage, moment: datetime) -> int | None:
        """Return what a call at this moment costs, in millionths of a dollar rounded up, or `None` if not known."""
        if self.prices is None:
            return None
        if not usage.total:
            return 0
        # A provider's counts need not add up.
        read = min(usage.cached_input_tokens, usage.input_tokens)
        written = min(usage.cache_write_tokens, usage.input_tokens - read)
        usage = replace(usage, cached_input_tokens=read, cache_write_tokens=written)
        return math.ceil(round(self.prices.microdollars(usage, moment), 6))

    def highest_cost(self, usage: Usage, moment: datetime) -> int | None:
        """Like `cost`, for a call yet to be made: all of its prompt is taken at the dearest rate."""
        if self.prices is None:
            return None
        read = replace(usage, cached_input_tokens=usage.input_tokens)
        written = replace(usage, cache_write_tokens=usage.input_tokens)
        return max(self.cost(each, moment) or 0 for each in (usage, read, written))

    @cached_property
    def source(self) -> str:
        """A short hash of provider, endpoint and model, which tells models apart without revealing them."""
        return hashlib.sha256(f"{self.provider} {self.endpoint} {self.model}".encode()).hexdigest()[:16]

    def __str__(self) -> str:
        return f"{self.provider}/{self.model}"
