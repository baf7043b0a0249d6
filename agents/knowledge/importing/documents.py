"""Extracts a title and Markdown text from a Markdown, HTML, PDF or Word document. It runs in a child process."""

import io
import re
import zipfile
from collections.abc import Callable
from typing import NamedTuple

from agents.knowledge.importing.front_matter import FrontMatter, split_front_matter
from chatsite.lib.article_text import cut_into_passages, without_comments
from chatsite.lib.text import storable

MAX_BYTES = 100 * 1024 * 1024
MAX_CHARACTERS = 2_000_000
MAX_EXPANSION = 100
FREELY_UNPACKED_BYTES = 20_000_000

_HEADING = re.compile(r"\A\s*+(?:#++ ++(.+?)(?:(?<![ #])[ #]*+)|(.++)\n=++ *+)(?:\n|\Z)")
_LEADING_COMMENTS = re.compile(r"(?:\s*+<!--.*?-->)*+", re.DOTALL)


class Unreadable(Exception):
    """A source or document cannot be imported. The message tells the user why."""


class Document(NamedTuple):
    title: str
    body: str
    is_draft: bool
    passages: list[str]


class _Text(NamedTuple):
    title: str
    body: str
    is_draft: bool = False


def read_document(data: bytes, kind: str, name: str) -> Document:
    """Parse a document. `kind` is a key of `READERS`, and `name` is the title to use if it has none."""
    try:
        title, text, is_draft = READERS[kind](data)
    except UnicodeDecodeError:
        raise Unreadable("It is not UTF-8 text. Save it as UTF-8.") from None
    except Unreadable:
        raise
    except Exception as error:  # The parsers raise all sorts for a damaged file.
        raise Unreadable(f"It cannot be read as {kind}: {error}") from None
    title, body = without_comments(title), without_comments(text)
    has_comments = body != text
    if heading := _HEADING.match(body):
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
    return Document(storable(title)[:300], body, is_draft, cut_into_passages(body))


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


def _markdown(data: bytes) -> _Text:
    front = _front_matter(data.decode("utf-8-sig"))
    return _Text(front.title, front.rest, front.is_draft)


def _html_file(data: bytes) -> _Text:
    from bs4 import UnicodeDammit

    front = _front_matter(UnicodeDammit(data, is_html=True).unicode_markup or "")
    return _Text(front.title, _html(front.rest), front.is_draft)


def _html(markup: str) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    # A browser hides all that follows a comment which is left open, but Python's parser would take it for text.
    page = BeautifulSoup(markup.replace("--!>", "-->") + "<!---->", "html.parser")
    title = page.title.get_text() if page.title else ""
    articles = page.find_all("article")
    main = articles[0] if len(articles) == 1 else page.find("main") or page.body or page
    furniture = (
        "head, title, script, style, nav, aside, footer, form, noscript, template, svg, img, [hidden], body > header"
    )
    for element in main.select(furniture):
        element.decompose()
    if heading := main.find("h1"):
        title = heading.extract().get_text(" ")
    text = MarkdownConverter(heading_style="ATX", escape_misc=False, bullets="-").convert_soup(main)
    return f"# {' '.join(title.split())}\n{text}" if title.strip() else text


def _pdf(data: bytes) -> _Text:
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
    return _Text(stated if is_real else first_line if len(first_line) <= 80 else "", text)


def _docx(data: bytes) -> _Text:
    import mammoth

    parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    _check_expansion(sum(part.file_size for part in parts if part.filename.endswith(".xml")), data)
    options = {"style_map": "p[style-name='Title'] => h1:fresh", "convert_image": lambda image: []}
    return _Text("", _html(mammoth.convert_to_html(io.BytesIO(data), **options).value))


READERS: dict[str, Callable[[bytes], _Text]] = {
    **dict.fromkeys((".md", ".markdown", ".txt"), _markdown),
    **dict.fromkeys((".html", ".htm"), _html_file),
    ".pdf": _pdf,
    ".docx": _docx,
}
