from agents.models.configuration import AgentConfig, ModelSettings
from agents.models.knowledge import Article, KnowledgeGap, Passage
from agents.models.records import ModelCall, TokenWindow, ToolAudit, WithheldStatement

__all__ = [
    "AgentConfig",
    "Article",
    "KnowledgeGap",
    "ModelCall",
    "ModelSettings",
    "Passage",
    "TokenWindow",
    "ToolAudit",
    "WithheldStatement",
]
