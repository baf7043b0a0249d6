"""Has a whole file checked first, in a child process, so that a fault anywhere in it imports nothing."""

import os
import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

from django.db import InterfaceError, OperationalError

from agents.facts.wording import wording
from chatsite.runtime import database, disk
from chatsite.runtime.isolation.parent import Child, Lane, Limits, Refused
from chatsite.tenants.scope import current_tenant
from chatsite.tenants.storage import batches
from orders import store
from orders.data import OrderData
from orders.files.cells import FileFault, Spelling
from orders.files.gathering import Entry, decode_batch
from orders.files.reading import ReadProgress, read_orders

NAMED_REPLACEMENTS = 20

Progress = Callable[[int], None]
Batch = list[Entry]

imports = Lane(at_once=3)


@dataclass
class Staged:
    """A checked file's orders, waiting in a temporary file, with counts of what importing them does."""

    scratch: IO[bytes]
    replace: bool = False
    layout: str = ""
    count: int = 0
    new: int = 0
    replaced: int = 0
    first_replaced: list[str] = field(default_factory=list)
    written: int = 0
    in_doubt: int = 0
    ownerless: int = 0
    statuses: Counter[str] = field(default_factory=Counter)

    @property
    def updated(self) -> int:
        return self.count - self.new - self.replaced

    @property
    def progress_in_words(self) -> str:
        """How much was imported, to tell the user after a fault in the middle of writing."""
        if not self.written and not self.in_doubt:
            return "Nothing was imported."
        doubt = f", and perhaps the next {self.in_doubt:,}" if self.in_doubt else ""
        return (
            f"The first {self.written:,} of {self.count:,} orders were imported{doubt}. "
            "It is safe to import the whole file again."
        )

    def batches(self) -> Iterator[Batch]:
        end = self.scratch.seek(0, os.SEEK_END)
        self.scratch.seek(0)
        while self.scratch.tell() < end:
            with database.waiting():  # Other pages get their turn between the batches.
                batch = decode_batch(pickle.load(self.scratch))  # noqa: S301
            yield batch

    def first(self, count: int) -> list[OrderData]:
        return [order for *_, order in next(self.batches())[:count]]

    def write(self, advance: Progress = lambda count: None) -> None:
        """Import the orders in short transactions, so that chats go on. Needs the tenant's scope."""
        for batch in self.batches():
            orders = [order for *_, order in batch]
            with self._naming_the_cause(batch):
                if not all(entry.knows_delivery for entry in batch):
                    self._keep_later_statuses(batch)
                try:
                    batches.step(partial(store.upsert, orders, replace=self.replace))
                except (OperationalError, InterfaceError) as error:
                    self.in_doubt = len(batch) if disk.is_in_doubt(error) else 0
                    raise
            self.written += len(batch)
            advance(len(batch))

    def survey(self) -> None:
        """Count what the import would create, update and replace, without writing."""
        for batch in self.batches():
            orders = [order for *_, order in batch]
            with self._naming_the_cause(batch):
                changes = store.plan(orders, replace=self.replace)
            for order, (kind, stored) in zip(orders, changes, strict=True):
                self.count += 1
                self.new += kind == "created"
                self.replaced += kind == "replaced"
                if kind == "replaced" and self.replaced <= NAMED_REPLACEMENTS:
                    self.first_replaced.append(order.number)
                self.ownerless += not (stored or order.customer_id or order.email)
                self.statuses[order.status or (stored.status if stored else "")] += 1

    def _keep_later_statuses(self, batch: Batch) -> None:
        """An export that knows nothing of delivery must not take an order back to "shipped"."""
        changes = store.plan([order for *_, order in batch], replace=self.replace)
        for (*_, knows_delivery, order), (kind, stored) in zip(batch, changes, strict=True):
            is_further = kind == "updated" and stored and stored.status in ("delivered", "returned")
            if is_further and order.status == "shipped" and not knows_delivery:
                order.status = None

    @contextmanager
    def _naming_the_cause(self, batch: Batch) -> Iterator[None]:
        try:
            yield
        except store.Refused as refusal:
            text = f"Row {batch[refusal.position].row}, column {refusal.field}: {refusal}"
            if isinstance(refusal, store.NumberTaken):
                text += (
                    " To delete such orders and put the file's in their place, choose to replace them, with --replace."
                )
            raise FileFault(text) from None
        except (OperationalError, InterfaceError) as error:
            raise FileFault(disk.database_fault(error)) from None


@contextmanager
def stage(
    path: Path, spelling: Spelling, on_row: Callable[[float], None] = lambda share: None, *, replace: bool = False
) -> Iterator[Staged]:
    """Read and check a whole file, and yield it ready to write. Needs the tenant's scope. Raises `FileFault`."""
    try:
        limits = _limits_for(path.stat().st_size)
    except OSError as error:
        raise FileFault(f"{path}: {error.strerror}.") from None
    with ExitStack() as stack:
        try:
            stack.enter_context(imports.turn(current_tenant()))
            staged = Staged(stack.enter_context(_scratch_file()), replace)
            _read_into(staged, path, spelling, limits, on_row)
        except Refused as refusal:
            raise FileFault(str(refusal)) from None
        except OSError as error:
            raise FileFault(disk.temporary_file_fault(error)) from None
        staged.survey()
        if not staged.count:
            raise FileFault("The file has a header but no orders.")
        yield staged


def _limits_for(size: int) -> Limits:
    """The memory and time allowed for a file of this size. A workbook is held whole, at up to 30 times its size."""
    megabytes = size / 2**20
    return Limits(megabytes=int(min(512 + 64 * megabytes, 4096)), seconds=int(15 + 10 * megabytes))


@contextmanager
def _scratch_file() -> Iterator[IO[bytes]]:
    """A temporary file without a name, so that customers' details do not outlast the process."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        yield file
    finally:
        with suppress(OSError):  # Closing tries once more to write what is buffered.
            file.close()


def _read_into(staged: Staged, path: Path, spelling: Spelling, limits: Limits, on_row: Callable[[float], None]) -> None:
    with Child() as child, closing(child.stream(limits, read_orders, path, spelling, wording().months)) as answers:
        for answer in answers:
            if isinstance(answer, ReadProgress):
                staged.layout = answer.layout
                on_row(answer.share)
            else:
                pickle.dump(answer, staged.scratch)
    staged.scratch.flush()
