"""The tables for agents' and models' settings, budgets, articles and what the pipeline records."""

from agents.models.budgets import Budget, Spend
from agents.models.configuration import AgentConfig, ModelSettings
from agents.models.knowledge import Article, ArticleRequest, KnowledgeGap, Passage
from agents.models.records import ModelCall, TokenWindow, ToolAudit, WithheldStatement
from agents.models.sources import KnowledgeSource, SourcePage

__all__ = [
    "AgentConfig",
    "Article",
    "ArticleRequest",
    "Budget",
    "KnowledgeGap",
    "KnowledgeSource",
    "ModelCall",
    "ModelSettings",
    "Passage",
    "SourcePage",
    "Spend",
    "TokenWindow",
    "ToolAudit",
    "WithheldStatement",
]
