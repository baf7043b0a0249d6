"""How far an import has come, to tell the user after a fault in the middle of writing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import InterfaceError, OperationalError

from chatsite.runtime import disk
from orders.files.tables.cells import FileFault

NOTHING_IMPORTED = "Nothing was imported."


@dataclass
class Progress:
    noun: str
    written: int = 0
    in_doubt: int = 0

    @contextmanager
    def writing(self, count: int) -> Iterator[None]:
        """Count the records that the block writes. Raises `FileFault` if the database fails."""
        try:
            yield
        except (OperationalError, InterfaceError) as error:
            self.in_doubt = count if disk.is_in_doubt(error) else 0
            raise FileFault(disk.database_fault(error)) from None
        self.written += count

    def in_words(self, total: int) -> str:
        if not self.written and not self.in_doubt:
            return NOTHING_IMPORTED
        doubt = f", and perhaps the next {self.in_doubt:,}" if self.in_doubt else ""
        return (
            f"The first {self.written:,} of {total:,} {self.noun} were imported{doubt}. "
            "It is safe to import the whole file again."
        )
