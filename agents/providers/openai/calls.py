"""Assembling tool calls from fragments, which no two servers number or split alike."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from agents.core import ToolCall
from agents.core.messages import Replay
from agents.providers.common import arguments_text

MOST_DECODINGS = 20
"""How often an incomplete call's arguments may be parsed. Each attempt reads all that has come so far."""


class FunctionFragment(msgspec.Struct):
    name: str | None = None
    arguments: Any = None


class CallFragment(msgspec.Struct):
    index: int | None = None
    id: str | None = None
    function: FunctionFragment | None = None
    extra_content: Any = None


@dataclass
class _Draft:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra_content: Any = None
    decodings: int = 0

    def is_whole(self) -> bool:
        if not self.name or not self.arguments or not self.arguments[-1].rstrip().endswith("}"):
            return False
        self.decodings += 1
        if self.decodings > MOST_DECODINGS:
            return False
        try:
            return bool(msgspec.json.decode("".join(self.arguments), type=msgspec.Raw))
        except (msgspec.DecodeError, RecursionError):
            return False


class CallAssembler:
    def __init__(self) -> None:
        self._drafts: list[_Draft] = []
        self._by_index: dict[int | None, _Draft] = {}
        self._by_id: dict[tuple[int | None, str], _Draft] = {}

    def add(self, fragment: CallFragment) -> int:
        """Return how many characters the fragment brought."""
        function = fragment.function or FunctionFragment()
        name, arguments = function.name or "", arguments_text(function.arguments)
        draft = self._draft_for(fragment, name, arguments)
        self._by_index[fragment.index] = self._by_index[None] = draft
        if fragment.id:
            draft.id = fragment.id
            self._by_id[fragment.index, fragment.id] = draft
        if name != draft.name:
            draft.name += name
        if arguments:
            draft.arguments.append(arguments)
        draft.extra_content = fragment.extra_content or draft.extra_content
        return len(name) + len(arguments) + 1

    def _draft_for(self, fragment: CallFragment, name: str, arguments: str) -> _Draft:
        draft = self._by_id.get((fragment.index, fragment.id or "")) or self._by_index.get(fragment.index)
        another_id = draft and fragment.id and draft.id and fragment.id != draft.id
        # With ids blank or repeated, only a name after a finished call shows that the next has begun.
        begins_anew = draft and name and (name != draft.name or arguments.lstrip()[:1] == "{") and draft.is_whole()
        if draft is None or another_id or begins_anew:
            self._drafts.append(draft := _Draft())
        return draft

    def calls(self, source: str) -> list[ToolCall]:
        return [
            ToolCall(
                draft.name,
                "".join(draft.arguments),
                replay=Replay(source, {"extra_content": draft.extra_content}) if draft.extra_content else None,
            )
            for draft in self._drafts
            if draft.name or draft.arguments
        ]
