from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from typing import Any, Protocol
from uuid import UUID, uuid4

from agents.core.updates import Usage


class Journal(Protocol):
    """Records that are saved together with the turn."""

    def add(self, entry: Any) -> None: ...

    async def flush(self) -> None: ...


@dataclass(slots=True, kw_only=True)
class RunContext:
    """Whom a run acts for. It comes from the request's credentials, never from the model."""

    tenant_id: int = 0
    tenant: str = ""
    """The tenant's slug."""
    customer_id: int = 0
    customer: str = ""
    """The shop's own id for the customer."""
    email: str = ""
    """The customer's address, if it is verified."""
    sandbox_of: int | None = None
    """In a sandbox, the tenant that it stands in for, or its own id."""
    agent: str = ""
    conversation_id: UUID | None = None
    run_id: UUID = field(default_factory=uuid4)
    idempotency_key: str = ""
    """In a tool that changes something: names this one call, to pass on to another system."""

    journal: Journal | None = None
    """Without one, nothing is recorded."""
    use_cache: bool = False
    has_budget: bool = False
    usage: Usage = field(default_factory=Usage)
    """What the run's model calls have cost so far."""
    figures: dict[str, Counter[str]] = field(default_factory=dict)
    """For the dashboard, by model. Those under no name count for the model that answered."""
    trace_parent: Any = None
    trace_id: str = ""
    on_delivered: list[Callable[[Collection[str]], Awaitable[None]]] = field(default_factory=list)
    """Called after a completed turn, with the text of each message as the customer got it."""

    def count(self, model: str = "", /, **amounts: int) -> None:
        self.figures.setdefault(model, Counter()).update(amounts)
