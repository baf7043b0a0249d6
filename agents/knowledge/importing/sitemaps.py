"""Parsing a sitemap, which is done in a child process."""

import gzip
import zlib
from typing import NamedTuple
from xml.etree import ElementTree

from agents.knowledge.importing.documents import Unreadable

MAX_PAGES = 20_000


class Sitemap(NamedTuple):
    is_index: bool
    locations: list[str]


def parse_sitemap(data: bytes, url: str) -> Sitemap | None:
    """The addresses that a sitemap lists, or `None` if the data is not a sitemap."""
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
        if b"<urlset" not in data[:2000] and b"<sitemapindex" not in data[:2000]:
            return None
        root = ElementTree.fromstring(data.strip())  # noqa: S314  (it loads no external entities)
    except (ElementTree.ParseError, OSError, EOFError, zlib.error, LookupError, ValueError) as error:
        raise Unreadable(f"The sitemap {url} cannot be read: {error}.") from None
    locations = [
        (child.text or "").strip() for entry in root for child in entry if child.tag.rpartition("}")[2] == "loc"
    ]
    check_page_count(locations)
    return Sitemap(root.tag.endswith("sitemapindex"), locations)


def check_page_count(pages: list[str]) -> None:
    if len(pages) > MAX_PAGES:
        raise Unreadable(f"The sitemap lists over {MAX_PAGES:,} pages.")
