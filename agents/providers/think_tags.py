"""Separating reasoning that a model writes inline, between think tags, from its answer."""

import re

from agents.core import ProviderError, TextDelta, Update
from agents.core.updates import ReasoningDelta

MOST_TAGS_AT_ONCE = 2000

_TAGS = ("<think>", "</think>", "<thinking>", "</thinking>")
_TAG = re.compile("|".join(_TAGS))


class ThinkTags:
    """Splits streamed text into answer and reasoning. What may be the start of a tag is held until `flush`."""

    def __init__(self, *, thinking: bool) -> None:
        self._thinking = thinking
        self._held = ""

    def feed(self, text: str) -> list[Update]:
        if not self._held and "<" not in text:
            return [ReasoningDelta(text) if self._thinking else TextDelta(text)]
        text, updates = self._held + text, []
        position = 0
        for count, tag in enumerate(_TAG.finditer(text)):
            if count == MOST_TAGS_AT_ONCE:
                raise ProviderError(f"The server sent a chunk with more than {MOST_TAGS_AT_ONCE:,} think tags.")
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
