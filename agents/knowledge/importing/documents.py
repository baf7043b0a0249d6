"""Extracts a title and Markdown text from a document of any kind in `READERS`. It runs in a child process."""

import codecs
import io
import re
import zipfile
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from agents.knowledge.importing.formats.content import Content, Unreadable
from agents.knowledge.importing.formats.links import Links
from agents.knowledge.importing.formats.mdx import mdx_as_markdown
from agents.knowledge.importing.front_matter import FrontMatter, marks_a_draft, split_front_matter
from chatsite.lib.article_text import cut_into_passages, passage_splitter, without_comments
from chatsite.lib.text import storable

__all__ = ["MAX_BYTES", "READERS", "Document", "Unreadable", "read_document"]

MAX_BYTES = 100 * 1024 * 1024
MAX_CHARACTERS = 2_000_000
MAX_EXPANSION = 100
FREELY_UNPACKED_BYTES = 20_000_000

_HEADING = re.compile(r"\A\s*+(?:#++ ++(.+?)(?:(?<![ #])[ #]*+)|(.++)\n=++ *+)(?:\n|\Z)")
_LEADING_COMMENTS = re.compile(r"(?:\s*+<!--.*?-->)*+", re.DOTALL)


class Document(NamedTuple):
    title: str
    body: str
    is_draft: bool
    passages: list[str]
    skipped: tuple[str, ...] = ()  # A sentence for each kind of part that is not in the body.


def read_document(data: bytes, kind: str, name: str, url: str = "") -> Document:
    """Parse a document. `kind` is a key of `READERS`, and `name` is the title to use if it has none.

    `url` is where it was fetched from, after redirects. Its links are relative to that.
    """
    passage_splitter()  # Loaded first, since a parser may leave no room for its library under the cap.
    try:
        title, text, is_draft, skipped = READERS[kind](data, url)
    except UnicodeDecodeError:
        raise Unreadable("It is not UTF-8 text. Save it as UTF-8.") from None
    except Unreadable:
        raise
    except Exception as error:  # The parsers raise all sorts for a damaged file.
        raise Unreadable(f"It cannot be read as {kind}: {error}") from None
    title, body = without_comments(title), without_comments(text)
    has_comments = body != text
    # A lesser heading is the title only of prose that has no other. Elsewhere it names a section or asks a question.
    may_be_lesser = not title and READERS[kind] not in (_html, _faq_table)
    if (heading := _HEADING.match(body)) and (may_be_lesser or not heading[0].lstrip().startswith("##")):
        body = body[heading.end() :]
        if not title or kind == ".pdf":
            title = heading[1] or heading[2]
    if not body.strip():
        # Text that was commented out must not stay published from an earlier import.
        if not (is_draft := is_draft or has_comments):
            raise Unreadable(
                "It has no text. A scan needs text recognition first." if kind == ".pdf" else "It has no text."
            )
    _check_length(len(body))
    title = " ".join(title.split()) or name
    body = storable(re.sub(r"\n{3,}", "\n\n", body).strip())
    return Document(storable(title)[:300], body, is_draft, cut_into_passages(body), tuple(map(storable, skipped)))


def _check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise Unreadable(f"It has over {MAX_CHARACTERS:,} characters.")


def _check_expansion(unpacked: int, data: bytes) -> None:
    """Refuse a file that unpacks to far more than its size.

    The child's limits would too, but only after many seconds.
    """
    if unpacked > max(FREELY_UNPACKED_BYTES, MAX_EXPANSION * len(data)):
        raise Unreadable(f"It unpacks to {unpacked // 10**6:,} MB, over {MAX_EXPANSION} times its size.")


def _front_matter(text: str) -> FrontMatter:
    text = "\n".join(text.splitlines())
    comments = _LEADING_COMMENTS.match(text)
    start = comments.end() if comments else 0
    front = split_front_matter(text[start:])
    return front._replace(rest=text[:start] + front.rest)


def _decoded(data: bytes) -> str:
    return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")


def _markdown(data: bytes, url: str, is_mdx: bool = False) -> Content:
    front = _front_matter(_decoded(data))
    # Comments go first, so that nothing in them is reported.
    text = without_comments(front.rest)
    is_commented_out = text != front.rest and not _HEADING.sub("", text).strip()
    text, skipped = mdx_as_markdown(text) if is_mdx else (text, ())
    links = Links(url)
    text = links.in_markdown(text)
    return Content(front.title, text, front.is_draft or is_commented_out, skipped + links.skipped())


def _html(data: bytes, url: str) -> Content:
    from bs4 import UnicodeDammit

    from agents.knowledge.importing.formats.html_page import read_page

    front = _front_matter(UnicodeDammit(data, is_html=True).unicode_markup or "")
    try:
        return read_page(front.rest, url)._replace(title=front.title, is_draft=front.is_draft)
    except Unreadable:
        if not front.is_draft:
            raise
        return Content(front.title, "", is_draft=True)  # It must still withdraw the article of an earlier import.


def _faq_table(data: bytes, url: str) -> Content:
    from agents.knowledge.importing.formats.faq_table import check_is_faq_table, read_faq_table

    try:
        text = _decoded(data)
    except UnicodeDecodeError:
        check_is_faq_table(data.decode("cp1252", "replace"))  # The encoding of any other table does not matter.
        raise
    return read_faq_table(text, url, marks_a_draft)


def _pdf(data: bytes, url: str) -> Content:
    from pypdf import PdfReader

    reader = PdfReader(io.BytesIO(data))
    pages, characters = [], 0
    for page in reader.pages:
        if (contents := page.get_contents()) is not None:
            _check_expansion(len(contents.get_data()), data)
        pages.append(page.extract_text())
        characters += len(pages[-1])
        _check_length(characters)
    text = "\n\n".join(pages).strip()
    first_line = text.partition("\n")[0]
    stated = str(reader.metadata and reader.metadata.title or "").strip()
    is_real = stated and not re.search(r"^untitled|^microsoft word|\.docx?$", stated, re.IGNORECASE)
    return Content(stated if is_real else first_line if len(first_line) <= 80 else "", text)


def _docx(data: bytes, url: str) -> Content:
    import mammoth

    from agents.knowledge.importing.formats.html_markdown import as_markdown, parse

    parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    _check_expansion(sum(part.file_size for part in parts if part.filename.endswith(".xml")), data)
    options = {"style_map": "p[style-name='Title'] => h1:fresh", "convert_image": lambda image: []}
    page, links = parse(mammoth.convert_to_html(io.BytesIO(data), **options).value), Links(url)
    if heading := page.find("h1"):
        page.insert(0, heading.extract())  # It is the title, wherever it stands.
    text = as_markdown(page, links)
    return Content("", text, skipped=links.skipped())


READERS: dict[str, Callable[[bytes, str], Content]] = {
    **dict.fromkeys((".md", ".markdown", ".txt"), _markdown),
    ".mdx": partial(_markdown, is_mdx=True),
    **dict.fromkeys((".html", ".htm"), _html),
    **dict.fromkeys((".csv", ".tsv"), _faq_table),
    ".pdf": _pdf,
    ".docx": _docx,
}
