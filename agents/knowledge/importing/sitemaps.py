"""Parsing a sitemap in XML or plain text, which is done in a child process."""

import gzip
import re
import zlib
from typing import NamedTuple
from xml.etree import ElementTree

from agents.knowledge.importing.documents import Unreadable

MAX_ENTRIES = 50_000
"""What the sitemap protocol allows in one file."""

_XML_ROOT = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex)\b")
_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)


class Sitemap(NamedTuple):
    is_index: bool
    locations: list[str]


def parse_sitemap(data: bytes) -> Sitemap | None:
    """The addresses that a sitemap lists, or `None` if the data is not a sitemap."""
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
        sitemap = _from_xml(data) if _XML_ROOT.search(data[:2000]) else _from_text(data)
    except (ElementTree.ParseError, OSError, EOFError, zlib.error, LookupError, ValueError) as error:
        raise Unreadable(f"The sitemap cannot be read: {error}.") from None
    if sitemap and len(sitemap.locations) > MAX_ENTRIES:
        raise Unreadable(f"The sitemap has over {MAX_ENTRIES:,} entries.")
    return sitemap


def _from_xml(data: bytes) -> Sitemap:
    root = ElementTree.fromstring(data.strip())  # noqa: S314  (it loads no external entities)
    locations = [
        (child.text or "").strip() for entry in root for child in entry if child.tag.rpartition("}")[2] == "loc"
    ]
    return Sitemap(root.tag.endswith("sitemapindex"), list(filter(None, locations)))


def _from_text(data: bytes) -> Sitemap | None:
    """A text sitemap has an address on each line. A few lines that are none do not make it an article."""
    if not re.search(rb"(?im)^\W{0,10}https?://", data[:2000]):
        return None
    stripped = (line.strip() for line in data.decode("utf-8-sig", "replace").splitlines())
    lines = [line for line in stripped if line]
    entries = [line for line in lines if not line.startswith("#")]
    addresses = sum(bool(_ADDRESS.fullmatch(line)) for line in entries)
    return Sitemap(False, entries) if addresses > 0.7 * len(entries) and addresses >= len(lines) / 2 else None
