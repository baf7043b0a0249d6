"""Writes HTML as Markdown."""

from itertools import takewhile
from typing import Any

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from agents.knowledge.importing.formats.links import Links

HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]
QUESTION_MARKS = ("?", "？", "؟")
MAX_SPAN = 100

# The converter would run the text of these into that of their neighbours.
_BLOCKS = ["address", "aside", "details", "summary", "fieldset", "legend", "figure", "footer", "form", "header", "main"]
_TABLE_PARTS = ["caption", "thead", "tbody", "tfoot", "tr", "td", "th"]


def parse(markup: str) -> BeautifulSoup:
    # A browser hides all that follows a comment which is left open, but Python's parser would take it for text.
    return BeautifulSoup(markup.replace("--!>", "-->") + "<!---->", "html.parser")


def text_of(element: Tag) -> str:
    return " ".join(element.get_text(" ").split())


def as_markdown(root: Tag, links: Links) -> str:
    for element in root.find_all(["img", "svg", "template"]):
        element.extract()
    for element in root.find_all(_BLOCKS):
        element.name = "div"
    for element in root.find_all(["button", "label"]):
        element.append(" ")
    for table in root.find_all("table"):
        if table.find(["table", "h1", "h2"]) or table.get("role") == "presentation" or len(table.find_all("tr")) < 2:
            _undo_layout(table)
    for link in root.find_all("a", href=True):
        link["href"] = links.absolute(str(link["href"])) if text_of(link) else ""
    return _Converter().convert_soup(root).strip()


def _undo_layout(table: Tag) -> None:
    """A table that only arranges the page is ordinary text."""
    own_parts = [part for part in table.find_all(_TABLE_PARTS) if part.find_parent("table") is table]
    for part in (table, *own_parts):
        part.name = "div"


class _Converter(MarkdownConverter):
    """Writes a table so that each row can be read alone: merged cells are repeated, under a header of one line."""

    def __init__(self) -> None:
        super().__init__(heading_style="ATX", escape_misc=False, bullets="-")
        self._cells: dict[int, str] = {}

    def convert_td(self, el: Tag, text: str, parent_tags: Any) -> str:
        self._cells[id(el)] = " ".join(text.split()).replace("|", r"\|")
        return f" {text} "

    convert_th = convert_td

    def convert_tr(self, el: Tag, text: str, parent_tags: Any) -> str:
        return f"{text}\n"

    def convert_table(self, el: Tag, text: str, parent_tags: Any) -> str:
        rows = [row for row in el.find_all("tr") if row.find(["td", "th"])]
        if not rows or el.select_one("td td, th th, td th, th td"):  # The cells' end tags were left out.
            return f"\n\n{text}\n\n"
        grid = self._grid(rows)
        header_rows = len(list(takewhile(_is_header, rows)))
        if not 0 < header_rows < len(rows):
            header_rows = 1
        header = [" ".join(dict.fromkeys(column)).strip() for column in zip(*grid[:header_rows], strict=True)]
        lines = [f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *grid[header_rows:])]
        caption = text_of(el.caption) if el.caption else ""
        return f"\n\n{caption}\n\n" + "\n".join(lines) + "\n\n"

    def _grid(self, rows: list[Tag]) -> list[list[str]]:
        grid: list[dict[int, str]] = [{} for _ in rows]
        for number, row in enumerate(rows):
            column = 0
            for cell in row.find_all(["td", "th"]):
                while column in grid[number]:
                    column += 1
                columns = range(column, column + _span(cell, "colspan"))
                for covered in grid[number : number + _span(cell, "rowspan")]:
                    covered.update(dict.fromkeys(columns, self._cells[id(cell)]))
        width = max(map(max, grid)) + 1
        return [[cells.get(column, "") for column in range(width)] for cells in grid]


def _is_header(row: Tag) -> bool:
    return bool(row.find_parent("thead")) or not any(text_of(cell) for cell in row.find_all("td"))


def _span(cell: Tag, attribute: str) -> int:
    stated = str(cell.get(attribute, "")).strip()
    return min(max(int(stated), 1), MAX_SPAN) if stated.isdecimal() else 1
