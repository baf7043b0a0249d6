"""Which model to call, and how it differs from others."""

import hashlib
import math
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from functools import cached_property
from typing import Annotated, Any, Literal

import msgspec

from agents.core.updates import Usage

Dollars = Annotated[float, msgspec.Meta(ge=0, le=10_000)]


class Price(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars for a million tokens. Those read from or written to a cache cost the same as others unless given."""

    input: Dollars
    output: Dollars
    cached_input: Dollars | None = None
    cache_write: Dollars | None = None
    per_call: Dollars = 0
    """US dollars for each call, whatever its size."""

    def microdollars(self, usage: Usage) -> int:
        """Return what `usage` costs, in millionths of a dollar, rounded up."""
        read = min(usage.cached_input_tokens, usage.input_tokens)
        written = min(usage.cache_write_tokens, usage.input_tokens - read)
        cost = (
            (usage.input_tokens - read - written) * self.input
            + read * (self.input if self.cached_input is None else self.cached_input)
            + written * (self.input if self.cache_write is None else self.cache_write)
            + usage.output_tokens * self.output
            + (self.per_call * 10**6 if usage.total else 0)
        )
        return math.ceil(round(cost, 6))

    def most_microdollars(self, usage: Usage) -> int:
        """Return the most that a call yet to be made can cost, with all of its prompt at the dearest rate."""
        dearest = max(self.input, self.cached_input or 0, self.cache_write or 0)
        return Price(dearest, self.output, per_call=self.per_call).microdollars(usage)


class ListedPrice(msgspec.Struct, frozen=True):
    """A price, and the UTC day, time of day and length of prompt from which it applies."""

    price: Price
    since: date = date.min
    from_time: time = time.min
    over_tokens: int = 0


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
    prices: tuple[ListedPrice, ...] = field(default=(), compare=False, repr=False)
    """In rising order of day, time and length. Empty if the price is not known."""

    def price_at(self, moment: datetime, input_tokens: int) -> Price | None:
        """Return the price of a call at this moment with a prompt of this length, or `None` if it is not known."""
        moment = moment.astimezone(UTC)
        day, hour = moment.date(), moment.time()
        for listed in reversed(self.prices):
            if listed.since <= day and listed.from_time <= hour and listed.over_tokens < max(input_tokens, 1):
                return listed.price
        return None

    @cached_property
    def source(self) -> str:
        """A short hash of provider, endpoint and model, which tells models apart without revealing them."""
        return hashlib.sha256(f"{self.provider} {self.endpoint} {self.model}".encode()).hexdigest()[:16]

    def __str__(self) -> str:
        return f"{self.provider}/{self.model}"
