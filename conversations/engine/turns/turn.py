"""What a protocol asks of the engine, and the checks that need no database."""

import dataclasses
import hashlib
import hmac
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from django.conf import settings
from msgspec.structs import replace

from agents import registry
from agents.assembly import ServedAgent
from agents.core import Agent, Tool
from agents.core.invocation import MAX_RESULT_CHARACTERS
from chatsite.lib.text import is_storable
from chatsite.tenants.access.callers import Caller
from chatsite.web.problems import Problem, invalid, not_found
from conversations.engine.turns import guests
from conversations.engine.turns.events import Event
from conversations.engine.turns.language import language_after
from conversations.engine.turns.lookups import not_the_delegates
from conversations.models import Conversation

RESUMABLE_SECONDS = 15.0
"""How long a run that can be resumed waits for its client to connect again."""


def digest(*parts: object) -> str:
    """Hash with the secret key. With a plain hash, a masked card number could be found again by trying them all."""
    return hmac.digest(settings.SECRET_KEY.encode(), repr(parts).encode(), "sha256").hex()[:32]


def scoped_key(caller: Caller, key: str) -> str:
    """Return an Idempotency-Key as it is stored, so that two callers may use the same one."""
    return hashlib.sha256(f"{caller.customer.pk} {caller.delegate} {key}".encode()).hexdigest()[:32]


class Attempt(NamedTuple):
    """What tells a repeated request from a new one."""

    key: str = ""
    digest: str = ""
    is_automatic_retry: bool = False


@dataclass(frozen=True, kw_only=True)
class Turn:
    """What a protocol asks of the engine: a message, decisions, a client's tool results, or several of them."""

    caller: Caller
    served: ServedAgent
    protocol: str
    """A label for records and sessions. What a protocol can do is said by the fields below, never by its name."""
    shows_handoffs: bool = False
    """Whether the client can show a handoff and the staff's replies. Any other gets them as the answer's text."""
    allows_guests: bool = False
    """Whether a guest's token may be used, which is then only for the default agent."""
    conversation: Conversation | None = None
    """From `lookups`, or `None` to begin one, under `thread_id` if the protocol has such a thing."""
    thread_id: str = ""

    text: str | None = None
    asked_language: str = ""
    """The one that the request asks for, if it has texts."""
    client_id: str = ""
    hearsay: str = ""
    decisions: Mapping[UUID, bool] = field(default_factory=dict)
    client_tools: Sequence[Tool] = ()
    client_results: Mapping[str, str] = field(default_factory=dict)
    max_output_tokens: int | None = None

    unwatched_seconds: float | None = 0
    """How long the run goes on with nobody watching. With `None`, to its end."""
    attempt: Attempt = Attempt()  # noqa: RUF009  (immutable)
    task_id: UUID | None = None
    protocol_data: str = ""
    fingerprint: Callable[[Sequence[Event]], str] | None = None
    """For protocols that resend history: makes, from a run's events, the key by which the next request finds it."""

    @property
    def idempotency_key(self) -> str:
        return self.attempt.key and scoped_key(self.caller, self.attempt.key)

    @cached_property
    def language(self) -> str:
        """The customer's language from this turn on. It is empty while nothing points away from English."""
        stored = self.conversation.language if self.conversation else ""
        return language_after(self.text or "", stored, self.asked_language, is_first=not self.conversation)

    @cached_property
    def agent(self) -> Agent:
        """The agent for this turn: limited for a guest, with the client's tools if allowed and its reply limit."""
        agent, config = guests.agent_for(self.caller, self.served.agent), self.served.config
        if self.client_tools and config.allows_client_tools:
            theirs = {tool.name: tool for tool in self.client_tools if tool.name not in registry.tools}
            agent = dataclasses.replace(agent, tools=(*agent.tools, *theirs.values()))
        if self.max_output_tokens and self.max_output_tokens < config.max_output_tokens:
            agent = dataclasses.replace(agent, options=replace(agent.options, max_output_tokens=self.max_output_tokens))
        return agent

    def validate(self) -> None:
        """Raise a `Problem` if the input is malformed or too long, or this caller may not send it."""
        longest = self.served.config.max_message_characters
        continues = self.conversation and (self.decisions or self.client_results)
        if self.text is None and not continues:
            raise invalid("The request must end with a new message from the user.")
        if self.text is not None and not 1 <= len(self.text.strip()) <= longest:
            raise invalid(f"The message must have 1 to {longest:,} characters.")
        if not is_storable(self.text or ""):
            raise invalid("The message holds a NUL character or half of a surrogate pair.")
        if any(len(result) > MAX_RESULT_CHARACTERS for result in self.client_results.values()):
            raise invalid(f"A tool's result may have {MAX_RESULT_CHARACTERS:,} characters.")
        if self.conversation and self.conversation.agent_id != self.served.config.pk:
            raise not_found("conversation with this agent")
        if self.caller.credential == "guest" and not (self.allows_guests and self.served.config.is_default):
            raise Problem(403, "forbidden", "A guest can talk only to the default agent, through /api/chat.")
        if self.caller.credential == "delegate" and any(self.decisions.values()):
            raise Problem(403, "forbidden", "A delegate key cannot approve. The customer must confirm, signed in.")
        if self.conversation and self.caller.delegate not in ("", self.conversation.delegate):
            raise not_the_delegates()
