"""What the commands that import a file share."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from chatsite.runtime import disk
from orders.files.tables.cells import FileFault, Spelling
from orders.files.tables.encodings import encoding


def add_spelling_arguments(parser: CommandParser) -> None:
    parser.add_argument("--dates", choices=["dmy", "mdy"], help="how to read 01/02/2027, if the file does not show it")
    parser.add_argument(
        "--decimal", choices=[".", ","], metavar="MARK", help="how to read 1,234, if the file does not show it"
    )
    parser.add_argument("--encoding", type=encoding, help="such as windows-1252, for text that is not UTF-8")


def spelling_from(options: Mapping[str, Any]) -> Spelling:
    return Spelling(options["dates"], options["decimal"], options["encoding"] or "")


@contextmanager
def regular_file(file: Path) -> Iterator[Path]:
    """The file, or a copy: a pipe cannot be read twice, and /dev/stdin is another file to the child that reads it."""
    if not (file.is_fifo() or file.is_relative_to("/dev") or file.is_relative_to("/proc")):
        yield file
        return
    with file.open("rb") as source, ExitStack() as stack:
        try:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "table")
            with path.open("wb") as copy:
                shutil.copyfileobj(source, copy)
        except OSError as error:
            raise FileFault(disk.temporary_file_fault(error)) from None
        yield path
