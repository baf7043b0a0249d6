"""Finds and reads the documents in a file, a folder, a web page or a sitemap."""

import asyncio
from collections.abc import AsyncIterator, Callable
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, TypeVar

import httpx

from agents.knowledge.importing.documents import MAX_BYTES, READERS, Document, Unreadable, read_document
from agents.knowledge.importing.sitemaps import check_page_count, parse_sitemap
from chatsite.runtime.isolation.parent import Child, Limits, Refused
from chatsite.web import outbound

T = TypeVar("T")

MAX_REDIRECTS = 5
AT_ONCE = 4
PAGE_SECONDS = 30

_KINDS = {"html": ".html", "pdf": ".pdf", "wordprocessingml": ".docx", "markdown": ".md", "text/plain": ".txt"}


class Gone(Unreadable):
    """The page no longer exists, so its article is to be removed."""


class Entry(NamedTuple):
    source: str
    content: Document | Unreadable


async def read_source(origin: str, child: Child) -> tuple[int, AsyncIterator[Entry]]:
    """Return the number of documents and an iterator over them.

    Raises `Unreadable` if the origin itself cannot be read.
    """
    if not origin.startswith(("http://", "https://")):
        files = await asyncio.to_thread(_files, Path(origin))
        return len(files), _read_files(files, child)
    response = await _get(origin)
    if (pages := await _sitemap(response, 0, child)) is None:
        return 1, _read_pages([origin], child, response)
    if not pages:
        raise Unreadable("The sitemap lists no page.")
    return len(pages), _read_pages(pages, child)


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


async def _read_files(files: list[Path], child: Child) -> AsyncIterator[Entry]:
    for file in files:
        yield Entry(str(file), await asyncio.to_thread(_read_file, file, child))


def _read_file(file: Path, child: Child) -> Document | Unreadable:
    try:
        if file.stat().st_size > MAX_BYTES:
            return Unreadable("It is over 100 MB.")
        document = _parse(child, read_document, file.read_bytes(), file.suffix.lower(), _as_title(file.stem))
    except OSError as error:
        return Unreadable(f"{error.strerror}.")
    except Unreadable as error:
        return error
    return document._replace(is_draft=True) if "_drafts" in file.parts else document  # Jekyll's folder for them.


async def _read_pages(urls: list[str], child: Child, fetched: httpx.Response | None = None) -> AsyncIterator[Entry]:
    async def fetch(url: str) -> httpx.Response | Unreadable:
        try:
            return fetched or await _get(url)
        except Unreadable as error:
            return error

    for start in range(0, len(urls), AT_ONCE):
        group = urls[start : start + AT_ONCE]
        for url, response in zip(group, await asyncio.gather(*map(fetch, group)), strict=True):
            if isinstance(response, Unreadable):
                yield Entry(url, response)
            else:
                yield Entry(url, await asyncio.to_thread(_read_page, url, response, child))


def _read_page(url: str, response: httpx.Response, child: Child) -> Document | Unreadable:
    path, stated = PurePosixPath(httpx.URL(url).path), response.headers.get("content-type", "")
    if path.suffix.lower() in (".md", ".pdf", ".docx") and "html" not in stated:
        kind = path.suffix.lower()
    elif not (kind := next((kind for sign, kind in _KINDS.items() if sign in stated), "")):
        return Unreadable(f"It is {stated or 'of no stated type'}, which is not a document.")
    data = response.text.encode("utf-8-sig") if response.charset_encoding and kind == ".html" else response.content
    try:
        return _parse(child, read_document, data, kind, _as_title(path.stem) or url)
    except Unreadable as error:
        return error


async def _sitemap(response: httpx.Response, depth: int, child: Child) -> list[str] | None:
    sitemap = await asyncio.to_thread(_parse, child, parse_sitemap, response.content, str(response.url))
    if sitemap is None:
        return None
    pages = [] if sitemap.is_index else sitemap.locations
    for url in sitemap.locations if sitemap.is_index else ():
        if depth > 1 or (listed := await _sitemap(await _get(url), depth + 1, child)) is None:
            raise Unreadable(f"{url} is not a sitemap, or lies too deep.")
        pages += listed
        check_page_count(pages)
    return list(dict.fromkeys(pages))


def _parse(child: Child, parser: Callable[..., T], data: bytes, *arguments: Any) -> T:
    try:
        return child.call(limits_for(len(data)), parser, data, *arguments)
    except Refused as refusal:
        raise Unreadable(str(refusal)) from None


def limits_for(size: int) -> Limits:
    """The memory and time allowed for parsing a file of this size. A small file that needs more was built to expand."""
    megabytes = size / 2**20
    return Limits(megabytes=int(min(512 + 512 * megabytes, 2048)), seconds=int(min(12 + 15 * megabytes, 300)))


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
