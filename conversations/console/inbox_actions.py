"""What staff do from the inbox. Each action is carried out once, and only if the page that sent it was up to date."""

from typing import NamedTuple, Self
from uuid import UUID, uuid4

from django.contrib.auth.models import User

from chatsite.runtime import database
from chatsite.tenants.admin.guard import submissions
from chatsite.tenants.scope import tenant_scope
from chatsite.web.problems import Problem, invalid
from conversations.engine import takeover
from conversations.handoff import records
from conversations.models import Conversation, Handoff, Message

MAX_CHARACTERS = 10_000

_CLAIMING = ("claim", "take", "reply")
_ENDING = ("returned", "closed")


class PageState(NamedTuple):
    """The ids of what a page shows of a conversation, with 0 for none."""

    handoff: int
    holder: int
    question: int

    def __str__(self) -> str:
        return ".".join(map(str, self))

    @classmethod
    def of(cls, conversation_id: UUID, handoff: Handoff | None) -> Self:
        questions = Message.objects.filter(conversation=conversation_id, role=Message.Role.USER)
        latest = questions.order_by("-id").values_list("id", flat=True).first() or 0
        return cls(handoff.pk, handoff.claimed_by_id or 0, latest) if handoff else cls(0, 0, latest)

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            return cls(*map(int, text.split(".")))
        except (TypeError, ValueError):
            raise invalid("Reload the page, which is out of date.") from None


class _Repeated(Exception):
    pass


class InboxAction:
    """A staff member's claim, takeover, reply, note, hand-back or closing of one conversation."""

    def __init__(self, conversation: Conversation, user: User, name: str, text: str, seen: str, once: str) -> None:
        """`seen` is the sender's `PageState`, and `once` is the same for each repeat. A script may omit both."""
        if name not in (*_CLAIMING, *_ENDING, "note"):
            raise invalid("There is no such action.")
        if name in ("reply", "note") and not 1 <= len(text) <= MAX_CHARACTERS:
            raise invalid(f"Write 1 to {MAX_CHARACTERS:,} characters.")
        self._conversation, self._user, self._name, self._text = conversation, user, name, text
        self._seen = PageState.parse(seen) if seen else None
        self._key = submissions.digest(user.pk, conversation.pk, name, once or uuid4())

    async def carry_out(self) -> None:
        """Carry the action out, unless it is a repeat. Raises a `Problem` if it is refused."""
        conversation = self._conversation
        try:
            if self._name in _CLAIMING:
                with tenant_scope(conversation.tenant_id):
                    await database.read(self._check_before_stopping_the_agent)
                await takeover.take_from_agent(conversation, f"{self._user}, of the staff", self._write)
            else:
                await takeover.change(conversation, self._write, staff_only=self._name == "note")
        except _Repeated:
            pass

    def _check_before_stopping_the_agent(self) -> None:
        if submissions.was_carried_out(self._key):
            raise _Repeated
        self._check()

    def _write(self) -> None:
        conversation_id, user, name = self._conversation.pk, self._user, self._name
        if name != "note":
            Conversation.lock(conversation_id)
        if not submissions.begin(self._key)[1]:
            raise _Repeated
        if name == "note":
            records.add_note(conversation_id, user, self._text)
            return
        self._check()
        if name in _ENDING:
            records.end(conversation_id, name)
            return
        records.claim(conversation_id, user, from_colleague=name == "take")
        if name == "reply":
            records.reply(conversation_id, user, self._text)

    def _check(self) -> None:
        if (seen := self._seen) is None:
            return
        handoff = records.current(self._conversation.pk)
        now = PageState.of(self._conversation.pk, handoff)
        if seen.handoff and handoff is None:
            raise _stale("This conversation has been closed or handed back")
        if handoff and handoff.claimed_by and now.holder not in (seen.holder, self._user.pk):
            raise _stale(f"{records.public_name(handoff.claimed_by)} has taken this conversation")
        if self._name in _ENDING and seen.handoff not in (0, now.handoff):
            raise _stale("The customer has asked for a person again")
        if self._name in _ENDING and seen.question != now.question:
            raise _stale("The customer has written")


def _stale(change: str) -> Problem:
    return Problem(409, "stale_page", f"{change} since your page was updated, so nothing was done.")
