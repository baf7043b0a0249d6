"""Markdown as HTML. `chat/markdown.js` follows the same rules, so staff read what the customer read."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.state_inline import Delimiter
from markdown_it.token import Token

_ASTERISKS = re.compile(r"\*+")
_TIMES_SIGN = re.compile(r"""(?:(?<=[^\W_])|(?<=[)%])|(?<=\d["'”″]))\*(?=[^\W_]|[($€£])""")
_WITHIN_A_CODE = re.compile(r"(?<=[A-Za-z0-9])\*+[A-Za-z0-9@]")
_BLANKED_OUT = re.compile(r"\*{4,}|(?<!\S)\*{2,}(?:[-/.]\*{2,})+")


def _read_asterisks(state: StateInline, silent: bool) -> bool:
    """Parse a run of asterisks, in place of CommonMark's rule.

    That rule would lose those of `30*20*10`, and would not see bold in `は**「重要」**です`.
    """
    text, start = state.src, state.pos
    if silent or not (run := _ASTERISKS.match(text, start, state.posMax)):
        return False
    if literal := _BLANKED_OUT.match(text, start, state.posMax) or _TIMES_SIGN.match(text, start):
        state.pending += literal[0]
        state.pos = literal.end()
        return True
    can_open, can_close, length = state.scanDelims(start, True)
    if length > 1:
        before, after = text[start - 1 : start] or " ", text[run.end() : run.end() + 1] or " "
        can_open = not after.isspace()
        can_close = can_close or not (before.isspace() or unicodedata.category(before) in ("Ps", "Pi"))
    can_open = can_open and not _WITHIN_A_CODE.match(text, start)
    for _ in range(length):
        state.push("text", "", 0).content = "*"
        state.delimiters.append(Delimiter(ord("*"), length, len(state.tokens) - 1, -1, can_open, can_close))
    state.pos += length
    return True


def _keep_item_number(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    """Keep a list item's own number, as lines like `3. Januar` need. Items numbered `1.` are counted as usual."""
    if (number := tokens[index].info) not in ("", "1"):
        tokens[index].attrSet("value", int(number))
    return str(renderer.renderToken(tokens, index, options, env))


def _parser(*disabled: str, breaks: bool) -> MarkdownIt:
    parser = MarkdownIt("js-default", {"breaks": breaks}).disable(list(disabled))
    parser.inline.ruler.before("emphasis", "asterisks", _read_asterisks)
    return parser


# With raw HTML, images and links off, a model's text can load nothing and lead nowhere.
_inert = _parser("image", "link", "autolink", "reference", breaks=True)
_inert.add_render_rule("list_item_open", _keep_item_number)
_linked = _parser("image", breaks=False)


def render_markdown(text: str, *, links: bool = False) -> SafeString:
    return SafeString((_linked if links else _inert).render(text))


def plain_text(text: str) -> str:
    """A line of Markdown without its marks, for a place that does not render them."""
    pieces = _inert.parseInline(text)[0].children or []
    return "".join(" " if piece.type.endswith("break") else piece.content for piece in pieces)
