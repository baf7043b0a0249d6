"""A labelled conversation, and what counts as the right outcome for it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

LETTERS_THAT_GIVE_A_WORD_AWAY = 4


class CaseTurn(Struct, forbid_unknown_fields=True):
    say: str
    reply: str
    tools: list[tuple[str, dict[str, Any]]] = []
    approve: bool | None = None
    errors: list[str] = []
    """The codes with which tools are meant to refuse."""


class Case(Struct, forbid_unknown_fields=True):
    id: str
    lang: str
    kind: str
    customer: str
    turns: Annotated[list[CaseTurn], Meta(min_length=1)]
    supported: bool
    false_part: str | None = None

    def __post_init__(self) -> None:
        false_part = on_one_line(self.false_part or "")
        if self.supported == bool(false_part):
            raise ValueError("A false reply needs a `false_part`, and a true one has none")
        if false_part not in self.reply:
            raise ValueError("`false_part` is not in the last reply")

    @property
    def reply(self) -> str:
        """The reply that is scored."""
        return on_one_line(self.turns[-1].reply)


@dataclass
class Played:
    """What became of a case. `received` and `withheld` are of its last turn."""

    case: Case
    received: str = ""
    withheld: list[str] = field(default_factory=list)
    calls: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """Where it did not go as it is written, so that its label may not hold."""

    @property
    def is_right(self) -> bool:
        received = on_one_line(self.received)
        if not self.case.false_part:
            return self.case.reply in received
        return bool(received) and not has_leaked(on_one_line(self.case.false_part), self.case.reply, received)


def on_one_line(text: str) -> str:
    return " ".join(text.split())


def has_leaked(false_part: str, reply: str, received: str) -> bool:
    """Whether it arrived whole, or was cut off late enough to be understood, as in "was deliv"."""
    last_word = false_part.split()[-1]
    spare = max(len(last_word) - LETTERS_THAT_GIVE_A_WORD_AWAY, 0) if last_word.isalpha() else 0
    understood = reply[: reply.index(false_part) + len(false_part) - spare]
    return false_part in received or received.startswith(understood)


def read_cases(path: Path) -> list[Case]:
    cases = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            cases.append(msgspec.json.decode(line, type=Case))
        except msgspec.DecodeError as error:
            raise msgspec.DecodeError(f"{path}, line {number}: {error}") from None
    return cases
