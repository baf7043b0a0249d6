"""The cards of one turn. Tools make them, so the engine knows nothing of what they show."""

import logging
from typing import Any

import msgspec
from django.utils import timezone

from agents import core
from conversations.engine.turns.events import Card

logger = logging.getLogger(__name__)

MAX_CARD_BYTES = 200_000
"""Several times what a tool's result may hold, so only a faulty card reaches it."""


class Cards:
    """Makes each card once, and holds it until the message that follows it is stored."""

    def __init__(self) -> None:
        self._made: list[dict[str, Any]] = []
        self._unstored: list[msgspec.Raw] = []

    def new_in(self, result: core.ToolResult, tool: core.Tool | None) -> list[Card]:
        """The cards of a result that this turn has not shown yet. If they cannot be made, the turn goes on without."""
        if result.outcome != "ok" or tool is None or tool.cards is None:
            return []
        new = []
        try:
            for card in tool.cards(result.value):
                if card not in self._made:
                    new.append(Card(_encoded(card)))
                    self._made.append(card)
        except Exception:
            logger.exception("The cards of %s could not be made.", tool.name)
        self._unstored += [card.data for card in new]
        return new

    def take(self) -> str:
        """The cards that no message has yet, as `Message.cards` stores them."""
        unstored, self._unstored = self._unstored, []
        return msgspec.json.encode(unstored).decode() if unstored else ""


def _encoded(card: dict[str, Any]) -> msgspec.Raw:
    if not isinstance(card.get("kind"), str):
        raise TypeError("A card must have a `kind`, which is a string.")
    data = msgspec.json.encode({**card, "asOf": timezone.now().replace(microsecond=0)})
    if len(data) > MAX_CARD_BYTES:
        raise ValueError(f"The card has {len(data):,} bytes, over the {MAX_CARD_BYTES:,} allowed.")
    return msgspec.Raw(data)
