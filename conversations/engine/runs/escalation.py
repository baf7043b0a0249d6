"""A run's part in a handoff: keeping quiet during one, and starting one."""

import logging
from collections.abc import Iterator

from django.db import Error as DatabaseError

from chatsite.lib.texts import Text
from chatsite.runtime import database
from chatsite.tenants.storage.journal import Journal
from chatsite.web.problems import Problem
from conversations.engine.turns import storage
from conversations.engine.turns.events import Done, Event, Failed, HandedOff, TextDelta, failure
from conversations.engine.turns.turn import Turn
from conversations.handoff import records
from conversations.handoff.pings import ping
from conversations.models import Handoff, Message, Run

logger = logging.getLogger(__name__)


class Escalation:
    """One run's handoff. The run sets `reason` if staff are to be called when it ends."""

    def __init__(self, turn: Turn, run: Run) -> None:
        self._turn, self._run = turn, run
        self._handoff: Handoff | None = None
        self.reason = ""

    def opening_events(self, opening: storage.Opening) -> Iterator[Event]:
        """Yield what comes before any answer: what the client has not seen from staff, and any handoff's notice."""
        for message in opening.unseen:
            speaker = f"{message.author}: " if message.role == Message.Role.STAFF else ""
            yield TextDelta(f"{speaker}{message.text}\n\n")
        if opening.handoff:
            self._handoff = opening.handoff
            yield self._notice(opening.handoff, Text("handoff.passed_on").in_language(self._run.language))

    async def conclude(self, ending: Done | Failed, model: str, journal: Journal) -> list[Event]:
        """Hand off to staff if the run calls for it, and return the run's last events.

        The run still holds the conversation, so staff cannot speak before it has finished.
        """
        try:
            if not (reason := self.reason or await self._is_stuck(ending) and Handoff.Reason.STUCK):
                return [ending]
            await journal.flush()
            self._handoff = await database.write(records.request, self._run.conversation_id, reason, model)
        except (DatabaseError, Problem, storage.LeaseLost) as error:
            logger.error("Run %s could not be handed off: %r", self._run.id, error)
            return [failure("storage_error", self._run.language) if self.reason else ending]
        text = records.notice_text(self._handoff.status, self._run.language)
        if isinstance(ending, Failed) and not self._turn.shows_handoffs:
            return [Failed(ending.code, f"{ending.message} {text}")]
        return [self._notice(self._handoff, text, " " * (reason != Handoff.Reason.AGENT)), ending]

    async def tell_pages(self) -> None:
        """Ping the open chat and inbox pages, if the conversation is with staff."""
        if self._handoff:
            await ping(self._run.tenant_id, self._run.conversation_id)

    async def _is_stuck(self, ending: Done | Failed) -> bool:
        """Return whether the agent ran out of tool rounds, or has now failed twice in a row."""
        if isinstance(ending, Done):
            return ending.finish_reason == "tool_limit"
        may_repeat = self._turn.conversation is not None and ending.code != "interrupted"
        return may_repeat and await database.read(storage.failed_before, self._run)

    def _notice(self, handoff: Handoff, text: str, lead: str = "") -> Event:
        return HandedOff(handoff.status, text) if self._turn.shows_handoffs else TextDelta(lead + text)
