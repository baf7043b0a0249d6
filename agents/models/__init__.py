from agents.models.configuration import AgentConfig, ModelSettings
from agents.models.records import ModelCall, TokenWindow, ToolAudit, WithheldStatement

__all__ = ["AgentConfig", "ModelCall", "ModelSettings", "TokenWindow", "ToolAudit", "WithheldStatement"]
