"""A document's title and Markdown text."""

import io
import re
import zipfile
from collections.abc import Callable
from typing import NamedTuple

from chatsite.tenants.text import storable

MAX_BYTES = 100 * 1024 * 1024
MAX_CHARACTERS = 2_000_000

_FRONT_MATTER = re.compile(r"\A---\n(.*?)\n---\n", re.DOTALL)
_HEADING = re.compile(r"\A\s*(?:#+ +(.+?)[ #]*|(.+)\n=+ *)(?:\n|\Z)")


class Unreadable(Exception):
    pass


class Document(NamedTuple):
    title: str
    body: str


def read_document(data: bytes, kind: str, name: str) -> Document:
    """`kind` is a key of `READERS`, and `name` the title of a document that has none."""
    try:
        title, body = READERS[kind](data)
    except UnicodeDecodeError:
        raise Unreadable("It is not UTF-8 text. Save it as UTF-8.") from None
    except Unreadable:
        raise
    except Exception as error:  # The parsers raise all sorts for a damaged file.
        raise Unreadable(f"It cannot be read as {kind}: {error}") from None
    if heading := _HEADING.match(body):
        title, body = title if kind == ".md" and title else heading[1] or heading[2], body[heading.end() :]
    if not body.strip():
        raise Unreadable(
            "It has no text. A scan needs text recognition first." if kind == ".pdf" else "It has no text."
        )
    if len(body) > MAX_CHARACTERS:
        raise Unreadable(f"It has over {MAX_CHARACTERS:,} characters.")
    return Document(
        storable(" ".join((title or name).split()))[:300], storable(re.sub(r"\n{3,}", "\n\n", body).strip())
    )


def _markdown(data: bytes) -> Document:
    text = "\n".join(data.decode("utf-8-sig").splitlines())
    front = _FRONT_MATTER.match(text)
    title = front and re.search(r"""^title: *["']?(.+?)["']? *$""", front[1], re.MULTILINE)
    return Document(title[1] if title else "", text[front.end() :] if front else text)


def _html(data: bytes | str) -> Document:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(data, "html.parser")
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
    return Document(title, f"# {' '.join(title.split())}\n{text}" if title.strip() else text)


def _pdf(data: bytes) -> Document:
    from pypdf import PdfReader

    reader = PdfReader(io.BytesIO(data))
    text = "\n\n".join(page.extract_text() for page in reader.pages).strip()
    first_line = text.partition("\n")[0]
    stated = str(reader.metadata and reader.metadata.title or "").strip()
    is_real = stated and not re.search(r"^untitled|^microsoft word|\.docx?$", stated, re.IGNORECASE)
    return Document(stated if is_real else first_line if len(first_line) <= 80 else "", text)


def _docx(data: bytes) -> Document:
    import mammoth

    if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_BYTES * 2:
        raise Unreadable("It is over 200 MB unpacked.")
    options = {"style_map": "p[style-name='Title'] => h1:fresh", "convert_image": lambda image: []}
    return _html(mammoth.convert_to_html(io.BytesIO(data), **options).value)


READERS: dict[str, Callable[[bytes], Document]] = {
    **dict.fromkeys((".md", ".markdown", ".txt"), _markdown),
    **dict.fromkeys((".html", ".htm"), _html),
    ".pdf": _pdf,
    ".docx": _docx,
}
