from conversations.models.approvals import Approval
from conversations.models.dialogue import Conversation, Message, Run, new_id

__all__ = ["Approval", "Conversation", "Message", "Run", "new_id"]
