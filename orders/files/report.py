"""What importing a file does, in figures and in words."""

from collections import Counter
from dataclasses import dataclass, field

from msgspec.structs import replace

from orders import store
from orders.data import OrderData
from orders.files import updating
from orders.files.gathering import Entry
from orders.files.reading import Findings
from orders.files.tables import encodings

NAMED = 20
PREVIEWED = 10


@dataclass
class Some:
    """A number of orders, of which the first are named."""

    count: int = 0
    first: list[str] = field(default_factory=list)

    def add(self, number: str) -> None:
        self.count += 1
        if self.count <= NAMED:
            self.first.append(number)

    def __str__(self) -> str:
        return _listed(self.first, self.count)


@dataclass
class Report:
    findings: Findings = field(default_factory=Findings)
    count: int = 0
    new: int = 0
    replaced: Some = field(default_factory=Some)
    outdated: Some = field(default_factory=Some)
    unreachable: Some = field(default_factory=Some)
    statuses: Counter[str] = field(default_factory=Counter)
    first_orders: list[OrderData] = field(default_factory=list)

    def add(self, entry: Entry, change: store.Change) -> None:
        order, kind, stored = entry.order, change.kind, change.stored
        self.count += 1
        self.new += kind == "created"
        if kind == "outdated":
            self.outdated.add(order.number)
            return
        status: str | None = order.status
        if kind == "replaced":
            self.replaced.add(order.number)
        elif stored:
            status = updating.status_after(order, entry.source, stored.status)
        if not (order.customer_id or order.email or (stored and stored.owner.is_named)):
            self.unreachable.add(order.number)
        self.statuses[status or ""] += 1
        if len(self.first_orders) < PREVIEWED:
            self.first_orders.append(replace(order, status=status))

    @property
    def summary(self) -> str:
        """Such as "3 orders (Shopify): 2 new, 1 updated"."""
        updated = self.count - self.new - self.replaced.count - self.outdated.count
        counts = [f"{self.new:,} new", f"{updated:,} updated"]
        for some, word in ((self.replaced, "replaced"), (self.outdated, "outdated")):
            if some.count:
                counts.append(f"{some.count:,} {word}")
        layouts = ", ".join(dict.fromkeys(table.title for table in self.findings.tables))
        return f"{_orders(self.count)} ({layouts}): {', '.join(counts)}"

    @property
    def warnings(self) -> list[str]:
        sentences = []
        if self.unreachable.count:
            sentences.append(
                f"No customer can reach {_orders(self.unreachable.count)} with neither a customer id nor an e-mail "
                f"address: {self.unreachable}. A phone number or a name is not enough."
            )
        if self.outdated.count:
            sentences.append(f"Skipped, since a newer version is stored: {self.outdated}.")
        if table := next((table for table in self.findings.tables if not table.reads_status), None):
            outcome = ", so it is told from the dates of shipping and delivery" if table.is_mapped else ""
            sentences.append(f"No column is read as the status{outcome}.")
        return sentences

    @property
    def notes(self) -> list[str]:
        found, sentences = self.findings, []
        if unread := list(dict.fromkeys(name for table in found.tables for name in table.unread)):
            sentences.append(f"Columns that are not read: {_listed(unread[:NAMED], len(unread))}.")
        if found.skipped_orders:
            sentences.append(f"Left out by their status, as drafts are: {_orders(found.skipped_orders)}.")
        sentences += [
            f"Row {row} has figures but no order, and is taken for totals." for row in found.totals_rows[:NAMED]
        ]
        if encoding := next((table.encoding for table in found.tables if table.encoding), None):
            sentences.append(f"The text is read as {encodings.in_words(encoding)}.")
        return sentences


def _orders(count: int) -> str:
    return f"{count:,} order{'' if count == 1 else 's'}"


def _listed(first: list[str], count: int) -> str:
    return ", ".join(first) + (f" and {count - len(first):,} more" if count > len(first) else "")
