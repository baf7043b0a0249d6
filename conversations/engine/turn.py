from dataclasses import dataclass

from agents.assembly import ServedAgent
from chatsite.tenants.callers import Caller
from chatsite.tenants.problems import invalid
from chatsite.tenants.text import is_storable
from conversations.models import Conversation


@dataclass(frozen=True, kw_only=True)
class Turn:
    """What a protocol asks of the engine."""

    caller: Caller
    served: ServedAgent
    protocol: str
    text: str
    conversation: Conversation | None = None
    """From `conversation_of`, or `None` to begin one."""

    def validate(self) -> None:
        longest = self.served.config.max_message_characters
        if not 1 <= len(self.text.strip()) <= longest:
            raise invalid(f"The message must have 1 to {longest:,} characters.")
        if not is_storable(self.text):
            raise invalid("The message holds a NUL character or half of a surrogate pair.")
