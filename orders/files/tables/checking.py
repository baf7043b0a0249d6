"""Has a whole file checked in a child process before any of it is used, so that a fault anywhere changes nothing."""

import os
import pickle
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from chatsite.runtime import database, disk
from chatsite.runtime.isolation.parent import Child, Lane, Limits, Refused
from chatsite.tenants.scope import current_tenant
from orders.files.tables.cells import FileFault

imports = Lane(at_once=3)


class Scratch:
    """The batches that the child made of a file, waiting in a temporary file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def batches(self) -> Iterator[bytes]:
        end = self._file.seek(0, os.SEEK_END)
        self._file.seek(0)
        while self._file.tell() < end:
            with database.waiting():  # Other pages get their turn between the batches.
                batch = pickle.load(self._file)  # noqa: S301
            yield batch


@contextmanager
def checked(
    path: Path, read: Callable[..., Iterator[Any]], *arguments: Any, on_progress: Callable[[Any], None]
) -> Iterator[Scratch]:
    """Run `read(path, *arguments)` in a child. The bytes that it yields are kept, and the rest go to `on_progress`.

    Needs the tenant's scope. Raises `FileFault`.
    """
    try:
        limits = _limits_for(path.stat().st_size)
    except OSError as error:
        raise FileFault(f"{path}: {error.strerror}.") from None
    with ExitStack() as stack:
        try:
            stack.enter_context(imports.turn(current_tenant()))
            file = stack.enter_context(_nameless_file())
            with Child() as child, closing(child.stream(limits, read, path, *arguments)) as answers:
                for answer in answers:
                    if isinstance(answer, bytes):
                        pickle.dump(answer, file)
                    else:
                        on_progress(answer)
            file.flush()
        except Refused as refusal:
            raise FileFault(str(refusal)) from None
        except OSError as error:
            raise FileFault(disk.temporary_file_fault(error)) from None
        yield Scratch(file)


def _limits_for(size: int) -> Limits:
    """The memory and time allowed for a file of this size. A workbook is held whole, at up to 30 times its size."""
    megabytes = size / 2**20
    return Limits(megabytes=int(min(512 + 64 * megabytes, 4096)), seconds=int(15 + 10 * megabytes))


@contextmanager
def _nameless_file() -> Iterator[IO[bytes]]:
    """A temporary file without a name, so that customers' details do not outlast the process."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        yield file
    finally:
        with suppress(OSError):  # Closing tries once more to write what is buffered.
            file.close()
