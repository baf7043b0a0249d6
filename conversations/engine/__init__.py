"""The run engine. Every protocol starts its turns here and translates the events that come back."""

from conversations.engine.starting import earlier_run, start_turn, withdraw_approvals
from conversations.engine.turn import Turn
from conversations.engine.watching import Watch, peek, stop_run

__all__ = ["Turn", "Watch", "earlier_run", "peek", "start_turn", "stop_run", "withdraw_approvals"]
