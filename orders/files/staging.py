"""An order file from its check to its import."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

from django.db import InterfaceError, OperationalError

from agents.facts.reading.lexicon import month_names
from chatsite.runtime import disk
from chatsite.tenants.models import Tenant
from chatsite.tenants.scope import current_tenant
from chatsite.tenants.storage import batches
from orders import store
from orders.files import mappings, updating
from orders.files.gathering import Entry, decode_batch
from orders.files.layouts import statuses
from orders.files.layouts.mapping import Answers, Mappings, UnknownStatuses
from orders.files.reading import Findings, read_orders
from orders.files.report import Report
from orders.files.tables.cells import FileFault, Spelling
from orders.files.tables.checking import Scratch, checked
from orders.files.tables.progress import Progress
from orders.files.tables.sheets import ReadProgress

Batch = list[Entry]


@dataclass
class Staged:
    """A checked file's orders, waiting in a temporary file."""

    scratch: Scratch
    report: Report
    known: Mappings
    today: date
    replace: bool = False
    progress: Progress = field(default_factory=lambda: Progress("orders"))

    @property
    def progress_in_words(self) -> str:
        return self.progress.in_words(self.report.count)

    def write(self, advance: Callable[[int], None] = lambda count: None) -> None:
        """Import the orders in short transactions, so that chats go on. Needs the tenant's scope."""
        for batch in self._batches():
            orders, reconcile = [entry.order for entry in batch], partial(updating.reconcile, batch)
            with _naming_the_cause(batch), self.progress.writing(len(batch)):
                batches.step(partial(store.upsert, orders, replace=self.replace, reconcile=reconcile))
            advance(len(batch))
        with _naming_the_cause([]):
            mappings.remember(self.known, self.report.findings.tables)

    def survey(self) -> None:
        """Count what the import would do, without writing."""
        for batch in self._batches():
            with _naming_the_cause(batch):
                changes = store.plan([entry.order for entry in batch], replace=self.replace)
            for entry, change in zip(batch, changes, strict=True):
                self.report.add(entry, change)

    def _batches(self) -> Iterator[Batch]:
        for batch in map(decode_batch, self.scratch.batches()):
            for entry in batch:
                updating.complete(entry, self.today)
            yield batch


@contextmanager
def _naming_the_cause(batch: Batch) -> Iterator[None]:
    try:
        yield
    except store.Refused as refusal:
        entry = batch[refusal.position]
        if refusal.field == "status" and entry.source.is_mapped:
            raise UnknownStatuses(
                f"Row {entry.row}: the new order {entry.order.number} has no status, and no date of shipping. "
                "Say what such an order is, with --status '=MEANING'. "
                f"The meanings are {', '.join(statuses.meanings_for(''))}.",
                {"": 0},
            ) from None
        text = f"Row {entry.row}, column {refusal.field}: {refusal}"
        if isinstance(refusal, store.NumberTaken):
            text += " To delete such orders and put the file's in their place, choose to replace them, with --replace."
        raise FileFault(text) from None
    except (OperationalError, InterfaceError) as error:
        raise FileFault(disk.database_fault(error)) from None


@contextmanager
def stage(
    path: Path,
    spelling: Spelling,
    on_row: Callable[[float], None] = lambda share: None,
    *,
    replace: bool = False,
    answers: Answers = Answers(),  # noqa: B008
) -> Iterator[Staged]:
    """Read and check a whole file, and yield it ready to write. Needs the tenant's scope. Raises `FileFault`."""
    report = Report()

    def note(answer: ReadProgress | Findings) -> None:
        if isinstance(answer, Findings):
            report.findings = answer
        else:
            on_row(answer.share)

    with _naming_the_cause([]):
        known, zone = mappings.remembered(answers), Tenant.objects.get(pk=current_tenant()).time_zone
        spelling = spelling._replace(encoding=spelling.encoding or mappings.remembered_encoding())
    with checked(path, read_orders, spelling, month_names(), zone, known, on_progress=note) as scratch:
        staged = Staged(scratch, report, known, datetime.now(ZoneInfo(zone)).date(), replace)
        staged.survey()
        if not report.count:
            cause = "only orders that are left out, such as drafts" if report.findings.skipped_orders else "no orders"
            raise FileFault(f"The file has a header but {cause}.")
        yield staged
