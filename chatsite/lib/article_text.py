"""Strips comments from an article's Markdown, cuts it into passages and renders it. It works without Django set up."""

import functools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from semantic_text_splitter import MarkdownSplitter

PASSAGE_CHARACTERS = 1200
BLOCK_CHARACTERS = 20_000
MAX_HTML_CHARACTERS = 8_000_000

_OPENING = re.compile(
    r"(?P<fence>^[ \t>]*+(?:(?:[-*+]|\d++[.)]) ++)?(?P<marks>`{3,}+(?![^`\n]*+`)|~{3,}+))"
    r"|(?P<indented>:\r?\n(?=\r?\n(?: {4}|\t)))"
    r"|(?P<code>(?<![`\\])(?P<ticks>`{1,2}+)(?!`)[^`\n]*+(?P=ticks))"
    r"|(?P<label>^\[(?://|comment)\]: *+(?:#|<>).*+)"
    r"|(?P<html>(?<!\\)<!--)|(?P<mdx>\{/\*)|(?P<liquid>\{%-? *+comment *+-?%\})",
    re.MULTILINE,
)
_CLOSING = {
    "html": re.compile(r"--!?>"),
    "mdx": re.compile(r"\*/\}"),
    "liquid": re.compile(r"\{%-? *+endcomment *+-?%\}"),
    **{
        fence: re.compile(rf"^[ \t>]*+{fence}{fence[0]}*+ *+\r?$", re.MULTILINE)
        for fence in ("```", "````", "`````", "~~~", "~~~~", "~~~~~")
    },
}
_INDENTED_LINES = re.compile(r"(?:(?:(?: {4}|\t).*+|[ \r]*+)(?:\n|\Z))*+")
_PARAGRAPH_END = re.compile(r"\n[ \t\r]*+\n")
_TABLE = re.compile(
    r"^(?P<header>(?=.*\|).++\n(?=.*\|)(?=.*-)[-:| \t>]++\r?\n)(?P<rows>(?:(?=.*\|).++(?:\n|\Z))++)", re.MULTILINE
)


class _Table(NamedTuple):
    header: str
    rows_start: int
    end: int


class TooLong(Exception):
    pass


def without_comments(text: str) -> str:
    """Remove comments, where authors leave private notes. One that is quoted as code is an example, and stays."""
    if not any(mark in text for mark in ("<!--", "{/*", "[//]", "comment")):  # This is far quicker than `_OPENING`.
        return text
    kept, kept_until, position = [], 0, 0
    never_closed = set()  # Each is searched for in vain only once, which keeps this linear.
    while opening := _OPENING.search(text, position):
        kind, position = opening.lastgroup or "", opening.end()
        if kind == "indented":
            position = _end_of_indented_code(text, opening)
            continue
        closer = opening["marks"] or kind
        closing = None
        if closer in _CLOSING and closer not in never_closed:
            closing = _CLOSING[closer].search(text, position - 2 if kind == "html" else position)
            if closing is None:
                never_closed.add(closer)
        if closing:
            position = closing.end()
        elif kind in ("html", "mdx", "liquid"):
            position = _end_of_open_comment(text, opening.start())
        if kind not in ("fence", "code"):
            kept.append(text[kept_until : opening.start()])
            kept_until = position
    return "".join(kept) + text[kept_until:]


def _end_of_indented_code(text: str, colon: re.Match[str]) -> int:
    """Where the indented code after a colon ends.

    Only a sentence introduces code: what is indented under a list item or a note is ordinary text.
    """
    is_sentence = text[text.rfind("\n", 0, colon.start()) + 1].isalpha()
    code = _INDENTED_LINES.match(text, colon.end()) if is_sentence else None
    return (code or colon).end()


def _end_of_open_comment(text: str, start: int) -> int:
    """Where an unclosed comment ends.

    One that begins a line hides all the rest, as in a browser. One within a sentence hides only that paragraph.
    """
    begins_line = not text[text.rfind("\n", 0, start) + 1 : start].strip()
    paragraph_end = None if begins_line else _PARAGRAPH_END.search(text, start)
    return paragraph_end.start() if paragraph_end else len(text)


@functools.cache
def passage_splitter() -> "MarkdownSplitter":
    from semantic_text_splitter import MarkdownSplitter

    return MarkdownSplitter(PASSAGE_CHARACTERS)


def cut_into_passages(body: str) -> list[str]:
    """Cut the text for searching. A passage that begins among a table's rows gets the table's header."""
    splitter = passage_splitter()
    text = without_comments(body)
    tables = _tables(text)
    table = next(tables, None)
    passages, end = [], 0
    for block in _blocks(text):
        for passage in splitter.chunks(block):
            start = text.index(passage, end)
            end = start + len(passage)
            while table and table.end <= start:
                table = next(tables, None)
            passages.append(table.header + passage if table and table.rows_start <= start else passage)
    return passages


def _tables(text: str) -> Iterator[_Table]:
    for table in _TABLE.finditer(text):
        # Editors pad the cells to line them up, which would crowd out the rows.
        header = re.sub("-{4,}", "---", re.sub(" {2,}", " ", table["header"]))
        if len(header) <= PASSAGE_CHARACTERS:
            yield _Table(header, *table.span("rows"))


def _blocks(text: str) -> Iterator[str]:
    """Cut the text into blocks for the splitter, whose time grows with the square of its input."""
    start = 0
    while len(text) - start > BLOCK_CHARACTERS:
        limit = start + BLOCK_CHARACTERS
        breaks = (text.rfind(mark, start + BLOCK_CHARACTERS // 2, limit) for mark in ("\n#", "\n\n", "\n", " "))
        end = next((place for place in breaks if place != -1), limit)
        yield text[start:end]
        start = end
    yield text[start:]


def as_html(body: str) -> str:
    from chatsite.lib.markdown import render_markdown

    html = render_markdown(without_comments(body), links=True)
    if len(html) > MAX_HTML_CHARACTERS:  # One long link that is referred to many times can do this.
        raise TooLong(f"Its HTML has over {MAX_HTML_CHARACTERS:,} characters.")
    return html
