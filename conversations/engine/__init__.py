"""The run engine. Every protocol starts its turns here and translates the events that come back.

To follow one turn, read `turns/turn.py` (what is asked), `starting.py` (admitting it) and `runs/run.py` (doing it).
"""

from conversations.engine.runs.watching import Watch, peek, stop_run
from conversations.engine.starting import earlier_run, start_turn, withdraw_approvals
from conversations.engine.turns.turn import Turn

__all__ = ["Turn", "Watch", "earlier_run", "peek", "start_turn", "stop_run", "withdraw_approvals"]
