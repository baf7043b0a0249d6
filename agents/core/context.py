"""Whom a run acts for, which never changes, and what the run has gathered so far, which does."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Protocol, TypeVar
from uuid import UUID, uuid4
from zoneinfo import ZoneInfo

from agents.core.updates import Reply, Usage

T = TypeVar("T")


class Journal(Protocol):
    """A queue of database writes, which lets a turn save many records in a few transactions."""

    def add(self, entry: Any) -> None:
        """Queue a new row, or a function to run inside the transaction."""

    async def flush(self) -> None:
        """Save what is queued, in order."""

    async def commit(self, work: Callable[[], T]) -> T:
        """Save what is queued, run `work` in the same transaction, and return its result."""


@dataclass(slots=True, kw_only=True)
class RunState:
    """A run's bookkeeping. Middleware writes it while the run goes on, and whoever began the run reads it after."""

    journal: Journal | None = None
    """Where audit entries and ledger rows go. Without one, nothing is recorded."""
    usage: Usage = field(default_factory=Usage)
    """The tokens that the run's chat calls have used so far."""
    counts_by_model: dict[str, Counter[str]] = field(default_factory=dict)
    """What the run adds to the dashboard, such as calls and tokens. See `count`."""
    answering_model: str = ""
    """The name of the last model that the run turned to for its answer, which is credited with the turn."""
    replies_to_cache: dict[str, Reply] = field(default_factory=dict)
    """The model's new replies by cache key. They are cached only once the customer has received them."""
    reasoning_models: set[str] = field(default_factory=set)
    """The sources of the models that were first seen to reason in this run."""
    trace_parent: Any = None
    """The OpenTelemetry context under which the next span begins."""
    trace_id: str = ""

    def count(self, model: str = "", /, **amounts: int) -> None:
        """Add to the dashboard's counts for `model`. With none named, they go to the model that answers the turn."""
        self.counts_by_model.setdefault(model, Counter()).update(amounts)


@dataclass(frozen=True, slots=True, kw_only=True)
class RunContext:
    """Whom a run acts for. It comes from the request's credentials, never from the model, and cannot be changed.

    A tool receives it through a parameter of this type, and middleware finds it on its request or invocation.
    """

    tenant_id: int = 0
    tenant: str = ""
    """The tenant's slug."""
    shop_name: str = ""
    time_zone: str = "UTC"
    """The shop's."""
    customer_id: int = 0
    customer: str = ""
    """The shop's own id for the customer."""
    email: str = ""
    """The customer's address, if it is verified."""
    language: str = "en"
    """The customer's, as the name of a file in `chat_strings`. What code says to them is in it."""
    sandbox_of: int | None = None
    """Set only in a sandbox: the id of the tenant that it stands in for, or else its own id."""
    agent: str = ""
    """The agent's slug."""
    conversation_id: UUID | None = None
    run_id: UUID = field(default_factory=uuid4)
    idempotency_key: str = ""
    """Set for a tool that changes something. It names this one call, and can be passed on to another system."""
    call_id: str = ""
    """Set with `idempotency_key`: the id of the tool call within its conversation."""
    confirmed: str = ""
    """Set once the customer has confirmed the call: the summary that they saw."""
    use_cache: bool = False
    """Whether replies may be served from the cache and stored in it."""
    has_budget: bool = False
    """Whether the tenant has spending caps, so that each paid call must first reserve its cost."""

    state: RunState = field(default_factory=RunState)
    """Everything that changes during the run. Copies of the context share it."""

    @property
    def today(self) -> date:
        """The date in the shop's time zone."""
        return datetime.now(ZoneInfo(self.time_zone)).date()
