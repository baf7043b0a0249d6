"""Has a whole file checked first, in a child process, so that a fault anywhere in it imports nothing."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from django.db import InterfaceError, OperationalError

from agents.facts.wording import wording
from chatsite.runtime import disk
from chatsite.tenants.storage import batches
from orders import store
from orders.data import OrderData
from orders.files.cells import FileFault, Spelling
from orders.files.checking import Scratch, checked
from orders.files.gathering import Entry, decode_batch
from orders.files.reading import read_orders
from orders.files.sheets import ReadProgress

NAMED_REPLACEMENTS = 20

Progress = Callable[[int], None]
Batch = list[Entry]


@dataclass
class Staged:
    """A checked file's orders, waiting in a temporary file, with counts of what importing them does."""

    scratch: Scratch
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
        return map(decode_batch, self.scratch.batches())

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
    progress = []

    def note(answer: ReadProgress) -> None:
        progress.append(answer)
        on_row(answer.share)

    with checked(path, read_orders, spelling, wording().months, on_progress=note) as scratch:
        staged = Staged(scratch, replace, progress[-1].layout)
        staged.survey()
        if not staged.count:
            raise FileFault("The file has a header but no orders.")
        yield staged
