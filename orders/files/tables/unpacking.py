"""What comes before a file's rows: the archive that it is in, and its encoding."""

import codecs
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from orders.files.tables.cells import FileFault

MAX_UNPACKED_BYTES = 100 * 2**20
DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, UnicodeDecodeError)

_TABLES = (".csv", ".tsv", ".txt")
# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@contextmanager
def archive_of(file: IO[bytes]) -> Iterator[zipfile.ZipFile | None]:
    """Open the file as a zip archive, if it is one."""
    file.seek(0)
    if file.read(2) != b"PK" or file.read(2) not in (b"\x03\x04", b"\x05\x06"):
        yield None
        return
    try:
        with zipfile.ZipFile(file) as archive:
            yield archive
    except DAMAGE as error:
        raise unreadable(error) from None


def unreadable(error: Exception) -> FileFault:
    return FileFault(f"The zip archive or workbook cannot be read: {error}. It may be damaged or cut off.")


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return any(name in ("[Content_Types].xml", "mimetype") or name.startswith("xl/") for name in archive.namelist())


def tables_in(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """The archive's CSV files, without the hidden twins that macOS adds."""
    tables = [
        member
        for member in archive.infolist()
        if member.filename.lower().endswith(_TABLES) and not member.filename.rpartition("/")[2].startswith(".")
    ]
    if not tables:
        raise FileFault("The zip archive holds no CSV file. Unpack it, and import the table that is in it.")
    if any(member.flag_bits & 1 for member in tables):
        raise FileFault("The zip archive has a password. Unpack it, and import the table that is in it.")
    if sum(member.file_size for member in tables) > MAX_UNPACKED_BYTES:  # No more than this is ever unpacked.
        raise FileFault(f"The zip archive unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB.")
    return tables


def encoding_of(file: IO[bytes], otherwise: str) -> str:
    """The encoding that the file's byte order mark names, or else UTF-8. `otherwise` is for a file that is neither.

    It gives nothing if the user must be asked.
    """
    file.seek(0)
    start = file.read(4)
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    # UTF-16 without its mark would pass for UTF-8.
    if b"\0" not in start and (not otherwise or _is_mostly_utf8(file)):
        return "utf-8"
    # It may have been given for another file. Only UTF-16 and UTF-32 have zero bytes, which their separators need.
    file.seek(0)
    is_wide = b"\0" in file.read(4096)
    return otherwise if is_wide == otherwise.startswith(("utf-16", "utf-32")) else ""


def _is_mostly_utf8(file: IO[bytes]) -> bool:
    """A damaged UTF-8 file must be refused, and not be garbled by an encoding that was given for other files."""
    file.seek(0)
    balance = 0
    for line in file:
        if not line.isascii():
            try:
                line.decode()
                balance += 1
            except UnicodeDecodeError:
                balance -= 1
    return balance >= 0
