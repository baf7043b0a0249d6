"""An offline stand-in for a model: it follows a few rules, and behaves like a provider in every other way."""

import asyncio
import json
import re
from collections.abc import AsyncGenerator
from typing import Any

from agents.core import (
    ChatRequest,
    Finish,
    Message,
    ModelMisconfigured,
    ModelSpec,
    TextDelta,
    Tool,
    ToolCall,
    Update,
    Usage,
)
from agents.core.tokens import prompt_tokens

INTRODUCTION = (
    "I'm the scripted provider: a few offline rules, not a real model. Name a reference such as ORD-1001, or "
    "ask for your orders, and I'll call a tool. Everything else runs just as it would with a real model."
)
READ_CHARACTERS, READ_MESSAGES = 4000, 20
"""The most that it reads of a conversation, since it runs on the event loop."""

_WORD = re.compile(r"\S+\s*")
_REFERENCE = re.compile(r"(?<![\w-])(?:#?[A-Za-z]{1,6}-?\d[\w'-]*|#\d+|\d{3,})")
_FILLER = {"get", "my", "to", "the", "a"}
_PRONOUNS = {"it", "that", "its", "them"}
_SYNONYMS = {"person": "human", "someone": "human", "purchases": "orders", "cancellation": "cancel"}
_DENIED = re.compile(r"(?:\bnot|n't|\bnever) (?:\w+ ){0,2}?(?:cancel|return|change)")
_QUESTION = re.compile(r"\?|^(?:how|what|can|do|when|where|is|are)\b|\bpolicy\b", re.IGNORECASE)
_SMALL_TALK = re.compile(
    r"\b(?:(?:who|what|how) are you|are you (?:an?|real)|can you (?:do|help)|model)\b", re.IGNORECASE
)


class ScriptedChat:
    def __init__(self, spec: ModelSpec) -> None:
        self._pause = spec.options.get("seconds_per_word", 0.025)
        if not isinstance(self._pause, int | float):
            raise ModelMisconfigured("The option seconds_per_word must be a number.")

    async def stream(self, request: ChatRequest) -> AsyncGenerator[Update, None]:
        last = request.messages[-1]
        read = prompt_tokens(request.messages, request.tools)
        if last.role == "user" and (call := _choose_call(request.messages, request.tools)):
            yield call
            yield Finish("tool_calls", Usage(read, 12), request.model.model)
            return
        if schema := request.options.response_schema:
            text = json.dumps(_example(schema, schema))
        else:
            text = _describe(last, request.tools) if last.role == "tool" else INTRODUCTION
        words = _WORD.findall(text)
        said = words[: request.options.max_output_tokens]
        for index, word in enumerate(said):
            if index:
                await asyncio.sleep(self._pause)
            yield TextDelta(word)
        yield Finish("stop" if said == words else "length", Usage(read, len(said)), request.model.model)


def _choose_call(messages: tuple[Message, ...], tools: tuple[Tool, ...]) -> ToolCall | None:
    """The tool whose name the message comes closest to, among those whose arguments it can supply."""
    text = messages[-1].text.rpartition("\n\n")[2][:READ_CHARACTERS]
    words = {_SYNONYMS.get(word, word) for word in re.findall(r"[a-z]+", _DENIED.sub("", text.lower()))}
    reference = _REFERENCE.search(text)
    if not reference and words & _PRONOUNS:
        said = [message.text for message in reversed(messages) if message.role == "user"][:READ_MESSAGES]
        reference = next(filter(None, (_REFERENCE.search(earlier[-READ_CHARACTERS:]) for earlier in said)), None)
    nouns = {word for tool in tools if tool.read_only for word in tool.name.split("_")}
    best, best_score = None, 0.0
    values: list[Any]
    for tool in tools:
        required = tool.parameters.get("required", [])
        name = [word for word in tool.name.lower().split("_") if word not in _FILLER]
        named = len(words.intersection(name))
        if required == ["query"]:
            score, values = 0.5 * bool(_QUESTION.search(text) and not _SMALL_TALK.search(text)), [text]
        elif required and reference:
            # A bare reference means a look-up. A change must be asked for by its own word.
            is_asked = words.intersection({name[0], name[-1]} - nouns)
            score = named + 1.5 if tool.read_only else named + 3 if is_asked else 0
            values = [reference[0], _address(text[reference.end() :].partition(" to ")[2])]
            score *= required[1:] in ([], ["address"]) and required[0] != "summary"
        elif not required:
            score, values = (named + (not tool.read_only) * 3 if words.intersection(name[-1:]) else 0), []
        else:
            continue
        if score > best_score and len(required) <= len(list(filter(None, values))):
            best, best_score = ToolCall(tool.name, json.dumps(dict(zip(required, values, strict=False)))), score
    return best


def _address(text: str) -> dict[str, str]:
    street, _, town = text.rpartition(",")
    city, postcode = re.fullmatch(r"(.*?) ?(\S*\d.*)?", town.strip(), re.DOTALL).groups("")  # type: ignore[union-attr]
    return {"line1": street or town, "city": city, "postcode": postcode} if text else {}


def _describe(result: Message, tools: tuple[Tool, ...]) -> str:
    value = json.loads(result.text)
    if isinstance(value, dict) and "error" in value:
        return str(value.get("message") or f"That didn't work: {_words(value['error'])}.")
    if describe := next((tool.describe for tool in tools if tool.name == result.tool), None):
        return describe(value)
    if not isinstance(value, dict):
        value = {"result": value}
    lines = []
    for key, item in value.items():
        if isinstance(item, list):
            lines += [f"- **{_words(key).capitalize()}:**{'' if item else ' none'}"]
            lines += [f"  - {_inline(entry)}" for entry in item]
        elif item is not None:
            lines.append(f"- **{_words(key).capitalize()}:** {_inline(item)}")
    return "Here is what I found:\n\n" + "\n".join(lines)


def _inline(value: Any) -> str:
    if not isinstance(value, dict) or not value:
        return _words(value)
    (_, first), *rest = value.items()
    details = ", ".join(f"{_words(key)}: {_inline(item)}" for key, item in rest if item is not None)
    return f"{_inline(first)} ({details})" if details else _inline(first)


def _words(value: Any) -> str:
    return text.replace("_", " ") if (text := str(value)).islower() else text


def _example(schema: dict[str, Any], root: dict[str, Any]) -> Any:
    if "$ref" in schema:
        return _example(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if choices := schema.get("enum"):
        return choices[0]
    if choices := schema.get("anyOf"):
        return _example(choices[-1], root)
    if schema.get("type") == "object":
        return {name: _example(schema["properties"][name], root) for name in schema.get("required", [])}
    simplest = {"string": "scripted", "integer": 0, "number": 0, "boolean": False, "array": []}
    return schema.get("const", schema.get("minimum", simplest.get(schema.get("type", ""))))
