"""The documents in a file, a folder, a web page or a sitemap."""

import asyncio
import gzip
import io
from collections.abc import AsyncIterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from xml.etree import ElementTree

import httpx

from agents.knowledge.documents import MAX_BYTES, READERS, Document, Unreadable, read_document
from chatsite.tenants import outbound

MAX_PAGES = 20_000
MAX_REDIRECTS = 5
AT_ONCE = 4
PAGE_SECONDS = 30

_KINDS = {"html": ".html", "pdf": ".pdf", "wordprocessingml": ".docx", "markdown": ".md", "text/plain": ".txt"}


class Gone(Unreadable):
    pass


class Entry(NamedTuple):
    source: str
    content: Document | Unreadable


async def read_source(origin: str) -> tuple[int, AsyncIterator[Entry]]:
    """How many entries there are, and each in turn. Raises `Unreadable` if the origin itself is."""
    if not origin.startswith(("http://", "https://")):
        files = await asyncio.to_thread(_files, Path(origin))
        return len(files), _read_files(files)
    response = await _get(origin)
    if (pages := await _sitemap(response, 0)) is None:
        return 1, _read_pages([origin], response)
    if not pages:
        raise Unreadable("The sitemap lists no page.")
    return len(pages), _read_pages(pages)


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise Unreadable("There is no such file or folder.")
    found = [path] if path.is_file() else sorted(path.rglob("*"))
    # Editors leave hidden and lock files beside documents.
    hidden = {
        file for file in found if any(part.startswith((".", "~$", "__MACOSX")) for part in file.relative_to(path).parts)
    }
    if not (
        files := [file for file in found if file.suffix.lower() in READERS and file.is_file() and file not in hidden]
    ):
        raise Unreadable(f"There is no file of these kinds: {', '.join(READERS)}.")
    return files


async def _read_files(files: list[Path]) -> AsyncIterator[Entry]:
    for file in files:
        yield Entry(str(file), _read_file(file))


def _read_file(file: Path) -> Document | Unreadable:
    try:
        if file.stat().st_size > MAX_BYTES:
            return Unreadable("It is over 100 MB.")
        return read_document(file.read_bytes(), file.suffix.lower(), _as_title(file.stem))
    except OSError as error:
        return Unreadable(f"{error.strerror}.")
    except Unreadable as error:
        return error


async def _read_pages(urls: list[str], fetched: httpx.Response | None = None) -> AsyncIterator[Entry]:
    async def read(url: str) -> Entry:
        try:
            response, path = fetched or await _get(url), PurePosixPath(httpx.URL(url).path)
            stated = response.headers.get("content-type", "")
            kind = (
                path.suffix.lower()
                if path.suffix.lower() in (".md", ".pdf", ".docx") and "html" not in stated
                else None
            )
            if not (kind := kind or next((kind for sign, kind in _KINDS.items() if sign in stated), None)):
                raise Unreadable(f"It is {stated or 'of no stated type'}, which is not a document.")
            data = (
                response.text.encode("utf-8-sig") if response.charset_encoding and kind == ".html" else response.content
            )
            return Entry(url, read_document(data, kind, _as_title(path.stem) or url))
        except Unreadable as error:
            return Entry(url, error)

    for start in range(0, len(urls), AT_ONCE):
        for entry in await asyncio.gather(*map(read, urls[start : start + AT_ONCE])):
            yield entry


async def _sitemap(response: httpx.Response, depth: int) -> list[str] | None:
    data = response.content
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(outbound.MAX_RESPONSE_BYTES)
        if b"<urlset" not in data[:2000] and b"<sitemapindex" not in data[:2000]:
            return None
        root = ElementTree.fromstring(data.strip())  # noqa: S314  (it loads no external entities)
    except (ElementTree.ParseError, OSError, EOFError) as error:
        raise Unreadable(f"The sitemap {response.url} cannot be read: {error}.") from None
    locations = [
        (child.text or "").strip() for entry in root for child in entry if child.tag.rpartition("}")[2] == "loc"
    ]
    pages = locations
    if root.tag.endswith("sitemapindex"):
        pages = []
        for url in locations:
            if depth > 1 or (listed := await _sitemap(await _get(url), depth + 1)) is None:
                raise Unreadable(f"{url} is not a sitemap, or lies too deep.")
            if len(pages := pages + listed) > MAX_PAGES:
                break
    if len(pages) > MAX_PAGES:
        raise Unreadable(f"The sitemap lists over {MAX_PAGES:,} pages.")
    return list(dict.fromkeys(pages))


async def _get(url: str) -> httpx.Response:
    try:
        async with asyncio.timeout(PAGE_SECONDS):
            for _ in range(MAX_REDIRECTS + 1):
                if len(url) > 1000 or not url.startswith(("http://", "https://")):
                    raise Unreadable(f"{url[:100]} is not an http or https address of up to 1,000 characters.")
                response = await outbound.Client().get(url, headers={"User-Agent": "Chatsite"})
                if not response.has_redirect_location:
                    break
                url = str(response.url.join(response.headers["location"]))
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
        raise Unreadable(f"{str(error) or 'It took too long'}.") from None
    if not response.is_success:
        raise (Gone if response.status_code in (404, 410) else Unreadable)(
            f"The server answered {response.status_code}."
        )
    return response


def _as_title(name: str) -> str:
    return name.replace("-", " ").replace("_", " ").strip().capitalize()
