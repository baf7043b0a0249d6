"""The tables for conversations, their runs and approvals, handoffs, evals and the dashboard's figures."""

from conversations.models.approvals import Approval
from conversations.models.dialogue import Conversation, Message, Run, new_id
from conversations.models.endings import RequestEnding
from conversations.models.evals import EvalAttempt, EvalCase, EvalRun
from conversations.models.figures import DailyFigures, Mark
from conversations.models.handoffs import Handoff, HandoffSettings

__all__ = [
    "Approval",
    "Conversation",
    "DailyFigures",
    "EvalAttempt",
    "EvalCase",
    "EvalRun",
    "Handoff",
    "HandoffSettings",
    "Mark",
    "Message",
    "RequestEnding",
    "Run",
    "new_id",
]
