"""Puts a tool's result into words, and makes up a value for a schema."""

from itertools import islice
from typing import Any

from agents.core import Tool

MOST_ENTRIES, MOST_CHARACTERS, DEEPEST = 20, 500, 2


def in_words(result: Any, tool: Tool | None) -> str:
    if isinstance(result, dict) and "error" in result:
        return str(result.get("message") or f"That didn't work: {_words(result['error'])}.")
    if tool and tool.describe:
        return str(tool.describe(result))
    lines = []
    for key, item in islice((result if isinstance(result, dict) else {"result": result}).items(), MOST_ENTRIES):
        if isinstance(item, list):
            lines += [f"- **{_words(key).capitalize()}:**{'' if item else ' none'}"]
            lines += [f"  - {_inline(entry)}" for entry in item[:MOST_ENTRIES]]
        elif item is not None:
            lines.append(f"- **{_words(key).capitalize()}:** {_inline(item)}")
    return "Here is what I found:\n\n" + "\n".join(lines)


def _inline(value: Any, depth: int = 0) -> str:
    if not isinstance(value, dict) or not value or depth > DEEPEST:
        return _words(value)
    (_, first), *rest = islice(value.items(), MOST_ENTRIES)
    details = ", ".join(f"{_words(key)}: {_inline(item, depth + 1)}" for key, item in rest if item is not None)
    return f"{_inline(first, depth + 1)} ({details})" if details else _inline(first, depth + 1)


def _words(value: Any) -> str:
    return text.replace("_", " ") if (text := str(value)[:MOST_CHARACTERS]).islower() else text


def example_of(schema: dict[str, Any], root: dict[str, Any]) -> Any:
    if "$ref" in schema:
        return example_of(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if choices := schema.get("enum"):
        return choices[0]
    if choices := schema.get("anyOf"):
        return example_of(choices[-1], root)
    if schema.get("type") == "object":
        return {name: example_of(schema["properties"][name], root) for name in schema.get("required", [])}
    simplest = {"string": "scripted", "integer": 0, "number": 0, "boolean": False, "array": []}
    return schema.get("const", schema.get("minimum", simplest.get(schema.get("type", ""))))
