"""The plan for a tool that has none of its own: its arguments are read from the conversation, by its schema."""

import re
from typing import Any

from agents import registry
from agents.providers.scripted.intents import script
from agents.providers.scripted.scene import Scene, question
from agents.providers.scripted.words import codes_in, words_of

MOST_ARGUMENTS, MOST_CHOICES = 10, 50

_NUMBER = re.compile(r"(?<![\w#.-])\d{1,9}(?:\.\d{1,9})?(?![\w-])")


def by_schema(scene: Scene) -> str:
    scene.require(scene.tool)
    return scene.tell(scene.tool, **_arguments(scene))


def _arguments(scene: Scene) -> dict[str, Any]:
    """The required arguments. It asks for the first that is missing, and takes the next message as the answer."""
    schema = _as_dict(
        tool.parameters if (tool := scene.offered.get(scene.tool) or registry.tools.get(scene.tool)) else {}
    )
    required = names[:MOST_ARGUMENTS] if isinstance(names := schema.get("required"), list) else []
    first, *answers = reversed(scene.texts)
    codes = codes_in(first)
    if not codes and "it" in scene.turns[0].terms:
        codes = [code for turn in reversed(scene.earlier) for code in codes_in(turn.text)][:1]
    arguments = {}
    value: Any
    for name in map(str, required):
        field = _as_dict(_as_dict(schema.get("properties")).get(name))
        if name in script().vocabulary.classes["free_text"]:
            value = scene.texts[0]
        elif _is_plain_text(field):
            value = codes.pop(0) if codes else None
        else:
            value = _typed(field, first)
        while value is None and answers:
            answer = answers.pop(0)
            value = (codes_in(answer) or [answer.strip()])[0] if _is_plain_text(field) else _typed(field, answer)
        if value is None:
            raise question(
                "which_value", [str(each)[:100] for each in _choices(field)], name=name[:64].replace("_", " ")
            )
        arguments[name] = value
    return arguments


def _is_plain_text(field: dict[str, Any]) -> bool:
    return field.get("type", "string") == "string" and not _choices(field)


def _typed(field: dict[str, Any], text: str) -> Any:
    """A value of this schema from the text, if it has one."""
    if choices := _choices(field):
        words = set(words_of(text))
        return next((each for each in choices if words.issuperset(words_of(str(each)[:100]))), None)
    match field.get("type"):
        case "integer" | "number" if found := _NUMBER.search(text):
            return float(found[0]) if "." in found[0] else int(found[0])
        case "boolean":
            return script().vocabulary.classes["denying"].isdisjoint(words_of(text))
        case "array":
            return codes_in(text) or None
    return None


def _choices(field: dict[str, Any]) -> list[Any]:
    return choices[:MOST_CHOICES] if isinstance(choices := field.get("enum"), list) else []


def _as_dict(value: Any) -> dict[str, Any]:
    """A client's own tool may have any schema at all."""
    return value if isinstance(value, dict) else {}
