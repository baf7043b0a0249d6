"""What a reader gives: a document's content, or the reason why it has none."""

from typing import NamedTuple


class Unreadable(Exception):
    """A source or document cannot be imported. The message tells the user why."""


class Unrelated(Unreadable):
    """A file of a kind that is read holds something else, as a CSV file of stock levels does."""


class Content(NamedTuple):
    title: str
    body: str
    is_draft: bool = False
    skipped: tuple[str, ...] = ()


def listed(names: list[str], most: int = 10) -> str:
    """Name each thing once, in a line that is short enough for a report."""
    unique = [" ".join(name.split())[:80] for name in dict.fromkeys(names)]
    rest = f" and {len(unique) - most:,} more" if len(unique) > most else ""
    return ", ".join(unique[:most]) + rest
