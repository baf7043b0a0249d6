"""Separating reasoning that a model writes inline, between think tags, from its answer."""

import re

from agents.core import TextDelta, Update
from agents.core.updates import ReasoningDelta

_TAGS = ("<think>", "</think>", "<thinking>", "</thinking>")
_TAG = re.compile("|".join(_TAGS))


class ThinkTags:
    def __init__(self, *, thinking: bool) -> None:
        self._thinking = thinking
        self._held = ""

    def feed(self, text: str) -> list[Update]:
        if not self._held and "<" not in text:
            return [ReasoningDelta(text) if self._thinking else TextDelta(text)]
        text, updates = self._held + text, []
        position = 0
        for tag in _TAG.finditer(text):
            updates += self._piece(text[position : tag.start()])
            self._thinking, position = not tag[0].startswith("</"), tag.end()
        last = text.rfind("<", position)
        cut = last if last >= 0 and any(tag.startswith(text[last:]) for tag in _TAGS) else len(text)
        self._held = text[cut:]
        return updates + self._piece(text[position:cut])

    def flush(self) -> list[Update]:
        held, self._held = self._held, ""
        return self._piece(held)

    def _piece(self, text: str) -> list[Update]:
        return [ReasoningDelta(text) if self._thinking else TextDelta(text)] if text else []
