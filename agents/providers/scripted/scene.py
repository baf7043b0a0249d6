"""What a plan works with.

A plan is a plain function that calls tools, asks questions and returns the answer. The provider keeps no state, so it
runs the plan again from its start for each model call, and the plan stops at the first call that has no result yet.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from agents import registry
from agents.core import Tool, ToolCall
from agents.providers.scripted import describing
from agents.providers.scripted.dialogue import Step, Turn
from agents.providers.scripted.intents import script


class Calls(Exception):
    """Stops a plan until these calls have been made."""

    def __init__(self, calls: list[ToolCall]) -> None:
        self.calls = calls


class Answer(Exception):
    """Ends a plan with this text. If its first line has a question, the plan goes on with the next message."""

    def __init__(self, text: str) -> None:
        self.text = text


class Refused(Answer):
    """A tool's refusal, which is the answer unless the plan catches it."""

    def __init__(self, text: str, code: str) -> None:
        self.text, self.code = text, code


def reply(name: str, /, **parts: object) -> str:
    """One of the `replies` of `scripted.toml`."""
    return script().replies[name].format(**parts)


def question(name: str, choices: Sequence[str] = (), /, **parts: object) -> Answer:
    return Answer(f"{reply(name, **parts)}\n\n{bullets(choices)}".strip())


def bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


@dataclass
class Scene:
    tool: str
    """The tool that the customer asked for."""
    offered: dict[str, Tool]
    turns: list[Turn]
    """The turns of this task, oldest first."""
    earlier: list[Turn]

    @property
    def texts(self) -> list[str]:
        """What the customer has said about this task, newest first."""
        return [turn.text for turn in reversed(self.turns)]

    @property
    def terms(self) -> frozenset[str]:
        return frozenset[str]().union(*(turn.terms for turn in self.turns))

    @property
    def past_steps(self) -> list[Step]:
        """The calls that succeeded before this task, newest first."""
        return [step for turn in reversed(self.earlier) for step in reversed(turn.steps) if step.is_usable]

    def answers_to(self, asked: Answer) -> list[str]:
        """What the customer said each time that this question was put to them, newest first."""
        opening = asked.text.partition("\n")[0]
        return [turn.text for before, turn in pairwise(self.turns) if before.answer.startswith(opening)][::-1]

    def call(self, tool: str, /, **arguments: Any) -> Any:
        """The tool's result."""
        return self.call_each(tool, [arguments])[0]

    def call_each(self, tool: str, each: Sequence[dict[str, Any]]) -> list[Any]:
        """The results of several calls, which are made in one round."""
        steps = [self._step(tool, arguments) for arguments in each]
        if missing := [arguments for arguments, step in zip(each, steps, strict=True) if step is None]:
            if self._is_out_of_steps:
                raise Answer(reply("out_of_steps"))
            self.require(tool)
            raise Calls([ToolCall(tool, json.dumps(arguments)) for arguments in missing])
        made = list(filter(None, steps))
        if refused := next((step for step in made if step.error), None):
            raise Refused(self.describe(tool, refused.value), refused.error)
        return [step.value for step in made]

    def tell(self, tool: str, /, **arguments: Any) -> str:
        """The tool's result, in words."""
        return self.describe(tool, self.call(tool, **arguments))

    def describe(self, tool: str, result: Any) -> str:
        # The last call of a turn that has used up its rounds is offered no tools.
        return describing.in_words(result, self.offered.get(tool) or registry.tools.get(tool))

    def require(self, tool: str) -> None:
        """End the plan if the tool is not offered, and say why."""
        if tool in self.offered or self._is_out_of_steps:
            return
        own = [each for each in self.offered.values() if not each.on_client]
        is_guest = own and all(each.for_guests for each in own)
        is_personal = tool in registry.tools and not registry.tools[tool].for_guests
        raise Answer(self.with_suggestions(reply("who_are_you" if is_guest and is_personal else "not_offered")))

    def with_suggestions(self, text: str) -> str:
        intents = [script().tools[name] for name in self.offered if name in script().tools]
        suggestions = [intent.suggestion for intent in intents if intent.suggestion]
        return f"{text} {reply('try')}\n\n{bullets(suggestions)}" if suggestions else text

    @property
    def _is_out_of_steps(self) -> bool:
        return not self.offered and bool(self.turns[-1].steps)

    def _step(self, tool: str, arguments: dict[str, Any]) -> Step | None:
        """This call as it was made in this turn, or with success in an earlier one of the task."""
        earlier = [step for turn in self.turns[:-1] for step in turn.steps if step.is_usable]
        steps = [*self.turns[-1].steps, *earlier]
        return next((step for step in steps if step.call.name == tool and step.arguments == arguments), None)
