"""Turns MDX into Markdown: the text inside components stays, and the code around it goes."""

import re
import textwrap

from agents.knowledge.importing.formats.content import listed
from agents.knowledge.importing.formats.links import CODE

_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_SYNTAX = re.compile(
    rf"{CODE}"
    r"""|(?P<module>^(?:import (?:[\w*, ]*+(?:\{[^{}]*+\} *+from *+)?)["']"""
    r"|export (?:const|let|var|default|function|\{)).*+(?:\n[ \t]*+\S.*+)*+)"
    r"|<(?P<end>/)?(?P<name>[A-Z][\w.]*+|details|summary|div|span|p|br)"
    rf"""(?P<props>\s(?:"[^"]*+"|'[^']*+'|{_BRACES}|[^<>"'{{/])*+)?(?P<empty>/)?>""",
    re.MULTILINE,
)
_LABEL = re.compile(r"""\s(?:title|label|question|summary|header)=\{?(["'])(.*?)\1""", re.DOTALL)
_ADDRESS = re.compile(r"""\s(?:href|to)=\{?(["'])(\S*?)\1""")


def mdx_as_markdown(text: str) -> tuple[str, tuple[str, ...]]:
    """Return the Markdown, and a report of the components whose text only their code knows."""
    parts, unread, addresses, position = [], [], [], 0
    for found in _SYNTAX.finditer(text):
        if not (found["module"] or found["name"]):
            continue
        # What is indented inside a component is not code, as it would be in Markdown.
        parts.append(_dedented(text[position : found.start()]))
        position = found.end()
        name, props = found["name"], found["props"] or ""
        if name == "summary":
            parts.append("\n\n" if found["end"] else "\n\n### ")
        elif name in ("details", "div", "p"):
            parts.append("\n\n")
        elif name == "br":
            parts.append(" ")
        elif name == "Link" and not found["empty"]:
            if not found["end"]:
                addresses.append(address[2] if (address := _ADDRESS.search(props)) else "#")
                parts.append("[")
            elif addresses:
                parts.append(f"]({addresses.pop()})")
        elif name and name != "span":
            if label := _LABEL.search(props):
                parts.append(f"\n\n### {' '.join(label[2].split())}\n\n")
            if found["empty"]:
                unread.append(f"<{name}>")
    parts.append(_dedented(text[position:]))
    markdown = re.sub(r"(?m)^### \s+", "### ", "".join(parts))
    if not unread:
        return markdown, ()
    return markdown, (f"These components were left out, as only their code has their text: {listed(unread)}.",)


def _dedented(text: str) -> str:
    first, line_break, rest = text.partition("\n")
    return first + line_break + textwrap.dedent(rest)
