from conversations.models.approvals import Approval
from conversations.models.dialogue import Conversation, Message, Run, new_id
from conversations.models.evals import EvalAttempt, EvalCase, EvalRun

__all__ = ["Approval", "Conversation", "EvalAttempt", "EvalCase", "EvalRun", "Message", "Run", "new_id"]
