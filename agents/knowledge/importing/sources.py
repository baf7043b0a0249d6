"""Reads one page of a source: a document, or a sitemap or folder that lists more pages."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from agents.knowledge.importing.documents import MAX_BYTES, READERS, Document, Unreadable, read_document
from agents.knowledge.importing.fetching import Fetched, Fetcher
from agents.knowledge.importing.selection import Selection
from agents.knowledge.importing.sitemaps import Sitemap, parse_sitemap
from agents.models import KnowledgeSource, SourcePage
from chatsite.lib.text import storable
from chatsite.runtime import database
from chatsite.runtime.isolation.parent import Child, Limits, Refused

T = TypeVar("T")

MAX_SITEMAP_DEPTH = 2

# Plain text has no index format, so a sitemap in one is known only by its name.
_SITEMAP_NAME = re.compile(r".*sitemap.*\.(?:xml|txt)(?:\.gz)?", re.IGNORECASE)
_KINDS = {
    "html": ".html",
    "pdf": ".pdf",
    "wordprocessingml": ".docx",
    "markdown": ".md",
    "text/csv": ".csv",
    "text/tab-separated-values": ".tsv",
    "text/plain": ".txt",
}

Content = Document | list[SourcePage] | Unreadable


class Reader:
    """Only the source decides whether the disk is read, so no address in a sitemap can name a local file."""

    def __init__(self, source: KnowledgeSource, child: Child) -> None:
        self.fetcher = Fetcher()
        self._source, self._child = source, child
        self._selection = Selection(source.include, source.exclude)
        self._parsing = asyncio.Lock()

    async def read(self, page: SourcePage) -> Content:
        try:
            if self._source.is_on_the_web:
                fetched = await self.fetcher.get(page.address, is_crawled=page.depth > 0)
                return await self._in_turn(self._read_fetched, page, fetched)
            if self._source.is_uploaded:
                stored = SourcePage.objects.filter(pk=page.pk).values_list("upload", flat=True)
                data = bytes(await database.read(stored.first) or b"")
                return await self._in_turn(self._read_named, PurePosixPath(str(page)), data)
            return await self._in_turn(self._read_path, Path(page.address))
        except Unreadable as error:
            return error

    async def _in_turn(self, read: Callable[..., T], *arguments: Any) -> T:
        async with self._parsing:  # The child serves one thread at a time.
            return await asyncio.to_thread(read, *arguments)

    def _read_path(self, path: Path) -> Content:
        try:
            if path.is_dir():
                return self._list_folder(path)
            if path.stat().st_size > MAX_BYTES:
                raise Unreadable(f"It is over {MAX_BYTES // 2**20} MB.")
            document = self._read_named(PurePosixPath(path.name), path.read_bytes())
        except FileNotFoundError:
            raise Unreadable("There is no such file or folder.") from None
        except OSError as error:
            raise Unreadable(f"{error.strerror}.") from None
        return document._replace(is_draft=True) if "_drafts" in path.parts else document  # Jekyll's folder for them.

    def _list_folder(self, folder: Path) -> list[SourcePage]:
        pages = []
        for file in sorted(folder.rglob("*")):
            inside = file.relative_to(folder)
            # Editors leave hidden and lock files beside documents.
            if not file.is_file() or any(part.startswith((".", "~$", "__MACOSX")) for part in inside.parts):
                continue
            page = self._listed(str(file), self._selection.objection_to_path(f"/{inside.as_posix()}"))
            if not page.reason and file.suffix.lower() not in READERS:
                page.outcome, page.reason = SourcePage.Outcome.SKIPPED, "Files of this kind are not read."
            pages.append(page)
        if all(page.outcome == SourcePage.Outcome.SKIPPED for page in pages):
            raise Unreadable(f"There is no file of these kinds: {', '.join(READERS)}.")
        return pages

    def _read_named(self, name: PurePosixPath, data: bytes) -> Document:
        if (kind := name.suffix.lower()) not in READERS:
            raise Unreadable(f"It is not a file of these kinds: {', '.join(READERS)}.")
        return self._parse(read_document, data, kind, _as_title(name.stem))

    def _read_fetched(self, page: SourcePage, fetched: Fetched) -> Content:
        if (page.is_sitemap or page.depth == 0) and (sitemap := self._parse(parse_sitemap, fetched.data)):
            return self._list_sitemap(page, sitemap)
        if page.is_sitemap:
            raise Unreadable("It is not a sitemap.")
        path, stated, data = PurePosixPath(fetched.url.path), fetched.content_type, fetched.data
        kind = path.suffix.lower()
        if kind not in READERS or "html" in stated:
            kind = next((kind for sign, kind in _KINDS.items() if sign in stated), "")
        if kind not in READERS:
            raise Unreadable(f"It is {stated or 'of no stated type'}, which is not a document.")
        if fetched.charset and kind == ".html":
            with suppress(LookupError, ValueError):  # With an unknown charset, the page's own is used.
                data = data.decode(fetched.charset, "replace").removeprefix("\ufeff").encode("utf-8-sig")
        return self._parse(read_document, data, kind, _as_title(path.stem) or page.address, str(fetched.url))

    def _list_sitemap(self, parent: SourcePage, sitemap: Sitemap) -> list[SourcePage]:
        if parent.depth > MAX_SITEMAP_DEPTH:
            raise Unreadable("It lies under too many other sitemaps.")
        if parent.depth == 0 and not sitemap.locations:
            raise Unreadable("The sitemap lists no page.")
        pages = []
        for url in sitemap.locations:
            is_sitemap = sitemap.is_index or bool(_SITEMAP_NAME.fullmatch(url.rpartition("/")[2][:200]))
            objection = "" if is_sitemap else self._selection.objection_to_url(url)
            pages.append(self._listed(url, objection, depth=parent.depth + 1, is_sitemap=is_sitemap))
        return pages

    def _listed(self, address: str, objection: str, **fields: Any) -> SourcePage:
        outcome = SourcePage.Outcome.LEFT_OUT if objection else SourcePage.Outcome.PENDING
        return SourcePage.at(self._source, storable(address)[:4096], outcome=outcome, reason=objection, **fields)

    def _parse(self, parser: Callable[..., T], data: bytes, *arguments: Any) -> T:
        try:
            return self._child.call(limits_for(len(data)), parser, data, *arguments)
        except Refused as refusal:
            raise Unreadable(str(refusal)) from None


def limits_for(size: int) -> Limits:
    """The memory and time allowed for parsing a file of this size. A small file that needs more was built to expand."""
    megabytes = size / 2**20
    return Limits(megabytes=int(min(512 + 512 * megabytes, 2048)), seconds=int(min(12 + 15 * megabytes, 300)))


def _as_title(name: str) -> str:
    return name.replace("-", " ").replace("_", " ").strip().capitalize()
