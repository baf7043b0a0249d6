"""The encodings that a user can name for a file that is not in UTF-8."""

import codecs

from orders.files.tables.cells import FileFault

ENCODINGS = {
    "cp1252": "Western European (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp874": "Thai (Windows-874)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "cp950": "Traditional Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
    "mac-roman": "Western European (Mac)",
    "iso8859-15": "Western European (ISO 8859-15)",
    "utf-16-le": "UTF-16 without a byte order mark",
}


class UnknownEncoding(FileFault):
    """The file is not in UTF-8, and the user must say what it is in."""


def encoding(name: str) -> str:
    """Python's name for an encoding, or nothing for UTF-8. Raises `ValueError`."""
    try:
        "".encode(name)  # Some codecs are not for text.
        known = codecs.lookup(name).name
    except LookupError:
        raise ValueError(f"{name!r} is not an encoding") from None
    return "" if known.startswith("utf-8") else known


def in_words(name: str) -> str:
    return ENCODINGS.get(name, name)
