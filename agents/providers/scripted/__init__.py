"""An offline stand-in for a model. It matches a message to example phrases, and follows a plan for that tool.

The examples are in `scripted.toml` in any installed app. It runs on the event loop, so it reads only the end of a
conversation and the start of each message.
"""

from agents.providers.scripted.chat import ScriptedChat

__all__ = ["ScriptedChat"]
