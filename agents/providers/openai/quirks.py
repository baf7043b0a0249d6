"""Adapts requests to what a server refuses, and remembers it, so that each refusal costs only one request."""

import logging
import re
from typing import Any

from agents.core import ModelSpec
from agents.providers import common

logger = logging.getLogger(__name__)

_LIMIT_FIELDS = ("max_tokens", "max_completion_tokens")
_DISPENSABLE = ("stream_options", "temperature", "top_p", "include")
REASONING_FIELDS = ("reasoning_content", "reasoning")


class Quirks:
    """What one server has been found to refuse or demand in a request."""

    def __init__(self, spec: ModelSpec, *, first_party: bool) -> None:
        self._spec = spec
        self.limit_field: str = spec.profile.max_tokens_field or _LIMIT_FIELDS[first_party]
        self.overrides: dict[str, Any] = {}
        """`None` removes a field."""
        # DeepSeek demands its field back and Groq refuses its own.
        forced = spec.profile.replay_reasoning
        self.replays = {name: name == "reasoning_content" if forced is None else forced for name in REASONING_FIELDS}
        self.demanded: set[str] = set()
        """Sent even if empty, as for calls that another model made."""
        self.wants_signatures = False
        """Gemini 3 refuses a turn whose calls it did not sign, as after a fallback from another model."""

    def applied(self, body: dict[str, Any]) -> dict[str, Any]:
        """The request body with the model's own options added, and without what the server has refused."""
        body |= self._spec.options | self.overrides
        if not body["tools"]:
            body |= {"tool_choice": None, "parallel_tool_calls": None}  # Refused when there are no tools.
        return common.without_nulls(body)

    def adapt(self, refusal: str, body: dict[str, Any], tried: set[str]) -> bool:
        """Change what `refusal` names in `body`. False if there is nothing left to try for this call."""
        refusal = refusal.lower()
        named = set(re.findall(r"[a-z_]+", refusal)) - tried
        if re.search(r"thought.?signature", refusal) and "thought_signature" not in tried:
            self.wants_signatures = True
            return self._changed(tried, "marking the calls that other models made", "thought_signature")
        sent_limit = next((name for name in _LIMIT_FIELDS if name in body), None)
        if sent_limit in named and not re.search(r"too (large|high)|at most|less than|exceed", refusal):
            self.limit_field = _LIMIT_FIELDS[sent_limit == _LIMIT_FIELDS[0]]
            return self._changed(tried, f"sending {self.limit_field}", *_LIMIT_FIELDS)
        for name in _DISPENSABLE:
            if name in named and name in body:
                self.overrides[name] = None
                return self._changed(tried, f"leaving out {name}", name)
        if "reasoning_effort" in named:
            # Newer OpenAI models take tools on this API only with their reasoning switched off.
            off = "tools" in named and body.get("reasoning_effort") != "none"
            self.overrides["reasoning_effort"] = "none" if off else None
            return self._changed(
                tried, f"{'switching off' if off else 'leaving out'} reasoning_effort", "reasoning_effort"
            )
        calling = [message for message in body.get("messages", ()) if message.get("tool_calls")]
        for name in REASONING_FIELDS:
            if name in named and calling and self._spec.profile.replay_reasoning is None:
                refused = re.search(
                    r"unsupported|not (supported|permitted|allowed)|unknown|unrecognized|extra", refusal
                )
                wanted = self.replays[name] = not refused and not all(name in message for message in calling)
                self.demanded = self.demanded | {name} if wanted else self.demanded - {name}
                return self._changed(tried, f"{'replaying' if wanted else 'dropping'} {name}", name)
        return False

    def _changed(self, tried: set[str], change: str, *fields: str) -> bool:
        logger.warning("%s refused a request. From now on: %s.", self._spec, change)
        tried.update(fields)
        return True
