"""Text that people typed. NUL breaks PostgreSQL, and a lone surrogate breaks every encoder."""

import re

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def is_storable(text: str) -> bool:
    return not _UNSTORABLE.search(text)


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def entries(text: str) -> list[str]:
    """Of a list typed with commas, spaces or lines between them."""
    return text.replace(",", " ").split()
