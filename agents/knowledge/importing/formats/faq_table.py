"""Reads a CSV file of questions and answers as one article, with a heading for each question."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from agents.knowledge.importing.formats.content import Content, Unreadable, Unrelated, listed
from agents.knowledge.importing.formats.html_markdown import as_markdown, parse
from agents.knowledge.importing.formats.links import Links
from chatsite.lib.article_text import without_comments

DELIMITERS = ",;\t|"
ROWS_ABOVE_HEADER = 20

# Where a file has several of these columns, the earlier name wins.
_QUESTION = ("question", "frage", "fragen", "pregunta", "domanda", "domande", "vraag", "vragen", "q", "title")
_ANSWER = (
    *("answer", "antwort", "antworten", "réponse", "reponse", "respuesta", "risposta", "risposte", "antwoord"),
    *("antwoorden", "a", "response", "body", "content"),
)
_CATEGORY = ("category", "section", "topic", "kategorie", "catégorie", "categoría", "categoria", "categorie")
# Exports of reviews and tickets have a title and a body too. Only their other columns tell them from articles.
_VAGUE_ANSWER = ("response", "body", "content")
_ARTICLE_COLUMNS = (*_CATEGORY, "id", "slug", "url", "tag", "language", "locale", "position", "draft", "published")
_IN_ENGLISH = {
    **dict.fromkeys(("veröffentlicht", "sichtbar", "aktiv", "publié", "publicado", "pubblicato"), "published"),
    **dict.fromkeys(("gepubliceerd", "zichtbaar"), "published"),
    **dict.fromkeys(("entwurf", "brouillon", "borrador", "bozza", "intern", "interne", "interno"), "draft"),
    **dict.fromkeys(("statut", "estado", "stato"), "status"),
    **dict.fromkeys(("nein", "non", "nee", "falsch", "faux", "falso", "onwaar"), "no"),
}
_NOT_PUBLIC = "are marked as not public"
_HTML = re.compile(r"</(?:p|a|b|i|strong|em|li|div|span|table|h\d)>|<br ?/?>", re.IGNORECASE)


class _Layout(NamedTuple):
    delimiter: str
    header_row: int
    names: list[str]
    question: int
    answer: int
    category: int | None


def read_faq_table(text: str, url: str, is_draft: Callable[[dict[str, str]], bool]) -> Content:
    """`is_draft` judges a row by its other columns, such as a status."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    layout, links = _layout(text), Links(url)
    used = (layout.question, layout.answer, layout.category)
    others = [place for place in range(len(layout.names)) if place not in used]
    sections: dict[str, list[str]] = defaultdict(list)
    left_out: dict[str, list[str]] = defaultdict(list)
    unused = []
    rows = list(islice(_rows(text, layout.delimiter), layout.header_row, None))

    def hides(place: int, cell: str) -> bool:
        return is_draft({_in_english(layout.names[place]): _in_english(cell)})

    # In a column such as "Published" where other rows are ticked, an empty cell means no.
    ticked = set()
    for place in others:
        if hides(place, "no") and not hides(place, "yes"):
            marks = {row[place] for _, row in rows if place < len(row) and row[place]}
            if any(not hides(place, mark) for mark in marks):
                ticked.add(place)
    for number, row in rows:
        cells = row + [""] * (len(layout.names) - len(row))
        if not any(cells) or cells[: len(layout.names)] == layout.names:
            continue
        unused += [layout.names[place] or f"column {place + 1}" for place in others if cells[place]]
        question, answer = (_markdown(cells[place], links) for place in (layout.question, layout.answer))
        if any(hides(place, cells[place]) if cells[place] else place in ticked for place in others):
            left_out[_NOT_PUBLIC].append(str(number))
        elif any(cells[len(layout.names) :]):
            left_out["have more cells than the header, so their text needs quotation marks"].append(str(number))
        elif not (question and answer):
            left_out["lack a question or an answer"].append(str(number))
        else:
            category = "" if layout.category is None else " ".join(_markdown(cells[layout.category], links).split())
            sections[category].append(f"### {' '.join(question.split())}\n\n{answer}")
    skipped = [f"These rows were left out, as they {why}: {listed(found)}." for why, found in left_out.items()]
    if not sections and _NOT_PUBLIC not in left_out:
        raise Unreadable(" ".join(["It has no question with an answer.", *skipped]))
    if unused:
        skipped.append(f"These columns are not in the article: {listed(unused)}.")
    parts = sections.pop("", [])
    for category, entries in sections.items():
        parts += [f"## {category}", *entries]
    return Content("", "\n\n".join(parts), is_draft=not parts, skipped=(*skipped, *links.skipped()))


def check_is_faq_table(text: str) -> None:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    _layout(text)


def _rows(text: str, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=strict)
    number = 0
    try:
        for number, row in enumerate(reader, 1):
            yield number, [cell.strip() for cell in row]
    except csv.Error as error:
        raise Unreadable(f"Row {number + 1}: {error}. A quotation mark may be left open.") from None


def _layout(text: str) -> _Layout:
    starts = {mark: list(islice(_rows(text, mark, strict=False), ROWS_ABOVE_HEADER)) for mark in DELIMITERS}
    for delimiter, rows in starts.items():
        for number, row in rows:
            question, answer = _column(row, _QUESTION), _column(row, _ANSWER)
            if question is not None and answer is not None and not _is_another_export(row, question, answer):
                return _Layout(delimiter, number, row, question, answer, _column(row, _CATEGORY))
    for delimiter, rows in starts.items():
        if rows and len(first := rows[0][1]) == 2 and first[0].endswith(("?", "？", "؟")):
            return _Layout(delimiter, 0, ["Question", "Answer"], 0, 1, None)
    raise Unrelated("It is not a table of questions and answers. Name two of its columns “Question” and “Answer”.")


def _is_another_export(header: list[str], question: int, answer: int) -> bool:
    if _column([header[question]], ("title",)) is None or _column([header[answer]], _VAGUE_ANSWER) is None:
        return False
    others = [name for place, name in enumerate(header) if name and place not in (question, answer)]
    return any(name.casefold() != "status" and _column([name], _ARTICLE_COLUMNS) is None for name in others)


def _in_english(word: str) -> str:
    return _IN_ENGLISH.get(word.casefold(), word)


def _column(header: list[str], names: tuple[str, ...]) -> int | None:
    plain = [re.sub(r"[\W_]+", "", cell.casefold()).removeprefix("faq").removesuffix("text") for cell in header]
    singular = [name.removesuffix("s") for name in plain]
    for name in names:
        with suppress(ValueError):
            return singular.index(name)
    return None


def _markdown(cell: str, links: Links) -> str:
    """Comments are removed from each cell, so that one left open does not hide the rows after it."""
    cell = without_comments(cell)
    return as_markdown(parse(cell), links) if _HTML.search(cell) else links.in_markdown(cell).strip()
