"""Matches history that a client resends without an id to a stored conversation."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, takewhile
from typing import Any, NamedTuple

from agents.assembly import ServedAgent
from chatsite.lib import offload
from conversations.engine.turns import lookups
from conversations.engine.turns.events import ClientCall, Event
from conversations.engine.turns.turn import digest
from conversations.protocols.shared import answers
from conversations.protocols.shared.calls import Call
from conversations.protocols.shared.content import hearsay

SLICE_CHARACTERS = 20_000


class ClientMessage(NamedTuple):
    """A message that the client sent. System messages never become one."""

    role: str
    text: str = ""
    call_ids: Sequence[str] = ()


def new_input(said: Sequence[ClientMessage]) -> tuple[list[ClientMessage], dict[str, Any]]:
    """Split off what follows the assistant's last word, as a turn's fields."""
    new = list(takewhile(lambda message: message.role != "assistant", reversed(said)))[::-1]
    questions = [message.text for message in new if message.role == "user"]
    results = {message.call_ids[0]: message.text for message in new if message.role == "tool"}
    fields = {"text": "\n\n".join(questions) if questions else None, "client_results": results}
    return list(said[: len(said) - len(new)]), fields


async def continue_history(call: Call, served: ServedAgent, said: Sequence[ClientMessage]) -> dict[str, Any]:
    """Return the fields of the next turn.

    History continues the conversation that it matches, or else is only quoted.
    """
    fields, match, quoted = await offload.if_slow(call.caller.tenant.pk, _read, said, call.origin)
    if match:
        own = lookups.conversations_of(call.caller).filter(agent=served.config, fingerprint__gt="")
        fields["conversation"] = await lookups.first(own.filter(fingerprint=match).order_by("-id"))
    if not fields.get("conversation"):
        fields["hearsay"] = quoted
    return fields


def _read(said: Sequence[ClientMessage], origin: str) -> tuple[dict[str, Any], str, str]:
    """The fields of the new input, the fingerprint of what came before it, and that as hearsay."""
    earlier, fields = new_input(said)
    match = _chain("", earlier)
    fields["fingerprint"] = _fingerprinter(_chain(match, said[len(earlier) :]), origin)
    lines = [f"{message.role}: {message.text}" for message in earlier if message.role != "tool" and message.text]
    return fields, match, hearsay("The conversation so far", lines)


def _fingerprinter(before: str, origin: str) -> Callable[[Sequence[Event]], str]:
    """Make the function that fingerprints the history once the answer is known.

    It keeps only a digest, so that the run does not hold the whole request in memory.
    """

    def fingerprint(events: Sequence[Event]) -> str:
        text = "".join(answers.as_text(event, origin) for event in events)
        return _chain(
            before, [ClientMessage("assistant", text, [c.call_id for c in answers.of_kind(events, ClientCall)])]
        )

    return fingerprint


def _chain(fingerprint: str, said: Iterable[ClientMessage]) -> str:
    """Extend a fingerprint with messages. The result is the same however a client splits or trims an answer."""
    for role, group in groupby(said, key=lambda message: message.role):
        messages = list(group)
        words = _without_spaces("".join(message.text for message in messages))
        fingerprint = digest(fingerprint, role, words, [name for message in messages for name in message.call_ids])
    return fingerprint


def _without_spaces(text: str) -> str:
    pieces = []
    for start in range(0, len(text) + 1, SLICE_CHARACTERS):
        offload.checkpoint()
        pieces.append("".join(text[start : start + SLICE_CHARACTERS].split()))
    return "".join(pieces)
