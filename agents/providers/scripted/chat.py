"""The provider itself. Apart from how it decides what to say, it behaves like any other."""

import asyncio
import json
import re
from collections.abc import AsyncGenerator

from django.utils.module_loading import import_string

from agents import registry
from agents.core import ChatRequest, Finish, ModelMisconfigured, ModelSpec, TextDelta, Tool, ToolCall, Update, Usage
from agents.core.tokens import prompt_tokens
from agents.providers.scripted.arguments import by_schema
from agents.providers.scripted.describing import example_of, in_words
from agents.providers.scripted.dialogue import current_task, read_turns
from agents.providers.scripted.intents import script
from agents.providers.scripted.scene import Answer, Calls, Scene, reply

TOKENS_PER_CALL = 12

_WORD = re.compile(r"\S+\s*")


class ScriptedChat:
    def __init__(self, spec: ModelSpec) -> None:
        self._pause = spec.options.get("seconds_per_word", 0.025)
        if not isinstance(self._pause, int | float):
            raise ModelMisconfigured("The option seconds_per_word must be a number.")
        self._plans = {name: import_string(intent.plan) for name, intent in script().tools.items() if intent.plan}

    async def stream(self, request: ChatRequest) -> AsyncGenerator[Update, None]:
        read = prompt_tokens(request.messages, request.tools)
        decided = self._decide(request)
        if isinstance(decided, list):
            for call in decided:
                yield call
            yield Finish("tool_calls", Usage(read, TOKENS_PER_CALL * len(decided)), request.model.model)
            return
        if schema := request.options.response_schema:
            decided = json.dumps(example_of(schema, schema))
        words = _WORD.findall(decided)
        said = words[: request.options.max_output_tokens]
        for index, word in enumerate(said):
            if index:
                await asyncio.sleep(self._pause)
            yield TextDelta(word)
        yield Finish("stop" if said == words else "length", Usage(read, len(said)), request.model.model)

    def _decide(self, request: ChatRequest) -> str | list[ToolCall]:
        """The answer, or the calls that must be made first."""
        offered, turns = {tool.name: tool for tool in request.tools}, read_turns(request.messages)
        # Tools that are not offered are matched too, so that a guest can be told why nothing happens.
        known = offered | {name: tool for name, tool in registry.tools.items() if name not in offered}
        intent, own_turns = current_task(turns, list(known.values()))
        scene = Scene(intent.tool if intent else "", offered, own_turns, turns[: -len(own_turns)])
        if turns[-1].steps:
            return self._go_on(scene, known)
        if intent and intent.reply:
            return scene.with_suggestions(intent.reply) if intent.offers_help else intent.reply
        if not (intent and offered) or (intent.takes_other_questions and intent.tool not in offered):
            return scene.with_suggestions(reply("introduction"))
        return self._follow_plan(scene)

    def _go_on(self, scene: Scene, known: dict[str, Tool]) -> str | list[ToolCall]:
        """Go on from a result. A change ends the turn, whether it was made, refused or declined."""
        *_, last = steps = scene.turns[-1].steps
        if any(step.is_hearsay for step in steps):
            return in_words(last.value, None)
        is_a_change = not (last.call.name in known and known[last.call.name].read_only)
        if scene.tool and (last.error or not is_a_change):
            decided = self._follow_plan(scene)
            if isinstance(decided, str) or not is_a_change:
                return decided
        return scene.describe(last.call.name, last.value)

    def _follow_plan(self, scene: Scene) -> str | list[ToolCall]:
        try:
            answer: str = self._plans.get(scene.tool, by_schema)(scene)
        except Calls as needed:
            return needed.calls
        except Answer as ending:
            return ending.text
        return answer
