"""The run engine. Every protocol starts its turns here and translates the events that come back."""

from conversations.engine.run import Watch
from conversations.engine.starting import conversation_of, start_turn
from conversations.engine.turn import Turn

__all__ = ["Turn", "Watch", "conversation_of", "start_turn"]
