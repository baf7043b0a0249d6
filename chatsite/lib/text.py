"""Checks and cleans untrusted text. NUL breaks PostgreSQL, and a lone surrogate breaks every encoder."""

import re
import unicodedata
from urllib.parse import quote

ACCENT = re.compile("[\u0300-\u036f]")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def is_storable(text: str) -> bool:
    """Return whether the text is free of NUL and lone surrogates."""
    return not _UNSTORABLE.search(text)


def storable(text: str) -> str:
    """Return the text with each NUL or lone surrogate replaced by U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", text)


def link_target(url: str) -> str:
    """Escape what would end a Markdown link, such as a bracket."""
    return quote(url, safe="%/:?#&=+,;@!$~")


def has_more_values(document: bytes, most: int) -> bool:
    """Whether JSON holds more than `most` values. It only counts, since decoding would block the event loop."""
    if len(document) <= most or _openings(document) <= most:
        return False
    unescaped = document.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    if unescaped.count(b'"') > 4 * most:
        return True
    return _openings(b"".join(unescaped.split(b'"')[::2])) > most


def _openings(document: bytes) -> int:
    """Count the signs `,`, `[` and `{`, one of which comes before each value in an array or an object."""
    return len(document) - len(document.translate(None, b",[{"))


def entries(text: str) -> list[str]:
    """Split a list that was typed with commas, spaces or line breaks."""
    return text.replace(",", " ").split()


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", ACCENT.sub("", unicodedata.normalize("NFKD", text)))
